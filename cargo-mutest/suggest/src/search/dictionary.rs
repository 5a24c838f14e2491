//! Collects the project's literals, which are values that its code is likely to treat specially.

use crate::code::File;
use crate::code::syntax::visit_leaves;
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::Lit;

/// A longer string is more likely a message than an input.
const LONGEST_TEXT: usize = 80;

/// The literals of some files, each once and in a fixed order.
#[derive(Default)]
pub struct Dictionary {
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    pub letters: Vec<char>,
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
    pub fn of<'a>(files: impl IntoIterator<Item = &'a File>) -> Dictionary {
        let mut literals = Literals::default();
        for file in files {
            visit_leaves(file.syntax.to_token_stream(), &mut |_, token| {
                if let Some(TokenTree::Literal(literal)) = token {
                    literals.add(Lit::new(literal));
                }
            });
        }
        Dictionary {
            numbers: literals
                .number_bits
                .into_iter()
                .map(f64::from_bits)
                .collect(),
            texts: literals.texts.into_iter().collect(),
            letters: literals.letters.into_iter().collect(),
        }
    }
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
