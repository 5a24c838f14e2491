//! The note and the advice for a survivor of the families that guess. Each asks the tests one question, and its
//! survival is the answer.

use mutest_protocol::question::{Difference, Question};

/// The code that a question is about, as it is written.
pub struct Subject<'a> {
    pub function: &'a str,
    pub whole: &'a str,
    pub left: &'a str,
    pub right: &'a str,
}

/// What the tests that pass with the change have failed to do, and the test that would do it.
pub fn answer(
    question: &Question,
    Subject {
        function,
        whole,
        left,
        right,
    }: Subject<'_>,
) -> (String, String) {
    let with = |input: String| format!("test `{function}` with {input}");
    let differ = |one: &str, other: &str| {
        (
            format!("tells `{one}` from `{other}`"),
            with(format!("different values of `{one}` and `{other}`")),
        )
    };
    match question {
        Question::Variant => (
            format!("depends on `{whole}` being this variant"),
            format!(
                "test `{function}` with input that needs `{whole}`, and assert on the exact variant"
            ),
        ),
        Question::Error => (
            format!("checks that the error is `{whole}`"),
            format!(
                "make `{function}` fail with `{whole}`, and assert on the variant and not only that it fails"
            ),
        ),
        Question::Presence => (
            format!("tells `{whole}` from `None`"),
            format!("assert on the value that `{whole}` holds, where it ends up"),
        ),
        Question::Value => (
            format!("looks at the value of `{whole}`"),
            format!(
                "assert on where `{whole}` ends up, with input for which it is not empty or zero"
            ),
        ),
        Question::Inherited(field) => (
            format!("looks at the `{field}` that comes from `{left}`"),
            format!(
                "test `{function}` with a `{field}` that is not empty or zero, and assert that it is kept"
            ),
        ),
        Question::Outcome(outcome) => (
            format!("depends on `{whole}` being {outcome}"),
            with(format!("input for which `{whole}` is {outcome}")),
        ),
        Question::Placeholder(name) => (
            format!("depends on `{name}` in this text"),
            with(format!("two inputs that differ only in `{name}`")),
        ),
        Question::Alternative => (
            format!("checks a value that matches `{left}`"),
            with(format!("a value that matches `{left}`")),
        ),
        Question::Unnamed(variant) => (
            format!("checks what happens to `{variant}`"),
            with(format!("`{variant}`")),
        ),
        Question::Part => (
            format!("checks a value that misses `{whole}` only by `{left}`"),
            with(format!("a value that fits `{whole}` in all but `{left}`")),
        ),
        Question::Failure => (
            format!("checks what happens when `{left}` fails"),
            format!(
                "test `{function}` with input for which `{left}` fails or gives nothing, unless it cannot"
            ),
        ),
        Question::FailedItem => (
            "checks what happens when one item fails".to_owned(),
            format!(
                "test `{function}` with one bad item among good ones, and assert that the whole fails"
            ),
        ),
        Question::Branch => (
            "depends on this branch".to_owned(),
            with("input that takes this branch".to_owned()),
        ),
        Question::Swap => differ(left, right),
        Question::Sibling(other) => differ(whole, other),
        Question::Unchanged => (
            format!("tells `{whole}` from `{left}`"),
            with(format!("input for which `{whole}` is not just `{left}`")),
        ),
        Question::Accumulation => (
            format!("depends on what `{left}` held before"),
            with(format!(
                "input that gets here when `{left}` already holds something"
            )),
        ),
        Question::Grouping => (
            format!("depends on the parentheses of `{left}`"),
            with(format!(
                "input for which the rest of `{whole}` must apply to each part of `{left}`"
            )),
        ),
        Question::Remainder => (
            format!("depends on how `{whole}` is rounded"),
            with(
                "amounts that do not come out even: a remainder below a half, one above, and none"
                    .to_owned(),
            ),
        ),
        Question::Width(narrow) => (
            format!("checks a value of `{whole}` that is too large for `{narrow}`"),
            with(format!("input for which `{whole}` exceeds `{narrow}::MAX`")),
        ),
        Question::Unit => (
            format!("depends on the unit of `{whole}`"),
            format!(
                "assert on the exact amount that comes of `{whole}`, with one that is not zero"
            ),
        ),
        Question::Several => (
            format!("depends on any item of `{left}` but the first"),
            with("several items, of which a later one decides".to_owned()),
        ),
        Question::Format(specification) => (
            format!("checks text that `{specification}` changes"),
            format!(
                "assert on the whole text from `{function}`, with a value that `{specification}` pads or cuts"
            ),
        ),
        Question::CheckOrder => (
            "checks which error wins when both checks fail".to_owned(),
            with(
                "input that fails both checks, if it matters which error the caller gets"
                    .to_owned(),
            ),
        ),
        Question::EffectOrder => (
            format!("checks whether `{left}` has happened after a refusal"),
            format!(
                "test `{function}` with input that it refuses, and then assert on the state that `{left}` changes"
            ),
        ),
        Question::Neighbour(difference) => {
            let input = input(*difference, left);
            (format!("checks {input}"), with(input))
        }
    }
}

fn input(difference: Difference, subject: &str) -> String {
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

/// What the survivors in one function share when the same thing is missing from its tests. The others go by their line.
pub fn cause(question: &Question) -> Option<&'static str> {
    use Question::*;
    match question {
        Variant | Presence => Some("variants"),
        Error | Failure | FailedItem => Some("failures"),
        Value | Inherited(_) | Placeholder(_) | Sibling(_) | Swap => Some("values"),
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

/// Where such a survivor stands among the findings. Variants and failures are the surest gaps of these.
pub fn rank(question: &Question) -> u8 {
    match question {
        Question::Variant
        | Question::Error
        | Question::Alternative
        | Question::Unnamed(_)
        | Question::Failure
        | Question::FailedItem => 60,
        Question::Sibling(_) | Question::CheckOrder | Question::Neighbour(_) => 45,
        _ => 52,
    }
}
