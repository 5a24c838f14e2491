//! Goes on from the end of a test, with calls that the test does not make.
//!
//! A store needs a database, which no signature says how to make. A test has made one, so any of the
//! store's functions can be called there: as further steps, and as the subject that shows their effect.

use super::database::Database;
use super::history::{History, Run};
use super::state::Handle;
use crate::code::schema::SqlTable;
use crate::code::syntax::{Words, is_named, strings, variable_name};
use crate::code::types::core_type;
use crate::code::{File, Function, Index};
use crate::scenario::holes::Variability;
use crate::scenario::values::{Fixtures, ValueMaker};
use crate::scenario::{Frame, Snippet, Template};
use syn::{PatType, ReturnType, Type};

/// The most functions that are called on one handle.
const MOST_OPERATIONS: usize = 12;
/// The keywords of SQL that come before a table which a statement uses, or which it changes.
const USING: [&str; 4] = ["FROM", "JOIN", "INTO", "UPDATE"];
const CHANGING: [&str; 2] = ["INTO", "UPDATE"];
const SIGNS_OF_TEMPORARY_DATA: [&str; 6] = [
    ":memory:",
    "open_in_memory",
    "sqlx::test",
    "tempdir(",
    "TempDir::new",
    "NamedTempFile::new",
];

/// A test that has run to its end, and a handle that it has made.
pub struct Continuation<'a> {
    pub index: &'a Index<'a>,
    pub file: &'a File,
    pub frame: &'a Frame,
    pub history: &'a History,
    pub handle: &'a Handle,
}

/// A scenario that observes one operation.
pub struct Observed {
    pub snippet: Snippet,
    /// Whether it can run only in an async test.
    pub is_async: bool,
}

/// An expression to observe.
struct Subject {
    code: Template,
    /// The statements that the example has before it, besides those of the test.
    preparation: Vec<Template>,
    is_async: bool,
}

/// A call of a function that takes the handle.
struct Call<'a> {
    function: &'a Function<'a>,
    code: Template,
    /// The test's variables that the call names.
    variables: Words,
}

impl<'a> Continuation<'a> {
    /// The scenarios that go on with the handle. There are none unless some operation `is_wanted`.
    pub fn observe(&self, is_wanted: &dyn Fn(&Function<'_>) -> bool) -> Vec<Observed> {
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
        let database = Database::of(self.handle, self.index, self.file);

        let mut observed = Vec::new();
        for call in calls.iter().filter(|call| call.has_result()) {
            let rows = database.iter().flat_map(|it| self.missing_rows(it, call));
            let is_async =
                call.function.is_async() || database.as_ref().is_some_and(Database::is_async);
            let subject = Subject {
                code: call.code.clone(),
                preparation: rows.collect(),
                is_async,
            };
            observed.push(self.after_any_calls(subject, &calls));
        }
        if let Some(database) = &database {
            for call in calls.iter().filter(|call| is_wanted(call.function)) {
                observed.extend(self.tables_after(database, call, &calls));
                observed.extend(self.failures_of(database, call));
            }
        }
        observed
    }

    /// A scenario in which the search may make any of the calls before the subject.
    fn after_any_calls(&self, subject: Subject, calls: &[Call<'_>]) -> Observed {
        let is_async = self.frame.is_async || subject.is_async;
        let mut variables = Words::new();
        let mut more = Run {
            written: subject.preparation,
            extras: Vec::new(),
        };
        for call in calls
            .iter()
            .filter(|it| is_async || !it.function.is_async())
        {
            variables.extend(call.variables.iter().cloned());
            more.extras.push(call.statement());
        }
        let steps = self
            .history
            .steps_followed_by(variables, more, Variability::Structure);
        let snippet = Snippet::observing(steps, subject.code);
        Observed { snippet, is_async }
    }

    /// A row for each table that the call uses, and that no function of the product fills.
    fn missing_rows(&self, database: &Database, call: &Call<'_>) -> Vec<Template> {
        let mut tables = self.tables_of(call.function, &USING);
        tables.retain(|table| {
            let mut product = self.index.functions.iter().filter(|it| !it.is_for_tests());
            !product
                .any(|it| table.follows_in(&["INTO"], &it.file.code_of(it.body).replace('"', " ")))
        });
        let rows = tables.into_iter();
        rows.filter_map(|table| database.insertion_into(table, self.index))
            .collect()
    }

    /// A scenario for each table that the call changes, which looks into that table.
    fn tables_after(
        &self,
        database: &Database,
        call: &Call<'_>,
        calls: &[Call<'_>],
    ) -> Vec<Observed> {
        let mut preparation = self.missing_rows(database, call);
        let name = call.function.name().to_string();
        if !self
            .history
            .steps
            .iter()
            .any(|step| step.words.contains(&name))
        {
            preparation.push(call.statement());
        }
        let tables = self.tables_of(call.function, &CHANGING).into_iter();
        let sql = strings(call.function.body).join(" ");
        let summaries = tables.flat_map(|table| database.summaries_of(table, &sql));
        let subjects = summaries.map(|code| Subject {
            code: Template::from(code.as_str()),
            preparation: preparation.clone(),
            is_async: call.function.is_async() || database.is_async(),
        });
        subjects
            .map(|subject| self.after_any_calls(subject, calls))
            .collect()
    }

    /// A scenario for each table that the call uses, in which the query of that table fails.
    fn failures_of(&self, database: &Database, call: &Call<'_>) -> Vec<Observed> {
        let is_async = self.frame.is_async || call.function.is_async() || database.is_async();
        let is_temporary = self.has_temporary_data();
        let mut observed = Vec::new();
        for table in self.tables_of(call.function, &USING) {
            if let Some(failure) = database
                .failure_of(table, is_temporary)
                .filter(|_| call.has_result())
            {
                let steps = self.history.bindings_for(call.variables.clone());
                let snippet = Snippet::observing(steps.then_code(&failure), call.code.clone());
                observed.push(Observed { snippet, is_async });
            }
        }
        observed
    }

    /// The tables whose names follow one of these keywords in a function's strings.
    fn tables_of(&self, function: &Function<'_>, keywords: &[&str]) -> Vec<&'a SqlTable> {
        let tables = self.index.tables.iter();
        let sql = strings(function.body).join(" ");
        tables
            .filter(|table| table.follows_in(keywords, &sql))
            .collect()
    }

    /// Whether the test, or the helper that it calls, visibly makes the handle's data for itself.
    fn has_temporary_data(&self) -> bool {
        let variable = Words::from([self.handle.variable.clone()]);
        let bindings = self.history.bindings_for(variable);
        let mut code = bindings.plain_code(&bindings.example);
        let helpers = self.index.functions.iter().filter(|it| it.is_for_tests());
        let called = helpers.filter(|helper| code.contains(&format!("{}(", helper.name())));
        let bodies: Vec<&str> = called
            .map(|helper| helper.file.code_of(helper.body))
            .collect();
        code += &bodies.concat();
        code += &self.frame.attributes;
        SIGNS_OF_TEMPORARY_DATA
            .iter()
            .any(|sign| code.contains(sign))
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
    fn has_result(&self) -> bool {
        !matches!(self.function.signature.output, ReturnType::Default)
    }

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
