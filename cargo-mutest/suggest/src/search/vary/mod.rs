//! Makes new inputs from old ones, by small random changes.
//!
//! Each `match` on a random number is a table of changes, and a change that has two numbers is
//! twice as likely. The order in which random numbers are drawn decides what a seed finds.

mod text;
mod together;

pub use text::next_number_in;

use super::dictionary::Dictionary;
use super::inputs::{flatten, replace};
use crate::scenario::{Hole, ListKind};
use fastrand::Rng;
use mutest_protocol::search::Input;
use std::mem::discriminant;
use std::rc::Rc;

/// How many changes one variation makes. One of these numbers is drawn.
const CHANGE_COUNTS: [usize; 8] = [1, 1, 1, 2, 2, 3, 4, 6];
/// The same for a costly case. Few of those can run, and each change may spoil a request.
const CAREFUL_CHANGE_COUNTS: [usize; 8] = [1, 1, 1, 1, 1, 2, 2, 3];
/// A list of steps is this many times as likely to be changed as any one value.
const ODDS_OF_STEPS: usize = 3;
/// One change in this many is made to several inputs together.
const ODDS_AGAINST_TOGETHER: u8 = 12;
/// A list does not grow beyond this length.
const LONGEST_LIST: usize = 12;
/// The numbers of bits in the largest values of the integer types.
const BITS_OF_LIMITS: [u32; 8] = [7, 8, 15, 16, 31, 32, 63, 64];

/// The source of the search's random choices.
pub struct Varier<'a> {
    pub random: Rng,
    pub dictionary: &'a Dictionary,
    /// The literals near the mutant that the search aims at just now.
    pub nearby: Rc<Dictionary>,
}

/// What may help to find a good variation of some inputs.
pub struct Hints<'a> {
    /// By how much some comparisons missed equality when the inputs ran.
    pub misses: &'a [f64],
    /// The inputs of another case that did well.
    pub donated: Vec<&'a Input>,
    /// Whether only few variations can be run, so that each should stay a valid input.
    pub is_careful: bool,
}

/// The side on which a neighbouring number lies.
#[derive(Clone, Copy)]
pub enum Direction {
    Up,
    Down,
}

impl Direction {
    fn step_from(self, value: i128) -> i128 {
        match self {
            Direction::Up => value.saturating_add(1),
            Direction::Down => value.saturating_sub(1),
        }
    }
}

impl<'a> Varier<'a> {
    pub fn new(seed: u64, dictionary: &'a Dictionary) -> Varier<'a> {
        Varier {
            random: Rng::with_seed(seed),
            dictionary,
            nearby: Rc::default(),
        }
    }

    /// The inputs with a few random changes.
    pub fn vary(&mut self, holes: &[Hole], inputs: &[Input], hints: &Hints<'_>) -> Vec<Input> {
        let mut inputs = inputs.to_vec();
        let counts = if hints.is_careful {
            CAREFUL_CHANGE_COUNTS
        } else {
            CHANGE_COUNTS
        };
        for _ in 0..self.one_of(&counts) {
            if self.random.u8(..ODDS_AGAINST_TOGETHER) == 0 {
                self.change_together(holes, &mut inputs);
            } else {
                self.change_one(holes, &mut inputs, &[], hints);
            }
        }
        inputs
    }

    /// Changes one input. It lies below the slot with the path `within`, which may be empty.
    fn change_one(
        &mut self,
        holes: &[Hole],
        inputs: &mut [Input],
        within: &[usize],
        hints: &Hints<'_>,
    ) {
        let slots = flatten(holes, inputs);
        let mut eligible = Vec::new();
        for slot in &slots {
            if slot.path.len() > within.len() && slot.path.starts_with(within) {
                // A step has many values, which would otherwise crowd out changes of the steps.
                let is_steps = matches!(
                    (slot.hole, slot.input),
                    (Hole::List(ListKind::Statements, _), Input::List(_))
                );
                eligible.extend(std::iter::repeat_n(
                    slot,
                    if is_steps { ODDS_OF_STEPS } else { 1 },
                ));
            }
        }
        let Some(slot) = self.random.choice(eligible) else {
            return;
        };
        let other_slots = slots.iter().filter(|other| other.path != slot.path);
        let of_same_type: Vec<&Input> = other_slots
            .map(|other| other.input)
            .chain(hints.donated.iter().copied())
            .filter(|other| discriminant(*other) == discriminant(slot.input))
            .collect();
        let other = self.random.choice(of_same_type).unwrap_or(slot.input);
        let miss = self.random.choice(hints.misses).copied().unwrap_or(1.0);
        let new = match self.plausible_variation(slot.input, hints) {
            Some(plausible) => plausible,
            None => self.vary_input(slot.hole, slot.input, other, miss),
        };
        let mut path = slot.path.clone();
        let added_item = added_item(slot.input, &new);
        replace(inputs, &path, new);

        // A step that makes the same row again mostly fails. With one value changed, it makes the
        // row of another tenant, which a condition in SQL must tell from the first.
        if let Some(position) = added_item
            && self.random.u8(..4) > 0
        {
            path.push(position);
            self.change_one(holes, inputs, &path, hints);
        }
    }

    /// Now and then, a value that the code is likely to accept in the place of `old`: one that the
    /// tests have in the same role, or the same with a neighbouring number.
    fn plausible_variation(&mut self, old: &Input, hints: &Hints<'_>) -> Option<Input> {
        let times_in_eight = if hints.is_careful { 5 } else { 1 };
        if self.random.u8(..8) >= times_in_eight {
            return None;
        }
        let peer = self.random.choice(self.dictionary.peers_of(old)).cloned();
        let direction = self.one_of(&[Direction::Up, Direction::Down]);
        let neighbour = match old {
            Input::Integer(value) => Some(Input::Integer(direction.step_from(*value))),
            Input::Text(text) => {
                next_number_in(text, self.random.usize(..6), direction).map(Input::Text)
            }
            _ => None,
        };
        if self.random.bool() {
            peer.or(neighbour)
        } else {
            neighbour.or(peer)
        }
    }

    /// A variation of `old`. It may copy from `other`, which is an input of the same type, or move
    /// by `miss`, which is the distance by which some comparison missed equality.
    fn vary_input(&mut self, hole: &Hole, old: &Input, other: &Input, miss: f64) -> Input {
        match (old, other) {
            (Input::Integer(old), Input::Integer(other)) => {
                Input::Integer(self.vary_integer(*old, *other, miss as i128))
            }
            (Input::Float(old), Input::Float(other)) => {
                Input::Float(self.vary_float(*old, *other, miss))
            }
            (Input::Text(old), Input::Text(other)) => {
                let letters = self.vary_text(old.chars().collect(), other, miss);
                Input::Text(String::from_iter(letters))
            }
            (Input::Bytes(old), Input::Bytes(other)) => {
                let old_letters = old.iter().copied().map(char::from).collect();
                let letters = self.vary_text(old_letters, &String::from_utf8_lossy(other), miss);
                Input::Bytes(letters.into_iter().map(|letter| letter as u8).collect())
            }
            (Input::Char(old), _) => Input::Char(self.letter_for(&[*old], miss)),
            (Input::List(items), _) => Input::List(self.vary_list(hole, items.clone())),
            _ => self.any_alternative(hole),
        }
    }

    fn vary_integer(&mut self, old: i128, other: i128, miss: i128) -> i128 {
        // Most changes aim at a boundary, and land on it or beside it.
        let nudge = self.random.i128(-1..=1);
        match self.random.u8(..14) {
            0 | 1 => old.saturating_add(self.random.i128(-2..=2)),
            2 => old.saturating_add(miss).saturating_add(nudge),
            3 => old.saturating_sub(miss).saturating_add(nudge),
            4 | 5 => (self.dictionary_number() as i128).saturating_add(nudge),
            6 => other,
            7 => other.saturating_add(nudge),
            8 | 9 => self.random.i128(-1..=10),
            10 => old.saturating_neg(),
            11 => self.one_of(&[
                old / 2,
                old.saturating_mul(2),
                old / 10,
                old.saturating_mul(10),
            ]),
            12 => {
                let largest: i128 = (1 << self.one_of(&BITS_OF_LIMITS)) - 1;
                match self.random.u8(..8) {
                    0 => i128::from(i64::MIN),
                    _ => largest + nudge,
                }
            }
            _ => {
                let bits = self.random.u32(4..20);
                self.random.i128(0..1 << bits)
            }
        }
    }

    fn vary_float(&mut self, old: f64, other: f64, miss: f64) -> f64 {
        let new = match self.random.u8(..6) {
            0 => old + miss,
            1 => old - miss,
            2 => self.dictionary_number() + self.one_of(&[0.0, 0.0, 0.5, -0.5]),
            3 => f64::from(self.random.i16(-200..1000)) / 100.0,
            _ => self.vary_integer(old as i128, other as i128, 1) as f64,
        };
        // No literal can be written for an infinity.
        if new.is_finite() { new } else { 0.0 }
    }

    /// Removes, moves, repeats or adds one item.
    fn vary_list(&mut self, hole: &Hole, mut items: Vec<Input>) -> Vec<Input> {
        let position = self.random.usize(..=items.len());
        let change = self.random.u8(..5);
        let existing = self.random.choice(0..items.len());
        match (change, existing) {
            (0, Some(index)) => {
                items.remove(index);
            }
            (1, Some(index)) => items.swap(index, position.saturating_sub(1)),
            (2 | 3, Some(index)) => items.insert(position, items[index].clone()),
            _ => items.insert(position, self.any_alternative(hole)),
        }
        items.truncate(LONGEST_LIST.max(position));
        items
    }

    /// One of the hole's alternatives, with its example.
    fn any_alternative(&mut self, hole: &Hole) -> Input {
        let alternatives = hole.alternatives();
        let index = self.random.usize(..alternatives.len());
        Input::Choice(index, alternatives[index].example.clone())
    }

    fn dictionary_number(&mut self) -> f64 {
        self.literal(|dictionary| &dictionary.numbers)
            .unwrap_or(0.0)
    }

    /// One of the project's literals of some kind. Half the time it is one near the mutant.
    fn literal<T: Clone>(&mut self, of_kind: fn(&Dictionary) -> &Vec<T>) -> Option<T> {
        let nearby = of_kind(&self.nearby);
        let is_nearby = !nearby.is_empty() && self.random.bool();
        let literals = if is_nearby {
            nearby
        } else {
            of_kind(self.dictionary)
        };
        self.random.choice(literals).cloned()
    }

    /// One of the options, of which there must be some.
    fn one_of<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }
}

/// The position of the new item, if a list has grown.
fn added_item(old: &Input, new: &Input) -> Option<usize> {
    match (old, new) {
        (Input::List(old), Input::List(new)) if new.len() > old.len() => Some(
            old.iter()
                .zip(new)
                .take_while(|(old, new)| old == new)
                .count(),
        ),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Template;

    /// The code of a list with extreme values, and of each of 299 variations in a row.
    fn variations(seed: u64) -> Vec<String> {
        let fields = [
            Template::integer(i128::MAX, ""),
            Template::boolean(true),
            Template::text("1.é"),
            Template::float(f64::MAX, ""),
        ];
        let item = Template::joined(fields, ", ").between("(", ")");
        let list = Template::list_with_extras(ListKind::Vec, vec![item], vec!["None".into()]);
        let hints = Hints {
            misses: &[f64::MAX, -3.0],
            donated: Vec::new(),
            is_careful: false,
        };
        let dictionary = Dictionary::default();
        let mut varier = Varier::new(seed, &dictionary);
        let mut inputs = list.example.clone();
        let mut variations = Vec::new();
        for _ in 0..300 {
            variations.push(list.plain_code(&inputs));
            inputs = varier.vary(&list.holes, &inputs, &hints);
        }
        variations
    }

    #[test]
    fn every_variation_is_an_expression() {
        for code in variations(1) {
            assert!(syn::parse_str::<syn::Expr>(&code).is_ok(), "{code}");
        }
    }

    #[test]
    fn a_seed_repeats_its_variations() {
        assert_eq!(variations(1), variations(1));
        assert_ne!(variations(1), variations(2));
    }
}
