//! Reads `--message-format=json`.

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};

/// What a build said.
#[derive(Default)]
pub struct Messages {
    pub artifacts: Vec<Artifact>,
    pub errors: Vec<Diagnostic>,
    /// The errors and cargo's own words, for people.
    pub text: String,
}

impl Messages {
    pub fn parse(output: &str) -> Messages {
        let mut messages = Messages::default();
        for message in Message::parse_stream(output.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => messages.artifacts.push(artifact),
                Message::CompilerMessage(said)
                    if matches!(
                        said.message.level,
                        DiagnosticLevel::Error | DiagnosticLevel::Ice
                    ) =>
                {
                    messages.text += said.message.rendered.as_deref().unwrap_or_default();
                    messages.errors.push(said.message);
                }
                Message::TextLine(line) if !line.trim_start().starts_with("Compiling ") => {
                    messages.text += &(line + "\n")
                }
                _ => {}
            }
        }
        messages
    }
}
