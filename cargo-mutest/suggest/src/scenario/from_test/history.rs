//! The statements of a test up to some point, and which of them a subject at that point needs.

use crate::code::syntax::Words;
use crate::scenario::holes::Variability;
use crate::scenario::{ListKind, Template};

/// The statements that have been read so far, and the variables that they bind.
#[derive(Clone, Default)]
pub struct History {
    pub steps: Vec<Step>,
    pub variables: Words,
    /// The variables that are `mut`, or that may hold a mutable reference.
    pub mutable_variables: Words,
}

/// A statement that a later subject may need.
#[derive(Clone)]
pub struct Step {
    pub code: Template,
    pub role: Role,
    /// The names that the statement uses.
    pub words: Words,
}

/// How a step can matter to later code.
#[derive(Clone, PartialEq)]
pub enum Role {
    /// The step brings these names into scope.
    Definition(Words),
    /// The step may change any variable that it names, or the whole process if it names none.
    Action,
    /// The step is the operand of an assertion. It matters only if it changes a `mut` variable.
    AssertedValue,
    /// The step is an item such as an import or an `impl`. No name shows whether later code needs
    /// it, so it is always kept.
    Declaration,
}

impl History {
    /// Whether the test itself has defined this name, and no other name in the same statement.
    pub fn defines(&self, name: &str) -> bool {
        let definition = Role::Definition(Words::from([name.to_owned()]));
        self.steps.iter().any(|step| step.role == definition)
    }

    /// The steps that code with these words depends on, as one template.
    pub fn steps_for(&self, words: Words, variability: Variability) -> Template {
        let is_movable = |step: &Step| {
            variability == Variability::Structure
                && matches!(step.role, Role::Action | Role::AssertedValue)
        };
        let steps = self.needed_steps(words);
        let mut groups = Vec::new();
        for group in steps.chunk_by(|first, second| is_movable(first) == is_movable(second)) {
            let statements: Vec<Template> = group.iter().map(|step| step.code.clone()).collect();
            if is_movable(group[0]) {
                // The search may repeat, drop and reorder these statements.
                groups.push(Template::list(ListKind::Statements, statements));
            } else {
                groups.push(Template::joined(statements, ""));
            }
        }
        Template::joined(groups, "")
    }

    /// Walks backwards, and keeps each step that defines or may change a needed name. The names
    /// that such a step uses are then needed too.
    fn needed_steps(&self, mut needed_names: Words) -> Vec<&Step> {
        let mut kept = Vec::new();
        for step in self.steps.iter().rev() {
            if !self.is_needed(step, &needed_names) {
                continue;
            }
            if let Role::Definition(defined) = &step.role {
                needed_names.retain(|name| !defined.contains(name));
            }
            needed_names.extend(step.words.iter().cloned());
            kept.push(step);
        }
        kept.reverse();
        kept
    }

    fn is_needed(&self, step: &Step, needed_names: &Words) -> bool {
        let uses_needed = |variables: &Words| {
            let mut used = step.words.intersection(variables);
            used.any(|name| needed_names.contains(name))
        };
        match &step.role {
            Role::Definition(defined) => {
                !defined.is_disjoint(needed_names) || uses_needed(&self.mutable_variables)
            }
            Role::Action => uses_needed(&self.variables) || step.words.is_disjoint(&self.variables),
            Role::AssertedValue => uses_needed(&self.mutable_variables),
            Role::Declaration => true,
        }
    }
}
