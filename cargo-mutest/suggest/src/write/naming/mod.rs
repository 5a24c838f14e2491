//! Names a test after the behaviour that it pins, as in `quote_rejects_more_than_max_seats`.
//!
//! A name has three parts. `actor` finds what acts, and `outcome` says what that does.
//! `circumstances` says what sets the test apart from its parent, by comparing the `arguments` of both.

mod actor;
mod arguments;
mod circumstances;
mod outcome;
mod phrases;
pub mod sql;

pub use outcome::{Amount, Outcome};

use crate::code::syntax::{Words, words};
use crate::code::{File, Index};
use crate::scenario::PlainCode;
use arguments::{Argument, Plain};
use heck::ToSnakeCase;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::source::syntax::{self, Parsed};
use sql::Sql;
use syn::{Block, Stmt};

/// A result up to this number may be equal to an argument by chance.
const LARGEST_COINCIDENCE: i64 = 20;

/// What a test's name is made from, besides its outcome.
#[derive(Default)]
pub struct Namer {
    actor: String,
    /// A phrase such as `no seats`. It may be empty.
    circumstances: String,
    /// What the subject has already picked from the actor's result.
    aspect: Option<outcome::Aspect>,
    arguments: Vec<Argument>,
    /// Whether all that the mutants change is how a number is rounded.
    is_about_rounding: bool,
    /// An outcome that the mutants or a query of the test show, whatever the value is.
    evident: Option<Outcome>,
}

/// Where a test stands, and what it is for.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub index: &'a Index<'a>,
    pub file: &'a File,
    pub mutants: &'a [&'a Mutant],
}

impl<'a> Setting<'a> {
    /// The files that have a function.
    fn files(self) -> impl Iterator<Item = &'a File> {
        let by_file = self
            .index
            .functions
            .chunk_by(|first, second| first.file.path == second.file.path);
        by_file.map(|functions| functions[0].file)
    }

    /// The names in the expressions that the mutants change.
    fn mutated_words(self) -> Words {
        self.mutants
            .iter()
            .flat_map(|mutant| names_in(&mutant.comparison.whole))
            .collect()
    }

    /// Whether each mutant changes how something is sorted.
    fn is_about_order(self) -> bool {
        let is_order_word = |word: &String| {
            ["DESC", "ASC", "ORDER"].contains(&word.as_str()) || word.starts_with("sort")
        };
        let sorts = |mutant: &&Mutant| names_in(&mutant.description).iter().any(is_order_word);
        !self.mutants.is_empty() && self.mutants.iter().all(sorts)
    }

    /// Whether each mutant changes an expression that rounds, itself or through its outermost call.
    fn is_about_rounding(self) -> bool {
        let has_rounding = |names: &Words| names.iter().any(|name| name.starts_with("round"));
        let rounds = |mutant: &&Mutant| {
            let code = &mutant.subject.whole;
            let callee = code.split('(').next().unwrap_or_default();
            let mut namesakes = self
                .index
                .functions
                .iter()
                .filter(|function| function.name() == callee);
            has_rounding(&names_in(code))
                || namesakes.any(|function| has_rounding(&words(function.body)))
        };
        !self.mutants.is_empty() && self.mutants.iter().all(rounds)
    }
}

/// The names in some code, which may be cut short and so need not have valid tokens.
fn names_in(code: &str) -> Words {
    let names = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    names
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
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
            arguments: arguments::of(setting, &block),
            is_about_rounding: setting.is_about_rounding(),
            evident: of_query(&block)
                .or_else(|| setting.is_about_order().then_some(Outcome::Orders)),
        }
    }

    pub fn test_name(&self, outcome: &Outcome) -> String {
        let outcome = match &self.aspect {
            Some(aspect) => aspect.interpret(outcome.clone()),
            None => outcome.clone(),
        };
        identifier(
            &self
                .refined(outcome)
                .sentence(&self.actor, &self.circumstances),
        )
    }

    /// What a number shows, where the mutants or the arguments tell more than its digits do.
    fn refined(&self, outcome: Outcome) -> Outcome {
        if let Some(evident) = &self.evident {
            return evident.clone();
        }
        match outcome {
            Outcome::Value(amount) if self.is_about_rounding && amount.is_number() => {
                Outcome::Rounds("result".to_owned())
            }
            Outcome::Field { name, amount } if self.is_about_rounding && amount.is_number() => {
                Outcome::Rounds(name)
            }
            Outcome::Field {
                name,
                amount: Amount::Whole(number),
            } if number > LARGEST_COINCIDENCE => {
                let mut arguments = self.arguments.iter();
                match arguments.rfind(|argument| argument.value == Plain::Number(number as f64)) {
                    Some(argument) => Outcome::Stores {
                        field: name,
                        source: argument.label.clone(),
                    },
                    None => Outcome::Field {
                        name,
                        amount: Amount::Whole(number),
                    },
                }
            }
            other => other,
        }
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

/// The outcome of a test that ends by looking into a table.
fn of_query(code: &Block) -> Option<Outcome> {
    match sql::statements_in(code).pop()? {
        Sql::Select { table, column } => Some(Outcome::Writes { table, column }),
        _ => None,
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
