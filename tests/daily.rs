//! `watch` and `review`, as a person at a terminal uses them.

use crate::support::{ADULT, BINARY, Output, Project, text};
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// A command on a pseudo-terminal, which `script` provides.
struct Terminal {
    child: Child,
    chunks: Receiver<Vec<u8>>,
    unread: Vec<u8>,
}

impl Terminal {
    fn start(project: &Project, arguments: &str) -> Terminal {
        let line = format!("exec {} {arguments}", shlex::try_quote(BINARY).unwrap());
        let mut command: Command =
            project.command("script", "--quiet --return /dev/null --command");
        command
            .arg(line)
            .env("NO_COLOR", "1")
            .env("SHELL", "/bin/sh")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut screen, (sender, chunks)) = (child.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut chunk) {
                drop(sender.send(chunk[..length].to_vec()));
            }
        });
        Terminal {
            child,
            chunks,
            unread: Vec::new(),
        }
    }

    /// Waits for a text, and returns all that came before it.
    #[track_caller]
    fn shows(&mut self, wanted: &str) -> String {
        loop {
            if let Some(at) = self
                .unread
                .windows(wanted.len())
                .position(|window| window == wanted.as_bytes())
            {
                let seen: Vec<u8> = self.unread.drain(..at + wanted.len()).collect();
                return String::from_utf8_lossy(&seen[..at]).into_owned();
            }
            match self.chunks.recv_timeout(Duration::from_secs(180)) {
                Ok(chunk) => self.unread.extend(chunk),
                Err(_) => panic!(
                    "no {wanted:?} in:\n{}",
                    String::from_utf8_lossy(&self.unread)
                ),
            }
        }
    }

    fn types(&mut self, keys: &str) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
    }

    fn exits(&mut self, code: i32) {
        assert_eq!(self.child.wait().unwrap().code(), Some(code));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

const WAITING: &str = "Waiting for a save";

#[test]
fn watch_says_what_each_save_killed_and_what_is_new_and_waits_out_errors() {
    let project = Project::library(&format!("pub fn first(a: u8) -> bool {{ a < 3 }}\n{ADULT}"));
    project.append(
        "src/lib.rs",
        "#[test] fn firsts() { assert!(first(2) && !first(3) && !first(4)); }\n",
    );
    let mut watch = Terminal::start(&project, "watch --file src --operator comparison --jobs 1");
    assert!(watch.shows(WAITING).contains("equal to 18"));
    let survivor = project.report().id("is_adult", "`>=` with `>`");

    project.replace("src/lib.rs", "is_adult(25)", "is_adult(25) && is_adult(18)");
    let before = watch.shows(&format!("killed: {survivor}"));
    assert!(
        !before.contains("tried:"),
        "the survivor should be tried first:\n{before}"
    );
    assert!(watch.shows(WAITING).contains("1 killed, 0 new"));

    project.replace("src/lib.rs", ">= 18", ">= eighteen");
    assert!(
        watch
            .shows(WAITING)
            .contains("cannot find value `eighteen`")
    );
    project.replace("src/lib.rs", ">= eighteen", ">= 17");
    watch.shows("new: ");
    let rest = watch.shows(WAITING);
    assert!(
        rest.contains("equal to 17") && rest.contains("0 killed, 1 new"),
        "{rest}"
    );
    watch.types("\u{3}");
    watch.exits(130);
}

#[test]
fn in_a_large_project_watch_first_builds_the_edited_function_alone() {
    let others: String = (0..110)
        .map(|n| format!("pub fn other{n}(a: u8) -> bool {{ a < {n} + 1 }}\n"))
        .collect();
    let project = Project::library(&format!("{ADULT}{others}"));
    let mut watch = Terminal::start(
        &project,
        "watch --file src --operator comparison,arithmetic",
    );
    watch.shows(WAITING);
    project.replace("src/lib.rs", ">= 18", ">= 17");
    let first = watch.shows("tried: `is_adult`");
    assert!(
        first.contains("equal to 17") && first.matches("Building the mutants").count() == 1,
        "{first}"
    );
    let rest = watch.shows(WAITING);
    assert!(
        rest.contains("Building the mutants")
            && !rest.contains("tried:")
            && !rest.contains("new: "),
        "{rest}"
    );
    assert!(rest.contains("0 killed, 1 new"), "{rest}");
}

#[test]
fn watch_follows_the_files_that_the_compiler_and_a_build_script_read() {
    let schema = "pub const SCHEMA: &str = include_str!(\"../the data/1.sql\");";
    let project = Project::library(&format!("{ADULT}{schema}"));
    let script = "fn main() { println!(\"cargo::rerun-if-changed=version.txt\"); }";
    project.write("build.rs", script).write("version.txt", "1");
    project.write(".gitignore", "the data\nversion.txt\n");
    let mut watch = Terminal::start(&project, "watch --file src --operator comparison");
    assert!(watch.shows(WAITING).contains("couldn't read"));
    for (path, content) in [
        ("the data/1.sql", "a"),
        ("the data/1.sql", "b"),
        ("version.txt", "2"),
    ] {
        project.write(path, content);
        watch.shows(&format!("Saved {path}"));
        watch.shows("findings: 1");
        watch.shows(WAITING);
    }
}

#[test]
fn a_save_during_a_run_restarts_it() {
    let project = Project::named("gated").with_outside();
    project.write("../notes/closed", "");
    let mut watch = Terminal::start(
        &project,
        "watch --file src --operator arithmetic --jobs 1 --timeout 1000",
    );
    crate::interrupts::wait_until("a mutant hangs", || {
        project.notes().join("waiting").exists()
    });
    project.write("src/lib.rs", "pub fn sum(a: u8) -> u8 { a + 1 }");
    assert!(watch.shows(WAITING).contains("no test calls `sum`"));
}

#[test]
fn review_takes_a_test_accepts_edits_and_skips() {
    // All three findings do the same harm, so they come in the order of the source.
    let more = "pub fn one(a: u8) -> bool { a >= 5 }
pub fn two(a: u8) -> bool { a >= 6 }
#[test] fn both() { assert!(one(9) && two(9) && !one(0) && !two(0)); }
";
    let project = Project::library(&format!("{ADULT}{more}"));
    let report = project.run("--file src --operator comparison");
    project
        .mutest("review")
        .exits(1)
        .complains("needs a terminal");
    project
        .mutest(&format!(
            "suggest {}",
            report.id("is_adult", "`>=` with `>`")
        ))
        .exits(0);
    project.write("../editor", "#!/bin/sh\necho \"editing $*\"\n");
    Output::of(&mut project.command("chmod", "+x ../editor")).exits(0);
    let project = project.env("VISUAL", "../editor --wait");

    let mut review = Terminal::start(&project, "review");
    let mut answers = |expected: &str, keys: &str| {
        let shown = review.shows("[q] quit");
        assert!(shown.contains(expected), "no {expected:?} in:\n{shown}");
        review.types(keys);
    };
    answers("Is that right?", "t");
    answers("in `one`", "e");
    let line = project
        .read("src/lib.rs")
        .lines()
        .position(|line| line.contains("fn one"))
        .unwrap()
        + 1;
    answers(
        &format!(
            "editing --wait +{line} {}/src/lib.rs",
            project.root.display()
        ),
        "a",
    );
    review.shows("nothing to go back");
    review.types("only \"é\" uses it\r");
    review.shows("in `two`");
    review.shows("[q] quit");
    review.types("s");
    review.shows("reviewed: 1 test added, 1 accepted, 1 skipped");
    review.exits(0);

    let after = project.run("--file src --operator comparison");
    after.has("is_adult", "`>=` with `>`", "Killed", "").has(
        "one",
        "`>=` with `>`",
        "Ignored",
        "only \"é\" uses it",
    );
    assert_eq!(
        text(after.mutant("two", "`>=` with `>`"), "status"),
        "Survived"
    );
}
