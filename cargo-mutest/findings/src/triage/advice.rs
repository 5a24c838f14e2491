//! Corrects the advice for which the edit alone is too little to go by.

use super::Harm;
use super::calls::{called_name, is_sql, without_adapters};
use super::site::Site;
use crate::report::MutantResult;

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
    match harm {
        Harm::NeedsFault => Some(
            "if these errors matter, test this module with a database or I/O that fails; \
             otherwise accept these mutants"
                .to_owned(),
        ),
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
