//! Collects the project's literals, which are values that its code is likely to treat specially.

use crate::code::syntax::visit_leaves;
use crate::code::{File, Index};
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::search::Input;
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use syn::Lit;

/// A longer string is more likely a message than an input.
const LONGEST_TEXT: usize = 80;
const NEAR_LINES: usize = 2;
const HTTP_METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/// The literals of some files, each once and in a fixed order.
#[derive(Default)]
pub struct Dictionary {
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    pub letters: Vec<char>,
    /// Groups of values that can take each other's place, such as those that one name has.
    pub peers: Vec<Vec<Input>>,
    /// The literals of each file, with the numbers of their lines.
    by_line: BTreeMap<String, Vec<(usize, Lit)>>,
}

/// The literals that have been found so far.
#[derive(Default)]
struct Literals {
    /// The bits of each number, since a set cannot hold an `f64`.
    number_bits: BTreeSet<u64>,
    texts: BTreeSet<String>,
    letters: BTreeSet<char>,
}

impl Dictionary {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a File>, index: &Index<'_>) -> Dictionary {
        let mut literals = Literals::default();
        let mut by_line = BTreeMap::new();
        for file in files {
            let mut placed = Vec::new();
            visit_leaves(file.syntax.to_token_stream(), &mut |_, token| {
                if let Some(TokenTree::Literal(literal)) = token {
                    let line = literal.span().start().line;
                    let literal = Lit::new(literal);
                    literals.add(literal.clone());
                    placed.push((line, literal));
                }
            });
            by_line.insert(file.path.clone(), placed);
        }
        let mut peers: Vec<Vec<Input>> = index.usual_values.values().cloned().collect();
        peers.push(
            HTTP_METHODS
                .map(|method| Input::Text(method.to_owned()))
                .into(),
        );
        peers.push(
            literals
                .texts
                .iter()
                .filter_map(|text| route_in(text))
                .collect(),
        );
        Dictionary {
            peers,
            by_line,
            ..literals.into_dictionary()
        }
    }

    /// The literals within a few lines of a mutant, which are the likeliest to matter to it.
    pub fn near(&self, mutant: &Mutant) -> Dictionary {
        let mut literals = Literals::default();
        for (line, literal) in self.by_line.get(&mutant.file).into_iter().flatten() {
            if line.abs_diff(mutant.location.start.line) <= NEAR_LINES {
                literals.add(literal.clone());
            }
        }
        literals.into_dictionary()
    }

    /// The values that the tests have in the same role as this one, such as the other tokens.
    pub fn peers_of(&self, input: &Input) -> Vec<&Input> {
        let with_input = self.peers.iter().filter(|values| values.contains(input));
        let is_peer =
            |other: &&Input| discriminant(*other) == discriminant(input) && *other != input;
        with_input.flatten().filter(is_peer).collect()
    }
}

/// The text as the path of a request, if it looks like a route. A parameter of that becomes 1.
fn route_in(text: &str) -> Option<Input> {
    let segments = text.strip_prefix('/')?.split('/');
    let is_parameter = |segment: &str| segment.starts_with(['{', ':', '<']);
    let filled: Vec<&str> = segments
        .map(|it| if is_parameter(it) { "1" } else { it })
        .collect();
    Some(Input::Text(format!("/{}", filled.join("/"))))
}

impl Literals {
    fn into_dictionary(self) -> Dictionary {
        Dictionary {
            numbers: self.number_bits.into_iter().map(f64::from_bits).collect(),
            texts: self.texts.into_iter().collect(),
            letters: self.letters.into_iter().collect(),
            ..Dictionary::default()
        }
    }

    fn add(&mut self, literal: Lit) {
        match literal {
            Lit::Int(number) => self.add_number(number.base10_digits()),
            Lit::Float(number) => self.add_number(number.base10_digits()),
            Lit::Str(text) if text.value().len() <= LONGEST_TEXT => {
                self.texts.insert(text.value());
            }
            Lit::ByteStr(bytes) => {
                if let Ok(text) = String::from_utf8(bytes.value()) {
                    self.texts.insert(text);
                }
            }
            Lit::Char(letter) => {
                self.letters.insert(letter.value());
            }
            Lit::Byte(byte) => {
                self.letters.insert(char::from(byte.value()));
            }
            _ => {}
        }
    }

    fn add_number(&mut self, digits: &str) {
        if let Ok(number) = digits.parse::<f64>() {
            self.number_bits.insert(number.to_bits());
        }
    }
}
