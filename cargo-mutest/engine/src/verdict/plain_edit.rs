//! The definition of a verdict: make the edit in a plain copy of the project, and run `cargo test`.
//!
//! This uses neither the macro nor the switch. `verify` holds a report to it, and `--constants`
//! uses it for the mutants that no switch can turn on.

use super::kill::History;
use super::whole_suite::{Code, Judge, WholeSuite};
use crate::cargo::Messages;
use crate::model::other_edit::EditedFile;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::os::process::Finished;
use crate::project::Project;
use crate::testing::plain::PlainCopy;
use crate::testing::whole::TestCommands;
use crate::testing::{Attempt, Outcome};
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;

/// A mutant as a change to the text of one file.
#[derive(Clone, Copy)]
pub struct Edit<'a> {
    /// The file, from the workspace root.
    pub path: &'a str,
    pub original: &'a str,
    pub mutated: &'a str,
    /// The other files that a revert edits too.
    pub others: &'a [EditedFile],
}

impl Edit<'_> {
    /// Gives the copy's files their text with or without the edit, and returns that of `path`.
    fn put(&self, code: Code, copy: &mut PlainCopy<'_>) -> Result<&str> {
        for file in self.others {
            let text = match code {
                Code::Original => &file.original,
                Code::Mutated => &file.mutated,
            };
            copy.put_edit(&file.path, text)?;
        }
        let text = match code {
            Code::Original => self.original,
            Code::Mutated => self.mutated,
        };
        copy.put_edit(self.path, text)?;
        Ok(text)
    }

    fn build(&self, code: Code, copy: &mut PlainCopy<'_>) -> Result<Finished> {
        let text = self.put(code, copy)?;
        copy.build_edit(self.path, text)
    }
}

/// Judges edits in one plain copy.
pub struct EditJudge<'a> {
    project: &'a Project,
    copy: PlainCopy<'a>,
    judge: Judge,
}

impl<'a> EditJudge<'a> {
    /// Fails unless the unedited copy passes its tests. Failures of the `flaky` tests do not count.
    pub fn new(
        project: &'a Project,
        mut copy: PlainCopy<'a>,
        flaky: Vec<TestName>,
    ) -> Result<EditJudge<'a>> {
        copy.check_tests(&test_commands(project, &flaky))?;
        Ok(EditJudge {
            project,
            copy,
            judge: Judge::new(flaky),
        })
    }

    pub fn flaky_tests(&self) -> &[TestName] {
        self.judge.flaky_tests()
    }

    /// Builds and tests the edit, and then undoes it.
    pub fn judge(&mut self, edit: Edit<'_>, history: History) -> Result<Verdict> {
        let built = edit.build(Code::Mutated, &mut self.copy)?;
        let verdict = if built.succeeded() {
            let mut suite = EditedCopy {
                project: self.project,
                copy: &mut self.copy,
                edit,
                built: Code::Mutated,
            };
            self.judge.judge(&mut suite, history)?
        } else {
            verdict_of_failed_build(&built)
        };
        edit.put(Code::Original, &mut self.copy)?;
        Ok(verdict)
    }

    /// Runs the controls that follow the last edit, of which any will do as `edit`. Returns the
    /// reason if the unedited tests no longer pass.
    pub fn audit(&mut self, edit: Edit<'_>) -> Result<Option<&'static str>> {
        let mut suite = EditedCopy {
            project: self.project,
            copy: &mut self.copy,
            edit,
            built: Code::Mutated,
        };
        self.judge.audit(&mut suite)
    }

    /// Builds the edit, and then undoes it. Returns the compiler's errors if the build fails.
    pub fn compiler_errors(&mut self, edit: Edit<'_>) -> Result<Option<Vec<Diagnostic>>> {
        let built = edit.build(Code::Mutated, &mut self.copy)?;
        edit.put(Code::Original, &mut self.copy)?;
        Ok((!built.succeeded()).then(|| Messages::parse(&built.output).errors))
    }
}

fn test_commands(project: &Project, flaky: &[TestName]) -> TestCommands {
    TestCommands::new(
        &project.test_options(),
        project.has_doctests(),
        flaky.to_vec(),
    )
}

fn verdict_of_failed_build(built: &Finished) -> Verdict {
    if let Some(runaway) = built.runaway {
        return Verdict::new(Status::Timeout, format!("the compiler {runaway}"));
    }
    let messages = Messages::parse(&built.output);
    let error = match messages.errors.first() {
        Some(error) => &error.message,
        None => messages.text.trim(),
    };
    Verdict::new(
        Status::CompileError,
        format!("the compiler rejects it: {error}"),
    )
}

/// The plain copy's tests. Going from the mutant to the original, or back, takes a build.
struct EditedCopy<'a, 'copy> {
    project: &'a Project,
    copy: &'a mut PlainCopy<'copy>,
    edit: Edit<'a>,
    /// The code that the test binaries hold now.
    built: Code,
}

impl WholeSuite for EditedCopy<'_, '_> {
    fn run(&mut self, code: Code, flaky: &[TestName]) -> Result<Attempt> {
        if code != self.built {
            if !self.edit.build(code, self.copy)?.succeeded() {
                let outcome = Outcome::Broken("the plain copy no longer builds".to_owned());
                return Ok(Attempt {
                    outcome,
                    ..Attempt::default()
                });
            }
            self.built = code;
        }
        self.copy.test_edit(&test_commands(self.project, flaky))
    }

    /// Plain code logs nothing, and an edited constant may take effect in the compiler. So every
    /// run of the edited copy counts as a run of the mutant.
    fn has_reached(&self, _: &Attempt) -> bool {
        true
    }

    fn needs_builds(&self) -> bool {
        true
    }
}
