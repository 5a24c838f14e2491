//! Test code with holes where its inputs were. It can be written as plain source for one input,
//! or with a switch in each hole.

use mutest_protocol::search::Input;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Template {
    parts: Vec<Part>,
    pub holes: Vec<Hole>,
    /// What stood in each hole.
    pub example: Vec<Input>,
}

#[derive(Clone, Debug)]
enum Part {
    Code(String),
    Hole(usize),
}

#[derive(Clone, Debug)]
pub enum Hole {
    /// With the literal's suffix.
    Integer(String),
    Float(String),
    Text,
    Bytes,
    Char,
    Choice(Vec<Template>),
    /// Any number of choices.
    List(Brackets, Vec<Template>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Brackets {
    Slice,
    Vec,
    /// Its switch makes a `Vec`, which serves wherever the array is only borrowed or iterated over.
    Array,
    Statements,
}

/// Code with switches, on one line.
#[derive(Default)]
pub struct Switched {
    pub code: String,
    /// Where each alternative stands, the inner ones first, and its shape.
    pub alternatives: Vec<(Range<usize>, String)>,
}

impl From<&str> for Template {
    fn from(code: &str) -> Template {
        Template::default().code(code)
    }
}

impl Template {
    pub fn code(mut self, code: &str) -> Template {
        self.parts.push(Part::Code(code.to_owned()));
        self
    }

    pub fn hole(hole: Hole, example: Input) -> Template {
        Template {
            parts: vec![Part::Hole(0)],
            holes: vec![hole],
            example: vec![example],
        }
    }

    /// The first alternative is the example.
    pub fn choice(mut alternatives: Vec<Template>) -> Option<Template> {
        let mut shapes = BTreeSet::new();
        alternatives.retain(|alternative| shapes.insert(alternative.shape()));
        let example = Input::Choice(0, alternatives.first()?.example.clone());
        if alternatives.len() == 1 {
            alternatives.pop()
        } else {
            Some(Template::hole(Hole::Choice(alternatives), example))
        }
    }

    /// `items` are the example. The list may also hold any of `others`.
    pub fn list(brackets: Brackets, items: Vec<Template>, others: Vec<Template>) -> Template {
        let (mut alternatives, mut shapes, mut example) = (Vec::new(), Vec::new(), Vec::new());
        let length = items.len();
        for item in items.into_iter().chain(others) {
            let shape = item.shape();
            let index = shapes
                .iter()
                .position(|known| *known == shape)
                .unwrap_or(shapes.len());
            example.push(Input::Choice(index, item.example.clone()));
            if index == shapes.len() {
                shapes.push(shape);
                alternatives.push(item);
            }
        }
        example.truncate(length);
        Template::hole(Hole::List(brackets, alternatives), Input::List(example))
    }

    pub fn then(mut self, other: Template) -> Template {
        self.parts
            .extend(other.parts.into_iter().map(|part| match part {
                Part::Hole(index) => Part::Hole(self.holes.len() + index),
                code => code,
            }));
        self.holes.extend(other.holes);
        self.example.extend(other.example);
        self
    }

    pub fn within(self, before: &str, after: &str) -> Template {
        Template::from(before).then(self).code(after)
    }

    pub fn joined(items: impl IntoIterator<Item = Template>, separator: &str) -> Template {
        items
            .into_iter()
            .reduce(|all, item| all.code(separator).then(item))
            .unwrap_or_default()
    }

    /// Equal for templates that differ only in their examples and their layout.
    pub fn shape(&self) -> String {
        let mut switched = Switched::default();
        self.switch(0, None, &mut switched);
        switched
            .code
            .split_whitespace()
            .collect::<String>()
            .replace(",)", ")")
    }

    pub fn plain(&self, inputs: &[Input]) -> String {
        let mut code = String::new();
        for (at, part) in self.parts.iter().enumerate() {
            match part {
                Part::Code(text) => code += text,
                Part::Hole(index) => {
                    let literal = self.holes[*index].plain(&inputs[*index]);
                    let is_receiver = matches!(self.parts.get(at + 1), Some(Part::Code(next)) if next.trim_start().starts_with('.'));
                    code += &if is_receiver && literal.starts_with('-') {
                        format!("({literal})")
                    } else {
                        literal
                    };
                }
            }
        }
        code
    }

    /// Its holes are numbered from `first`. The alternatives whose shapes are `refused` are left out.
    pub fn switch(&self, first: usize, refused: Option<&BTreeSet<String>>, out: &mut Switched) {
        for part in &self.parts {
            match part {
                Part::Code(code) => out.code += &code.replace(['\n', '\r'], " "),
                Part::Hole(index) => self.holes[*index].switch(first + index, refused, out),
            }
        }
    }
}

impl Hole {
    fn plain(&self, input: &Input) -> String {
        match (self, input) {
            (Hole::Integer(suffix), Input::Integer(value)) => integer(*value) + suffix,
            (Hole::Float(suffix), Input::Float(value)) => format!("{value:?}{suffix}"),
            (_, Input::Text(text)) => format!("{text:?}"),
            (_, Input::Bytes(bytes)) => format!("b\"{}\"", bytes.escape_ascii()),
            (_, Input::Char(letter)) => format!("{letter:?}"),
            (
                Hole::Choice(alternatives) | Hole::List(_, alternatives),
                Input::Choice(index, inputs),
            ) => alternatives[*index].plain(inputs),
            (Hole::List(brackets, _), Input::List(items)) => {
                let items: Vec<String> = items.iter().map(|item| self.plain(item)).collect();
                match brackets {
                    Brackets::Slice => format!("&[{}]", items.join(", ")),
                    Brackets::Vec => format!("vec![{}]", items.join(", ")),
                    Brackets::Array => format!("[{}]", items.join(", ")),
                    Brackets::Statements => items.concat(),
                }
            }
            _ => unreachable!("inputs are only ever made from their holes"),
        }
    }

    fn switch(&self, at: usize, refused: Option<&BTreeSet<String>>, out: &mut Switched) {
        let (before, alternatives, after) = match self {
            Hole::Integer(suffix) => return out.code += &format!("__in.integer({at}, 0{suffix})"),
            Hole::Float(suffix) => return out.code += &format!("__in.float({at}, 0.0{suffix})"),
            Hole::Text => return out.code += &format!("__in.text({at})"),
            Hole::Bytes => return out.code += &format!("__in.bytes({at})"),
            Hole::Char => return out.code += &format!("__in.char({at})"),
            Hole::Choice(all) => (format!("(match __in.choice({at})"), all, ")"),
            Hole::List(Brackets::Slice, all) => {
                (format!("__in.slice({at}, |__item| match __item"), all, ")")
            }
            Hole::List(Brackets::Statements, all) => (
                format!("for __item in __in.list({at}) {{ match __item"),
                all,
                "}",
            ),
            Hole::List(_, all) => (format!("__in.vec({at}, |__item| match __item"), all, ")"),
        };
        let braces = if after == "}" { ["{", "}"] } else { ["", ""] };
        out.code += &(before + " { ");
        for (index, alternative) in alternatives.iter().enumerate() {
            let shape = refused.map(|_| alternative.shape()).unwrap_or_default();
            if refused.is_none_or(|refused| !refused.contains(&shape)) {
                let start = out.code.len();
                let _ = write!(out.code, "({index}, __in) => {}", braces[0]);
                alternative.switch(0, refused, out);
                out.code += braces[1];
                out.alternatives.push((start..out.code.len(), shape));
                out.code += ", ";
            }
        }
        let _ = write!(out.code, "_ => __mutest::search::invalid() }}{after}");
    }
}

/// With the separators that clippy asks of a long number.
pub fn integer(value: i128) -> String {
    let mut digits = value.unsigned_abs().to_string();
    if digits.len() > 5 {
        (1..digits.len())
            .rev()
            .skip(2)
            .step_by(3)
            .for_each(|at| digits.insert(at, '_'));
    }
    if value < 0 {
        format!("-{digits}")
    } else {
        digits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(value: i128) -> Template {
        Template::hole(Hole::Integer(String::new()), Input::Integer(value))
    }

    #[test]
    fn a_negative_receiver_keeps_its_sign_inside() {
        let template = number(1).code(".pow(").then(number(2)).code(")");
        assert_eq!(
            template.plain(&[Input::Integer(-1_234_567), Input::Integer(-2)]),
            "(-1_234_567).pow(-2)"
        );
    }

    #[test]
    fn lists_of_any_length_have_one_shape() {
        let list = |values: &[i128]| {
            Template::list(
                Brackets::Slice,
                values.iter().map(|&n| number(n)).collect(),
                vec![],
            )
        };
        assert_eq!(list(&[1]).shape(), list(&[2, 3]).shape());
        assert_eq!(list(&[1]).plain(&list(&[2, 3]).example), "&[2, 3]");
    }

    #[test]
    fn text_stays_text() {
        let text = "\"); evil(\"\n\u{202e}";
        let code = Template::hole(Hole::Text, Input::Text(String::new()))
            .plain(&[Input::Text(text.to_owned())]);
        assert_eq!(syn::parse_str::<syn::LitStr>(&code).unwrap().value(), text);
        assert!(code.is_ascii());
    }
}
