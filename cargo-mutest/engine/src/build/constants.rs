//! Remembers what builds have shown about the uses of constants, and plans them for the macro.

use crate::os::files;
use crate::source::Source;
use crate::source::constants::ConstantUse;
use mutest_protocol::constants::{ConstantsPlan, PlannedConstant, PlannedUse, UseForm};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ConstantsHistory {
    /// By [`key_of`] a use whose first form did not compile, the next form to try, if there is one.
    forms: BTreeMap<String, Option<UseForm>>,
    /// The names of the constants that are left as written, together with all their uses.
    as_written: BTreeSet<String>,
    /// Whether every constant is left as written.
    has_given_up: bool,
}

impl ConstantsHistory {
    /// The form in which a use is rewritten, if it is.
    pub fn form(&self, source: &Source, usage: &ConstantUse) -> Option<UseForm> {
        let meaning = source.constants.names.get(&usage.name)?;
        if self.is_as_written(&meaning.declared_as) {
            return None;
        }
        let learned = self.forms.get(&key_of(source, usage));
        learned.copied().unwrap_or(Some(usage.form))
    }

    /// Records that a use does not compile in the form `failed`.
    pub fn step_down(&mut self, source: &Source, usage: &ConstantUse, failed: UseForm) {
        // Nothing can be moved out of a place, but a new value may be.
        let next = (failed == UseForm::Place).then_some(UseForm::Value);
        self.forms.insert(key_of(source, usage), next);
    }

    pub fn leave_as_written(&mut self, name: &str) {
        self.as_written.insert(name.to_owned());
    }

    /// Leaves every constant as written. Returns whether that is new.
    pub fn give_up(&mut self) -> bool {
        !std::mem::replace(&mut self.has_given_up, true)
    }

    /// Forgets which constants were left as written, and with `doubts_forms` also which uses did
    /// not compile. Returns whether there was anything to forget.
    pub fn doubt(&mut self, doubts_forms: bool) -> bool {
        let mut earlier = std::mem::take(self);
        if !doubts_forms {
            self.forms = std::mem::take(&mut earlier.forms);
        }
        earlier.has_given_up || !earlier.as_written.is_empty() || !earlier.forms.is_empty()
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    fn is_as_written(&self, name: &str) -> bool {
        self.has_given_up || self.as_written.contains(name)
    }

    pub fn plan(&self, source: &Source) -> ConstantsPlan {
        let mut plan = ConstantsPlan {
            has_only_uses: source.has_only_uses,
            ..ConstantsPlan::default()
        };
        for constant in &source.constants.opted_in {
            plan.opted_in.push(PlannedConstant {
                name_at: source.annotated_point(constant.name_at),
                may_be_switched: constant.may_be_switched && !self.is_as_written(&constant.name),
            });
        }
        for usage in &source.constants.uses {
            if let Some(form) = self.form(source, usage) {
                let name = usage.name.clone();
                let at = source.annotated_point(usage.at);
                plan.uses.push(PlannedUse { name, at, form });
            }
        }
        for (name, meaning) in &source.constants.names {
            if !self.is_as_written(&meaning.declared_as) {
                let form = if meaning.is_static {
                    UseForm::Place
                } else {
                    UseForm::Value
                };
                plan.names.insert(name.clone(), form);
            }
        }
        plan
    }
}

/// What identifies a use for as long as its line is not edited.
fn key_of(source: &Source, usage: &ConstantUse) -> String {
    let (before, after) = source.text.split_at(usage.at);
    let line_before = before.rsplit('\n').next().unwrap_or_default();
    let line_after = after.lines().next().unwrap_or_default();
    files::digest(format!("{}\n{line_before}\n{line_after}", usage.name))
}
