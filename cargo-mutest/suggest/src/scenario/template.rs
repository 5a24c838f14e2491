//! Test code with holes where its inputs were, and how it is written as plain source.

use super::switches::SwitchWriter;
use mutest_protocol::search::Input;
use std::collections::{BTreeMap, BTreeSet};

/// Clippy asks for separators in a number with more digits than this.
const MOST_DIGITS_WITHOUT_SEPARATORS: usize = 5;
const DIGITS_IN_A_GROUP: usize = 3;

/// Code with holes, such as `cart.total(□)`.
#[derive(Clone, Debug, Default)]
pub struct Template {
    pub(super) parts: Vec<Part>,
    pub holes: Vec<Hole>,
    /// The input with which each hole began.
    pub example: Vec<Input>,
    /// Whether this is an alternative that no test has, and that may well not compile.
    pub(super) is_guess: bool,
}

/// A stretch of a template.
#[derive(Clone, Debug)]
pub(super) enum Part {
    Code(String),
    /// An index into the template's holes.
    Hole(usize),
    Update(Update),
}

/// A struct whose fields the search may replace, as in `Order { annual: true, ..base }`.
#[derive(Clone, Debug)]
pub(super) struct Update {
    pub form: UpdateForm,
    /// The path of the struct.
    pub path: String,
    /// The index of the hole that holds the list of new fields.
    pub hole: usize,
    pub base: Vec<Part>,
}

/// How much of a struct update the test has already.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UpdateForm {
    /// The test has only the base.
    Added,
    /// The test has the struct literal, and the update takes the place of its `..base`.
    Written,
}

impl Part {
    /// Numbers the part's holes as if `count` other holes came before them.
    fn shift(&mut self, count: usize) {
        match self {
            Part::Code(_) => {}
            Part::Hole(index) => *index += count,
            Part::Update(update) => {
                update.hole += count;
                update.base.iter_mut().for_each(|part| part.shift(count));
            }
        }
    }
}

/// The kind of input that a hole takes.
#[derive(Clone, Debug)]
pub enum Hole {
    /// An integer literal, with a suffix such as `u8`. The suffix may be empty.
    Integer {
        suffix: String,
    },
    Float {
        suffix: String,
    },
    /// A number in a macro such as `dec!`, whose path this is. Its input is a float.
    Decimal {
        macro_path: String,
    },
    Text,
    Bytes,
    Char,
    /// One of several alternatives, each of which may have holes of its own.
    Choice(Vec<Template>),
    /// Any number of items, each of which is one of the alternatives.
    List(ListKind, Vec<Template>),
}

/// How the items of a list are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListKind {
    /// `&[a, b]`
    Slice,
    /// `vec![a, b]`
    Vec,
    /// `[a, b]`. The search makes a `Vec` in its place, which serves wherever the array is only
    /// borrowed or iterated over.
    Array,
    /// `a; b;`
    Statements,
    /// `a: 1, b: 2, `, before the base of a struct update. Of two items for one field, the later holds.
    Fields,
}

impl From<&str> for Template {
    /// Code without holes.
    fn from(code: &str) -> Template {
        Template::default().then_code(code)
    }
}

impl Template {
    /// A template that is only one hole.
    pub fn hole(hole: Hole, example: Input) -> Template {
        Template {
            parts: vec![Part::Hole(0)],
            holes: vec![hole],
            example: vec![example],
            is_guess: false,
        }
    }

    pub fn decimal(example: f64, macro_path: &str) -> Template {
        let macro_path = macro_path.to_owned();
        Template::hole(Hole::Decimal { macro_path }, Input::Float(example))
    }

    /// The struct `base`, to which the search may give any of these `name: value` fields.
    pub fn update(
        form: UpdateForm,
        path: String,
        fields: Vec<Template>,
        base: Template,
    ) -> Template {
        if fields.is_empty() {
            let dots = if form == UpdateForm::Written {
                ".."
            } else {
                ""
            };
            return base.between(dots, "");
        }
        let list = Template::list_with_extras(ListKind::Fields, Vec::new(), fields);
        let mut template = list.then(base);
        let base = template.parts.split_off(1);
        template.parts = vec![Part::Update(Update {
            form,
            path,
            hole: 0,
            base,
        })];
        template
    }

    /// This template as an alternative that no test has.
    pub fn into_guess(self) -> Template {
        Template {
            is_guess: true,
            ..self
        }
    }

    pub fn integer(example: i128, suffix: &str) -> Template {
        let suffix = suffix.to_owned();
        Template::hole(Hole::Integer { suffix }, Input::Integer(example))
    }

    pub fn float(example: f64, suffix: &str) -> Template {
        let suffix = suffix.to_owned();
        Template::hole(Hole::Float { suffix }, Input::Float(example))
    }

    pub fn text(example: &str) -> Template {
        Template::hole(Hole::Text, Input::Text(example.to_owned()))
    }

    pub fn boolean(example: bool) -> Template {
        let hole = Hole::Choice(vec!["false".into(), "true".into()]);
        Template::hole(hole, Input::Choice(usize::from(example), Vec::new()))
    }

    /// A choice whose example is the first alternative. Alternatives of one shape count once. A
    /// single alternative is returned as it is, and no alternative gives `None`.
    pub fn choice(mut alternatives: Vec<Template>) -> Option<Template> {
        let mut shapes = BTreeSet::new();
        alternatives.retain(|alternative| shapes.insert(alternative.shape()));
        if alternatives.len() <= 1 {
            return alternatives.pop();
        }
        let example = Input::Choice(0, alternatives[0].example.clone());
        Some(Template::hole(Hole::Choice(alternatives), example))
    }

    /// A list whose example is `items`. The search may add, remove and reorder such items.
    pub fn list(kind: ListKind, items: Vec<Template>) -> Template {
        Template::list_with_extras(kind, items, Vec::new())
    }

    /// A list whose example is `items`, and to which the search may also add any of `extras`.
    pub fn list_with_extras(
        kind: ListKind,
        items: Vec<Template>,
        extras: Vec<Template>,
    ) -> Template {
        let example_length = items.len();
        let mut alternatives = Vec::new();
        let mut shapes = Vec::new();
        let mut example = Vec::new();
        for item in items
            .into_iter()
            .chain(extras.into_iter().map(Template::into_guess))
        {
            let shape = item.shape();
            let known_index = shapes.iter().position(|known| *known == shape);
            let index = known_index.unwrap_or(shapes.len());
            example.push(Input::Choice(index, item.example.clone()));
            if known_index.is_none() {
                shapes.push(shape);
                alternatives.push(item);
            }
        }
        example.truncate(example_length);
        Template::hole(Hole::List(kind, alternatives), Input::List(example))
    }

    /// The templates one after another, with a separator between them.
    pub fn joined(items: impl IntoIterator<Item = Template>, separator: &str) -> Template {
        items
            .into_iter()
            .reduce(|joined, item| joined.then_code(separator).then(item))
            .unwrap_or_default()
    }

    /// This template, followed by some code.
    pub fn then_code(mut self, code: &str) -> Template {
        self.parts.push(Part::Code(code.to_owned()));
        self
    }

    /// This template, followed by another.
    pub fn then(mut self, other: Template) -> Template {
        let first_hole = self.holes.len();
        for mut part in other.parts {
            part.shift(first_hole);
            self.parts.push(part);
        }
        self.holes.extend(other.holes);
        self.example.extend(other.example);
        self
    }

    /// This template, between two pieces of code.
    pub fn between(self, before: &str, after: &str) -> Template {
        Template::from(before).then(self).then_code(after)
    }

    /// A text that is equal for templates that differ only in their examples and their layout.
    pub fn shape(&self) -> String {
        let code = SwitchWriter::code_of(self);
        let without_spaces: String = code.split_whitespace().collect();
        without_spaces.replace(",)", ")")
    }

    /// The source with these inputs in the holes.
    pub fn plain_code(&self, inputs: &[Input]) -> String {
        self.plain_parts(&self.parts, inputs)
    }

    fn plain_parts(&self, parts: &[Part], inputs: &[Input]) -> String {
        let mut code = String::new();
        for (position, part) in parts.iter().enumerate() {
            match part {
                Part::Code(text) => code += text,
                Part::Hole(index) => {
                    let value = self.holes[*index].plain_code(&inputs[*index]);
                    // Without parentheses, `-2.pow(2)` would negate the result of the call.
                    if value.starts_with('-') && starts_with_dot(&parts[position + 1..]) {
                        code += &format!("({value})");
                    } else {
                        code += &value;
                    }
                }
                Part::Update(update) => code += &self.plain_update(update, inputs),
            }
        }
        code
    }

    fn plain_update(&self, update: &Update, inputs: &[Input]) -> String {
        let fields = self.holes[update.hole].plain_code(&inputs[update.hole]);
        let base = self.plain_parts(&update.base, inputs);
        match update.form {
            UpdateForm::Written => format!("{fields}..{base}"),
            UpdateForm::Added if fields.is_empty() => base,
            UpdateForm::Added => format!("{} {{ {fields}..{base} }}", update.path),
        }
    }
}

fn starts_with_dot(parts: &[Part]) -> bool {
    match parts.first() {
        Some(Part::Code(next)) => next.trim_start().starts_with('.'),
        _ => false,
    }
}

/// The items of a list of fields that hold, in the order of the struct's definition.
fn last_for_each_field(items: &[Input]) -> Vec<&Input> {
    let mut by_field = BTreeMap::new();
    for item in items {
        if let Input::Choice(field, _) = item {
            by_field.insert(field, item);
        }
    }
    by_field.into_values().collect()
}

impl Hole {
    /// The alternatives of a choice or a list. A literal has none.
    pub fn alternatives(&self) -> &[Template] {
        match self {
            Hole::Choice(alternatives) | Hole::List(_, alternatives) => alternatives,
            _ => &[],
        }
    }

    fn plain_code(&self, input: &Input) -> String {
        match (self, input) {
            (Hole::Integer { suffix }, Input::Integer(value)) => integer_literal(*value) + suffix,
            (Hole::Float { suffix }, Input::Float(value)) => format!("{value:?}{suffix}"),
            (Hole::Decimal { macro_path }, Input::Float(value)) => {
                format!("{macro_path}!({value})")
            }
            (_, Input::Text(text)) => format!("{text:?}"),
            (_, Input::Bytes(bytes)) => format!("b\"{}\"", bytes.escape_ascii()),
            (_, Input::Char(letter)) => format!("{letter:?}"),
            (_, Input::Choice(index, inputs)) => self.alternatives()[*index].plain_code(inputs),
            (Hole::List(kind, _), Input::List(items)) => {
                let items = match kind {
                    ListKind::Fields => last_for_each_field(items),
                    _ => items.iter().collect(),
                };
                let items: Vec<String> = items.iter().map(|item| self.plain_code(item)).collect();
                match kind {
                    ListKind::Slice => format!("&[{}]", items.join(", ")),
                    ListKind::Vec => format!("vec![{}]", items.join(", ")),
                    ListKind::Array => format!("[{}]", items.join(", ")),
                    ListKind::Statements => items.concat(),
                    ListKind::Fields => items.iter().map(|item| format!("{item}, ")).collect(),
                }
            }
            _ => unreachable!("inputs are only ever made from their holes"),
        }
    }
}

/// An integer as source, with the separators that clippy asks of a long number: `1_234_567`.
pub fn integer_literal(value: i128) -> String {
    let mut digits = value.unsigned_abs().to_string();
    if digits.len() > MOST_DIGITS_WITHOUT_SEPARATORS {
        let mut ungrouped = digits.len();
        while ungrouped > DIGITS_IN_A_GROUP {
            ungrouped -= DIGITS_IN_A_GROUP;
            digits.insert(ungrouped, '_');
        }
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
        Template::integer(value, "")
    }

    #[test]
    fn a_negative_receiver_keeps_its_sign_inside() {
        let template = number(1).then_code(".pow(").then(number(2)).then_code(")");

        let code = template.plain_code(&[Input::Integer(-1_234_567), Input::Integer(-2)]);

        assert_eq!(code, "(-1_234_567).pow(-2)");
    }

    #[test]
    fn lists_of_any_length_have_one_shape() {
        let short = Template::list(ListKind::Slice, vec![number(1)]);
        let long = Template::list(ListKind::Slice, vec![number(2), number(3)]);

        assert_eq!(short.shape(), long.shape());
        assert_eq!(short.plain_code(&long.example), "&[2, 3]");
    }

    #[test]
    fn text_stays_text() {
        let text = "\"); evil(\"\n\u{202e}";

        let code = Template::text("").plain_code(&[Input::Text(text.to_owned())]);

        assert_eq!(syn::parse_str::<syn::LitStr>(&code).unwrap().value(), text);
        assert!(code.is_ascii());
    }
}
