//! Finds the declaration that a name refers to: a variant, a struct, a constant or a function.

use super::{library, Types, PRELUDE_VARIANTS};
use crate::instrument::syntax::{self, bare, last_name};
use mutest_protocol::declarations::{Constant, Enum, Record, Signature, Type};
use syn::{Expr, ExprCall, ExprMethodCall, Path};

/// One variant of a declared enum.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub owner: &'a Enum,
    /// Its position among the variants of the enum.
    pub index: usize,
}

impl<'a> Variant<'a> {
    /// The variant's name and fields.
    pub fn record(self) -> &'a Record {
        &self.owner.variants[self.index]
    }
}

impl<'a> Types<'a> {
    /// The name before the last one in a path, with the owner's name for `Self`.
    pub(super) fn qualifier(&self, path: &Path) -> Option<String> {
        match syntax::qualifier(path)? {
            name if name == "Self" => Some(self.owner.name.clone()),
            name => Some(name),
        }
    }

    /// The name of the type that an associated item belongs to. It is empty for a module's item.
    fn owner_in(&self, path: &Path) -> String {
        let is_type =
            |name: &String| name.starts_with(char::is_uppercase) || Type::named(name).is_number();
        self.qualifier(path).filter(is_type).unwrap_or_default()
    }

    /// The variant that a path names. A lone name is taken to be imported from one of the
    /// workspace's enums, unless the prelude or a struct has it.
    pub fn variant(&self, path: &Path) -> Option<Variant<'a>> {
        let name = last_name(path);
        if !name.starts_with(char::is_uppercase) {
            return None;
        }
        let qualifier = self.qualifier(path);
        let is_struct = || {
            self.declared
                .structs
                .iter()
                .any(|record| record.name == name)
        };
        if qualifier.is_none() && (PRELUDE_VARIANTS.contains(&name.as_str()) || is_struct()) {
            return None;
        }
        let mut enums = self.declared.enums.iter().filter(|owner| match &qualifier {
            Some(wanted) => owner.name == *wanted,
            None => !owner.is_partial,
        });
        enums.find_map(|owner| {
            let index = owner
                .variants
                .iter()
                .position(|variant| variant.name == name)?;
            Some(Variant { owner, index })
        })
    }

    /// The type that a struct literal or a tuple constructor makes.
    pub(super) fn constructed_by(&self, path: &Path) -> Type {
        match self.variant(path) {
            Some(variant) => Type::named(&variant.owner.name),
            None if path.is_ident("Self") => self.owner.clone(),
            None => Type::named(&last_name(path)),
        }
    }

    /// The struct or the variant that a path names.
    pub fn record(&self, path: &Path) -> Option<&'a Record> {
        match self.variant(path) {
            Some(variant) => Some(variant.record()),
            None => self.struct_of(&self.constructed_by(path)),
        }
    }

    /// The declaration of a struct type, behind any references.
    pub fn struct_of(&self, ty: &Type) -> Option<&'a Record> {
        let name = &ty.target().name;
        self.declared
            .structs
            .iter()
            .find(|record| record.name == *name)
    }

    /// The struct in which `base.field` is found. If the type of the base is not known, that is the
    /// only struct with a field of this name.
    pub fn struct_with_field(&self, base: &Type, field: &str) -> Option<&'a Record> {
        let has_field = |record: &&Record| record.fields.iter().any(|own| own.name == field);
        let mut candidates = self.declared.structs.iter().filter(has_field);
        match base.target().name.as_str() {
            // Any tuple has a field `0`.
            "" if field.parse::<usize>().is_ok() => None,
            "" => only(candidates),
            name => candidates.find(|record| record.name == name),
        }
    }

    pub fn constant(&self, path: &Path) -> Option<&'a Constant> {
        let name = last_name(path);
        // A constant's home is its file, a space, and the type that it belongs to.
        let end_of_home = format!(" {}", self.owner_in(path));
        let mut constants = self.declared.constants.iter();
        constants.find(|constant| constant.name == name && constant.home.ends_with(&end_of_home))
    }

    /// The signature of the function that is called, if the workspace has exactly one that fits.
    pub fn function(&self, call: &ExprCall) -> Option<&'a Signature> {
        let Expr::Path(function) = bare(&call.func) else {
            return None;
        };
        if self.variable(&function.path).is_some() {
            return None;
        }
        let owner = self.owner_in(&function.path);
        let name = last_name(&function.path);
        only(self.declared.functions.iter().filter(|signature| {
            signature.name == name
                && signature.owner == owner
                && signature.receiver.is_none()
                && signature.parameters.len() == call.args.len()
        }))
    }

    /// Whether the workspace declares a function, a struct or a variant that the call may name.
    pub fn is_own_function(&self, call: &ExprCall) -> bool {
        let Some(path) = syntax::callee(call) else {
            return false;
        };
        let owner = self.owner_in(path);
        let name = last_name(path);
        let mut functions = self.declared.functions.iter();
        functions.any(|function| function.name == name && function.owner == owner)
            || self.record(path).is_some()
    }

    /// The workspace's methods that the call may name. For a receiver whose type is not known,
    /// those are all that have the name and the number of parameters.
    pub fn own_methods(&self, call: &ExprMethodCall) -> Vec<&'a Signature> {
        let fits = |method: &&Signature| {
            call.method == method.name
                && method.receiver.is_some()
                && method.parameters.len() == call.args.len()
        };
        let mut methods: Vec<&Signature> = self.declared.functions.iter().filter(fits).collect();
        if methods.is_empty() {
            return methods;
        }
        let receiver = self.of(&call.receiver);
        let receiver = receiver.target();
        let is_on_receiver = |method: &&Signature| method.owner == receiver.name;
        if library::is_library_type(receiver) || methods.iter().any(is_on_receiver) {
            methods.retain(is_on_receiver);
        }
        methods
    }

    /// Whether the call may name a method of the workspace.
    pub fn is_own_method(&self, call: &ExprMethodCall) -> bool {
        !self.own_methods(call).is_empty()
    }

    /// The signature of the method that is called, if it seems to be one of the workspace's.
    pub fn method(&self, call: &ExprMethodCall) -> Option<&'a Signature> {
        self.method_on(&self.of(&call.receiver), call)
    }

    pub(super) fn method_on(
        &self,
        receiver: &Type,
        call: &ExprMethodCall,
    ) -> Option<&'a Signature> {
        let receiver = receiver.target();
        let name = call.method.to_string();
        let fits = |signature: &&Signature| {
            signature.name == name
                && signature.receiver.is_some()
                && signature.parameters.len() == call.args.len()
        };
        let candidates: Vec<&Signature> = self.declared.functions.iter().filter(fits).collect();
        if let Some(own) = candidates
            .iter()
            .find(|method| method.owner == receiver.name)
        {
            return Some(own);
        }
        // The receiver may be generic or unknown. Then any method of this name will do if they all
        // have the same types, as those of a trait have.
        let first = *candidates.first()?;
        if library::is_library_type(receiver) || library::is_common_method(&name) {
            return None;
        }
        let is_like_first = |other: &&Signature| {
            other.parameters == first.parameters && other.returned == first.returned
        };
        candidates.iter().all(is_like_first).then_some(first)
    }
}

/// The declared type of a field, which is unknown if there is no such record or field.
pub fn field_type(record: Option<&Record>, name: &str) -> Type {
    let Some(record) = record else {
        return Type::default();
    };
    match record.fields.iter().find(|field| field.name == name) {
        Some(field) => field.ty.clone(),
        None => Type::default(),
    }
}

/// The item of an iterator that has exactly one.
fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.next().is_none().then_some(first)
}
