//! Writes a template with a switch in each hole, so that one build can run it on any input.
//!
//! A switch reads its input from the variable `__in`, which the runtime provides. For example,
//! `cart.total(□)` becomes `cart.total(__in.integer(0, 0))`.

use super::constants::SwitchedConstants;
use super::template::{Hole, ListKind, Part, Template, Update, UpdateForm};
use std::collections::BTreeSet;
use std::ops::Range;

/// Collects code with switches. A template is written on one line.
pub struct SwitchWriter<'a> {
    pub code: String,
    /// The alternatives that have been written. An inner one comes before the one around it.
    pub alternatives: Vec<WrittenAlternative>,
    /// The shapes of the alternatives to leave out. It is `None` while a shape is being computed,
    /// since that must not compute the shape of every inner alternative too.
    rejected_shapes: Option<&'a BTreeSet<String>>,
    constants: &'a SwitchedConstants,
}

/// Where one alternative of a choice or a list is in the code.
pub struct WrittenAlternative {
    pub range: Range<usize>,
    pub shape: String,
    /// Whether no test has this alternative.
    pub is_guess: bool,
}

/// What the arms of a `match` over alternatives hold.
#[derive(Clone, Copy)]
enum Arms<'a> {
    Expressions,
    Statements,
    /// Fields for the variable `__value`, which is a struct with this path.
    FieldsOf(&'a str),
}

impl<'a> SwitchWriter<'a> {
    /// A writer that leaves out the alternatives with these shapes, and records where the others
    /// are.
    pub fn leaving_out(
        rejected_shapes: &'a BTreeSet<String>,
        constants: &'a SwitchedConstants,
    ) -> SwitchWriter<'a> {
        SwitchWriter {
            code: String::new(),
            alternatives: Vec::new(),
            rejected_shapes: Some(rejected_shapes),
            constants,
        }
    }

    /// The code of one template, with all its alternatives.
    pub(super) fn code_of(template: &Template) -> String {
        let mut writer = SwitchWriter {
            code: String::new(),
            alternatives: Vec::new(),
            rejected_shapes: None,
            constants: &SwitchedConstants::default(),
        };
        writer.write(template, 0);
        writer.code
    }

    /// Appends a template, whose first hole reads the input with the number `first_input`.
    pub fn write(&mut self, template: &Template, first_input: usize) {
        self.write_parts(&template.parts, &template.holes, first_input);
    }

    fn write_parts(&mut self, parts: &[Part], holes: &[Hole], first_input: usize) {
        for part in parts {
            match part {
                Part::Code(code) => {
                    self.code += &self.constants.rewrite(code).replace(['\n', '\r'], " ");
                }
                Part::Hole(index) => self.write_hole(&holes[*index], first_input + index),
                Part::Update(update) => self.write_update(update, holes, first_input),
            }
        }
    }

    /// Writes a block that makes the base, and then replaces one field for each item of the list.
    fn write_update(&mut self, update: &Update, holes: &[Hole], first_input: usize) {
        if update.form == UpdateForm::Written {
            self.code += "..";
        }
        self.code += "({ let mut __value = ";
        self.write_parts(&update.base, holes, first_input);
        let input = first_input + update.hole;
        self.code += &format!("; for __item in __in.list({input}) {{ ");
        let fields = holes[update.hole].alternatives();
        self.write_match("__item", fields, Arms::FieldsOf(&update.path));
        self.code += "} __value })";
    }

    fn write_hole(&mut self, hole: &Hole, input: usize) {
        match hole {
            Hole::Integer { suffix } => self.code += &format!("__in.integer({input}, 0{suffix})"),
            Hole::Float { suffix } => self.code += &format!("__in.float({input}, 0.0{suffix})"),
            Hole::Decimal { macro_path } => {
                self.code += &format!("__in.decimal({input}, {macro_path}!(0))");
            }
            Hole::Text => self.code += &format!("__in.text({input})"),
            Hole::Bytes => self.code += &format!("__in.bytes({input})"),
            Hole::Char => self.code += &format!("__in.char({input})"),
            Hole::Choice(alternatives) => {
                self.code += "(";
                let choice = format!("__in.choice({input})");
                self.write_match(&choice, alternatives, Arms::Expressions);
                self.code += ")";
            }
            Hole::List(ListKind::Statements, alternatives) => {
                self.code += &format!("for __item in __in.list({input}) {{ ");
                self.write_match("__item", alternatives, Arms::Statements);
                self.code += "}";
            }
            Hole::List(kind, alternatives) => {
                let method = match kind {
                    ListKind::Slice => "slice",
                    _ => "vec",
                };
                self.code += &format!("__in.{method}({input}, |__item| ");
                self.write_match("__item", alternatives, Arms::Expressions);
                self.code += ")";
            }
        }
    }

    /// Writes a `match` that has an arm for each alternative that is not left out.
    fn write_match(&mut self, choice: &str, alternatives: &[Template], arms: Arms<'_>) {
        self.code += &format!("match {choice} {{ ");
        for (index, alternative) in alternatives.iter().enumerate() {
            let Some(rejected_shapes) = self.rejected_shapes else {
                self.write_arm(index, alternative, arms);
                continue;
            };
            // A guess may fail where a test's own code of the same shape compiles.
            let is_guess = alternative.is_guess;
            let shape = format!("{is_guess} {}", alternative.shape());
            if !rejected_shapes.contains(&shape) {
                let range = self.write_arm(index, alternative, arms);
                self.alternatives.push(WrittenAlternative {
                    range,
                    shape,
                    is_guess,
                });
            }
        }
        self.code += "_ => __mutest::search::invalid() }";
    }

    /// Writes one arm, in which `__in` holds the alternative's own inputs. Returns where the arm
    /// is, without its comma.
    fn write_arm(&mut self, index: usize, alternative: &Template, arms: Arms<'_>) -> Range<usize> {
        let start = self.code.len();
        self.code += &format!("({index}, __in) => ");
        match arms {
            Arms::Expressions => self.write(alternative, 0),
            Arms::Statements => {
                self.code += "{";
                self.write(alternative, 0);
                self.code += "}";
            }
            Arms::FieldsOf(path) => {
                self.code += &format!("__value = {path} {{ ");
                self.write(alternative, 0);
                self.code += ", ..__value }";
            }
        }
        let end = self.code.len();
        self.code += ", ";
        start..end
    }
}
