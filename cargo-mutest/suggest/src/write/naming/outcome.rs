//! The kinds of result that a test can assert, and the sentence that each makes of a name.

use heck::ToSnakeCase;
use syn::{Expr, Lit, Member};

/// A function whose name begins with one of these words answers a question, and refuses nothing.
const QUESTION_WORDS: [&str; 8] = [
    "is", "has", "can", "contains", "matches", "eq", "starts", "ends",
];
/// Circumstances that begin with one of these are about a step, and not about an argument.
const STEP_WORDS: [&str; 4] = ["after ", "before ", "when ", "without "];
/// A larger number does not help to tell what a test is about.
const LARGEST_NUMBER_IN_A_NAME: i64 = 9_999;

/// What a test asserts that the code does.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Success,
    /// A success, of which the subject's field is only a sign.
    Accepted,
    /// An error, with its name if that says something.
    Failure(Option<String>),
    Truth(bool),
    /// The name of an HTTP status that is no error.
    Status(String),
    Value(Amount),
    Field {
        name: String,
        amount: Amount,
    },
    /// The number of this name is rounded.
    Rounds(String),
    /// A field has the value of an argument.
    Stores {
        field: String,
        source: String,
    },
    Orders,
    /// A table has the value that it should, in this column or in its number of rows.
    Writes {
        table: String,
        column: Option<String>,
    },
    Milliseconds(i64),
    /// The outcome that a test for a panic asks for.
    NoPanic,
}

/// As much of a value as a name can say.
#[derive(Clone, Debug, PartialEq)]
pub enum Amount {
    Nothing,
    Whole(i64),
    Fraction,
    Items(usize),
    Variant(String),
    /// A struct of this name.
    Record(String),
    Other,
}

/// The part of a result that a subject shows.
pub enum Aspect {
    /// The subject ends in `is_ok()` or `is_some()`.
    IsSuccess,
    IsFailure,
    Length,
    Status,
    Milliseconds,
    Field(String),
}

impl Aspect {
    pub fn of(subject: &Expr) -> Option<Aspect> {
        match subject {
            Expr::Unary(inner) => Aspect::of(&inner.expr),
            Expr::Field(field) => match &field.member {
                Member::Named(name) => Some(Aspect::Field(name.to_string())),
                Member::Unnamed(_) => Aspect::of(&field.base),
            },
            Expr::Index(entry) => match &*entry.index {
                Expr::Lit(syn::ExprLit {
                    lit: Lit::Str(key), ..
                }) => Some(Aspect::Field(key.value())),
                _ => Aspect::of(&entry.expr),
            },
            Expr::MethodCall(call) => match call.method.to_string().as_str() {
                "is_ok" | "is_some" => Some(Aspect::IsSuccess),
                "is_err" | "is_none" => Some(Aspect::IsFailure),
                "status" => Some(Aspect::Status),
                "as_millis" => Some(Aspect::Milliseconds),
                "len" => Aspect::of(&call.receiver).or(Some(Aspect::Length)),
                "as_u16" | "unwrap" | "lock" | "load" | "borrow" | "clone" => {
                    Aspect::of(&call.receiver)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// What it means that the subject has this outcome.
    pub fn interpret(&self, outcome: Outcome) -> Outcome {
        match (self, outcome) {
            (Aspect::IsSuccess, Outcome::Truth(true))
            | (Aspect::IsFailure, Outcome::Truth(false)) => Outcome::Success,
            (Aspect::IsSuccess | Aspect::IsFailure, Outcome::Truth(_)) => Outcome::Failure(None),
            (Aspect::Length, Outcome::Value(Amount::Whole(length))) => {
                Outcome::Value(Amount::Items(length as usize))
            }
            (Aspect::Milliseconds, Outcome::Value(Amount::Whole(time))) => {
                Outcome::Milliseconds(time)
            }
            (Aspect::Status, Outcome::Value(Amount::Whole(code))) => {
                Outcome::Status(code.to_string())
            }
            (Aspect::Field(name), outcome) => outcome.in_field(name),
            (_, outcome) => outcome,
        }
    }
}

impl Outcome {
    /// The outcome of a function whose result has this one in a field.
    pub fn in_field(self, name: &str) -> Outcome {
        let amount = match self {
            Outcome::Value(amount) => amount,
            Outcome::Truth(false) => Amount::Nothing,
            Outcome::Truth(true) | Outcome::Success => Amount::Other,
            other => return other,
        };
        let name = name.to_owned();
        Outcome::Field { name, amount }
    }

    /// Says that the actor has this outcome in some circumstances, which may be empty.
    pub fn sentence(&self, actor: &str, circumstances: &str) -> String {
        let first_word = actor.split('_').next().unwrap_or_default();
        let is_question = QUESTION_WORDS.contains(&first_word);
        if circumstances.is_empty() {
            return format!("{actor} {}", self.predicate());
        }
        let is_about_steps = STEP_WORDS
            .iter()
            .any(|word| circumstances.starts_with(word));
        match self {
            Outcome::Rounds(_) | Outcome::Orders => format!("{actor} {}", self.predicate()),
            Outcome::Failure(_) if circumstances.starts_with("without ") => {
                format!("{actor} fails {circumstances}")
            }
            Outcome::Truth(true) if is_about_steps && !is_question => {
                format!("{actor} succeeds {circumstances}")
            }
            Outcome::Truth(false) if is_about_steps && !is_question => {
                format!("{actor} is refused {circumstances}")
            }
            _ if is_about_steps => format!("{actor} {} {circumstances}", self.predicate()),
            Outcome::Stores { source, .. } if circumstances.contains(source) => {
                format!("{actor} {}", self.predicate())
            }
            Outcome::Truth(_) if is_question => {
                format!("{actor} {} for {circumstances}", self.predicate())
            }
            Outcome::Success | Outcome::Accepted | Outcome::Truth(true) => {
                format!("{actor} accepts {circumstances}")
            }
            Outcome::Failure(Some(error)) if !shares_a_word(error, circumstances) => {
                format!("{actor} rejects {circumstances} as {error}")
            }
            Outcome::Failure(_) | Outcome::Truth(false) => {
                format!("{actor} rejects {circumstances}")
            }
            Outcome::Value(amount) if !amount.is_telling() => {
                format!("{actor} handles {circumstances}")
            }
            _ => format!("{actor} {} for {circumstances}", self.predicate()),
        }
    }

    fn predicate(&self) -> String {
        match self {
            Outcome::Success | Outcome::Accepted => "succeeds".to_owned(),
            Outcome::Failure(None) => "fails".to_owned(),
            Outcome::Failure(Some(error)) => format!("fails as {error}"),
            Outcome::Truth(true) => "holds".to_owned(),
            Outcome::Truth(false) => "does not hold".to_owned(),
            Outcome::Status(name) => format!("answers {name}"),
            Outcome::Milliseconds(0) => "does not wait".to_owned(),
            Outcome::Milliseconds(time) => format!("waits {time} ms"),
            Outcome::Rounds(name) => format!("rounds the {name}"),
            Outcome::Stores { field, source } if field == source => format!("keeps the {field}"),
            Outcome::Stores { field, source } => format!("sets {field} to {source}"),
            Outcome::Orders => "orders its results".to_owned(),
            Outcome::Writes {
                table,
                column: None,
            } => format!("leaves the right number of rows in {table}"),
            Outcome::Writes {
                table,
                column: Some(column),
            } => format!("records {column} in {table}"),
            Outcome::NoPanic => "does not panic".to_owned(),
            Outcome::Value(amount) => amount.as_result(),
            Outcome::Field { name, amount } => amount.as_field(name),
        }
    }
}

impl Amount {
    pub fn is_number(&self) -> bool {
        matches!(self, Amount::Whole(_) | Amount::Fraction)
    }

    fn is_telling(&self) -> bool {
        match self {
            Amount::Whole(number) => (0..=LARGEST_NUMBER_IN_A_NAME).contains(number),
            Amount::Fraction | Amount::Other => false,
            _ => true,
        }
    }

    fn as_result(&self) -> String {
        match self {
            Amount::Nothing | Amount::Items(0) => "returns nothing".to_owned(),
            Amount::Whole(0) => "is zero".to_owned(),
            Amount::Whole(number) if self.is_telling() => format!("is {number}"),
            Amount::Items(1) => "returns one item".to_owned(),
            Amount::Items(count) => format!("returns {count} items"),
            Amount::Variant(name) => format!("returns {name}"),
            Amount::Record(name) => format!("returns the {name}"),
            _ => "returns the expected value".to_owned(),
        }
    }

    fn as_field(&self, name: &str) -> String {
        let is_plural = super::phrases::is_count(name);
        match self {
            Amount::Nothing | Amount::Whole(0) | Amount::Items(0) => format!("has no {name}"),
            Amount::Whole(count) if is_plural && *count > 1 && self.is_telling() => {
                format!("results in {count} {name}")
            }
            Amount::Items(count) if is_plural && *count > 1 => format!("results in {count} {name}"),
            Amount::Variant(variant) => format!("gives the {variant} {name}"),
            Amount::Whole(_) | Amount::Fraction if !name.ends_with("id") => {
                format!("computes the {name}")
            }
            _ => format!("reports the {name}"),
        }
    }
}

fn shares_a_word(error: &str, circumstances: &str) -> bool {
    let said = circumstances.to_snake_case();
    let error = error.to_snake_case();
    error
        .split('_')
        .any(|word| said.split('_').any(|other| other == word))
}
