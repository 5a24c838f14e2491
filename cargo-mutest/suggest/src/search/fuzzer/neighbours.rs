//! Tries the inputs that are one step from an example, for the mutants of SQL.
//!
//! No switch stands inside a statement, so coverage cannot lead the search to the row that one of
//! its conditions excludes. But that row is mostly like one that the test has, with one value changed.

use super::Fuzzer;
use super::explore::Source;
use crate::scenario::Hole;
use crate::search::case::Case;
use crate::search::inputs::{flatten, replace};
use crate::search::vary::{Direction, next_number_in};
use anyhow::Result;
use mutest_protocol::search::Input;

/// The most scenarios whose examples are varied for one mutant.
const MOST_SCENARIOS: usize = 3;

impl Fuzzer<'_> {
    pub(super) fn explore_neighbours(&mut self) -> Result<()> {
        let mut cases = Vec::new();
        for state in self
            .mutants
            .iter()
            .filter(|it| it.is_in_sql() && !it.is_killed)
        {
            let mut scenarios: Vec<usize> = state.reaching_code.keys().copied().collect();
            scenarios.sort_by_key(|&number| state.distance_to(&self.scenarios[number]));
            for number in scenarios.into_iter().take(MOST_SCENARIOS) {
                let first = &state.reaching_code[&number][0];
                let holes = &self.comparer.scenarios()[number].holes;
                let inputs = neighbours(holes, &first.inputs).into_iter();
                cases.extend(inputs.map(|inputs| first.with_inputs(inputs)));
            }
        }
        cases.retain(|case: &Case| self.is_new(case));
        self.explore(cases, Source::Neighbour)
    }
}

/// The inputs with one value changed, and with one item of a list repeated with one value changed.
fn neighbours(holes: &[Hole], inputs: &[Input]) -> Vec<Vec<Input>> {
    let mut found = with_one_change(holes, inputs);
    for slot in flatten(holes, inputs) {
        let Input::List(items) = slot.input else {
            continue;
        };
        // A `let` that has made a row is no item of the list, but its call is an alternative.
        let mut repeatable = items.clone();
        if items.is_empty() {
            let first = slot.hole.alternatives().first();
            repeatable.extend(first.map(|step| Input::Choice(0, step.example.clone())));
        }
        for (position, item) in repeatable.into_iter().enumerate() {
            for changed in with_one_change(std::slice::from_ref(slot.hole), &[item]) {
                let mut longer = items.clone();
                longer.splice(position..position, changed);
                let mut repeated = inputs.to_vec();
                replace(&mut repeated, &slot.path, Input::List(longer));
                found.push(repeated);
            }
        }
    }
    found
}

fn with_one_change(holes: &[Hole], inputs: &[Input]) -> Vec<Vec<Input>> {
    let mut found = Vec::new();
    for slot in flatten(holes, inputs) {
        let other = match (slot.hole, slot.input) {
            (_, Input::Integer(value)) => Input::Integer(value.saturating_add(1)),
            (_, Input::Text(text)) => {
                let numbered = next_number_in(text, 0, Direction::Up);
                Input::Text(numbered.unwrap_or_else(|| format!("{text}2")))
            }
            (Hole::Choice(alternatives), Input::Choice(index, _)) => {
                let next = (index + 1) % alternatives.len();
                Input::Choice(next, alternatives[next].example.clone())
            }
            _ => continue,
        };
        let mut changed = inputs.to_vec();
        replace(&mut changed, &slot.path, other);
        found.push(changed);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::{ListKind, Template};

    #[test]
    fn a_step_is_changed_and_repeated_with_each_of_its_values_changed() {
        let add = Template::joined([Template::integer(7, ""), Template::text("k1")], " ");
        let steps = Template::list(ListKind::Statements, vec![add.then_code(";")]);

        let found = neighbours(&steps.holes, &steps.example);

        let codes = found
            .iter()
            .map(|inputs| steps.plain_code(inputs).replace('"', ""));
        let expected = ["8 k1;", "7 k2;", "8 k1;7 k1;", "7 k2;7 k1;"];
        assert_eq!(Vec::from_iter(codes), expected);
    }
}
