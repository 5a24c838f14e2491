//! Mutants of the languages that Rust code holds in strings: SQL and regular expressions.
//!
//! They are parsed here and not in the macro, which is compiled on each user's first run and so
//! must stay light. The macro is told only which other tokens may stand in place of a literal.
//!
//! | File | Job |
//! |---|---|
//! | `written`, `patterns` | find the strings of a file, and those of them that are patterns |
//! | `survey` | learns what the files of the workspace say about each other's strings |
//! | `text`, `literal` | relate the text that the program sees to the source |
//! | `sql`, `regex` | propose edits of that text |
//! | `mutator`, `description` | make a [`StringMutant`] of each edit |
//! | `sqlx` | lets `sqlx::query!` compile a mutant with no database |

mod description;
mod edit;
mod literal;
mod mutator;
mod patterns;
mod regex;
mod sql;
pub mod sqlx;
mod survey;
#[cfg(test)]
mod tests;
mod text;
mod written;

pub use survey::Survey;

use crate::model::string_change::StringChange;
use crate::model::text::Lines;
use mutest_protocol::plan::PlannedString;
use std::ops::Range;

/// What the strings of one Rust file give.
#[derive(Default)]
pub struct Strings {
    /// In the order of the source.
    pub mutants: Vec<StringMutant>,
    pub unparsed: Vec<UnparsedString>,
}

/// One edit of a statement or of a pattern.
pub struct StringMutant {
    pub switch: LiteralSwitch,
    /// The included file that is edited, unless the edit is in the Rust file itself.
    pub included_file: Option<String>,
    /// The bytes of the edited file that `replacement` takes the place of.
    pub range: Range<usize>,
    pub replacement: String,
    pub change: StringChange,
    pub description: String,
    /// The part of the text that the advice names, such as a condition.
    pub subject: String,
    /// Where the subject is written in the edited file.
    pub place: Range<usize>,
    /// What the mutant's id derives from. An edit elsewhere in the string does not change it.
    pub identity: String,
    pub may_widen_write: bool,
}

/// How the macro makes a mutant: it puts another token in place of a literal. For an included
/// file that literal is the path, and the other token names an edited copy of the file.
pub struct LiteralSwitch {
    /// The bytes of the literal in the Rust file.
    pub literal: Range<usize>,
    pub token: String,
    /// The macro that needs the literal to be a literal, such as `concat`.
    pub in_macro: Option<String>,
    /// Each call of that macro has a type of its own, as each of `sqlx::query!` does.
    pub changes_type: bool,
    /// A further macro is around the literal, whose arguments may have to run as written.
    pub is_nested_in_macro: bool,
}

/// A statement or a pattern that has no mutants because mutest cannot parse it.
pub struct UnparsedString {
    /// The offset in the Rust file at which its string starts.
    pub start: usize,
    pub operator: &'static str,
    /// The file and the line on which the statement or the pattern starts, as `src/db.rs:12`.
    pub place: String,
}

/// A file that `include_str!` or `sqlx::query_file!` reads, and that has mutants.
pub struct IncludedFile {
    /// Its text, without a byte-order mark.
    pub text: String,
    /// Whether several places include it. A switch in one of them is then not the plain edit.
    pub is_shared: bool,
}

impl Strings {
    /// What the macro is told of the mutants. `source` is the text of the Rust file.
    pub fn planned(&self, source: &str) -> Vec<PlannedString> {
        let lines = Lines::new(source);
        let plan = |mutant: &StringMutant| {
            let switch = &mutant.switch;
            PlannedString {
                operator: mutant.change.operator().to_owned(),
                line: lines.position(switch.literal.start).line,
                literal: as_compiler_reads(&source[switch.literal.clone()]),
                replacement: switch.token.clone(),
                in_macro: switch.in_macro.clone(),
                changes_type: switch.changes_type,
            }
        };
        self.mutants.iter().map(plan).collect()
    }

    /// The mutant that the macro makes by putting `token` in place of the literal at these bytes.
    pub fn mutant_for(&self, literal: &Range<usize>, token: &str) -> Option<&StringMutant> {
        let mut mutants = self.mutants.iter();
        mutants.find(|mutant| mutant.switch.literal == *literal && mutant.switch.token == token)
    }
}

fn as_compiler_reads(token: &str) -> String {
    token.replace("\r\n", "\n")
}
