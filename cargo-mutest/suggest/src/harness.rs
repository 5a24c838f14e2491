//! Builds the scenarios into the instrumented test binaries, and runs them there on batches of inputs.

use super::compiler::{self, Compiler};
use super::scenario::{Draft, Scenario};
use super::sources::Target;
use super::stored;
use super::template::Switched;
use anyhow::{Result, bail, ensure};
use mutest_engine::cargo::Cargo;
use mutest_engine::cargo::hooks::launcher::Launch;
use mutest_engine::model::cost::Cost;
use mutest_engine::os::platform::{self, Signal};
use mutest_engine::os::{files, process};
use mutest_engine::testing::Job;
use mutest_engine::testing::environment::{Environment, Log};
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_engine::workspace::Workspace;
use mutest_protocol::event::Event;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::{self, Input, Reply};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

const ENTRY: &str = "mutest_search_entry";
const BATCH_TIME: Duration = Duration::from_secs(3);
pub const NO_SANDBOX: &str = "the search feeds new input to your code, and here mutest has no sandbox to keep that \
    from writing files, opening sockets and starting processes; pass --no-sandbox if your code does no harm on any input";

/// A scenario that compiles, and the examples of all the drafts that have its shape.
pub struct Built<'a> {
    pub scenario: Scenario<'a>,
    /// Each with the test that it is from.
    pub examples: Vec<(Vec<Input>, Option<String>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    /// It did what the sandbox forbids.
    Breach,
    /// It crashed, or passed a limit.
    Crash,
}

pub struct Harness<'a> {
    pub environment: &'a Environment,
    pub cargo: &'a Cargo,
    pub sandbox: Vec<Vec<u64>>,
    pub launches: Vec<Launch>,
    /// For each scenario, the launch of the binary that has it.
    pub homes: Vec<usize>,
}

/// Where a scenario, or one alternative in it, stands in the text that is compiled.
struct Region {
    file: String,
    range: Range<usize>,
    scenario: usize,
    alternative: Option<String>,
}

/// Builds until nothing is left that the compiler rejects. It gives the scenarios, and how to start each target.
pub fn build<'a>(
    compiler: &Compiler<'_>,
    workspace: &mut Workspace,
    mut drafts: Vec<Draft<'a>>,
) -> Result<(Vec<Built<'a>>, BTreeMap<String, Launch>)> {
    let targets: BTreeSet<&Target> = drafts.iter().map(|draft| &draft[0].file.target).collect();
    let paths = drafts
        .iter()
        .map(|draft| &draft[0].file.path)
        .chain(targets.iter().map(|target| &target.root));
    let read = |path: &String| Ok((path.clone(), files::read(&workspace.root.join(path))?));
    let annotated: BTreeMap<String, String> = paths
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(read)
        .collect::<Result<_>>()?;
    let mut refused: BTreeMap<String, BTreeSet<String>> = annotated
        .keys()
        .map(|path| (path.clone(), [].into()))
        .collect();
    loop {
        let (built, numbers) = merge(&drafts);
        let mut regions = Vec::new();
        for (path, text) in &annotated {
            let mut text = with_scenarios(path, text, &built, &refused[path], &mut regions)?;
            if targets.iter().any(|target| target.root == *path) {
                text += &format!("\n#[cfg(test)] __mutest::__search_entry!({ENTRY});\n");
            }
            workspace.put(path, text)?;
        }
        let compiled = compiler.build(workspace, targets.iter().copied())?;
        if compiled.has_built {
            return Ok((built, compiled.launches));
        }
        let mut failed = BTreeSet::new();
        let blamed = compiled.errors.iter().filter_map(|error| {
            let holds = |span| {
                regions
                    .iter()
                    .find(|it| compiler::is_within(span, &it.file, &it.range))
            };
            compiler::spans(error).into_iter().find_map(holds)
        });
        let blamed: Vec<&Region> = blamed.collect();
        if blamed.is_empty() {
            bail!(
                "the search does not build, which is mutest's fault\n{}",
                workspace.unmask(&compiled.text)
            );
        }
        for region in blamed {
            match &region.alternative {
                // In a test's own code, it is more likely the switch that is at fault.
                Some(shape)
                    if built[region.scenario].scenario.is_direct || shape.contains("::") =>
                {
                    refused
                        .entry(region.file.clone())
                        .or_default()
                        .insert(shape.clone());
                }
                _ => drop(failed.insert(region.scenario)),
            }
        }
        drafts
            .iter_mut()
            .zip(numbers)
            .filter(|(_, number)| failed.contains(number))
            .for_each(|(it, _)| drop(it.remove(0)));
        drafts.retain(|draft| !draft.is_empty());
    }
}

/// One scenario for each shape, and the number that each draft has among them.
fn merge<'a>(drafts: &[Draft<'a>]) -> (Vec<Built<'a>>, Vec<usize>) {
    let (mut built, mut shapes, mut numbers) =
        (Vec::<Built<'a>>::new(), BTreeMap::new(), Vec::new());
    for scenario in drafts.iter().map(|draft| &draft[0]) {
        let number = *shapes.entry(scenario.shape()).or_insert(built.len());
        if number == built.len() {
            built.push(Built {
                scenario: scenario.clone(),
                examples: Vec::new(),
            });
        }
        let (example, examples) = (scenario.example(), &mut built[number].examples);
        if examples.iter().all(|(known, _)| *known != example) {
            examples.push((example, scenario.place.after.clone()));
        }
        numbers.push(number);
    }
    (built, numbers)
}

/// No line of the file moves, so that its functions keep their switches, and its panics their places.
fn with_scenarios(
    path: &str,
    text: &str,
    built: &[Built<'_>],
    refused: &BTreeSet<String>,
    regions: &mut Vec<Region>,
) -> Result<String> {
    let mut modules: BTreeMap<&[String], Vec<usize>> = BTreeMap::new();
    for (number, Built { scenario, .. }) in built
        .iter()
        .enumerate()
        .filter(|(_, it)| it.scenario.file.path == path)
    {
        modules
            .entry(&scenario.place.modules)
            .or_default()
            .push(number);
    }
    let (mut out, mut done) = (Switched::default(), 0);
    for (spot, numbers) in stored::module_ends(text, modules)? {
        out.code += &text[std::mem::replace(&mut done, spot.inner_end)..spot.inner_end];
        out.code += if done == text.len() { "\n" } else { "" };
        out.code += &spot
            .new_module
            .iter()
            .map(|name| format!("#[cfg(test)] mod {name} {{ use super::*; "))
            .collect::<String>();
        for number in numbers {
            let (
                Scenario {
                    conditions,
                    steps,
                    subject,
                    is_check,
                    ..
                },
                start,
            ) = (&built[number].scenario, out.code.len());
            let conditions = conditions.replace('\n', " ");
            out.code +=
                &format!("#[cfg(test)] {conditions} __mutest::__scenario!({number}, |__in| {{ ");
            steps.switch(0, Some(refused), &mut out);
            out.code += if *is_check { "" } else { "__mutest::__sight!(" };
            subject.switch(steps.holes.len(), Some(refused), &mut out);
            out.code += if *is_check {
                "; __mutest::__sight!(()) }); "
            } else {
                ") }); "
            };
            let parts = out
                .alternatives
                .drain(..)
                .map(|(range, shape)| (range, Some(shape)));
            let region = |(range, alternative)| Region {
                file: path.to_owned(),
                range,
                scenario: number,
                alternative,
            };
            regions.extend(parts.chain([(start..out.code.len(), None)]).map(region));
        }
        out.code += if spot.new_module.is_some() { "}" } else { "" };
    }
    Ok(out.code + &text[done..])
}

impl Harness<'_> {
    /// Each trial is a scenario, and the requests that end in trying it. `start` begins each process's requests.
    pub fn ask(
        &self,
        mode: &Mode,
        start: &str,
        trials: &[(usize, &str)],
        losses: usize,
    ) -> Result<Vec<Result<Reply, Loss>>> {
        let mut answers = vec![Ok(Reply::default()); trials.len()];
        for (home, launch) in self.launches.iter().enumerate() {
            let own: Vec<usize> = (0..trials.len())
                .filter(|&at| self.homes[trials[at].0] == home)
                .collect();
            let mut left = own.iter().copied();
            for _ in 0..losses {
                if left.len() == 0 {
                    break;
                }
                let requests: String = [start]
                    .into_iter()
                    .chain(left.clone().map(|at| trials[at].1))
                    .collect();
                let (replies, loss) = self.serve(launch, mode, &requests)?;
                replies
                    .into_iter()
                    .map(Ok)
                    .chain([Err(loss)])
                    .zip(&mut left)
                    .for_each(|(answer, at)| answers[at] = answer);
            }
        }
        Ok(answers)
    }

    /// The replies, and why there are no more if some are missing.
    fn serve(&self, launch: &Launch, mode: &Mode, requests: &str) -> Result<(Vec<Reply>, Loss)> {
        let file = self.environment.file(0, "requests");
        files::write(&file, requests)?;
        let mut instructions = self.environment.instructions(
            0,
            &Job {
                mode: mode.clone(),
                ..Job::default()
            },
        )?;
        (instructions.sandbox, instructions.registry) = (self.sandbox.clone(), String::new());
        let setup = TestSetup {
            cargo: self.cargo,
            purpose: Purpose::Job {
                environment: self.environment,
                worker: 0,
            },
            instructions: Some(instructions.clone()),
        };
        let mut command = setup.binary_command(launch)?;
        command
            .args(["--exact", ENTRY])
            .env(search::VARIABLE, &file);
        let limits = process::Limits::around(Cost::default(), Some(BATCH_TIME.as_secs_f64()), None);
        let finished = process::run(
            &mut command,
            &self.environment.file(0, "output"),
            Some(limits),
        )?;
        let events = Log::read(&instructions)?.events;
        ensure!(
            self.sandbox.is_empty()
                || !events.contains(&Event::Connected {
                    is_sandboxed: false
                }),
            NO_SANDBOX
        );
        let replies = finished
            .output
            .split(search::MARK)
            .skip(1)
            .map_while(|rest| Reply::parse(rest.split_once('\n')?.0));
        let is_breach = events.contains(&Event::Breached)
            || platform::signal(finished.status) == Some(Signal::Breach);
        Ok((
            replies.collect(),
            if is_breach { Loss::Breach } else { Loss::Crash },
        ))
    }

    /// Fails if the sandbox cannot be entered, before any input is tried.
    pub fn check(&self) -> Result<()> {
        self.launches
            .iter()
            .try_for_each(|launch| self.serve(launch, &Mode::Unmutated, "").map(drop))
    }
}
