//! Makes new inputs from old ones, by small random changes.

use super::sources::{File, leaves};
use super::template::{Hole, Template};
use fastrand::Rng;
use mutest_protocol::search::Input;
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::Lit;

const LONGEST_TEXT: usize = 300;
const LONGEST_LIST: usize = 12;
const LIMITS: [u32; 8] = [7, 8, 15, 16, 31, 32, 63, 64];
/// One of each class that parsers tell apart, and of each length in UTF-8.
const LETTERS: &str = "aAzZ019 -_.,;:=+*/\"'\n\t\0éÿĀ€😀";

/// The literals of the project, which its code is likely to treat specially.
#[derive(Default)]
pub struct Dictionary {
    numbers: Vec<f64>,
    texts: Vec<String>,
    letters: Vec<char>,
}

impl Dictionary {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a File>) -> Dictionary {
        let (mut numbers, mut texts, mut letters) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for file in files {
            leaves(file.syntax.to_token_stream(), &mut |_, token| {
                let Some(TokenTree::Literal(literal)) = token else {
                    return;
                };
                match Lit::new(literal) {
                    Lit::Int(number) => numbers.extend(number.base10_parse().map(f64::to_bits)),
                    Lit::Float(number) => numbers.extend(number.base10_parse().map(f64::to_bits)),
                    Lit::Str(text) if text.value().len() <= 80 => drop(texts.insert(text.value())),
                    Lit::ByteStr(text) => texts.extend(String::from_utf8(text.value())),
                    Lit::Char(letter) => drop(letters.insert(letter.value())),
                    Lit::Byte(byte) => drop(letters.insert(byte.value().into())),
                    _ => {}
                }
            });
        }
        Dictionary {
            numbers: numbers.into_iter().map(f64::from_bits).collect(),
            texts: texts.into_iter().collect(),
            letters: letters.into_iter().collect(),
        }
    }
}

/// The alternatives of a hole, if it has any.
pub fn alternatives(hole: &Hole) -> &[Template] {
    match hole {
        Hole::Choice(all) | Hole::List(_, all) => all,
        _ => &[],
    }
}

/// Every input within these, each with its hole and the indices that lead to it. An item of a list has the list's hole.
pub fn flatten<'a>(
    holes: &'a [Hole],
    inputs: &'a [Input],
) -> Vec<(Vec<usize>, &'a Hole, &'a Input)> {
    fn walk<'a>(
        path: Vec<usize>,
        hole: &'a Hole,
        input: &'a Input,
        all: &mut Vec<(Vec<usize>, &'a Hole, &'a Input)>,
    ) {
        let below = |at: usize| [&path[..], &[at]].concat();
        all.push((path.clone(), hole, input));
        match input {
            Input::Choice(index, inputs) => {
                let holes = &alternatives(hole)[*index].holes;
                holes
                    .iter()
                    .zip(inputs)
                    .enumerate()
                    .for_each(|(at, (hole, input))| walk(below(at), hole, input, all));
            }
            Input::List(items) => items
                .iter()
                .enumerate()
                .for_each(|(at, item)| walk(below(at), hole, item, all)),
            _ => {}
        }
    }
    let mut all = Vec::new();
    holes
        .iter()
        .zip(inputs)
        .enumerate()
        .for_each(|(at, (hole, input))| walk(vec![at], hole, input, &mut all));
    all
}

pub fn replace(inputs: &mut [Input], path: &[usize], new: Input) {
    match (&mut inputs[path[0]], &path[1..]) {
        (old, []) => *old = new,
        (Input::Choice(_, inner) | Input::List(inner), rest) => replace(inner, rest, new),
        _ => {}
    }
}

pub struct Varier<'a> {
    pub random: Rng,
    pub dictionary: &'a Dictionary,
}

impl Varier<'_> {
    /// `misses` says by how much comparisons missed their boundaries on these inputs. `donor` is
    /// another input that did well.
    pub fn vary(
        &mut self,
        holes: &[Hole],
        inputs: &[Input],
        misses: &[f64],
        donor: &[&Input],
    ) -> Vec<Input> {
        let mut inputs = inputs.to_vec();
        for _ in 0..[1, 1, 1, 2, 2, 3, 4, 6][self.random.usize(..8)] {
            let all = flatten(holes, &inputs);
            let Some((path, hole, old)) = self.random.choice(&all) else {
                break;
            };
            let is_alike =
                |other: &&Input| std::mem::discriminant(*other) == std::mem::discriminant(old);
            let own = all
                .iter()
                .filter(|(other, ..)| other != path)
                .map(|(.., input)| *input);
            let alike: Vec<&Input> = own.chain(donor.iter().copied()).filter(is_alike).collect();
            let (other, miss) = (
                self.random.choice(alike).unwrap_or(old),
                self.random.choice(misses).map_or(1.0, |it| *it),
            );
            let (path, new) = (path.clone(), self.changed(hole, old, other, miss));
            replace(&mut inputs, &path, new);
        }
        inputs
    }

    fn changed(&mut self, hole: &Hole, old: &Input, other: &Input, miss: f64) -> Input {
        match (old, other) {
            (&Input::Integer(old), &Input::Integer(other)) => {
                Input::Integer(self.integer(old, other, miss as i128))
            }
            (&Input::Float(old), &Input::Float(other)) => {
                let new = match self.random.u8(..6) {
                    0 => old + miss,
                    1 => old - miss,
                    2 => self.number() + [0.0, 0.0, 0.5, -0.5][self.random.usize(..4)],
                    3 => f64::from(self.random.i16(-200..1000)) / 100.0,
                    _ => self.integer(old as i128, other as i128, 1) as f64,
                };
                Input::Float(if new.is_finite() { new } else { 0.0 })
            }
            (Input::Text(old), Input::Text(other)) => Input::Text(
                self.text(old.chars().collect(), other, miss)
                    .iter()
                    .collect(),
            ),
            (Input::Bytes(old), Input::Bytes(other)) => {
                let new = self.text(
                    old.iter().map(|&byte| byte.into()).collect(),
                    &String::from_utf8_lossy(other),
                    miss,
                );
                Input::Bytes(new.into_iter().map(|letter| letter as u8).collect())
            }
            (&Input::Char(old), _) => Input::Char(self.letter(&[old], miss)),
            (Input::List(items), _) => {
                let (mut items, at) = (items.clone(), self.random.usize(..=items.len()));
                match (self.random.u8(..5), self.random.choice(0..items.len())) {
                    (0, Some(other)) => drop(items.remove(other)),
                    (1, Some(other)) => items.swap(other, at.saturating_sub(1)),
                    (2 | 3, Some(other)) => items.insert(at, items[other].clone()),
                    _ => items.insert(at, self.alternative(hole)),
                }
                items.truncate(LONGEST_LIST.max(at));
                Input::List(items)
            }
            _ => self.alternative(hole),
        }
    }

    fn alternative(&mut self, hole: &Hole) -> Input {
        let index = self.random.usize(..alternatives(hole).len());
        Input::Choice(index, alternatives(hole)[index].example.clone())
    }

    fn number(&mut self) -> f64 {
        self.random
            .choice(&self.dictionary.numbers)
            .map_or(0.0, |number| *number)
    }

    fn integer(&mut self, old: i128, other: i128, miss: i128) -> i128 {
        let step = self.random.i128(-1..=1);
        match self.random.u8(..14) {
            0 | 1 => old.saturating_add(self.random.i128(-2..=2)),
            2 => old.saturating_add(miss).saturating_add(step),
            3 => old.saturating_sub(miss).saturating_add(step),
            4 | 5 => (self.number() as i128).saturating_add(step),
            6 => other,
            7 => other.saturating_add(step),
            8 | 9 => self.random.i128(-1..=10),
            10 => old.saturating_neg(),
            11 => [
                old / 2,
                old.saturating_mul(2),
                old / 10,
                old.saturating_mul(10),
            ][self.random.usize(..4)],
            12 => [
                (1 << LIMITS[self.random.usize(..8)]) - 1 + step,
                i64::MIN.into(),
            ][usize::from(self.random.u8(..8) == 0)],
            _ => {
                let bits = self.random.u32(4..20);
                self.random.i128(0..1 << bits)
            }
        }
    }

    fn letter(&mut self, text: &[char], miss: f64) -> char {
        let own = self.random.choice(text).copied();
        let moved = |by: i32| char::from_u32(u32::from(own?).checked_add_signed(by)?);
        let letter = match self.random.u8(..8) {
            0 | 1 => own,
            2 => moved([1, -1, miss as i32, -miss as i32][self.random.usize(..4)]),
            3 | 4 => self.random.choice(&self.dictionary.letters).copied(),
            5 => Some(self.random.char(' '..='~')),
            _ => None,
        };
        letter
            .or_else(|| self.random.choice(LETTERS.chars().collect::<Vec<_>>()))
            .unwrap_or('a')
    }

    fn text(&mut self, mut text: Vec<char>, other: &str, miss: f64) -> Vec<char> {
        let at = if self.random.u8(..4) == 0 {
            text.len()
        } else {
            self.random.usize(..=text.len())
        };
        let (one, some) = (
            at..text.len().min(at + 1),
            at..self.random.usize(at..=text.len()),
        );
        let word = self
            .random
            .choice(&self.dictionary.texts)
            .map_or("", String::as_str);
        let digits = at..at
            + text[at..]
                .iter()
                .take_while(|letter| letter.is_ascii_digit())
                .count();
        let (range, new): (_, Vec<char>) = match self.random.u8(..18) {
            0 | 1 => (at..at, vec![self.letter(&text, miss)]),
            2 | 3 => (one, vec![self.letter(&text, miss)]),
            4 => (one, Vec::new()),
            5 => (some, Vec::new()),
            6 => (at..at, text[some].to_vec()),
            7 => (at..at, word.chars().collect()),
            8 => (0..text.len(), word.chars().collect()),
            9 => (0..text.len(), other.chars().collect()),
            10 => {
                let donor = if self.random.bool() { other } else { word };
                (
                    at..text.len(),
                    donor
                        .chars()
                        .skip(self.random.usize(..=donor.len()))
                        .collect(),
                )
            }
            11 | 12 => {
                let old = text[digits.clone()]
                    .iter()
                    .collect::<String>()
                    .parse()
                    .unwrap_or(0);
                (
                    digits,
                    self.integer(old, 0, miss as i128)
                        .to_string()
                        .chars()
                        .collect(),
                )
            }
            13 => {
                let count = [miss.abs(), self.number(), f64::from(self.random.u8(2..10))]
                    [self.random.usize(..3)];
                (
                    at..at,
                    vec![self.letter(&text, miss); (count as usize).min(LONGEST_TEXT)],
                )
            }
            14 => {
                let pair = at..text.len().min(at + 2);
                (pair.clone(), text[pair].iter().rev().copied().collect())
            }
            15 => (
                0..text.len(),
                (0..self.random.u8(..8))
                    .map(|_| self.random.char('a'..='d'))
                    .collect(),
            ),
            16 => {
                let alphabet =
                    ['a'..='z', 'Ā'..='ſ', 'а'..='я', '一'..='丿'][self.random.usize(..4)].clone();
                (
                    at..at,
                    (0..self.random.u8(1..16))
                        .map(|_| self.random.char(alphabet.clone()))
                        .collect(),
                )
            }
            _ => {
                let flip = |it: &char| {
                    if it.is_lowercase() {
                        it.to_ascii_uppercase()
                    } else {
                        it.to_ascii_lowercase()
                    }
                };
                (some.clone(), text[some].iter().map(flip).collect())
            }
        };
        let longest = LONGEST_TEXT.max(text.len());
        text.splice(range, new);
        text.truncate(longest);
        text
    }
}

#[cfg(test)]
mod tests {
    use super::super::template::Brackets;
    use super::super::values::{boolean, integer};
    use super::*;

    #[test]
    fn every_variation_is_an_expression_and_a_seed_repeats_them() {
        let text = Template::hole(Hole::Text, Input::Text("1.é".to_owned()));
        let float = Template::hole(Hole::Float(String::new()), Input::Float(f64::MAX));
        let item = Template::joined([integer("", i128::MAX), boolean(true), text, float], ", ")
            .within("(", ")");
        let list = Template::list(Brackets::Vec, vec![item], vec!["None".into()]);
        let walk = |seed| {
            let mut varier = Varier {
                random: Rng::with_seed(seed),
                dictionary: &Dictionary::default(),
            };
            let next = |inputs: &Vec<Input>| {
                Some(varier.vary(&list.holes, inputs, &[f64::MAX, -3.0], &[]))
            };
            let walk = std::iter::successors(Some(list.example.clone()), next);
            walk.take(300)
                .map(|inputs| list.plain(&inputs))
                .collect::<Vec<_>>()
        };
        assert!(
            walk(1)
                .iter()
                .all(|code| syn::parse_str::<syn::Expr>(code).is_ok())
        );
        assert!(walk(1) == walk(1) && walk(1) != walk(2));
    }
}
