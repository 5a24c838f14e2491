//! Words the advice that follows from a mutant's edit alone, when its values are not known.

use mutest_engine::model::mutant::{Expression, Mutant};
use mutest_engine::model::text::brief;
use mutest_protocol::listing::{Probe, Sides};
use mutest_protocol::value::Relation;

/// A call whose code contains one of these is made for what it writes, more than to check anything.
const SIGNS_OF_WRITING: [&str; 3] = ["write", "&mut ", ".fmt("];

/// The most specific advice that the mutant's operator allows.
pub fn for_operator(mutant: &Mutant) -> String {
    let function = &mutant.function;
    let is_return = mutant.subject.whole.starts_with("return");
    if !is_return && let Some(call) = deleted_check(mutant) {
        return format!(
            "make `{call}` fail in a test of `{function}`, and check that `{function}` fails too"
        );
    }
    match input_for_operator(mutant) {
        Some(input) => format!("test `{function}` with {input}"),
        None => general(mutant),
    }
}

/// Completes "test the function with ..", for the operators that call for a certain input.
fn input_for_operator(mutant: &Mutant) -> Option<String> {
    let Expression { whole, left, right } = &mutant.subject;
    if mutant.operator == "macro" {
        return Some(input_for_macro_argument(mutant));
    }
    if let Probe::Comparison(_, Relation::Always(outcome)) = mutant.probe {
        let other_outcome = !outcome;
        return Some(format!(
            "`{whole}` {other_outcome}, where nothing else leads to the same result"
        ));
    }
    if let Probe::Comparison(..) = mutant.probe {
        return Some(format!("`{left}` equal to `{right}`"));
    }
    if let Probe::Logic { is_and, kept } = mutant.probe {
        // The side that the mutant drops must decide.
        let is_left_true = if kept == Sides::Left { is_and } else { !is_and };
        let is_right_true = !is_left_true;
        return Some(format!(
            "`{left}` {is_left_true} and `{right}` {is_right_true}"
        ));
    }
    let input = match mutant.operator.as_str() {
        "statement" if whole.starts_with("return") => {
            "input that only this `return` handles, and that later code would let through"
                .to_owned()
        }
        "statement" => format!("input for which a later step needs `{whole}`, and check that step"),
        "jump" => format!("input that would go on to matter after this `{whole}`"),
        "arm" => format!("input for which `{whole}` gives what `_` does not"),
        "range" if mutant.replacement.starts_with("..") => {
            format!("input for which the last element of `{whole}` matters")
        }
        "range" => format!("a value at this end of `{whole}`, and one just past it"),
        "method" => format!("input {}", distinguishing_input(mutant)),
        _ => return None,
    };
    Some(input)
}

/// No probe sees the values in a macro's arguments, so the input must tell every mutant there from
/// the original.
fn input_for_macro_argument(mutant: &Mutant) -> String {
    let Expression { whole, left, right } = &mutant.comparison;
    let input = match mutant.probe {
        Probe::Comparison(..) | Probe::Bound { .. } if !left.is_empty() => {
            format!("`{left}` just below, at and just above `{right}`")
        }
        Probe::Logic { .. } => format!("only `{left}` true, and with only `{right}` true"),
        _ => "input that gets here".to_owned(),
    };
    format!("{input}, and assert on the exact value that comes of `{whole}`")
}

/// The advice that fits any mutant.
pub fn general(mutant: &Mutant) -> String {
    let function = &mutant.function;
    if mutant.operator == "body" {
        return format!("check what `{function}` returns or changes");
    }
    let input = distinguishing_input(mutant);
    format!("test `{function}` with input {input}, and check what it returns or changes")
}

/// Describes an input for which the mutant and the original differ. It completes "an input ..".
pub fn distinguishing_input(mutant: &Mutant) -> String {
    let function = &mutant.function;
    let whole = &mutant.subject.whole;
    let new = brief(mutant.replacement.trim());
    match mutant.operator.as_str() {
        "body" => format!("for which `{function}` must return something other than `{new}`"),
        "literal" => format!("for which `{new}` in place of `{whole}` would give another result"),
        _ if new.is_empty() => format!("for which all of `{whole}` is needed"),
        _ => format!("for which `{new}` in `{whole}` would give another result"),
    }
}

/// If the mutant deletes a check such as `validate(order)?;`, returns the call `validate(order)`.
pub fn deleted_check(mutant: &Mutant) -> Option<&str> {
    if mutant.operator != "statement" {
        return None;
    }
    let statement = mutant.subject.whole.trim_end_matches(';');
    let call = statement.strip_suffix('?')?;
    let writes = SIGNS_OF_WRITING.iter().any(|sign| call.contains(sign));
    if writes { None } else { Some(call) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice(whole: &str, probe: Probe) -> String {
        for_operator(&Mutant {
            function: "f".to_owned(),
            subject: Expression {
                whole: whole.to_owned(),
                left: "a".to_owned(),
                right: "b".to_owned(),
            },
            probe,
            ..Mutant::default()
        })
    }

    #[test]
    fn the_dropped_side_of_a_condition_decides() {
        let cases = [
            (false, Sides::Left, "`a` false and `b` true"),
            (false, Sides::Right, "`a` true and `b` false"),
            (true, Sides::Left, "`a` true and `b` false"),
            (true, Sides::Right, "`a` false and `b` true"),
        ];
        for (is_and, kept, input) in cases {
            let found = advice("", Probe::Logic { is_and, kept });
            assert_eq!(found, format!("test `f` with {input}"));
        }
    }

    #[test]
    fn a_comparison_that_became_a_constant_needs_the_other_outcome() {
        let probe = Probe::Comparison(Relation::Less, Relation::Always(false));
        assert!(advice("a < b", probe).starts_with("test `f` with `a < b` true,"));
    }
}
