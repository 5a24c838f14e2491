//! Generated expressions give the same values, order of evaluation and order of drops with their
//! switches as without: with no mutant on, and with each of them.

use crate::support::{Project, text};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

const FUNCTIONS: usize = 14;

/// Each leaf logs its evaluation, and most make a temporary that logs its drop.
struct Generator {
    rng: Rng,
    leaves: usize,
}

impl Generator {
    fn leaf(&mut self) -> String {
        self.leaves += 1;
        let name = format!("N{}", self.leaves % 64);
        match self.rng.u8(0..6) {
            0 => "a".to_owned(),
            1 => self.rng.i32(2..9).to_string() + "_i64",
            2 => format!("*noisy({name}, a).borrow()"),
            _ => format!("noisy({name}, a).get()"),
        }
    }

    fn number(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf();
        };
        let (left, right) = (self.number(depth), self.number(depth / 2));
        match self.rng.u8(0..9) {
            0 => format!("-({left})"),
            1 => format!("({left}).max({right})"),
            2 => format!(
                "(if {} {{ {left} }} else {{ {right} }})",
                self.truth(depth / 2)
            ),
            3 => format!("({{ let mut b = [{left}]; b[index(a)] += {right}; b[index(a)] }})"),
            4 => format!(
                "(match {left} {{ 0..=3 => {right}, b if {} => b, _ => a }})",
                self.truth(0)
            ),
            _ => format!(
                "({left} {} {right})",
                self.rng.choice(["+", "-", "*", "&", "|", "^"]).unwrap()
            ),
        }
    }

    fn truth(&mut self, depth: u32) -> String {
        match (depth, self.rng.u8(0..4)) {
            (1.., 0) => format!("!({})", self.truth(depth - 1)),
            (1.., 1 | 2) => {
                let operator = self.rng.choice(["&&", "||"]).unwrap();
                format!(
                    "{} {operator} {}",
                    self.truth(depth - 1),
                    self.truth(depth - 1)
                )
            }
            _ => {
                let operator = self.rng.choice(["<", "<=", ">", ">=", "==", "!="]).unwrap();
                format!("{} {operator} {}", self.number(depth), self.leaf())
            }
        }
    }

    fn function(&mut self, index: usize) -> String {
        let (first, last) = (
            self.number(2),
            if index.is_multiple_of(2) {
                self.number(2)
            } else {
                self.truth(2)
            },
        );
        format!("pub fn f{index}(a: i64) -> String {{ let a = {first}; show({last}) }}\n")
    }
}

/// Runs one test for each function, which is an edit of the one with its number. `parities` has a digit for each
/// of those, and a test fails if the hash of its story has the other.
fn stories(
    project: &Project,
    functions: &[(usize, String)],
    parities: &str,
    run: &dyn Fn(),
) -> Told {
    let rename = |(place, (index, code)): (usize, &(usize, String))| {
        code.replacen(&format!("f{index}("), &format!("f{place}("), 1)
    };
    project.write(
        "src/generated.rs",
        format!(
            "use crate::*;\n{}",
            functions.iter().enumerate().map(rename).collect::<String>()
        ),
    );
    let test = |(place, (index, _)): (usize, &(usize, String))| {
        format!("#[test] fn t{place}() {{ tell({index}, {place}, generated::f{place}); }}\n")
    };
    let names = (0..64).map(|number| format!("pub const N{number}: u8 = {number};\n"));
    project.write(
        "src/calls.rs",
        functions
            .iter()
            .enumerate()
            .map(test)
            .chain(names)
            .collect::<String>(),
    );
    let folder = project.notes().join("stories");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(project.notes().join("parities"), parities).unwrap();
    run();
    let mut told = Told::default();
    for file in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        let (place, hash) = name.split_once('-').unwrap();
        told.parities
            .insert(place.parse().unwrap(), hash.parse::<u64>().unwrap() % 2);
        told.stories
            .insert(std::fs::read_to_string(file.path()).unwrap());
    }
    std::fs::remove_dir_all(folder).unwrap();
    told
}

#[derive(Default)]
struct Told {
    /// By the place of the test.
    parities: BTreeMap<usize, u64>,
    stories: BTreeSet<String>,
}

/// The stories of all mutants must be those of the plain edits. Each verdict hangs on the mutant's own story, so
/// one that ran under another's id would show.
#[test]
fn switched_code_tells_the_same_story_as_plain_source() {
    for (seed, edition) in [(1, "2021"), (2, "2024")] {
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            leaves: 0,
        };
        let written: Vec<(usize, String)> = (0..FUNCTIONS)
            .map(|index| (index, generator.function(index)))
            .collect();
        let project = Project::named("stories").with_outside();
        project.manifest(edition, "");
        let arguments = "--file src/generated.rs --lib";
        let list = std::cell::OnceCell::new();
        stories(&project, &written, "", &|| {
            drop(list.set(project.list(arguments)))
        });
        let mut mutants = list.get().unwrap().mutants();
        mutants.retain(|mutant| mutant["status"] != "CompileError");
        let edit = |mutant: &&serde_json::Value| {
            let at = |end: &str, field: &str| {
                mutant["location"][end][field].as_u64().unwrap() as usize - 1
            };
            let (index, mut edited) = written[at("start", "line") - 1].clone();
            edited.replace_range(
                at("start", "column")..at("end", "column"),
                text(mutant, "replacement"),
            );
            (index, edited)
        };
        let all: Vec<(usize, String)> = written
            .iter()
            .cloned()
            .chain(mutants.iter().map(edit))
            .collect();
        let plain = stories(&project, &all, "", &|| {
            drop(project.cargo("test --lib").exits(0))
        });
        let parities: String = (0..FUNCTIONS)
            .map(|index| plain.parities[&index].to_string())
            .collect();
        let switched = stories(&project, &written, &parities, &|| {
            drop(project.run(arguments))
        });
        let differences = (
            switched.stories.difference(&plain.stories).next(),
            plain.stories.difference(&switched.stories).next(),
        );
        assert_eq!(differences, (None, None), "seed {seed}: {written:#?}");
        let report = project.report();
        assert!(
            report.count("Survived") > 50 && report.count("Killed") > 50,
            "{:#?}",
            report.verdicts()
        );
        for (mutant, place) in mutants.iter().zip(FUNCTIONS..) {
            let differs = plain.parities[&place] != plain.parities[&all[place].0];
            assert_eq!(
                report.verdicts()[text(mutant, "id")] == "Killed",
                differs,
                "{mutant:#}"
            );
        }
    }
}
