//! The random changes that several inputs get together. They keep what those inputs have in common,
//! which changes of one at a time would spoil.

use super::Varier;
use super::text::SPECIAL_LETTERS;
use crate::scenario::Hole;
use crate::search::inputs::{flatten, replace};
use mutest_protocol::search::Input;

/// The first letters of runs of 26 in other scripts: extended Latin, Cyrillic and Chinese.
const SCRIPTS: [char; 3] = ['Ā', 'а', '一'];

impl Varier<'_> {
    pub(super) fn change_together(&mut self, holes: &[Hole], inputs: &mut [Input]) {
        match self.random.u8(..4) {
            0 => {
                let first = self.one_of(&SCRIPTS);
                change_letters(holes, inputs, |letter| in_script(letter, first));
            }
            1 => self.replace_one_letter(holes, inputs),
            2 => self.swap_two(holes, inputs),
            _ => self.move_numbers(holes, inputs),
        }
    }

    /// Replaces one letter wherever some text has it.
    fn replace_one_letter(&mut self, holes: &[Hole], inputs: &mut [Input]) {
        let mut letters = Vec::new();
        for slot in flatten(holes, inputs) {
            if let Input::Text(text) = slot.input {
                letters.extend(text.chars());
            }
        }
        let old = self.random.choice(letters);
        let new = self.one_of(&Vec::from_iter(SPECIAL_LETTERS.chars()));
        change_letters(holes, inputs, |letter| {
            if Some(letter) == old { new } else { letter }
        });
    }

    /// Swaps two literals of one kind.
    fn swap_two(&mut self, holes: &[Hole], inputs: &mut [Input]) {
        let before = inputs.to_vec();
        let mut slots = flatten(holes, &before);
        slots.retain(|slot| slot.hole.alternatives().is_empty());
        if let (Some(first), Some(second)) =
            (self.random.choice(&slots), self.random.choice(&slots))
            && std::mem::discriminant(first.input) == std::mem::discriminant(second.input)
        {
            replace(inputs, &first.path, second.input.clone());
            replace(inputs, &second.path, first.input.clone());
        }
    }

    /// Gives the integers that equal some one of them the same new value.
    fn move_numbers(&mut self, holes: &[Hole], inputs: &mut [Input]) {
        let before = inputs.to_vec();
        let mut slots = flatten(holes, &before);
        slots.retain(|slot| matches!(slot.input, Input::Integer(_)));
        if let Some(chosen @ Input::Integer(old)) = self.random.choice(&slots).map(|it| it.input) {
            let new = Input::Integer(self.vary_integer(*old, *old, 1));
            for slot in slots.iter().filter(|slot| slot.input == chosen) {
                replace(inputs, &slot.path, new.clone());
            }
        }
    }
}

fn change_letters(holes: &[Hole], inputs: &mut [Input], change: impl Fn(char) -> char) {
    let before = inputs.to_vec();
    for slot in flatten(holes, &before) {
        if let Input::Text(text) = slot.input {
            replace(
                inputs,
                &slot.path,
                Input::Text(text.chars().map(&change).collect()),
            );
        }
    }
}

/// The letter that stands for a small Latin one in the script that begins with `first`.
fn in_script(letter: char, first: char) -> char {
    if !letter.is_ascii_lowercase() {
        return letter;
    }
    let position = u32::from(letter) - u32::from('a');
    char::from_u32(u32::from(first) + position).unwrap_or(letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_keep_their_likeness_in_another_script() {
        let mut inputs = [Input::Text("ab-1".into()), Input::Text("ba".into())];

        change_letters(&[Hole::Text, Hole::Text], &mut inputs, |letter| {
            in_script(letter, 'а')
        });

        assert_eq!(
            inputs,
            [Input::Text("аб-1".into()), Input::Text("ба".into())]
        );
    }
}
