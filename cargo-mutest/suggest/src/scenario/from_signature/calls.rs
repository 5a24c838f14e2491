//! Writes the code that calls a function or a method, and observes what the call does.

use crate::code::Function;
use crate::code::syntax::{is_named, words};
use crate::scenario::values::{Returned, ValueMaker};
use crate::scenario::{ListKind, Snippet, Template};
use syn::{Receiver, ReturnType};

/// The most methods through which the search may change a receiver before the call.
const MOST_SETTERS: usize = 16;
/// The width to which a value is padded at first, when its `Display` is tested.
const EXAMPLE_WIDTH: i128 = 12;

/// The code of each scenario that calls the function, or `None` if no call can be written.
pub fn snippets<'a>(values: ValueMaker<'a>, function: &'a Function<'a>) -> Option<Vec<Snippet>> {
    let Some(receiver) = function.signature.receiver() else {
        let call = values.call(function)?.then_code(&finishing(function));
        return Some(vec![Snippet::observing(Template::default(), call)]);
    };
    let owner = function.owner()?;
    let method = Method {
        values,
        function,
        receiver,
        variable: variable_name(&owner),
        owner,
    };
    method.snippets()
}

/// A method to call on a variable.
struct Method<'a> {
    values: ValueMaker<'a>,
    function: &'a Function<'a>,
    receiver: &'a Receiver,
    /// The name of the receiver's type.
    owner: String,
    /// The name of the variable that holds the receiver.
    variable: String,
}

impl<'a> Method<'a> {
    /// Observes the receiver after the call if the call may change it, and the result if there is
    /// one.
    fn snippets(&self) -> Option<Vec<Snippet>> {
        let steps = self.receiver_steps()?;
        let has_result = !matches!(self.function.signature.output, ReturnType::Default);
        let mut snippets = Vec::new();
        for call in self.calls()? {
            if self.changes_receiver() {
                let discard = if has_result { "let _ = " } else { "" };
                let statement = call.clone().between(discard, ";\n");
                let steps_with_call = steps.clone().then(statement);
                snippets.push(Snippet::observing(steps_with_call, self.receiver_value()));
            }
            if has_result {
                snippets.push(Snippet::observing(steps.clone(), call));
            }
        }
        Some(snippets)
    }

    /// Whether the method takes `&mut self`.
    fn changes_receiver(&self) -> bool {
        self.receiver.mutability.is_some() && self.receiver.reference.is_some()
    }

    fn receiver_value(&self) -> Template {
        Template::from(self.variable.as_str())
    }

    /// The statements that make the receiver, and then change it through any of its setters.
    fn receiver_steps(&self) -> Option<Template> {
        let receiver_type = &self.function.impl_block?.self_ty;
        let value = self.values.within(self.function).value_of(receiver_type)?;
        let setters = self.setters();
        let needs_mut = self.changes_receiver() || !setters.is_empty();
        let keywords = if needs_mut { "let mut" } else { "let" };
        let binding = value.between(&format!("{keywords} {} = ", self.variable), ";\n");
        if setters.is_empty() {
            return Some(binding);
        }
        let changes = Template::list_with_extras(ListKind::Statements, Vec::new(), setters);
        Some(binding.then(changes))
    }

    /// The statements that change the receiver through the public methods of its type.
    fn setters(&self) -> Vec<Template> {
        let functions = self.values.index.functions.iter();
        functions
            .filter(|other| other.is_public && other.can_be_called() && !other.is_async())
            .filter(|other| other.trait_name().is_none())
            .filter(|other| other.owner().as_ref() == Some(&self.owner))
            .filter_map(|other| self.setter_call(other))
            .take(MOST_SETTERS)
            .collect()
    }

    /// A statement that calls `setter`, if that takes `&mut self`, or takes `self` and returns a
    /// new value of its type.
    fn setter_call(&self, setter: &'a Function<'a>) -> Option<Template> {
        let receiver = setter.signature.receiver()?;
        let variable = &self.variable;
        let start = format!("{variable}.{}(", setter.name());
        if receiver.reference.is_none() {
            let unwrapping = Returned::by(setter, &self.owner)?.unwrapping();
            let arguments = self.values.shallow().arguments(setter)?;
            let assignment = format!("{variable} = {start}");
            return Some(arguments.between(&assignment, &format!("){unwrapping};\n")));
        }
        let takes_mutable_reference = receiver.mutability.is_some();
        if !takes_mutable_reference {
            return None;
        }
        let discard = match setter.signature.output {
            ReturnType::Default => "",
            ReturnType::Type(..) => "let _ = ",
        };
        let arguments = self.values.shallow().arguments(setter)?;
        Some(arguments.between(&format!("{discard}{start}"), ");\n"))
    }

    /// The expressions whose observation runs the method.
    fn calls(&self) -> Option<Vec<Template>> {
        match self.function.trait_name().as_deref() {
            Some("Drop") => None,
            // Observing a value formats it.
            Some("Debug") => Some(vec![self.receiver_value()]),
            Some("Display") => Some(vec![self.receiver_value(), self.padded_receiver()?]),
            // The traits of the prelude are always in scope.
            None | Some("PartialEq" | "PartialOrd" | "Ord" | "Clone" | "Iterator") => {
                let start = format!("{}.{}(", self.variable, self.function.name());
                Some(vec![self.call_from(&start)?])
            }
            Some(_) => Some(vec![self.call_through_trait()?]),
        }
    }

    /// Formats the receiver with any alignment and width, as in `format!("{:<1$}", cart, 12)`.
    fn padded_receiver(&self) -> Option<Template> {
        let mut alignments = Vec::new();
        for alignment in ['<', '^', '>'] {
            let start = format!("format!(\"{{:{alignment}1$}}\", {}, ", self.variable);
            alignments.push(Template::integer(EXAMPLE_WIDTH, "").between(&start, ")"));
        }
        Template::choice(alignments)
    }

    /// A call that names its trait, such as `ops::Add::add(money, other)`.
    fn call_through_trait(&self) -> Option<Template> {
        let function = self.function;
        let written_path = function.file.code_of(function.trait_path()?);
        let path = written_path.split('<').next()?;
        let borrow = match self.receiver.reference {
            Some(_) if self.changes_receiver() => "&mut ",
            Some(_) => "&",
            None => "",
        };
        let has_arguments = function.signature.inputs.len() > 1;
        let comma = if has_arguments { ", " } else { "" };
        let start = format!(
            "{path}::{}({borrow}{}{comma}",
            function.name(),
            self.variable
        );
        self.call_from(&start)
    }

    /// A call that begins with `start`, and goes on with the method's arguments.
    fn call_from(&self, start: &str) -> Option<Template> {
        let call = self.values.arguments(self.function)?.between(start, ")");
        Some(call.then_code(&finishing(self.function)))
    }
}

/// The code to put after a call, so that its result is observed, and not a future or an iterator.
fn finishing(function: &Function<'_>) -> String {
    let collecting = match &function.signature.output {
        ReturnType::Type(_, output) if words(output).contains("Iterator") => ".collect::<Vec<_>>()",
        // The `Debug` text of an HTTP response shows its insides, and hides its body.
        ReturnType::Type(_, output)
            if is_named(output, "Response")
                && function.trait_name().as_deref() == Some("IntoResponse") =>
        {
            ".status().as_u16()"
        }
        _ => "",
    };
    format!("{}{collecting}", function.awaiting())
}

/// A name for a variable of this type. For example, `GiftCard` gives `gift_card`.
fn variable_name(type_name: &str) -> String {
    let name = heck::AsSnakeCase(type_name).to_string();
    let is_identifier = syn::parse_str::<syn::Ident>(&name).is_ok();
    if is_identifier && name != type_name {
        name
    } else {
        "value".to_owned()
    }
}
