//! Makes a project in a temporary folder, runs mutest on it, and reads what came out.

use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const BINARY: &str = env!("CARGO_BIN_EXE_cargo-mutest");

/// A function with one surviving boundary, for tests that need any small project.
pub const ADULT: &str = "pub fn is_adult(age: u32) -> bool {
    age >= 18
}

#[test]
fn adults() {
    assert!(is_adult(25));
    assert!(!is_adult(16));
}
";

/// The same, with a test that kills every mutant.
pub const KILLED: &str = "pub fn is_adult(age: u32) -> bool { age >= 18 }
#[test] fn boundary() { assert!(is_adult(18) && is_adult(19) && !is_adult(17)); }
";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn shared(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub struct Project {
    /// Holds the project, and whatever a test wants outside it.
    pub outside: tempfile::TempDir,
    pub root: PathBuf,
    variables: Vec<(String, String)>,
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct Report(pub Value);

impl Project {
    pub fn empty() -> Project {
        let outside = tempfile::tempdir().unwrap();
        let root = outside.path().canonicalize().unwrap().join("a project");
        fs::create_dir(&root).unwrap();
        Project {
            outside,
            root,
            variables: Vec::new(),
        }
    }

    pub fn library(code: &str) -> Project {
        let project = Project::empty();
        project.manifest("2021", "").write("src/lib.rs", code);
        project
    }

    /// A copy of a folder of `projects`, with a plain manifest if it has none.
    pub fn named(name: &str) -> Project {
        let project = Project::empty();
        copy(
            &repository().join("tests/projects").join(name),
            &project.root,
        );
        if !project.root.join("Cargo.toml").exists() {
            project.manifest("2021", "");
        }
        project
    }

    pub fn shop() -> Project {
        let project = Project::empty();
        copy(
            &repository().join("examples/shop/src"),
            &project.root.join("src"),
        );
        project.with_runtime("2024", "[dependencies]\nmutest-runtime")
    }

    /// Such projects share the build of the macro, so each needs a version of its own.
    pub fn with_runtime(self, edition: &str, entry: &str) -> Project {
        let path = repository().join("mutest-runtime");
        self.manifest(
            edition,
            &format!("{entry} = {{ package = \"mutest-runtime\", path = {path:?} }}\n"),
        );
        let thread = std::thread::current()
            .name()
            .unwrap()
            .replace(|c: char| !c.is_alphanumeric(), "");
        self.replace("Cargo.toml", "0.0.0", &format!("0.0.0-{thread}{edition}"));
        self.env("CARGO_BUILD_BUILD_DIR", shared("build").to_str().unwrap())
    }

    pub fn manifest(&self, edition: &str, rest: &str) -> &Project {
        let package = format!(
            "[package]\nname = \"subject\"\nversion = \"0.0.0\"\nedition = \"{edition}\"\n"
        );
        self.write("Cargo.toml", format!("[workspace]\n{package}{rest}"))
    }

    pub fn env(mut self, name: &str, value: &str) -> Project {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Tells the project's tests of a folder outside it, as `OUTSIDE`.
    pub fn with_outside(self) -> Project {
        fs::create_dir(self.notes()).unwrap();
        let path = self.notes().to_str().unwrap().to_owned();
        self.env("OUTSIDE", &path)
    }

    /// That folder. It is beside the project, since Landlock allows no new file in one above.
    pub fn notes(&self) -> PathBuf {
        self.outside.path().join("notes")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Project {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn script(&self, path: &str, body: &str) -> &Project {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(
            self.root.join(path),
            std::os::unix::fs::PermissionsExt::from_mode(0o755),
        )
        .unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn append(&self, path: &str, text: &str) -> &Project {
        self.write(path, self.read(path) + text)
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Project {
        assert!(self.read(path).contains(old), "{path} has no {old:?}");
        self.write(path, self.read(path).replacen(old, new, 1))
    }

    /// Every file but the build's, with its content.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = walkdir::WalkDir::new(&self.root)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "target");
        let files = entries
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file());
        files
            .map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap()))
            .collect()
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.root);
        for name in [
            "CARGO_TARGET_DIR",
            "CARGO_BUILD_BUILD_DIR",
            "RUSTC_WORKSPACE_WRAPPER",
            "GITHUB_ACTIONS",
        ] {
            command.env_remove(name);
        }
        command
            .env("XDG_CACHE_HOME", shared("cache"))
            .env("CARGO_TERM_COLOR", "never")
            .envs(self.variables.clone());
        command
    }

    pub fn mutest(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(BINARY, &format!("mutest {arguments}")))
    }

    pub fn cargo(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(env!("CARGO"), arguments))
    }

    pub fn git(&self, arguments: &str) -> Output {
        let identity =
            "-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false";
        Output::of(&mut self.command("git", &format!("{identity} {arguments}"))).exits(0)
    }

    /// A run that ends with verdicts, whatever they are.
    pub fn run(&self, arguments: &str) -> Report {
        let output = self.mutest(arguments);
        assert!(
            [0, 2].contains(&output.code),
            "exit code {}\n{}{}",
            output.code,
            output.stdout,
            output.stderr
        );
        self.report()
    }

    #[track_caller]
    pub fn kills_all(&self, arguments: &str) {
        self.mutest(arguments).exits(0);
        let report = self.report();
        assert!(
            report.count("Killed") > 0 && report.count("Killed") == report.mutants().len(),
            "{:#?}",
            report.mutants()
        );
    }

    pub fn list(&self, arguments: &str) -> Report {
        Report(
            serde_json::from_str(
                &self
                    .mutest(&format!("list --json {arguments}"))
                    .exits(0)
                    .stdout,
            )
            .unwrap(),
        )
    }

    pub fn report(&self) -> Report {
        self.report_in("target/mutest/report")
    }

    pub fn report_in(&self, folder: &str) -> Report {
        Report(serde_json::from_str(&self.read(&format!("{folder}/report.json"))).unwrap())
    }
}

pub fn copy(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(target).unwrap(),
            false => drop(fs::copy(entry.path(), target).unwrap()),
        }
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Output {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Output {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Output {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in standard output:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Output {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in standard error:\n{}",
            self.stderr
        );
        self
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Output {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

pub fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_default()
}

impl Report {
    pub fn mutants(&self) -> Vec<&Value> {
        self.0["files"]
            .as_object()
            .unwrap()
            .values()
            .flat_map(|file| file["mutants"].as_array().unwrap())
            .collect()
    }

    /// The one mutant of a function whose description holds `change`.
    #[track_caller]
    pub fn mutant(&self, function: &str, change: &str) -> &Value {
        let is_it = |mutant: &&Value| {
            mutant["function"] == function && text(mutant, "description").contains(change)
        };
        let found: Vec<&Value> = self.mutants().into_iter().filter(is_it).collect();
        assert_eq!(
            found.len(),
            1,
            "`{function}` and {change:?} among {:#?}",
            self.changes(function)
        );
        found[0]
    }

    #[track_caller]
    pub fn id(&self, function: &str, change: &str) -> String {
        text(self.mutant(function, change), "id").to_owned()
    }

    /// `reason` is a part of its `statusReason`.
    #[track_caller]
    pub fn has(&self, function: &str, change: &str, status: &str, reason: &str) -> &Report {
        let mutant = self.mutant(function, change);
        assert!(
            mutant["status"] == status && text(mutant, "statusReason").contains(reason),
            "{mutant:#}"
        );
        self
    }

    pub fn changes(&self, function: &str) -> Vec<&str> {
        let mutants = self
            .mutants()
            .into_iter()
            .filter(|mutant| mutant["function"] == function);
        mutants.map(|mutant| text(mutant, "description")).collect()
    }

    /// The functions that have mutants, sorted.
    pub fn functions(&self) -> Vec<&str> {
        let names = self
            .mutants()
            .into_iter()
            .map(|mutant| text(mutant, "function"));
        names
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    pub fn verdicts(&self) -> BTreeMap<String, String> {
        self.mutants()
            .iter()
            .map(|m| (text(m, "id").to_owned(), text(m, "status").to_owned()))
            .collect()
    }

    pub fn count(&self, status: &str) -> usize {
        self.mutants()
            .iter()
            .filter(|mutant| mutant["status"] == status)
            .count()
    }

    pub fn notes(&self) -> String {
        self.0["mutest"]["notes"].to_string()
    }
}
