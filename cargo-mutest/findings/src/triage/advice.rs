//! Corrects the advice for which the edit alone is too little to go by.

use super::Harm;
use super::calls::{called_name, is_sql, without_adapters};
use super::site::Site;
use crate::report::MutantResult;

/// How the names start that the crates for decimals give to their ways of breaking a tie.
const TIE_RULES: [&str; 6] = [
    "Midpoint",
    "RoundHalf",
    "Bankers",
    "HalfUp",
    "HalfDown",
    "HalfEven",
];

pub fn correct(mutant: &mut MutantResult, site: &Site<'_>, harm: Harm) {
    let better = better_advice(mutant, site, harm);
    if let Some(gap) = &mut mutant.gap {
        gap.advice = better.unwrap_or_else(|| without_queries(&gap.advice));
    }
    if let Some(reason) = &mut mutant.status_reason {
        *reason = without_queries(reason);
    }
}

fn better_advice(mutant: &MutantResult, site: &Site<'_>, harm: Harm) -> Option<String> {
    let function = &mutant.function;
    let deletes_statement = mutant.mutator_name == "statement";
    if let Some(proof) = mutant.proof {
        let reason = proof.reason();
        return Some(format!("accept it: no test can kill it, since {reason}"));
    }
    match harm {
        Harm::NeedsFault => Some(
            "if these errors matter, test this module with a database or I/O that fails; \
             otherwise accept these mutants"
                .to_owned(),
        ),
        Harm::SkipsCheck if !deletes_statement => {
            let name = called_name(without_adapters(site.statement_expression()?))?;
            Some(format!(
                "make `{name}` fail in a test of `{function}`, \
                 and assert that `{function}` fails too"
            ))
        }
        _ if changes_only_ties(site.original(), &mutant.replacement) => Some(format!(
            "test `{function}` with an amount that lies exactly halfway, \
             once after an even digit and once after an odd one"
        )),
        Harm::SkipsWrite if deletes_statement => {
            let name = called_name(without_adapters(site.statement_expression()?))?;
            Some(format!(
                "test `{function}` with input for which this call of `{name}` changes something, \
                 and read the value back"
            ))
        }
        _ => None,
    }
}

/// Whether both pieces of code round to the nearest value, so that only a tie tells them apart.
fn changes_only_ties(original: &str, replacement: &str) -> bool {
    let rounds_to_nearest = |code: &str| {
        let mut words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.any(|word| {
            let is_method = ["round", "round_ties_even", "round_dp"].contains(&word);
            is_method || TIE_RULES.iter().any(|rule| word.starts_with(rule))
        })
    };
    // A longer edit may hold a rounding that it leaves as it is.
    let is_one_call = !original.trim_start_matches('.').contains('.');
    is_one_call && rounds_to_nearest(original) && rounds_to_nearest(replacement)
}

/// Shortens each piece of quoted code that holds a query to the name of its call.
pub fn without_queries(sentence: &str) -> String {
    let mut pieces = Vec::new();
    for (position, piece) in sentence.split('`').enumerate() {
        let is_code = position % 2 == 1;
        let shortened = call_of_query(piece).filter(|_| is_code);
        pieces.push(shortened.unwrap_or_else(|| piece.to_owned()));
    }
    pieces.join("`")
}

/// `db.execute(..)` for `db.execute("DELETE FROM users", [])`.
fn call_of_query(code: &str) -> Option<String> {
    let mut quotes = code.match_indices('"').map(|(offset, _)| offset);
    let start = quotes.find(|&offset| is_sql(&code[offset..]))?;
    let (callee, _) = code[..start].rsplit_once('(')?;
    Some(format!("{callee}(..)"))
}
