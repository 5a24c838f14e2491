//! Reads the output of a build with `--message-format=json`.

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, BuildScript, Message};

/// What a build reported, without its warnings and its progress.
#[derive(Default)]
pub struct Messages {
    pub artifacts: Vec<Artifact>,
    pub build_scripts: Vec<BuildScript>,
    pub errors: Vec<Diagnostic>,
    /// The errors and cargo's own lines, as they are shown to people.
    pub text: String,
}

impl Messages {
    pub fn parse(output: &str) -> Messages {
        let mut messages = Messages::default();
        for message in Message::parse_stream(output.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => messages.artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => messages.build_scripts.push(script),
                Message::CompilerMessage(compiler) => messages.add_diagnostic(compiler.message),
                Message::TextLine(line) => messages.add_line(&line),
                _ => {}
            }
        }
        messages
    }

    fn add_diagnostic(&mut self, diagnostic: Diagnostic) {
        if let DiagnosticLevel::Error | DiagnosticLevel::Ice = diagnostic.level {
            self.text += diagnostic.rendered.as_deref().unwrap_or_default();
            self.errors.push(diagnostic);
        }
    }

    fn add_line(&mut self, line: &str) {
        let is_progress = line.trim_start().starts_with("Compiling ");
        if !is_progress {
            self.text.push_str(line);
            self.text.push('\n');
        }
    }
}
