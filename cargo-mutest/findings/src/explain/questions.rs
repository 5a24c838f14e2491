//! Words the explanation of a speculative mutant that survived.
//!
//! Each speculative mutant carries a [`Question`] about the tests, such as "does any test check
//! which error this is?". If the mutant survives, the answer is no.

use super::{advice, rank};
use mutest_engine::model::mutant::{Expression, Mutant};
use mutest_protocol::question::{Difference, Question};

/// What the tests have failed to do. It completes the sentence "no test ..".
pub fn omission(question: &Question, subject: &Expression) -> String {
    let Expression { whole, left, right } = subject;
    match question {
        Question::Variant if is_constant(whole) => format!("tells `{whole}` from another constant"),
        Question::Variant => format!("depends on `{whole}` being this variant"),
        Question::Error => format!("checks that the error is `{whole}`"),
        Question::Presence => format!("tells `{whole}` from `None`"),
        Question::Value => format!("looks at the value of `{whole}`"),
        Question::Inherited(field) => format!("looks at the `{field}` that comes from `{left}`"),
        Question::Outcome(outcome) => format!("depends on `{whole}` being {outcome}"),
        Question::Placeholder(name) => format!("depends on `{name}` in this text"),
        Question::Alternative => format!("checks a value that matches `{left}`"),
        Question::Unnamed(variant) => format!("checks what happens to `{variant}`"),
        Question::Part => format!("checks a value that misses `{whole}` only by `{left}`"),
        Question::Failure => format!("checks what happens when `{left}` fails"),
        Question::FailedItem => "checks what happens when one item fails".to_owned(),
        Question::Branch => "depends on this branch".to_owned(),
        Question::Swap => format!("tells `{left}` from `{right}`"),
        Question::Sibling(other) => format!("tells `{whole}` from `{other}`"),
        Question::Unchanged => format!("tells `{whole}` from `{left}`"),
        Question::Accumulation => format!("depends on what `{left}` held before"),
        Question::Grouping => format!("depends on the parentheses of `{left}`"),
        Question::Remainder => format!("depends on how `{whole}` is rounded"),
        Question::Width(narrow) => {
            format!("checks a value of `{whole}` that is too large for `{narrow}`")
        }
        Question::Unit => format!("depends on the unit of `{whole}`"),
        Question::Several => format!("depends on any item of `{left}` but the first"),
        Question::Format(specification) => format!("checks text that `{specification}` changes"),
        Question::CheckOrder => "checks which error wins when both checks fail".to_owned(),
        Question::EffectOrder => format!("checks whether `{left}` has happened after a refusal"),
        Question::Argument => format!("depends on `{whole}` being as it is"),
        Question::Key => format!("looks at the key `{left}`"),
        Question::Wiring => format!("depends on `{left}`"),
        Question::ReadOrder => format!("checks whether `{right}` sees the effect of `{left}`"),
        Question::Replacement => format!("checks that the old entries of `{left}` are gone"),
        Question::Repeat => format!("has the same `{left}` twice in `{right}`"),
        Question::KeyOrder => format!("uses a key of `{left}` and `{right}` both ways round"),
        Question::SortOrder => format!("checks that `{left}` counts for more than `{right}`"),
        Question::Zero => format!("tells `Some(0)` from `None` in `{left}`"),
        Question::Invalid => format!("has a value for which `{left}` is false"),
        Question::Unset => format!("checks that `None` in `{left}` counts as the largest value"),
        Question::RoundedTotal => {
            format!("tells rounding the sum of `{left}` from rounding each item")
        }
        Question::Neighbour(difference) => {
            format!("checks {}", distinguishing_input(*difference, left))
        }
    }
}

/// The test that would kill the mutant. The table has one entry for each question.
pub fn advice(question: &Question, mutant: &Mutant) -> String {
    let function = &mutant.function;
    let Expression { whole, left, right } = &mutant.subject;
    let test_with = format!("test `{function}` with");
    match question {
        Question::Variant | Question::Error if is_constant(whole) => {
            format!("{test_with} input that needs `{whole}`, and assert on the exact value")
        }
        Question::Variant => {
            format!("{test_with} input that needs `{whole}`, and assert on the exact variant")
        }
        Question::Error => format!(
            "make `{function}` fail with `{whole}`, \
             and assert on the variant and not only that it fails"
        ),
        Question::Presence => format!("assert on the value that `{whole}` holds, where it ends up"),
        Question::Value => format!(
            "assert on where `{whole}` ends up, with input for which it is not empty or zero"
        ),
        Question::Inherited(field) => {
            format!("{test_with} a `{field}` that is not empty or zero, and assert that it is kept")
        }
        Question::Outcome(outcome) => format!("{test_with} input for which `{whole}` is {outcome}"),
        Question::Placeholder(name) => {
            format!("{test_with} two inputs that differ only in `{name}`")
        }
        Question::Alternative => format!("{test_with} a value that matches `{left}`"),
        Question::Unnamed(variant) => format!("{test_with} `{variant}`"),
        Question::Part => format!("{test_with} a value that fits `{whole}` in all but `{left}`"),
        Question::Failure => {
            format!(
                "{test_with} input for which `{left}` fails or gives nothing, unless it cannot, and assert on the exact outcome"
            )
        }
        Question::FailedItem => {
            format!("{test_with} one bad item among good ones, and assert that the whole fails")
        }
        Question::Branch => format!("{test_with} input that takes this branch"),
        Question::Swap => format!("{test_with} different values of `{left}` and `{right}`"),
        Question::Sibling(other) => {
            format!("{test_with} different values of `{whole}` and `{other}`")
        }
        Question::Unchanged => {
            format!("{test_with} input for which `{whole}` is not just `{left}`")
        }
        Question::Accumulation => {
            format!("{test_with} input that gets here when `{left}` already holds something")
        }
        Question::Grouping => format!(
            "{test_with} input for which the rest of `{whole}` must apply to each part of `{left}`"
        ),
        Question::Remainder => format!(
            "{test_with} amounts that do not come out even: \
             a remainder below a half, one above, and none"
        ),
        Question::Width(narrow) => {
            format!("{test_with} input for which `{whole}` exceeds `{narrow}::MAX`")
        }
        Question::Unit => {
            format!("assert on the exact amount that comes of `{whole}`, with one that is not zero")
        }
        Question::Several => format!("{test_with} several items, of which a later one decides"),
        Question::Format(specification) => format!(
            "assert on the whole text from `{function}`, \
             with a value that `{specification}` pads or cuts"
        ),
        Question::CheckOrder => format!(
            "{test_with} input that fails both checks, if it matters which error the caller gets"
        ),
        Question::EffectOrder => format!(
            "{test_with} input that it refuses, and then assert on the state that `{left}` changes"
        ),
        Question::Argument => advice::for_operator(mutant),
        Question::Key => format!("assert on the key `{left}` in the JSON that `{function}` makes"),
        Question::Wiring => format!(
            "use what `{function}` builds with input for which `{left}` matters, \
             and assert on the outcome"
        ),
        Question::ReadOrder => format!(
            "{test_with} input for which `{left}` changes the value, \
             and assert on what `{right}` gets"
        ),
        Question::Replacement => format!(
            "{test_with} an entry in `{left}` that the new value lacks, and assert that it is gone"
        ),
        Question::Repeat => {
            format!("{test_with} two items in one call that have the same `{left}`")
        }
        Question::KeyOrder => format!(
            "call `{function}` twice on the same state, \
             the second time with `{left}` and `{right}` exchanged"
        ),
        Question::SortOrder => {
            format!("{test_with} two items that `{left}` and `{right}` put in opposite orders")
        }
        Question::Invalid => {
            format!("{test_with} a value that is present, but for which `{left}` is false")
        }
        Question::Zero => format!("{test_with} `{left}` being `Some(0)`"),
        Question::Unset => format!(
            "{test_with} `{left}` being `None`, where it is compared with a number above zero"
        ),
        Question::RoundedTotal => format!(
            "{test_with} several items in `{left}` whose remainders add up to more than one unit"
        ),
        Question::Neighbour(difference) => {
            format!("{test_with} {}", distinguishing_input(*difference, left))
        }
    }
}

/// Whether a path is written as that of a constant is, such as `StatusCode::NOT_FOUND`.
fn is_constant(path: &str) -> bool {
    let name = path.rsplit("::").next().unwrap_or(path);
    name.len() > 1 && !name.contains(char::is_lowercase) && !name.contains(['(', '{'])
}

/// Describes an input for which a method and the similar method that replaces it differ.
fn distinguishing_input(difference: Difference, subject: &str) -> String {
    match difference {
        Difference::SeveralItems => format!("several different items in `{subject}`"),
        Difference::SeveralMatches => format!("more than one match in `{subject}`"),
        Difference::MatchAfterMiss => "an item that is kept after one that is not".to_owned(),
        Difference::PartialMatch => {
            format!("text that matches `{subject}` only in part, or at another place")
        }
        Difference::LetterCase => format!("`{subject}` in another letter case"),
        Difference::NonAscii => format!("characters beyond ASCII in `{subject}`"),
        Difference::Whitespace => {
            format!("whitespace at each end of `{subject}`, and more than one space")
        }
        Difference::SecondUse => format!("a second use of the same entry of `{subject}`"),
        Difference::Overlap => "sets or flags that overlap in part".to_owned(),
        Difference::Absent => format!("`{subject}` being `None`"),
        Difference::Negative => format!("`{subject}` on each side of the other value"),
        Difference::Beyond => format!("`{subject}` well past its limit"),
        Difference::EachSide => format!("`{subject}` both below and above the exact size"),
        Difference::LineEnds => format!("lines that end in CRLF in `{subject}`"),
        Difference::ShortChunk => format!("a length of `{subject}` that leaves a short last chunk"),
    }
}

/// A name for what the tests lack, if several questions point to that same lack. The survivors of
/// one function that share a name make one finding. Other survivors are grouped by their line.
pub fn shared_cause(question: &Question) -> Option<&'static str> {
    use Question::*;
    match question {
        Variant | Presence => Some("variants"),
        Error | Failure | FailedItem => Some("failures"),
        Value | Inherited(_) | Placeholder(_) | Sibling(_) | Swap | Key => Some("values"),
        Alternative | Unnamed(_) | Part => Some("cases"),
        Several | Neighbour(Difference::SeveralItems | Difference::SeveralMatches) => {
            Some("one item")
        }
        Neighbour(Difference::LetterCase | Difference::PartialMatch | Difference::NonAscii) => {
            Some("like texts")
        }
        _ => None,
    }
}

/// The rank of the gap. Of all speculative mutants, those of variants, failures and wiring most
/// often reveal a real gap.
pub fn rank(question: &Question) -> u8 {
    use Question::*;
    match question {
        Variant | Error | Alternative | Unnamed(_) | Failure | FailedItem | Wiring => {
            rank::STRONG_SPECULATION
        }
        Sibling(_) | CheckOrder | Neighbour(_) => rank::WEAK_SPECULATION,
        _ => rank::SPECULATION,
    }
}
