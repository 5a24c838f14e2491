//! Decides for each mutant whether it is built, and which switch turns it on.

use crate::instrument::change::Probe;
use crate::instrument::walk::{Form, Proposal, Unit, BODY};
use mutest_protocol::listing::{Fate, Switch};
use mutest_protocol::plan::Plan;
use std::collections::{HashMap, HashSet};

/// The copies of one function's body may add this many characters to the build.
const COPY_BUDGET: usize = 400_000;
/// And the copies of the code around its guesses, this many.
const GUESS_BUDGET: usize = 100_000;
/// rustc needs about 100 KB for each switch in a function, and time that grows faster than their number.
const MOST_SWITCHES: usize = 2_000;

pub struct Layout {
    pub key: u64,
    pub fates: Vec<Fate>,
    /// The nodes that get their switch, and do not just stay as written.
    pub switched: HashSet<usize>,
    /// The nodes whose values are shown to the runner.
    pub watched: HashSet<usize>,
}

impl Layout {
    pub fn new(unit: &Unit, plan: &Plan, key: u64) -> Layout {
        let is_switchable = |node: usize| !matches!(unit.nodes[node].form, Form::Fixed);
        let mut layout = Layout {
            key,
            fates: Vec::new(),
            switched: HashSet::new(),
            watched: HashSet::new(),
        };
        let (mut edits, mut switches) = (HashSet::new(), 0);
        let (mut budgets, mut sizes) = ([COPY_BUDGET, GUESS_BUDGET], HashMap::new());
        for (index, mutant) in unit.mutants.iter().enumerate() {
            let state = plan.state(key, index);
            let is_stepped_down = state.is_copy();
            let anchor = match is_stepped_down || !is_switchable(mutant.anchor) {
                true => BODY,
                false => mutant.anchor,
            };
            let is_guess = mutant.change.is_speculative();
            let budget = &mut budgets[usize::from(is_guess)];
            let cost = match anchor {
                BODY if mutant.node != BODY => unit.size,
                _ if is_guess && anchor != mutant.node => {
                    *sizes.entry(anchor).or_insert_with(|| unit.size_of(anchor))
                }
                _ => 0,
            };
            let edit = (
                mutant.extent,
                crate::instrument::listing::replacement(&mutant.change.pieces),
            );
            layout.fates.push(
                if mutant.is_noise || !is_asked_for(mutant, plan) || !edits.insert(edit) {
                    Fate::Unselected
                } else if unit.is_constant {
                    Fate::Constant
                } else if !state.is_built() {
                    // It keeps its place, or each round would let in more that are unchecked.
                    switches += 1;
                    Fate::Withdrawn
                } else if cost > *budget || (switches >= MOST_SWITCHES && mutant.node != BODY) {
                    Fate::TooLarge
                } else {
                    *budget -= cost;
                    switches += 1;
                    layout.switched.insert(anchor);
                    if !is_stepped_down && is_switchable(mutant.node) {
                        layout.switched.insert(mutant.node);
                    }
                    if !is_stepped_down
                        && !matches!(mutant.change.probe, Probe::None | Probe::Bound { .. })
                    {
                        layout.watched.insert(mutant.node);
                    }
                    Fate::Switched(Switch {
                        anchor,
                        variant: index as u32 + 1,
                        reach: mutant.node,
                        probe: None,
                        is_unchecked: state.is_unchecked(),
                    })
                },
            );
        }
        layout.connect(unit);
        layout
    }

    /// Gives each mutant its reach and its probe, now that the switched nodes are known.
    fn connect(&mut self, unit: &Unit) {
        let shows_values = |node: &usize| match unit.nodes[*node].form {
            _ if *node == BODY => !unit.has_hidden_returns,
            // Without bound operands there is only the result to see.
            Form::Fork => !unit
                .mutants
                .iter()
                .any(|m| m.node == *node && matches!(m.change.probe, Probe::Arithmetic)),
            _ => self.switched.contains(node),
        };
        self.watched.retain(shows_values);
        for (fate, mutant) in self.fates.iter_mut().zip(&unit.mutants) {
            let Fate::Switched(switch) = fate else {
                continue;
            };
            if mutant.node != BODY && !self.switched.contains(&mutant.node) {
                switch.reach = mutant.marker;
                self.switched.insert(mutant.marker);
            }
            let probed = match mutant.change.probe {
                Probe::None => None,
                Probe::Bound { site, .. } => Some(site),
                _ => Some(mutant.node),
            };
            switch.probe = probed.filter(|node| self.watched.contains(node));
        }
    }

    pub fn switches<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = (&'a Proposal, Switch)> {
        unit.mutants
            .iter()
            .zip(&self.fates)
            .filter_map(|(mutant, fate)| match fate {
                Fate::Switched(switch) => Some((mutant, *switch)),
                _ => None,
            })
    }
}

fn is_asked_for(mutant: &Proposal, plan: &Plan) -> bool {
    let (first, last) = (mutant.extent.start.line, mutant.extent.end.line);
    let is_changed = plan
        .lines
        .iter()
        .any(|lines| *lines.start() <= last && first <= *lines.end());
    plan.operators
        .iter()
        .any(|name| name == mutant.change.operator)
        && (plan.lines.is_empty() || is_changed)
}
