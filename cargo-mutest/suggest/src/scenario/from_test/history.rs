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
    /// The variables that it may change without `mut`, as an insert changes a database.
    pub shared: Words,
    /// For a `let` that may change such a variable, the same call as a statement that binds nothing.
    pub effect: Option<Template>,
}

/// How a step can matter to later code.
#[derive(Clone, PartialEq)]
pub enum Role {
    /// The step brings these names into scope.
    Definition(Words),
    /// The step may change any variable that it names, or the whole process if it names none.
    Action,
    /// The step is the operand of an assertion. It matters only if it changes a variable.
    AssertedValue,
    /// The step is an item such as an import or an `impl`. No name shows whether later code needs
    /// it, so it is always kept.
    Declaration,
}

/// The form in which a subject needs a step.
enum Needed<'a> {
    /// The step must stay where it is.
    Fixed(&'a Step),
    /// The search may repeat, drop and reorder this statement.
    Movable(&'a Template),
}

/// Statements in a row, which the search may rearrange.
#[derive(Clone, Default)]
pub struct Run {
    pub written: Vec<Template>,
    /// Statements that the search may add.
    pub extras: Vec<Template>,
}

impl Run {
    fn into_template(self, variability: Variability) -> Template {
        let is_empty = self.written.is_empty() && self.extras.is_empty();
        if is_empty || variability != Variability::Structure {
            return Template::joined(self.written, "");
        }
        Template::list_with_extras(ListKind::Statements, self.written, self.extras)
    }
}

impl History {
    /// Whether the test itself has defined this name, and no other name in the same statement.
    pub fn defines(&self, name: &str) -> bool {
        let definition = Role::Definition(Words::from([name.to_owned()]));
        self.steps.iter().any(|step| step.role == definition)
    }

    /// The steps that code with these words depends on, as one template.
    pub fn steps_for(&self, words: Words, variability: Variability) -> Template {
        self.steps_followed_by(words, Run::default(), variability)
    }

    /// The same without the steps that bind nothing.
    pub fn bindings_for(&self, words: Words) -> Template {
        let mut steps = Template::default();
        for needed in self.needed_steps(words) {
            if let Needed::Fixed(step) = needed {
                steps = steps.then(step.code.clone());
            }
        }
        steps
    }

    /// The steps that code with these words depends on, and then some `more` statements.
    pub fn steps_followed_by(&self, words: Words, more: Run, variability: Variability) -> Template {
        let mut steps = Template::default();
        let mut run = Run::default();
        for needed in self.needed_steps(words) {
            match needed {
                Needed::Movable(statement) => run.written.push(statement.clone()),
                Needed::Fixed(step) => {
                    let before = std::mem::take(&mut run).into_template(variability);
                    steps = steps.then(before).then(step.code.clone());
                    // A step that has made one row may well make another.
                    run.extras.extend(step.effect.clone());
                }
            }
        }
        run.written.extend(more.written);
        run.extras.extend(more.extras);
        steps.then(run.into_template(variability))
    }

    /// Walks backwards, and keeps each step that defines or may change a needed name. The names
    /// that such a step uses are then needed too.
    fn needed_steps(&self, mut needed_names: Words) -> Vec<Needed<'_>> {
        let mut kept = Vec::new();
        for step in self.steps.iter().rev() {
            let Some(needed) = self.need_for(step, &needed_names) else {
                continue;
            };
            if let Role::Definition(defined) = &step.role {
                needed_names.retain(|name| !defined.contains(name));
            }
            needed_names.extend(step.words.iter().cloned());
            kept.push(needed);
        }
        kept.reverse();
        kept
    }

    fn need_for<'s>(&self, step: &'s Step, needed_names: &Words) -> Option<Needed<'s>> {
        let uses_needed = |variables: &Words| {
            let mut used = step.words.intersection(variables);
            used.any(|name| needed_names.contains(name))
        };
        let changes_shared = !step.shared.is_disjoint(needed_names);
        let changes_mutable = uses_needed(&self.mutable_variables);
        match &step.role {
            Role::Definition(defined) if changes_mutable || !defined.is_disjoint(needed_names) => {
                Some(Needed::Fixed(step))
            }
            Role::Definition(_) if changes_shared => step.effect.as_ref().map(Needed::Movable),
            Role::Definition(_) => None,
            Role::Action => {
                let names_no_variable = step.words.is_disjoint(&self.variables);
                let is_needed = changes_shared || uses_needed(&self.variables) || names_no_variable;
                is_needed.then_some(Needed::Movable(&step.code))
            }
            Role::AssertedValue => {
                (changes_shared || changes_mutable).then_some(Needed::Movable(&step.code))
            }
            Role::Declaration => Some(Needed::Fixed(step)),
        }
    }
}
