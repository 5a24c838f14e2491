//! Goes on from the end of a test, with calls that the test does not make.
//!
//! A store needs a database, which no signature says how to make. A test has made one, so any of the
//! store's functions can be called there: as further steps, and as the subject that shows their effect.

use super::history::History;
use super::state::Handle;
use crate::code::syntax::{Words, is_named, variable_name};
use crate::code::types::core_type;
use crate::code::{File, Function, Index};
use crate::scenario::holes::Variability;
use crate::scenario::values::{Fixtures, ValueMaker};
use crate::scenario::{Snippet, Template};
use syn::{PatType, ReturnType, Type};

/// The most functions that are called on one handle.
const MOST_OPERATIONS: usize = 12;

/// A test that has run to its end, and a handle that it has made.
pub struct Continuation<'a> {
    pub index: &'a Index<'a>,
    pub file: &'a File,
    pub history: &'a History,
    pub handle: &'a Handle,
}

/// A scenario that observes one operation.
pub struct Observed {
    pub snippet: Snippet,
    /// Whether it can run only in an async test.
    pub is_async: bool,
}

/// A call of a function that takes the handle.
struct Call<'a> {
    function: &'a Function<'a>,
    code: Template,
    /// The test's variables that the call names.
    variables: Words,
}

impl<'a> Continuation<'a> {
    /// A scenario for each operation that has a result. There are none unless some operation
    /// `is_wanted`. `is_async` says whether the test is.
    pub fn observe(
        &self,
        is_async: bool,
        is_wanted: &dyn Fn(&Function<'_>) -> bool,
    ) -> Vec<Observed> {
        let mut functions: Vec<&Function<'_>> = self.index.functions.iter().collect();
        functions.retain(|function| self.is_operation(function));
        if !functions.iter().any(|function| is_wanted(function)) {
            return Vec::new();
        }
        functions.sort_by_cached_key(|function| !is_wanted(function));
        let calls = functions
            .into_iter()
            .filter_map(|function| self.call(function));
        let calls: Vec<Call<'_>> = calls.take(MOST_OPERATIONS).collect();

        let mut observed = Vec::new();
        for subject in &calls {
            if matches!(subject.function.signature.output, ReturnType::Default) {
                continue;
            }
            let is_async = is_async || subject.function.is_async();
            let mut variables = subject.variables.clone();
            let mut extras = Vec::new();
            for call in &calls {
                if is_async || !call.function.is_async() {
                    variables.extend(call.variables.iter().cloned());
                    extras.push(call.statement());
                }
            }
            let steps = self
                .history
                .steps_for(variables, &extras, Variability::Structure);
            let snippet = Snippet::observing(steps, subject.code.clone());
            observed.push(Observed { snippet, is_async });
        }
        observed
    }

    /// Whether a function belongs to the product, can be called from here, and takes the handle.
    fn is_operation(&self, function: &Function<'_>) -> bool {
        let is_visible = function.is_public || function.file.path == self.file.path;
        let takes_handle = match function.signature.receiver() {
            Some(receiver) => {
                let is_of_type = function.owner().as_ref() == Some(&self.handle.type_name);
                is_of_type && receiver.reference.is_some()
            }
            None => function.parameters().iter().any(|it| self.takes_handle(it)),
        };
        takes_handle && is_visible && function.can_be_called() && !function.is_for_tests()
    }

    fn takes_handle(&self, parameter: &PatType) -> bool {
        core_type(&parameter.ty).as_ref() == Some(&self.handle.type_name)
    }

    fn call(&self, function: &'a Function<'a>) -> Option<Call<'a>> {
        let no_fixtures = Fixtures::new();
        let values = ValueMaker::new(self.index, self.file, &no_fixtures).within(function);
        let mut variables = Words::from([self.handle.variable.clone()]);
        let mut arguments = Vec::new();
        for parameter in function.parameters() {
            let name = variable_name(&parameter.pat).unwrap_or_default();
            let argument = if self.takes_handle(parameter) {
                passed_as(&self.handle.code, &parameter.ty, ".clone()")
            } else if self.history.variables.contains(&name) {
                // An id that the database has chosen cannot be guessed.
                variables.insert(name.clone());
                passed_as(&name, &parameter.ty, "")
            } else {
                values.named(&name).value_of(&parameter.ty)?
            };
            arguments.push(argument);
        }
        let callee = match function.signature.receiver() {
            Some(_) => format!("{}.{}", self.handle.code, function.name()),
            None => self.index.path_to_function(function, self.file),
        };
        let code = Template::joined(arguments, ", ").between(&format!("{callee}("), ")");
        Some(Call {
            function,
            code: code.then_code(function.awaiting()),
            variables,
        })
    }
}

impl Call<'_> {
    /// The call as a step that must succeed.
    fn statement(&self) -> Template {
        let ending = match &self.function.signature.output {
            ReturnType::Type(_, output) if is_named(output, "Result") => ".unwrap();\n",
            _ => ";\n",
        };
        self.code.clone().then_code(ending)
    }
}

/// The code that passes a variable to a parameter. `copying` follows it if it is passed by value.
fn passed_as(variable: &str, parameter_type: &Type, copying: &str) -> Template {
    let code = match parameter_type {
        Type::Reference(reference) if reference.mutability.is_some() => format!("&mut {variable}"),
        Type::Reference(_) => format!("&{variable}"),
        _ => format!("{variable}{copying}"),
    };
    Template::from(code.as_str())
}
