//! Names a test after the behaviour that it pins, as in `quote_rejects_more_than_max_seats`.
//!
//! A name has three parts. `actor` finds what acts, and `outcome` says what that does.
//! `circumstances` says what sets the test apart from its parent, by comparing the `arguments` of both.

mod actor;
mod arguments;
mod circumstances;
mod outcome;

pub use outcome::{Amount, Outcome};

use crate::code::{File, Index};
use crate::scenario::PlainCode;
use heck::ToSnakeCase;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::source::syntax::{self, Parsed};
use syn::{Block, Stmt};

/// What a test's name is made from, besides its outcome.
#[derive(Default)]
pub struct Namer {
    actor: String,
    /// A phrase such as `no seats`. It may be empty.
    circumstances: String,
    /// What the subject has already picked from the actor's result.
    aspect: Option<outcome::Aspect>,
}

/// Where a test stands, and what it is for.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub index: &'a Index<'a>,
    pub file: &'a File,
    pub mutants: &'a [&'a Mutant],
}

impl Namer {
    /// `inherited` is the same code with the values that the parent test has, if there is a parent.
    pub fn new(setting: Setting<'_>, code: &PlainCode, inherited: Option<&PlainCode>) -> Namer {
        let Some(block) = parse(code) else {
            return Namer::default();
        };
        let inherited = inherited.and_then(parse);
        let aspect = match block.stmts.last() {
            Some(Stmt::Expr(subject, _)) => outcome::Aspect::of(subject),
            _ => None,
        };
        Namer {
            actor: actor::of(setting, &block),
            circumstances: circumstances::of(setting, &block, inherited.as_deref()),
            aspect,
        }
    }

    pub fn test_name(&self, outcome: &Outcome) -> String {
        let outcome = match &self.aspect {
            Some(aspect) => aspect.interpret(outcome.clone()),
            None => outcome.clone(),
        };
        identifier(&outcome.sentence(&self.actor, &self.circumstances))
    }

    /// The name for a row of a table. The table's own name says the rest.
    pub fn row_name(&self) -> Option<String> {
        let phrase = &self.circumstances;
        let without_article = ["a ", "an ", "the "]
            .iter()
            .find_map(|article| phrase.strip_prefix(article));
        (!phrase.is_empty()).then(|| identifier(without_article.unwrap_or(phrase)))
    }
}

fn parse(code: &PlainCode) -> Option<Parsed<Block>> {
    syntax::parse_fragment(&format!("{{ {}{} }}", code.steps, code.subject)).ok()
}

/// Some words as the name of a function.
fn identifier(words: &str) -> String {
    let letters = words.replace("r#", "");
    let name = letters
        .replace(|letter: char| !letter.is_alphanumeric(), " ")
        .to_snake_case();
    if syn::parse_str::<syn::Ident>(&name).is_ok() {
        name
    } else {
        format!("with_{name}")
    }
}

#[cfg(test)]
mod tests;
