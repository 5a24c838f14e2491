//! One edit of the user's source, and the switches that stand for it.

use super::context::Context;
use super::text::Location;
use mutest_protocol::instructions::{Address, Mode, Site};
use mutest_protocol::listing::{Probe, Switch};
use mutest_protocol::question::Question;

#[derive(Clone, Default)]
pub struct Mutant {
    pub id: String,
    pub context: Context,
    /// From the workspace root, with `/`.
    pub file: String,
    /// The function or constant that holds it, such as `Cart::total`.
    pub function: String,
    /// Where that starts, which tells namesakes apart.
    pub function_start: usize,
    pub operator: String,
    pub description: String,
    pub location: Location,
    pub replacement: String,
    /// Why no switch turns it on, if none does.
    pub obstacle: Option<Obstacle>,
    /// One for each expansion of a template, and for each `cfg` that compiles its function anew.
    pub instances: Vec<Instance>,
    pub probe: Probe,
    /// Where it gives the original's value, it also has the original's effects.
    pub inert: bool,
    pub likely_equivalent: bool,
    /// What it asks of the tests, if it is a guess from names and written types.
    pub question: Option<Question>,
    /// The expression that it changes, and the two sides of that, shortened for sentences.
    pub subject: Expression,
    /// Likewise, the comparison in which a literal is a bound.
    pub comparison: Expression,
    /// Where the subject stands.
    pub place: Location,
    pub branch: Option<Location>,
    /// Only builds with `cfg(test)` have it.
    pub is_test_only: bool,
}

/// The source text of an expression and of its operands, shortened for use in sentences.
/// An operand that the expression does not have is empty.
#[derive(Clone, Default)]
pub struct Expression {
    pub whole: String,
    pub left: String,
    pub right: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    DoesNotCompile,
    /// Its whole function has no switches.
    AsWritten,
    /// Only a plain edit can make it, for this reason.
    NeedsRebuild(&'static str),
}

/// A mutant's switch in one compiled function.
#[derive(Clone, Copy)]
pub struct Instance {
    pub function: u64,
    pub switch: Switch,
}

impl Mutant {
    /// The mode that turns it on.
    pub fn mode(&self) -> Mode {
        Mode::Mutant(self.instances.iter().map(Instance::address).collect())
    }
}

impl Instance {
    pub fn site(&self, index: usize) -> Site {
        Site {
            function: self.function,
            index,
        }
    }

    pub fn address(&self) -> Address {
        Address {
            site: self.site(self.switch.anchor),
            variant: self.switch.variant,
        }
    }
}
