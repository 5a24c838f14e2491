//! Collects the project's literals, which are values that its code is likely to treat specially.

use crate::code::syntax::visit_leaves;
use crate::code::{File, Index};
use mutest_protocol::search::Input;
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::BTreeSet;
use std::mem::discriminant;
use syn::Lit;

/// A longer string is more likely a message than an input.
const LONGEST_TEXT: usize = 80;
const HTTP_METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/// The literals of some files, each once and in a fixed order.
#[derive(Default)]
pub struct Dictionary {
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    pub letters: Vec<char>,
    /// Groups of values that can take each other's place, such as those that one name has.
    pub peers: Vec<Vec<Input>>,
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
        for file in files {
            visit_leaves(file.syntax.to_token_stream(), &mut |_, token| {
                if let Some(TokenTree::Literal(literal)) = token {
                    literals.add(Lit::new(literal));
                }
            });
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
            numbers: literals
                .number_bits
                .into_iter()
                .map(f64::from_bits)
                .collect(),
            texts: literals.texts.into_iter().collect(),
            letters: literals.letters.into_iter().collect(),
            peers,
        }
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
