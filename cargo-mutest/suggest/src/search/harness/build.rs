//! Adds the scenarios to the copy that has the mutants, and builds it.
//!
//! Scenarios are made without knowledge of types, so the compiler rejects some. Each error removes
//! one alternative, or makes one draft fall back to its next version, until the build passes.

use super::ENTRY_TEST;
use crate::Context;
use crate::code::Target;
use crate::compiler::{self, Launches};
use crate::scenario::{
    Draft, Hole, Scenario, Snippet, SubjectKind, SwitchWriter, SwitchedConstants,
};
use crate::stored::placement::{self, Additions};
use anyhow::{Result, bail};
use cargo_metadata::diagnostic::Diagnostic;
use mutest_engine::os::files;
use mutest_engine::workspace::Workspace;
use mutest_protocol::search::Input;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The module of the runtime through which a scenario in a frame gets its inputs.
const FRAME: &str = "__mutest::search::frame";

/// A scenario that compiles, with the examples of all the drafts that have its shape.
pub struct BuiltScenario<'a> {
    pub scenario: Scenario<'a>,
    pub holes: Vec<Hole>,
    pub examples: Vec<Example>,
}

/// The inputs with which one draft began.
pub struct Example {
    pub inputs: Vec<Input>,
    /// The name of the test that has these inputs. A direct call has no such test.
    pub parent_test: Option<String>,
}

/// The result of a build that has passed.
pub struct Built<'a> {
    pub scenarios: Vec<BuiltScenario<'a>>,
    pub launches: Launches,
}

/// A file of the copy that gets scenarios, or the entry test.
struct HostFile {
    path: String,
    /// The text before anything was added.
    text: String,
    /// Whether the file is the root of a target, and so gets the entry test.
    is_root: bool,
    /// The shapes of the alternatives that have not compiled in this file.
    rejected_shapes: BTreeSet<String>,
    /// What the last build had in this file. An alternative comes before the code around it.
    regions: Vec<Region>,
}

/// Where a scenario, or one alternative in it, is in the compiled text.
#[derive(Clone)]
struct Region {
    range: Range<usize>,
    scenario: usize,
    /// The shape of the alternative, or `None` for a whole scenario.
    alternative: Option<String>,
    /// Whether it is an alternative that no test has.
    is_guess: bool,
}

/// The current versions of the drafts, with one scenario for each shape.
struct Merged<'a> {
    scenarios: Vec<BuiltScenario<'a>>,
    /// For each draft, the number of its scenario.
    scenario_of_draft: Vec<usize>,
}

/// Builds the drafts again and again, until nothing is left that the compiler rejects.
pub fn build_scenarios<'a>(
    context: &Context<'_>,
    workspace: &mut Workspace,
    mut drafts: Vec<Draft<'a>>,
) -> Result<Built<'a>> {
    let targets: BTreeSet<&Target> = drafts
        .iter()
        .map(|draft| &draft.current().file.target)
        .collect();
    let mut hosts = read_hosts(workspace, &drafts, &targets)?;
    loop {
        let merged = merge_by_shape(&drafts);
        for host in &mut hosts {
            let text = host.add_scenarios(&merged.scenarios, &context.constants)?;
            workspace.put(&host.path, text)?;
        }
        let compiled = context.compiler.build(workspace, targets.iter().copied())?;
        if compiled.has_built {
            return Ok(Built {
                scenarios: merged.scenarios,
                launches: compiled.launches,
            });
        }

        let errors = compiled.errors.iter();
        let culprits: Vec<Culprit> = errors.filter_map(|error| blame(error, &hosts)).collect();
        if culprits.is_empty() {
            let output = workspace.unmask(&compiled.text);
            bail!("the search does not build, which is mutest's fault\n{output}");
        }
        let mut failed_scenarios = BTreeSet::new();
        for culprit in culprits {
            let number = culprit.region.scenario;
            let is_direct_call = merged.scenarios[number].scenario.is_direct_call();
            match culprit.region.alternative {
                // An alternative that comes from a test has compiled before, so the switch around
                // it is more likely at fault. One with a path may be a variant that was added.
                Some(shape)
                    if is_direct_call || culprit.region.is_guess || shape.contains("::") =>
                {
                    hosts[culprit.host].rejected_shapes.insert(shape);
                }
                _ => {
                    failed_scenarios.insert(number);
                }
            }
        }
        drafts = fall_back(drafts, &merged.scenario_of_draft, &failed_scenarios);
    }
}

/// Reads the files that the drafts are in, and the root files of their targets.
fn read_hosts(
    workspace: &Workspace,
    drafts: &[Draft<'_>],
    targets: &BTreeSet<&Target>,
) -> Result<Vec<HostFile>> {
    let roots: BTreeSet<&String> = targets.iter().map(|target| &target.root).collect();
    let mut paths = roots.clone();
    paths.extend(drafts.iter().map(|draft| &draft.current().file.path));
    let mut hosts = Vec::new();
    for path in paths {
        hosts.push(HostFile {
            path: path.clone(),
            text: files::read(&workspace.root.join(path))?,
            is_root: roots.contains(path),
            rejected_shapes: BTreeSet::new(),
            regions: Vec::new(),
        });
    }
    Ok(hosts)
}

fn merge_by_shape<'a>(drafts: &[Draft<'a>]) -> Merged<'a> {
    let mut scenarios: Vec<BuiltScenario<'a>> = Vec::new();
    let mut scenario_of_draft = Vec::new();
    let mut numbers_by_shape = BTreeMap::new();
    for draft in drafts {
        let scenario = draft.current();
        let next_number = scenarios.len();
        let number = *numbers_by_shape
            .entry(scenario.shape())
            .or_insert(next_number);
        if number == next_number {
            scenarios.push(BuiltScenario {
                scenario: scenario.clone(),
                holes: scenario.holes(),
                examples: Vec::new(),
            });
        }
        let inputs = scenario.example();
        let examples = &mut scenarios[number].examples;
        if examples.iter().all(|known| known.inputs != inputs) {
            examples.push(Example {
                inputs,
                parent_test: scenario.place.after.clone(),
            });
        }
        scenario_of_draft.push(number);
    }
    Merged {
        scenarios,
        scenario_of_draft,
    }
}

/// The added code that caused an error.
struct Culprit {
    /// The index of the file among the hosts.
    host: usize,
    region: Region,
}

/// The innermost region around the first place of the error that is in added code.
fn blame(error: &Diagnostic, hosts: &[HostFile]) -> Option<Culprit> {
    for span in compiler::spans(error) {
        for (index, host) in hosts.iter().enumerate() {
            let holds_span =
                |region: &&Region| compiler::is_within(span, &host.path, &region.range);
            if let Some(region) = host.regions.iter().find(holds_span) {
                return Some(Culprit {
                    host: index,
                    region: region.clone(),
                });
            }
        }
    }
    None
}

/// Moves each draft whose scenario has failed to its next version, or drops it if it has none.
fn fall_back<'a>(
    drafts: Vec<Draft<'a>>,
    scenario_of_draft: &[usize],
    failed_scenarios: &BTreeSet<usize>,
) -> Vec<Draft<'a>> {
    let mut remaining = Vec::new();
    for (draft, number) in drafts.into_iter().zip(scenario_of_draft) {
        if !failed_scenarios.contains(number) {
            remaining.push(draft);
        } else if let Some(simpler) = draft.fall_back() {
            remaining.push(simpler);
        }
    }
    remaining
}

impl HostFile {
    /// Returns the file's text with its scenarios, and records their regions. No line of the file
    /// moves, so that its functions keep their switches, and its panics keep their places.
    fn add_scenarios(
        &mut self,
        scenarios: &[BuiltScenario<'_>],
        constants: &SwitchedConstants,
    ) -> Result<String> {
        let mut by_module = Additions::new();
        for (number, built) in scenarios.iter().enumerate() {
            if built.scenario.file.path == self.path {
                let modules = &built.scenario.place.modules;
                by_module.entry(modules).or_default().push(number);
            }
        }

        self.regions.clear();
        let mut writer = SwitchWriter::leaving_out(&self.rejected_shapes, constants);
        let mut copied_to = 0;
        for end in placement::module_ends(&self.text, by_module)? {
            writer.code += &self.text[copied_to..end.offset];
            copied_to = end.offset;
            // The file may end within a `//` comment.
            if end.offset == self.text.len() {
                writer.code += "\n";
            }
            if let Some(name) = &end.new_module {
                writer.code += &format!("#[cfg(test)] mod {name} {{ use super::*; ");
            }
            for number in end.additions {
                let regions = write_scenario(&mut writer, number, &scenarios[number].scenario);
                self.regions.extend(regions);
            }
            if end.new_module.is_some() {
                writer.code += "}";
            }
        }
        writer.code += &self.text[copied_to..];
        if self.is_root {
            writer.code += &format!("\n#[cfg(test)] __mutest::__search_entry!({ENTRY_TEST});\n");
            writer.code += "#[cfg(test)] __mutest::__skip_flushes!();\n";
        }
        Ok(writer.code)
    }
}

/// Writes one scenario. Returns the regions of its alternatives, and then its own region.
fn write_scenario(
    writer: &mut SwitchWriter<'_>,
    number: usize,
    scenario: &Scenario<'_>,
) -> Vec<Region> {
    let start = writer.code.len();
    let conditions = format!("#[cfg(test)] {}", scenario.conditions.replace('\n', " "));
    if scenario.frame.is_needed() {
        let name = format!("mutest_scenario_{number}");
        let head = scenario.frame.head(&name).replace(['\n', '\r'], " ");
        writer.code += &format!("{conditions} {head} {{ let __in = {FRAME}::inputs(); ");
        write_body(writer, &scenario.snippet);
        writer.code += &format!("{FRAME}::finish(__sight); }} ");
        writer.code += &format!("{conditions} __mutest::__scenario!({number}, ");
        writer.code += &format!("|__in| {FRAME}::run(__in, {name})); ");
    } else {
        writer.code += &format!("{conditions} __mutest::__scenario!({number}, |__in| {{ ");
        write_body(writer, &scenario.snippet);
        writer.code += "__sight }); ";
    }

    let mut regions = Vec::new();
    for alternative in writer.alternatives.drain(..) {
        regions.push(Region {
            range: alternative.range,
            scenario: number,
            alternative: Some(alternative.shape),
            is_guess: alternative.is_guess,
        });
    }
    regions.push(Region {
        range: start..writer.code.len(),
        scenario: number,
        alternative: None,
        is_guess: false,
    });
    regions
}

/// Writes the steps, and a statement that binds `__sight` to what can be seen of the subject.
fn write_body(writer: &mut SwitchWriter<'_>, snippet: &Snippet) {
    writer.write(&snippet.steps, 0);
    let first_input_of_subject = snippet.steps.holes.len();
    match snippet.subject_kind {
        SubjectKind::Value => {
            writer.code += "let __sight = __mutest::__sight!(";
            writer.write(&snippet.subject, first_input_of_subject);
            writer.code += "); ";
        }
        SubjectKind::Check => {
            writer.write(&snippet.subject, first_input_of_subject);
            writer.code += "; let __sight = __mutest::__sight!(()); ";
        }
    }
}
