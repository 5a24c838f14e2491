//! Decides for each mutant whether it is built, and which switch turns it on.
//!
//! The runner's history of a function is a letter for each mutant:
//!
//! | Letter | Meaning |
//! |---|---|
//! | `?` | not yet compiled |
//! | `.` | compiles |
//! | `c`, `C` | must be a copy of the whole body; not yet compiled so, and compiles so |
//! | other | withdrawn, for a reason that the runner knows |

use crate::change::Probe;
use crate::session::Plan;
use crate::walk::{Form, Mutant, Unit, BODY};
use std::collections::HashSet;

/// The copies of one function's body may add this many characters to the build.
const COPY_BUDGET: usize = 400_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// Not asked for, or the same edit as another.
    Unselected,
    Withdrawn,
    /// Only a plain edit can make it.
    Constant,
    TooLarge,
    Switched(Switch),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Switch {
    pub anchor: usize,
    pub variant: u32,
    /// The node that reports whether a test reaches the mutant.
    pub reach: usize,
    /// The node whose values tell what the mutant would give.
    pub probe: Option<usize>,
    /// It has not compiled yet, so errors in it must name it.
    pub on_probation: bool,
}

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
        let history = plan.history.get(&format!("{key:016x}"));
        let letter = |index: usize| *history.and_then(|h| h.as_bytes().get(index)).unwrap_or(&b'?');
        let is_switchable = |node: usize| !matches!(unit.nodes[node].form, Form::Fixed);
        let mut layout = Layout { key, fates: Vec::new(), switched: HashSet::new(), watched: HashSet::new() };
        let mut edits = HashSet::new();
        let mut budget = COPY_BUDGET;
        for (index, mutant) in unit.mutants.iter().enumerate() {
            let is_stepped_down = letter(index).eq_ignore_ascii_case(&b'c');
            let anchor = match is_stepped_down || !is_switchable(mutant.anchor) {
                true => BODY,
                false => mutant.anchor,
            };
            let cost = if anchor == BODY && mutant.node != BODY { unit.size } else { 0 };
            let edit = (mutant.extent, crate::listing::pieces(&mutant.change.pieces));
            layout.fates.push(if !is_asked_for(mutant, plan) || !edits.insert(edit) {
                Fate::Unselected
            } else if unit.is_constant {
                Fate::Constant
            } else if !b"?.cC".contains(&letter(index)) {
                Fate::Withdrawn
            } else if cost > budget {
                Fate::TooLarge
            } else {
                budget -= cost;
                layout.switched.insert(anchor);
                if !is_stepped_down && is_switchable(mutant.node) {
                    layout.switched.insert(mutant.node);
                }
                if !is_stepped_down && !matches!(mutant.change.probe, Probe::None | Probe::Bound(..)) {
                    layout.watched.insert(mutant.node);
                }
                Fate::Switched(Switch {
                    anchor,
                    variant: index as u32 + 1,
                    reach: mutant.node,
                    probe: None,
                    on_probation: b"?c".contains(&letter(index)),
                })
            });
        }
        layout.connect(unit);
        layout
    }

    /// Gives each mutant its reach and its probe, now that the switched nodes are known.
    fn connect(&mut self, unit: &Unit) {
        let shows_values = |node: &usize| match unit.nodes[*node].form {
            _ if *node == BODY => !unit.has_hidden_returns,
            // Without bound operands there is only the result to see.
            Form::Fork => !unit.mutants.iter().any(|m| m.node == *node && matches!(m.change.probe, Probe::Arithmetic)),
            _ => self.switched.contains(node),
        };
        self.watched.retain(shows_values);
        for (fate, mutant) in self.fates.iter_mut().zip(&unit.mutants) {
            let Fate::Switched(switch) = fate else { continue };
            if mutant.node != BODY && !self.switched.contains(&mutant.node) {
                switch.reach = mutant.marker;
                self.switched.insert(mutant.marker);
            }
            let probed = match mutant.change.probe {
                Probe::None => None,
                Probe::Bound(comparison, ..) => Some(comparison),
                _ => Some(mutant.node),
            };
            switch.probe = probed.filter(|node| self.watched.contains(node));
        }
    }

    pub fn switches<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = (&'a Mutant, Switch)> {
        unit.mutants.iter().zip(&self.fates).filter_map(|(mutant, fate)| match fate {
            Fate::Switched(switch) => Some((mutant, *switch)),
            _ => None,
        })
    }
}

fn is_asked_for(mutant: &Mutant, plan: &Plan) -> bool {
    let (first, last) = (mutant.extent.0 .0, mutant.extent.1 .0);
    let is_changed = plan.lines.iter().any(|lines| *lines.start() <= last && first <= *lines.end());
    plan.operators.iter().any(|name| name == mutant.change.operator) && (plan.lines.is_empty() || is_changed)
}
