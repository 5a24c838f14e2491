//! Generated expressions give the same values, order of evaluation and order of drops with their
//! switches as without: with no mutant on, and with each of them.

use crate::support::{Project, text};
use fastrand::Rng;
use std::collections::BTreeSet;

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
        let Some(depth) = depth.checked_sub(1) else { return self.leaf() };
        let (left, right) = (self.number(depth), self.number(depth / 2));
        match self.rng.u8(0..9) {
            0 => format!("-({left})"),
            1 => format!("({left}).max({right})"),
            2 => format!("(if {} {{ {left} }} else {{ {right} }})", self.truth(depth / 2)),
            3 => format!("({{ let mut b = [{left}]; b[index(a)] += {right}; b[index(a)] }})"),
            4 => format!("(match {left} {{ 0..=3 => {right}, b if {} => b, _ => a }})", self.truth(0)),
            _ => format!("({left} {} {right})", self.rng.choice(["+", "-", "*", "&", "|", "^"]).unwrap()),
        }
    }

    fn truth(&mut self, depth: u32) -> String {
        match (depth, self.rng.u8(0..4)) {
            (1.., 0) => format!("!({})", self.truth(depth - 1)),
            (1.., 1 | 2) => {
                let operator = self.rng.choice(["&&", "||"]).unwrap();
                format!("{} {operator} {}", self.truth(depth - 1), self.truth(depth - 1))
            }
            _ => {
                let operator = self.rng.choice(["<", "<=", ">", ">=", "==", "!="]).unwrap();
                format!("{} {operator} {}", self.number(depth), self.leaf())
            }
        }
    }

    fn function(&mut self, index: usize) -> String {
        let (first, last) = (self.number(2), if index.is_multiple_of(2) { self.number(2) } else { self.truth(2) });
        format!("pub fn f{index}(a: i64) -> String {{ let a = {first}; show({last}) }}\n")
    }
}

/// The test writes each function's story to a file named for its content. Every mutant survives,
/// so the files are the stories of all mutants; they must be those of the plain edits.
#[test]
fn switched_code_tells_the_same_story_as_plain_source() {
    for (seed, edition) in [(1, "2021"), (2, "2024")] {
        let mut generator = Generator { rng: Rng::with_seed(seed), leaves: 0 };
        let functions: Vec<String> = (0..FUNCTIONS).map(|index| generator.function(index)).collect();
        let project = Project::named("stories").with_outside();
        project.manifest(edition, "");
        let stories = |functions: &[(usize, String)], run: &dyn Fn()| {
            let renamed = functions
                .iter()
                .enumerate()
                .map(|(place, (index, code))| code.replacen(&format!("f{index}("), &format!("f{place}("), 1));
            project.write("src/generated.rs", format!("use crate::*;\n{}", renamed.collect::<String>()));
            let test = |(place, (index, _)): (usize, &(usize, String))| {
                format!("#[test] fn t{place}() {{ tell({index}, generated::f{place}); }}\n")
            };
            let names = (0..64).map(|number| format!("pub const N{number}: u8 = {number};\n"));
            project.write("src/calls.rs", functions.iter().enumerate().map(test).chain(names).collect::<String>());
            let folder = project.outside.path().join("stories");
            std::fs::create_dir(&folder).unwrap();
            run();
            let told = folder.read_dir().unwrap().map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
            let told: BTreeSet<String> = told.collect();
            std::fs::remove_dir_all(folder).unwrap();
            told
        };
        let mut all: Vec<(usize, String)> = functions.iter().cloned().enumerate().collect();
        let switched = stories(&all, &|| drop(project.run("--file src/generated.rs --lib")));
        let report = project.report();
        assert!(report.count("Survived") > 150 && report.count("Killed") == 0, "{:#?}", report.verdicts());
        for mutant in report.mutants().iter().filter(|mutant| mutant["status"] != "CompileError") {
            let at = |end: &str, field: &str| mutant["location"][end][field].as_u64().unwrap() as usize - 1;
            let index = at("start", "line") - 1;
            let mut edited = functions[index].clone();
            edited.replace_range(at("start", "column")..at("end", "column"), text(mutant, "replacement"));
            all.push((index, edited));
        }
        let plain = stories(&all, &|| drop(project.cargo("test --lib").exits(0)));
        let differences = (switched.difference(&plain).next(), plain.difference(&switched).next());
        assert_eq!(differences, (None, None), "seed {seed}: {functions:#?}");
    }
}
