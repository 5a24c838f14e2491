//! The steps and the subject of a test as one syntax tree, which can be edited as text.

use crate::scenario::PlainCode;
use mutest_engine::source::syntax::{self, Parsed};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::{Block, Stmt};

pub struct Body {
    pub text: String,
    pub block: Parsed<Block>,
    /// Where the subject begins in the text.
    subject_start: usize,
}

/// A replacement of some bytes of a body.
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn of(node: &impl Spanned, text: impl Into<String>) -> Edit {
        Edit {
            range: node.span().byte_range(),
            text: text.into(),
        }
    }
}

impl Body {
    pub fn of(code: &PlainCode) -> Option<Body> {
        let text = format!("{{{}{}}}", code.steps, code.subject);
        Some(Body {
            block: syntax::parse_fragment(&text).ok()?,
            subject_start: "{".len() + code.steps.len(),
            text,
        })
    }

    pub fn steps(&self) -> &[Stmt] {
        let statements = &self.block.stmts;
        let count =
            statements.partition_point(|step| step.span().byte_range().start < self.subject_start);
        &statements[..count]
    }

    /// The code after some edits, which come in the order of the text.
    pub fn edited(&self, edits: Vec<Edit>) -> PlainCode {
        let mut text = self.text.clone();
        let mut subject_start = self.subject_start;
        for edit in edits.into_iter().rev() {
            if edit.range.start < self.subject_start {
                subject_start = subject_start + edit.text.len() - edit.range.len();
            }
            text.replace_range(edit.range, &edit.text);
        }
        PlainCode {
            steps: text[1..subject_start].trim_start().to_owned(),
            subject: text[subject_start..text.len() - 1].to_owned(),
        }
    }
}
