//! The definition of a verdict: make the edit in a plain copy, and run `cargo test`.

use crate::cargo::Messages;
use crate::model::verdict::{Status, Verdict};
use crate::testing::plain::PlainCopy;
use crate::testing::whole::TestCommands;
use anyhow::Result;

/// Tries the file with `edited` in place of its `source`. A failure counts once it has happened
/// `times` times.
pub fn judge(
    plain: &mut PlainCopy<'_>,
    commands: &TestCommands,
    path: &str,
    [source, edited]: [&str; 2],
    times: u32,
) -> Result<Verdict> {
    let built = plain.build_edit(path, edited)?;
    let verdict = if let Some(runaway) = built.runaway {
        Verdict::new(Status::Timeout, format!("the compiler {runaway}"))
    } else if !built.succeeded() {
        let messages = Messages::parse(&built.output);
        let error = messages
            .errors
            .first()
            .map_or(messages.text.trim(), |error| &error.message);
        Verdict::new(
            Status::CompileError,
            format!("the compiler rejects it: {error}"),
        )
    } else {
        let mut tested = plain.test_edit(commands)?;
        for _ in 1..times {
            if tested.has_failed() {
                tested = plain.test_edit(commands)?;
            }
        }
        tested.outcome.verdict()
    };
    plain.workspace.put(path, source.to_owned())?;
    Ok(verdict)
}
