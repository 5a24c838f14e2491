//! Decides for each mutant of a function whether it is built, and which switch turns it on.

#[cfg(test)]
mod tests;

use crate::instrument::operators::macros;
use crate::instrument::unit::{Form, Membership, Proposal, Unit, BODY};
use mutest_protocol::listing::{Extent, Fate, Probe, Switch, Text};
use mutest_protocol::operators::{self, CONSTANT};
use mutest_protocol::plan::{BuildState, Plan};
use std::collections::{HashMap, HashSet};

/// How many characters the copies of one function's body may add to the build.
const CLASSIC_COPY_BUDGET: usize = 400_000;

/// How many more characters the copies for the function's speculative mutants may add.
const SPECULATIVE_COPY_BUDGET: usize = 100_000;

/// The most switches in one function. rustc needs about 100 KB for each, and time that grows
/// faster than their number.
const MOST_SWITCHES: usize = 2_000;

/// The decisions about one function.
pub struct Layout {
    /// The key under which the runner and the runtime know the function.
    pub key: u64,
    /// What becomes of each mutant, in the order of `Unit::mutants`.
    pub fates: Vec<Fate>,
    /// The nodes that get their switch. All others stay as written.
    pub switched: HashSet<usize>,
    /// The nodes whose values are shown to the runner.
    pub watched: HashSet<usize>,
}

/// A mutant that is in the build.
#[derive(Clone, Copy)]
pub struct BuiltMutant<'a> {
    pub proposal: &'a Proposal,
    pub switch: Switch,
}

impl Layout {
    pub fn new(unit: &Unit, plan: &Plan, key: u64) -> Layout {
        let mut layout = Layout {
            key,
            fates: Vec::new(),
            switched: HashSet::new(),
            watched: HashSet::new(),
        };
        let mut edits = HashSet::new();
        let mut budget = Budget::new(unit);
        for (index, mutant) in unit.mutants.iter().enumerate() {
            let state = plan.state(key, index);
            let anchor = anchor_of(unit, mutant, state);
            let is_wanted =
                !mutant.is_rejected && !mutant.is_in_logging && is_selected(unit, mutant, plan);
            // Of several mutants that make the same edit, only the first is built.
            let fate = if !is_wanted || !edits.insert(Edit::of(mutant)) {
                Fate::Unselected
            } else if unit.is_constant && !is_for_handle(unit, mutant, plan, state) {
                Fate::Constant
            } else if !state.is_built() {
                // A withdrawn mutant still counts, or each round would let in more unchecked ones.
                budget.switches += 1;
                Fate::Withdrawn
            } else if budget.try_spend(mutant, anchor) {
                layout.switched.insert(anchor);
                if !state.is_copy() && !unit.is_constant {
                    layout.instrument_own_node(unit, mutant);
                }
                Fate::Switched(Switch {
                    anchor,
                    // Variant 0 is the original.
                    variant: index as u32 + 1,
                    reach: mutant.node,
                    probe: None,
                    is_unchecked: state.is_unchecked(),
                })
            } else {
                Fate::TooLarge
            };
            layout.fates.push(fate);
        }
        layout.drop_useless_watches(unit);
        layout.connect_reach_and_probes(unit);
        layout
    }

    /// The mutants that are in the build.
    pub fn built<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = BuiltMutant<'a>> {
        let with_fates = unit.mutants.iter().zip(&self.fates);
        with_fates.filter_map(|(proposal, fate)| match *fate {
            Fate::Switched(switch) => Some(BuiltMutant { proposal, switch }),
            _ => None,
        })
    }

    /// Whether the build has a mutant that is not yet known to compile.
    pub fn has_unchecked(&self) -> bool {
        let is_unchecked =
            |fate: &Fate| matches!(fate, Fate::Switched(switch) if switch.is_unchecked);
        self.fates.iter().any(is_unchecked)
    }

    /// Has the node that a mutant edits report its reach and its values, wherever the anchor is.
    fn instrument_own_node(&mut self, unit: &Unit, mutant: &Proposal) {
        if can_be_switched(unit, mutant.node) {
            self.switched.insert(mutant.node);
        }
        // The values for a bound are those of the comparison around it.
        if !matches!(mutant.change.probe, Probe::None | Probe::Bound { .. }) {
            self.watched.insert(mutant.node);
        }
    }

    /// Stops watching the nodes that cannot show the values which their probes need.
    fn drop_useless_watches(&mut self, unit: &Unit) {
        self.watched.retain(|&node| {
            if node == BODY {
                return !unit.has_hidden_returns;
            }
            match unit.nodes[node].form {
                // A fork shows only its result, and an arithmetic probe needs the operands.
                Form::Fork => !has_arithmetic_probe(unit, node),
                _ => self.switched.contains(&node),
            }
        });
    }

    /// Names, for each mutant, the node that reports its reach and the node that shows its
    /// values. Both depend on which nodes the other mutants have had switched.
    fn connect_reach_and_probes(&mut self, unit: &Unit) {
        for (fate, mutant) in self.fates.iter_mut().zip(&unit.mutants) {
            let Fate::Switched(switch) = fate else {
                continue;
            };
            // A constant is read as a whole.
            if unit.is_constant {
                switch.reach = BODY;
                continue;
            }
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
}

/// A mutant as a change of text, whichever operator proposed it.
#[derive(PartialEq, Eq, Hash)]
struct Edit<'a> {
    extent: Extent,
    replacement: &'a [Text],
}

impl Edit<'_> {
    fn of(mutant: &Proposal) -> Edit<'_> {
        Edit {
            extent: mutant.extent,
            replacement: &mutant.replacement,
        }
    }
}

/// Keeps the mutants of a very large function from making the build too slow.
struct Budget<'a> {
    unit: &'a Unit,
    /// How many mutants have been let in.
    switches: usize,
    classic_characters_left: usize,
    speculative_characters_left: usize,
    /// The sizes of the nodes that have been measured.
    sizes: HashMap<usize, usize>,
}

impl Budget<'_> {
    fn new(unit: &Unit) -> Budget<'_> {
        Budget {
            unit,
            switches: 0,
            classic_characters_left: CLASSIC_COPY_BUDGET,
            speculative_characters_left: SPECULATIVE_COPY_BUDGET,
            sizes: HashMap::new(),
        }
    }

    /// Takes the cost of a mutant from the budget, or returns `false` if there is no room for it.
    fn try_spend(&mut self, mutant: &Proposal, anchor: usize) -> bool {
        // The few mutants that replace the whole body always have room.
        if self.switches >= MOST_SWITCHES && mutant.node != BODY {
            return false;
        }
        let cost = self.copied_characters(mutant, anchor);
        let characters_left = if mutant.change.is_speculative() {
            &mut self.speculative_characters_left
        } else {
            &mut self.classic_characters_left
        };
        if cost > *characters_left {
            return false;
        }
        *characters_left -= cost;
        self.switches += 1;
        true
    }

    /// How much code around the mutant's node must be copied for it.
    fn copied_characters(&mut self, mutant: &Proposal, anchor: usize) -> usize {
        if anchor == mutant.node {
            0
        } else if anchor == BODY {
            self.unit.size
        } else if mutant.change.is_speculative() || mutant.change.operator == macros::NAME {
            let measure = || self.unit.size_of(anchor);
            *self.sizes.entry(anchor).or_insert_with(measure)
        } else {
            0
        }
    }
}

/// The node whose switch turns the mutant on. The last resort is a copy of the whole body.
fn anchor_of(unit: &Unit, mutant: &Proposal, state: BuildState) -> usize {
    if state.is_copy() || unit.is_constant || !can_be_switched(unit, mutant.anchor) {
        BODY
    } else {
        mutant.anchor
    }
}

fn can_be_switched(unit: &Unit, node: usize) -> bool {
    !matches!(unit.nodes[node].form, Form::Fixed)
}

fn has_arithmetic_probe(unit: &Unit, node: usize) -> bool {
    let mut mutants = unit.mutants.iter();
    mutants.any(|mutant| mutant.node == node && matches!(mutant.change.probe, Probe::Arithmetic))
}

/// Whether a mutant in the value of a constant is left to the constant's handle, and not to a rebuild.
fn is_for_handle(unit: &Unit, mutant: &Proposal, plan: &Plan, state: BuildState) -> bool {
    let is_asked_for =
        asks_for(plan, CONSTANT) || !operators::is_early_family(mutant.change.operator);
    unit.may_be_handle && is_asked_for && (state.is_built() || state == BuildState::Invalid)
}

fn asks_for(plan: &Plan, family: &str) -> bool {
    plan.operators.iter().any(|name| name == family)
}

/// Whether the plan asks for a family that has this operator's mutants in the unit.
fn asks_for_operator(unit: &Unit, operator: &str, plan: &Plan) -> bool {
    match unit.membership {
        Membership::None => asks_for(plan, operator),
        Membership::ByName if operators::is_early_family(operator) => asks_for(plan, CONSTANT),
        Membership::ByName | Membership::Direct => {
            asks_for(plan, operator) || asks_for(plan, CONSTANT)
        }
    }
}

/// Whether the plan asks for the mutant's operator, and for one of its lines.
fn is_selected(unit: &Unit, mutant: &Proposal, plan: &Plan) -> bool {
    if !asks_for_operator(unit, mutant.change.operator, plan) {
        return false;
    }
    let first = mutant.extent.start.line;
    let last = mutant.extent.end.line;
    let mut selected = plan.lines.iter();
    plan.lines.is_empty() || selected.any(|lines| *lines.start() <= last && first <= *lines.end())
}
