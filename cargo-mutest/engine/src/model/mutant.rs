//! One edit of the user's source, and the switches that stand for it.

use super::context::Context;
use super::other_edit::OtherEdit;
use super::string_change::StringChange;
use super::text::Location;
use mutest_protocol::instructions::{Address, Mode, Site};
use mutest_protocol::listing::{Probe, Switch};
use mutest_protocol::operators::REVERT;
use mutest_protocol::question::Question;

/// One small edit of the user's source, such as `age > 18` for `age >= 18`.
#[derive(Clone, Default)]
pub struct Mutant {
    /// The name by which users and stored files refer to the mutant.
    pub id: String,
    /// What surrounds the edit, which shows whether a stored id still means this mutant.
    pub context: Context,
    /// The path from the workspace root, with `/` as its separator.
    pub file: String,
    /// The Rust file that includes `file`, if that is a file of SQL or a pattern.
    pub included_by: Option<String>,
    /// The function or constant that holds the mutant, such as `Cart::total`.
    pub function: String,
    /// The byte offset of that function, which tells two of the same name apart.
    pub function_start: usize,
    /// The name of the operator that made the mutant, such as `comparison`.
    pub operator: String,
    /// The edit in words.
    pub description: String,
    /// Putting `replacement` in place of `location` gives the mutant as plain source.
    pub location: Location,
    pub replacement: String,
    /// What a revert must also undo in other files.
    pub other_edits: Vec<OtherEdit>,
    /// For a revert, the index of its hunk among those of this run's diff.
    pub hunk: Option<usize>,
    /// Why the mutant has no switch, if it has none.
    pub obstacle: Option<Obstacle>,
    /// The mutant's switches. There is one for each expansion of a macro that holds it, and for
    /// each `cfg` under which its function is compiled.
    pub instances: Vec<Instance>,
    /// Which values the trace records at this place.
    pub probe: Probe,
    /// Wherever the mutant gives the original's value, it also has the original's side effects.
    /// A test in which its value never differs then cannot kill it.
    pub inert: bool,
    /// The mutant probably behaves as the original does.
    pub likely_equivalent: bool,
    /// What a speculative mutant asks of the tests. Such a mutant is made from names and written
    /// types, and may well not compile.
    pub question: Option<Question>,
    /// What the mutant does to a statement or to a pattern, if it edits one.
    pub string_change: Option<StringChange>,
    /// An UPDATE or a DELETE may touch more rows with the mutant than without it.
    pub may_widen_write: bool,
    /// The expression that the mutant changes.
    pub subject: Expression,
    /// For a literal that is a bound, the comparison in which it stands. Otherwise the subject.
    pub comparison: Expression,
    /// Where the subject stands.
    pub place: Location,
    /// The innermost branch of the function that holds the mutant, if any does.
    pub branch: Option<Location>,
    /// Only builds with `cfg(test)` have the mutant.
    pub is_test_only: bool,
    /// It is present if the mutant changes the value of a constant.
    pub constant: Option<InConstant>,
    /// What the tests lack if they miss the mutant, where the code that found it knows that.
    pub advice: Option<Advice>,
}

/// Where in a constant a mutant is.
#[derive(Clone)]
pub struct InConstant {
    /// The row that it changes, shortened, if the constant is a table.
    pub row: Option<String>,
}

/// The two sentences for a survivor whose values no probe can show.
#[derive(Clone)]
pub struct Advice {
    /// What no test does, as in "no test sends `Order` an unknown field".
    pub omission: String,
    /// The test to add.
    pub test: String,
}

/// The source text of an expression and of its operands, shortened for use in sentences.
/// An operand that the expression does not have is empty.
#[derive(Clone, Default)]
pub struct Expression {
    pub whole: String,
    pub left: String,
    pub right: String,
}

/// The reason why a mutant has no switch.
#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    DoesNotCompile,
    /// The mutant's function could not be rewritten, so it has no switches at all.
    AsWritten,
    /// Only a plain edit can make the mutant, for this reason.
    NeedsRebuild(&'static str),
}

/// A mutant's switch in one compiled function.
#[derive(Clone, Copy, PartialEq)]
pub struct Instance {
    /// The key of the compiled function.
    pub function: u64,
    pub switch: Switch,
}

impl Mutant {
    /// The Rust file whose code holds the mutant, or includes the file that does.
    pub fn rust_file(&self) -> &str {
        self.included_by.as_deref().unwrap_or(&self.file)
    }

    pub fn is_revert(&self) -> bool {
        self.operator == REVERT
    }

    /// The mode in which a test process has this mutant on.
    pub fn mode(&self) -> Mode {
        Mode::Mutant(self.instances.iter().map(Instance::address).collect())
    }
}

impl Instance {
    /// The site with this index in the same compiled function.
    pub fn site(&self, index: usize) -> Site {
        Site {
            function: self.function,
            index,
        }
    }

    /// The name under which the switch is registered and turned on.
    pub fn address(&self) -> Address {
        Address {
            site: self.site(self.switch.anchor),
            variant: self.switch.variant,
        }
    }
}
