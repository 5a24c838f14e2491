//! The random changes of texts and letters.

use super::{Direction, Varier};
use std::ops::{Range, RangeInclusive};

/// A text does not grow beyond this number of letters.
const LONGEST_TEXT: usize = 300;
/// A letter of each class that parsers tell apart, and of each length in UTF-8.
pub const SPECIAL_LETTERS: &str = "aAzZ019 -_.,;:=+*/\"'\n\t\0éÿĀ€😀";
/// The alphabets of random words: Latin, extended Latin, Cyrillic and Chinese.
const ALPHABETS: [RangeInclusive<char>; 4] = ['a'..='z', 'Ā'..='ſ', 'а'..='я', '一'..='丿'];

/// A change of a text, which puts some letters in the place of a range.
struct Edit {
    range: Range<usize>,
    letters: Vec<char>,
}

impl Edit {
    fn replace(range: Range<usize>, letters: impl IntoIterator<Item = char>) -> Edit {
        let letters = letters.into_iter().collect();
        Edit { range, letters }
    }

    fn insert(position: usize, letters: impl IntoIterator<Item = char>) -> Edit {
        Edit::replace(position..position, letters)
    }

    fn delete(range: Range<usize>) -> Edit {
        Edit::replace(range, [])
    }
}

impl Varier<'_> {
    /// The text with one random edit, which may copy from the `other` text.
    pub(super) fn vary_text(&mut self, mut text: Vec<char>, other: &str, miss: f64) -> Vec<char> {
        let longest = LONGEST_TEXT.max(text.len());
        let edit = self.choose_edit(&text, other, miss);
        text.splice(edit.range, edit.letters);
        text.truncate(longest);
        text
    }

    fn choose_edit(&mut self, text: &[char], other: &str, miss: f64) -> Edit {
        let end = text.len();
        // A quarter of the edits are made at the end of the text.
        let start = match self.random.u8(..4) {
            0 => end,
            _ => self.random.usize(..=end),
        };
        let one_letter = start..end.min(start + 1);
        let two_letters = start..end.min(start + 2);
        let piece = start..self.random.usize(start..=end);
        let word = self.literal(|dictionary| &dictionary.texts);
        let word = word.as_deref().unwrap_or_default();
        match self.random.u8(..18) {
            0 | 1 => Edit::insert(start, [self.letter_for(text, miss)]),
            2 | 3 => Edit::replace(one_letter, [self.letter_for(text, miss)]),
            4 => Edit::delete(one_letter),
            5 => Edit::delete(piece),
            6 => Edit::insert(start, text[piece].iter().copied()),
            7 => Edit::insert(start, word.chars()),
            8 => Edit::replace(0..end, word.chars()),
            9 => Edit::replace(0..end, other.chars()),
            10 => {
                let donor = if self.random.bool() { other } else { word };
                let skipped = self.random.usize(..=donor.len());
                Edit::replace(start..end, donor.chars().skip(skipped))
            }
            11 | 12 => self.change_number_at(start, text, miss),
            13 => Edit::insert(start, self.repeated_letter(text, miss)),
            14 => Edit::replace(two_letters.clone(), text[two_letters].iter().rev().copied()),
            15 => {
                let length = self.random.u8(..8);
                Edit::replace(0..end, self.random_word('a'..='d', length))
            }
            16 => {
                let alphabet = self.one_of(&ALPHABETS);
                let length = self.random.u8(1..16);
                Edit::insert(start, self.random_word(alphabet, length))
            }
            _ => Edit::replace(piece.clone(), text[piece].iter().copied().map(swap_case)),
        }
    }

    /// Varies some digits as an integer. Mostly they are a whole number of the text. Otherwise they
    /// begin at `start`, and if there are none, a number is inserted.
    fn change_number_at(&mut self, mut start: usize, text: &[char], miss: f64) -> Edit {
        let is_digit = |index: usize| text[index].is_ascii_digit();
        let starts = (0..text.len()).filter(|&it| is_digit(it) && (it == 0 || !is_digit(it - 1)));
        if self.random.u8(..3) > 0 {
            start = self.random.choice(Vec::from_iter(starts)).unwrap_or(start);
        }
        let rest = text[start..].iter();
        let digits: String = rest.take_while(|letter| letter.is_ascii_digit()).collect();
        let old = digits.parse().unwrap_or(0);
        // A limit that the code puts on such a number is mostly one of its literals.
        let limit = self.dictionary_number() as i128;
        let new = match self.random.u8(..3) {
            0 => limit.saturating_add(self.random.i128(-1..=1)).to_string(),
            _ => self.vary_integer(old, 0, miss as i128).to_string(),
        };
        Edit::replace(start..start + digits.len(), new.chars())
    }

    /// One letter several times, which may bring a text to a length that the code checks for.
    fn repeated_letter(&mut self, text: &[char], miss: f64) -> Vec<char> {
        let from_dictionary = self.dictionary_number();
        let a_few = f64::from(self.random.u8(2..10));
        let count = self.one_of(&[miss.abs(), from_dictionary, a_few]) as usize;
        vec![self.letter_for(text, miss); count.min(LONGEST_TEXT)]
    }

    fn random_word(&mut self, alphabet: RangeInclusive<char>, length: u8) -> Vec<char> {
        (0..length)
            .map(|_| self.random.char(alphabet.clone()))
            .collect()
    }

    /// A letter to put into a text: one of its own, one near that, one of the project's, any
    /// printable one, or a special one.
    pub(super) fn letter_for(&mut self, text: &[char], miss: f64) -> char {
        let own = self.random.choice(text).copied();
        let letter = match self.random.u8(..8) {
            0 | 1 => own,
            2 => {
                let distance = self.one_of(&[1, -1, miss as i32, -miss as i32]);
                let code = own.and_then(|own| u32::from(own).checked_add_signed(distance));
                code.and_then(char::from_u32)
            }
            3 | 4 => self.literal(|dictionary| &dictionary.letters),
            5 => Some(self.random.char(' '..='~')),
            _ => None,
        };
        letter.unwrap_or_else(|| {
            let special_letters: Vec<char> = SPECIAL_LETTERS.chars().collect();
            self.one_of(&special_letters)
        })
    }
}

/// The text with one of its numbers moved by one, as in `/users/8` for `/users/7`. `which` counts
/// those numbers, and goes round if there are fewer.
pub fn next_number_in(text: &str, which: usize, direction: Direction) -> Option<String> {
    let is_alike = |left: &u8, right: &u8| left.is_ascii_digit() == right.is_ascii_digit();
    let pieces: Vec<&[u8]> = text.as_bytes().chunk_by(is_alike).collect();
    let numbers = (0..pieces.len()).filter(|&index| pieces[index][0].is_ascii_digit());
    let chosen = numbers.cycle().nth(which)?;
    let start = pieces[..chosen].concat().len();
    let end = start + pieces[chosen].len();
    let new = direction.step_from(text[start..end].parse().ok()?).max(0);
    Some(format!("{}{new}{}", &text[..start], &text[end..]))
}

fn swap_case(letter: char) -> char {
    if letter.is_lowercase() {
        letter.to_ascii_uppercase()
    } else {
        letter.to_ascii_lowercase()
    }
}
