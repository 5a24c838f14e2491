//! Guesses the types of a test's values from its syntax, and whether they hold shared state.

use super::syntax::{is_capitalised, last_segment, type_arguments, words};
use super::{File, Function, Index};
use std::collections::BTreeMap;
use syn::{Expr, ExprCall, ExprMethodCall, Item, ItemStruct, ReturnType, Type};

/// Types that only wrap or point to the value that matters.
const WRAPPERS: [&str; 5] = ["Result", "Option", "Arc", "Rc", "Box"];
/// Methods whose result has the same core type as their receiver.
const UNWRAPPING_METHODS: [&str; 3] = ["unwrap", "expect", "clone"];
/// The endings of the names of other crates' types that can change behind a shared reference.
const STATEFUL_ENDINGS: [&str; 13] = [
    "Cell",
    "Client",
    "Connection",
    "DashMap",
    "Database",
    "Db",
    "Mutex",
    "Pool",
    "Router",
    "RwLock",
    "Server",
    "TempDir",
    "TempFile",
];
/// How many of the project's types are opened in the search for state.
const DEEPEST_STATE: usize = 4;

/// The core type of each variable for which one is known.
pub type VariableTypes = BTreeMap<String, String>;

/// The name of a type without its references and wrappers. `Result<Arc<Store>>` gives `Store`.
pub fn core_type(ty: &Type) -> Option<String> {
    Some(last_segment(without_wrappers(ty))?.ident.to_string())
}

fn without_wrappers(ty: &Type) -> &Type {
    if let Type::Reference(reference) = ty {
        return without_wrappers(&reference.elem);
    }
    let wrapper = last_segment(ty).filter(|it| WRAPPERS.iter().any(|name| it.ident == name));
    match wrapper.and_then(|wrapper| type_arguments(wrapper).first().copied()) {
        Some(inner) => without_wrappers(inner),
        None => ty,
    }
}

/// Guesses the core types of the expressions in one file.
#[derive(Clone, Copy)]
pub struct TypeGuesser<'a> {
    pub index: &'a Index<'a>,
    pub file: &'a File,
    pub variables: &'a VariableTypes,
}

impl<'a> TypeGuesser<'a> {
    pub fn type_of(self, value: &Expr) -> Option<String> {
        match unwrapped(value) {
            Expr::Struct(literal) => Some(literal.path.segments.last()?.ident.to_string()),
            Expr::Path(path) => {
                let name = path.path.get_ident()?.to_string();
                self.variables.get(&name).cloned()
            }
            Expr::Call(call) => self.type_of_call(call),
            Expr::MethodCall(call) => self.type_of_method_call(call),
            _ => None,
        }
    }

    /// The core type of each part of the tuple that a function of the project returns.
    pub fn types_in_tuple(self, value: &Expr) -> Vec<Option<String>> {
        if let Expr::Call(call) = unwrapped(value)
            && let Some(function) = self.index.called_function(call, self.file)
            && let ReturnType::Type(_, output) = &function.signature.output
            && let Type::Tuple(tuple) = without_wrappers(output)
        {
            return tuple.elems.iter().map(core_type).collect();
        }
        Vec::new()
    }

    fn type_of_call(self, call: &ExprCall) -> Option<String> {
        if let Some(function) = self.index.called_function(call, self.file) {
            return output_type(function);
        }
        let Expr::Path(callee) = &*call.func else {
            return None;
        };
        let mut names = callee.path.segments.iter().rev().map(|it| &it.ident);
        let owner = match names.clone().find(|name| is_capitalised(name)) {
            Some(owner) => owner.to_string(),
            None if names.any(|name| name == "tempdir") => "TempDir".to_owned(),
            None => return None,
        };
        if WRAPPERS.contains(&owner.as_str()) {
            return self.type_of(call.args.first()?);
        }
        Some(owner)
    }

    fn type_of_method_call(self, call: &ExprMethodCall) -> Option<String> {
        let owner = self.type_of(&call.receiver)?;
        let mut namesakes = self
            .index
            .functions_named(&call.method, self.file)
            .into_iter();
        if let Some(method) = namesakes.find(|method| method.owner().as_ref() == Some(&owner)) {
            return output_type(method);
        }
        // Another crate's builder, such as `PgPoolOptions`, is named after what it builds.
        let built = owner
            .strip_suffix("Options")
            .or(owner.strip_suffix("Builder"));
        match built {
            Some(built) => Some(built.to_owned()),
            None if call.method == "connect" || call.method == "build" => Some(owner),
            None => None,
        }
    }
}

/// The expression without what only awaits, unwraps, borrows or clones its value.
fn unwrapped(value: &Expr) -> &Expr {
    match value {
        Expr::Await(inner) => unwrapped(&inner.base),
        Expr::Try(inner) => unwrapped(&inner.expr),
        Expr::Paren(inner) => unwrapped(&inner.expr),
        Expr::Reference(inner) => unwrapped(&inner.expr),
        Expr::MethodCall(call) if UNWRAPPING_METHODS.iter().any(|name| call.method == name) => {
            unwrapped(&call.receiver)
        }
        _ => value,
    }
}

fn output_type(function: &Function<'_>) -> Option<String> {
    let ReturnType::Type(_, output) = &function.signature.output else {
        return None;
    };
    match core_type(output)?.as_str() {
        "Self" => function.owner(),
        name => Some(name.to_owned()),
    }
}

impl<'a> Index<'a> {
    /// The struct that a name most likely means in the file `from`.
    pub fn find_struct(&self, name: &str, from: &File) -> Option<&'a ItemStruct> {
        match self.find_type(name, from)?.item {
            Item::Struct(definition) => Some(definition),
            _ => None,
        }
    }

    /// Whether a value of the named type can change without `mut`, as a database or a fake does.
    pub fn is_stateful(&self, name: &str, from: &File) -> bool {
        self.has_state_within(name, from, DEEPEST_STATE)
    }

    fn has_state_within(&self, name: &str, from: &File, depth: usize) -> bool {
        let Some(definition) = self.find_type(name, from) else {
            let has_ending = STATEFUL_ENDINGS.iter().any(|ending| name.ends_with(ending));
            return has_ending || name.starts_with("Atomic");
        };
        let parts = match definition.item {
            Item::Struct(structure) => structure.fields.iter().map(|field| &field.ty).collect(),
            Item::Type(alias) => vec![&*alias.ty],
            _ => Vec::new(),
        };
        let mut names = parts.into_iter().flat_map(words);
        depth > 0 && names.any(|inner| self.has_state_within(&inner, definition.file, depth - 1))
    }
}
