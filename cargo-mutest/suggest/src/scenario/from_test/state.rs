//! Follows the variables of a test that hold shared state, such as a database, a router or a fake.
//!
//! A call can change such a variable without `mut`, so it matters to every later use of it.

use crate::code::syntax::{Words, variable_name, words};
use crate::code::types::{TypeGuesser, VariableTypes, core_type};
use crate::code::{File, Index};
use std::collections::BTreeMap;
use syn::{Expr, Pat, Type};

/// How many structs of the tests may lie between a variable and a part of it.
const DEEPEST_PART: usize = 3;

/// What is known of the state at one point of a test.
#[derive(Clone)]
pub struct State<'a> {
    index: &'a Index<'a>,
    file: &'a File,
    types: VariableTypes,
    /// For each variable that has state or was made from one that has, all that it can change.
    reach: BTreeMap<String, Words>,
}

/// An expression that leads to some state, such as `store` or `world.store`.
pub struct Handle {
    /// The variable with which the expression begins.
    pub variable: String,
    pub code: String,
    pub type_name: String,
}

impl<'a> State<'a> {
    pub fn new(index: &'a Index<'a>, file: &'a File) -> State<'a> {
        State {
            index,
            file,
            types: VariableTypes::new(),
            reach: BTreeMap::new(),
        }
    }

    /// Takes in a binding of these `names`.
    pub fn bind(&mut self, pattern: &Pat, names: &Words, value: Option<&Expr>) {
        let inherited = self.reached_by(&value.map(words).unwrap_or_default());
        let mut types = self.types_bound_by(pattern, value);
        for name in names {
            match types.remove(name) {
                Some(type_name) => self.types.insert(name.clone(), type_name),
                None => self.types.remove(name),
            };
            self.reach.remove(name);
            if self.has_state(name) || !inherited.is_empty() {
                let mut reach = inherited.clone();
                reach.insert(name.clone());
                self.reach.insert(name.clone(), reach);
            }
        }
    }

    fn types_bound_by(&self, pattern: &Pat, value: Option<&Expr>) -> VariableTypes {
        let guesser = TypeGuesser {
            index: self.index,
            file: self.file,
            variables: &self.types,
        };
        let typed_parts = match (pattern, value) {
            (Pat::Type(typed), _) => vec![(pattern, core_type(&typed.ty))],
            (Pat::Tuple(tuple), Some(value)) => {
                let parts = tuple.elems.iter();
                parts.zip(guesser.types_in_tuple(value)).collect()
            }
            (_, Some(value)) => vec![(pattern, guesser.type_of(value))],
            (_, None) => Vec::new(),
        };
        typed_parts
            .into_iter()
            .filter_map(|(part, type_name)| variable_name(part).zip(type_name))
            .collect()
    }

    /// Whether the variable's own type is known to hold state.
    pub fn has_state(&self, variable: &str) -> bool {
        let type_name = self.types.get(variable);
        type_name.is_some_and(|name| self.index.is_stateful(name, self.file))
    }

    /// The variables whose state a call with these words may change.
    pub fn reached_by(&self, used: &Words) -> Words {
        let reaches = used.iter().filter_map(|name| self.reach.get(name));
        reaches.flatten().cloned().collect()
    }

    /// The variables that have state, and the fields with state of those that are test structs.
    pub fn handles(&self) -> Vec<Handle> {
        let mut handles = Vec::new();
        for (variable, type_name) in &self.types {
            let mut add = |code: String, type_name: Option<String>| {
                if let Some(type_name) = type_name
                    && self.index.is_stateful(&type_name, self.file)
                {
                    handles.push(Handle {
                        variable: variable.clone(),
                        code,
                        type_name,
                    });
                }
            };
            add(variable.clone(), Some(type_name.clone()));
            for (field, ty) in self.test_fields(type_name) {
                add(format!("{variable}.{field}"), core_type(ty));
            }
        }
        handles
    }

    /// Expressions that read what the fakes in a variable have recorded, such as
    /// `*gateway.calls.lock().unwrap()`.
    pub fn recordings(&self, variable: &str) -> Vec<String> {
        let mut found = Vec::new();
        if let Some(type_name) = self.types.get(variable) {
            self.collect_recordings(variable, type_name, DEEPEST_PART, &mut found);
        }
        found
    }

    fn collect_recordings(
        &self,
        code: &str,
        type_name: &str,
        depth: usize,
        found: &mut Vec<String>,
    ) {
        for (field, ty) in self.test_fields(type_name) {
            let part = format!("{code}.{field}");
            match core_type(ty).unwrap_or_default().as_str() {
                "Mutex" => found.push(format!("*{part}.lock().unwrap()")),
                "RwLock" => found.push(format!("*{part}.read().unwrap()")),
                "RefCell" => found.push(format!("*{part}.borrow()")),
                "Cell" => found.push(format!("{part}.get()")),
                name if name.starts_with("Atomic") => {
                    found.push(format!("{part}.load({})", self.ordering()));
                }
                name if depth > 0 => self.collect_recordings(&part, name, depth - 1, found),
                _ => {}
            }
        }
    }

    fn ordering(&self) -> &'static str {
        if self.file.text.contains("Ordering::SeqCst") {
            "Ordering::SeqCst"
        } else {
            "std::sync::atomic::Ordering::SeqCst"
        }
    }

    /// The names and types of the fields of a struct that the tests define. The fields of any other
    /// struct are its own affair.
    fn test_fields(&self, type_name: &str) -> Vec<(String, &'a Type)> {
        let definition = self.index.find_type(type_name, self.file);
        let is_for_tests = definition.is_some_and(|definition| definition.is_for_tests);
        let Some(structure) = self
            .index
            .find_struct(type_name, self.file)
            .filter(|_| is_for_tests)
        else {
            return Vec::new();
        };
        let mut fields = Vec::new();
        for (position, field) in structure.fields.iter().enumerate() {
            let name = match &field.ident {
                Some(name) => name.to_string(),
                None => position.to_string(),
            };
            fields.push((name, &field.ty));
        }
        fields
    }
}
