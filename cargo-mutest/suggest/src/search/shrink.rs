//! Lists inputs that are simpler than given ones, for the search to try in their place.
//!
//! A test reads best if it differs from its parent only where that matters. So a [`Shrinker`] takes
//! the parent's own values for the simplest of all.

use super::inputs::{Slot, example_at, flatten, replace};
use crate::scenario::Hole;
use mutest_protocol::search::Input;
use std::mem::discriminant;

/// Zero hides the difference between most operations, so it says little to a reader. It therefore
/// counts as less simple than 1 to 4.
const COMPLEXITY_OF_ZERO: u64 = 35;
/// The empty text counts as less simple than one letter, for the same reason.
const COMPLEXITY_OF_EMPTY_TEXT: u64 = 103;
/// What each input of a chosen alternative adds, besides its own complexity.
const COMPLEXITY_OF_A_FIELD: u64 = 20;
/// What each item of a list adds, besides its own complexity.
const COMPLEXITY_OF_AN_ITEM: u64 = 500;

/// What a value adds, besides its own complexity, if the example has another in its place.
const COMPLEXITY_OF_A_CHANGE: u64 = 40;

/// Round numbers are tried up to this power of ten.
const HIGHEST_POWER: u32 = 19;
/// Pieces of every length up to this one are cut out of a sequence. Longer ones go by halves.
const SHORT_PIECE: usize = 4;
/// Pieces of one length are cut at about this many places at most.
const MOST_CUTS: usize = 32;
/// Only this many of the first elements of a sequence are replaced by plain ones.
const MOST_REPLACED: usize = 40;

/// How hard some inputs are to read. A smaller number is simpler.
pub fn complexity(inputs: &[Input]) -> u64 {
    inputs.iter().map(input_complexity).sum()
}

fn input_complexity(input: &Input) -> u64 {
    match input {
        Input::Integer(0) => COMPLEXITY_OF_ZERO,
        Input::Integer(value) => number_complexity(&value.to_string()),
        Input::Float(value) => number_complexity(&value.to_string()),
        Input::Text(text) if text.is_empty() => COMPLEXITY_OF_EMPTY_TEXT,
        Input::Text(text) => text.chars().map(letter_complexity).sum(),
        Input::Bytes(bytes) => bytes
            .iter()
            .map(|&byte| letter_complexity(byte.into()))
            .sum(),
        Input::Char(letter) => letter_complexity(*letter),
        Input::Choice(index, inputs) => {
            let is_later_alternative = *index > 0;
            let fields = COMPLEXITY_OF_A_FIELD * inputs.len() as u64;
            u64::from(is_later_alternative) + fields + complexity(inputs)
        }
        Input::List(items) => COMPLEXITY_OF_AN_ITEM * items.len() as u64 + complexity(items),
    }
}

/// A number counts by its digits, and zeros count least. So 100 is simpler than 97.
fn number_complexity(written: &str) -> u64 {
    const ZERO_DIGIT: u64 = 12;
    const OTHER_DIGIT: u64 = 30;
    const SIGN_OR_POINT: u64 = 60;
    let symbols = written.chars();
    symbols
        .map(|symbol| match symbol.to_digit(10) {
            Some(0) => ZERO_DIGIT,
            Some(digit) => OTHER_DIGIT + u64::from(digit),
            None => SIGN_OR_POINT,
        })
        .sum()
}

/// All letters count about the same, so that a shorter text is simpler than a plainer one.
fn letter_complexity(letter: char) -> u64 {
    match letter {
        'a' | '1' => 100,
        'b'..='d' | '0'..='9' => 101,
        _ if letter.is_ascii_alphanumeric() => 102,
        _ if letter.is_ascii_graphic() || letter == ' ' => 104,
        _ => 130,
    }
}

/// Finds simpler inputs for one scenario.
pub struct Shrinker<'a> {
    pub holes: &'a [Hole],
    /// The inputs to stay close to, if there are any.
    pub example: Option<&'a [Input]>,
}

/// How large the changes of a [`Shrinker`] are.
#[derive(Clone, Copy, PartialEq)]
pub enum Grain {
    /// It only drops an item of a list, or goes back to a value of the example. Those are few.
    Coarse,
    Fine,
}

impl Shrinker<'_> {
    /// The simpler inputs that one change makes of these inputs. The simplest come first.
    pub fn simpler_inputs(&self, inputs: &[Input], grain: Grain) -> Vec<Vec<Input>> {
        let slots = flatten(self.holes, inputs);
        let mut candidates = Vec::new();
        for slot in &slots {
            // What matters may be that some literals are equal, so those also change together.
            let equals: Vec<_> = slots
                .iter()
                .filter(|other| other.input == slot.input)
                .collect();
            let is_first_of_equals = equals.len() > 1 && equals[0].path == slot.path;
            for replacement in self.replacements(inputs, slot, grain) {
                let mut changed = inputs.to_vec();
                replace(&mut changed, &slot.path, replacement.clone());
                candidates.push(changed.clone());
                if is_first_of_equals && is_literal(slot) {
                    for equal in &equals {
                        replace(&mut changed, &equal.path, replacement.clone());
                    }
                    candidates.push(changed);
                }
            }
        }
        let limit = self.complexity(inputs);
        let mut rated: Vec<_> = candidates
            .into_iter()
            .map(|it| (self.complexity(&it), it))
            .collect();
        rated.retain(|(complexity, _)| *complexity < limit);
        rated.sort_by_key(|(complexity, _)| *complexity);
        rated.dedup();
        rated.into_iter().map(|(_, candidate)| candidate).collect()
    }

    fn replacements(&self, inputs: &[Input], slot: &Slot<'_>, grain: Grain) -> Vec<Input> {
        let of_example = self.example_for(inputs, slot);
        let mut found = Vec::from_iter(of_example.cloned());
        match slot.input {
            _ if is_literal(slot) && of_example == Some(slot.input) => {}
            _ if grain == Grain::Fine => found.extend(replacements(slot.hole, slot.input)),
            Input::List(items) => {
                let without = |index| [&items[..index], &items[index + 1..]].concat();
                found.extend((0..items.len()).map(without).map(Input::List));
            }
            _ => {}
        }
        found
    }

    /// The example's input for a slot. An item of a list has none as a whole.
    fn example_for(&self, inputs: &[Input], slot: &Slot<'_>) -> Option<&Input> {
        let found = example_at(self.holes, inputs, self.example?, &slot.path);
        (discriminant(found) == discriminant(slot.input)).then_some(found)
    }

    fn complexity(&self, inputs: &[Input]) -> u64 {
        let mut total = complexity(inputs);
        for slot in flatten(self.holes, inputs) {
            match (slot.input, self.example_for(inputs, &slot)) {
                (_, None) | (Input::List(_), _) => {}
                (Input::Choice(new, _), Some(Input::Choice(old, _))) if new == old => {}
                (new, Some(old)) if new == old => total -= input_complexity(new),
                _ => total += COMPLEXITY_OF_A_CHANGE,
            }
        }
        total
    }
}

fn is_literal(slot: &Slot<'_>) -> bool {
    slot.hole.alternatives().is_empty()
}

/// Inputs that may be simpler than this one.
fn replacements(hole: &Hole, input: &Input) -> Vec<Input> {
    match input {
        Input::Integer(value) => integers_near(*value)
            .into_iter()
            .map(Input::Integer)
            .collect(),
        Input::Float(value) => floats_near(*value).into_iter().map(Input::Float).collect(),
        Input::Text(text) => {
            let letters: Vec<char> = text.chars().collect();
            simpler_sequences(&letters, &['a', '1', 'b', '0'])
                .into_iter()
                .map(|letters| Input::Text(String::from_iter(letters)))
                .collect()
        }
        Input::Bytes(bytes) => {
            let sequences = simpler_sequences(bytes, b"a");
            sequences.into_iter().map(Input::Bytes).collect()
        }
        Input::Char(_) => "a1A ".chars().map(Input::Char).collect(),
        Input::Choice(..) => {
            let alternatives = hole.alternatives().iter().enumerate();
            alternatives
                .map(|(index, alternative)| Input::Choice(index, alternative.example.clone()))
                .collect()
        }
        Input::List(items) => {
            let sequences = simpler_sequences(items, &[]);
            sequences.into_iter().map(Input::List).collect()
        }
    }
}

/// Small integers, integers between the value and zero, and round ones on both sides of the value.
fn integers_near(value: i128) -> Vec<i128> {
    let mut integers: Vec<i128> = (-1..=5).collect();
    integers.extend([
        value,
        value / 2,
        value / 10,
        value.saturating_neg(),
        value - value.signum(),
    ]);
    for power in 1..=HIGHEST_POWER {
        let unit = 10_i128.pow(power);
        if unit > value.saturating_abs() {
            break;
        }
        let rounded = value / unit * unit;
        integers.extend([unit, rounded, rounded.saturating_add(unit)]);
    }
    integers
}

/// Whole numbers, and the value rounded to one and to two decimals.
fn floats_near(value: f64) -> Vec<f64> {
    let integers = integers_near(value as i128);
    let mut floats: Vec<f64> = integers.into_iter().map(|whole| whole as f64).collect();
    for scale in [10.0, 100.0] {
        let rounded = (value * scale).round() / scale;
        if rounded.is_finite() {
            floats.push(rounded);
        }
    }
    floats
}

/// The sequence with one piece cut out, or with one element replaced by one of `plain`.
fn simpler_sequences<T: Clone>(items: &[T], plain: &[T]) -> Vec<Vec<T>> {
    let mut piece_lengths = Vec::new();
    let mut half = items.len();
    while half > SHORT_PIECE {
        piece_lengths.push(half);
        half /= 2;
    }
    piece_lengths.extend(1..=SHORT_PIECE.min(items.len()));

    let mut sequences = Vec::new();
    for length in piece_lengths {
        let stride = length.div_ceil(SHORT_PIECE).max(items.len() / MOST_CUTS);
        for start in (0..=items.len() - length).step_by(stride) {
            sequences.push([&items[..start], &items[start + length..]].concat());
        }
    }
    for index in 0..items.len().min(MOST_REPLACED) {
        for element in plain {
            let mut changed = items.to_vec();
            changed[index] = element.clone();
            sequences.push(changed);
        }
    }
    sequences
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::{ListKind, Template};

    /// The simplest inputs that can be reached while the condition holds.
    fn shrunk(
        shrinker: Shrinker<'_>,
        mut inputs: Vec<Input>,
        holds: impl Fn(&[Input]) -> bool,
    ) -> Vec<Input> {
        loop {
            let candidates = shrinker.simpler_inputs(&inputs, Grain::Fine);
            match candidates.into_iter().find(|candidate| holds(candidate)) {
                Some(simpler) => inputs = simpler,
                None => return inputs,
            }
        }
    }

    #[test]
    fn only_what_matters_is_left_of_a_text() {
        let has_inner_dash = |inputs: &[Input]| match &inputs[0] {
            Input::Text(text) => text.find('-').is_some_and(|index| index > 0),
            _ => false,
        };
        let inputs = vec![Input::Text("é€x-yyyy😀".into())];

        let simplest = shrunk(
            Shrinker {
                holes: &[Hole::Text],
                example: None,
            },
            inputs,
            has_inner_dash,
        );

        assert_eq!(simplest, [Input::Text("a-".into())]);
    }

    #[test]
    fn a_value_that_does_not_matter_goes_back_to_the_example() {
        let step = |key, cents| {
            Template::text(key)
                .then_code(" ")
                .then(Template::integer(cents, ""))
                .then_code(";")
        };
        let parent = Template::list(
            ListKind::Statements,
            vec![step("first", 500), step("second", 900)],
        );
        let found = Template::list(
            ListKind::Statements,
            vec![step("second", 73), step("x!", 77_712)],
        );
        let shrinker = Shrinker {
            holes: &parent.holes,
            example: Some(&parent.example),
        };

        let has_73 = |inputs: &[Input]| parent.plain_code(inputs).contains(" 73;");
        let has_two = |inputs: &[Input]| parent.plain_code(inputs).matches(';').count() == 2;
        let simplest = shrunk(shrinker, found.example, |inputs| {
            has_73(inputs) && has_two(inputs)
        });

        assert_eq!(parent.plain_code(&simplest), r#""second" 73;"first" 500;"#);
    }

    #[test]
    fn equal_numbers_shrink_together() {
        let suffix = String::new();
        let holes = vec![Hole::Integer { suffix }; 2];
        let inputs = vec![Input::Integer(48_271); 2];

        let simplest = shrunk(
            Shrinker {
                holes: &holes,
                example: None,
            },
            inputs,
            |inputs| inputs[0] == inputs[1],
        );

        assert_eq!(simplest, vec![Input::Integer(1); 2]);
    }
}
