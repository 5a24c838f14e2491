//! Reads the enums, fields, signatures and constants of the workspace, from which the macro guesses siblings.

use mutest_protocol::declarations::{Constant, Declarations, Enum, Field, Record, Signature, Type};
use mutest_protocol::markers;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use syn::visit::{self, Visit};

#[derive(Default)]
pub struct Workspace {
    /// By path from the workspace root.
    files: BTreeMap<String, Declarations>,
    /// For each `Type::Name` that the code uses, the names. That is all that is known of another crate's enums.
    used: BTreeMap<String, BTreeSet<String>>,
}

impl Workspace {
    /// A file that cannot be parsed declares nothing.
    pub fn read(&mut self, path: &str, text: &str) {
        if let Ok(file) = syn::parse_file(text) {
            let mut reader = Reader {
                path,
                owner: Type::default(),
                found: Declarations::default(),
                used: &mut self.used,
            };
            reader.visit_file(&file);
            let found = reader.found;
            self.files.insert(path.to_owned(), found);
        }
        proc_macro2::extra::invalidate_current_thread_spans();
    }

    /// Those that a file may refer to. Where namesakes are declared, the nearest stands for them all.
    pub fn for_file(&self, path: &str, text: &str) -> Declarations {
        let words: HashSet<&str> = text
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .collect();
        let is_named = |name: &str| words.contains(name);
        let mut files: Vec<(&String, &Declarations)> = self.files.iter().collect();
        files.sort_by_cached_key(|(other, _)| {
            let shared = other
                .split('/')
                .zip(path.split('/'))
                .take_while(|(its, ours)| its == ours)
                .count();
            let module = other
                .trim_end_matches(".rs")
                .trim_end_matches("/mod")
                .rsplit('/')
                .next()
                .unwrap_or_default();
            std::cmp::Reverse((*other == path, is_named(module), shared))
        });
        let (mut all, mut types, mut functions) =
            (Declarations::default(), HashSet::new(), HashSet::new());
        for (_, file) in files {
            let own = || {
                file.enums
                    .iter()
                    .map(|of| &of.name)
                    .chain(file.structs.iter().map(|of| &of.name))
            };
            let hidden: HashSet<&String> = own().filter(|name| types.contains(name)).collect();
            let is_seen = |name: &String| !hidden.contains(name);
            let is_wanted = |of: &&Enum| {
                is_named(&of.name) || of.variants.iter().any(|its| is_named(&its.name))
            };
            all.enums.extend(
                file.enums
                    .iter()
                    .filter(|of| is_seen(&of.name))
                    .filter(is_wanted)
                    .cloned(),
            );
            let is_wanted = |of: &&Record| {
                is_named(&of.name) || of.fields.iter().any(|field| is_named(&field.name))
            };
            all.structs.extend(
                file.structs
                    .iter()
                    .filter(|of| is_seen(&of.name))
                    .filter(is_wanted)
                    .cloned(),
            );
            let owners: HashSet<&String> = file
                .functions
                .iter()
                .filter(|its| is_named(&its.name))
                .map(|its| &its.owner)
                .collect();
            let is_wanted = |its: &&Signature| {
                is_named(&its.name) || (its.receiver.is_some() && owners.contains(&its.owner))
            };
            let is_new = |its: &&Signature| {
                is_seen(&its.owner) && !functions.contains(&(&its.owner, &its.name))
            };
            all.functions.extend(
                file.functions
                    .iter()
                    .filter(is_wanted)
                    .filter(is_new)
                    .cloned(),
            );
            let homes: HashSet<&String> = file
                .constants
                .iter()
                .filter(|its| is_named(&its.name))
                .map(|its| &its.home)
                .collect();
            all.constants.extend(
                file.constants
                    .iter()
                    .filter(|its| homes.contains(&its.home))
                    .cloned(),
            );
            for (name, meant) in &file.aliases {
                all.aliases
                    .entry(name.clone())
                    .or_insert_with(|| meant.clone());
            }
            all.copied
                .extend(file.copied.iter().filter(|name| is_seen(name)).cloned());
            all.defaulted
                .extend(file.defaulted.iter().filter(|name| is_seen(name)).cloned());
            types.extend(own());
            functions.extend(file.functions.iter().map(|its| (&its.owner, &its.name)));
        }
        let foreign = self
            .used
            .iter()
            .filter(|(name, _)| is_named(name) && !types.contains(name));
        all.enums
            .extend(foreign.map(|(name, variants)| foreign_enum(name, variants)));
        resolve(&mut all);
        all
    }
}

fn foreign_enum(name: &str, used: &BTreeSet<String>) -> Enum {
    // No test can tell the orderings of atomics apart, so only those of `cmp` count.
    let is_partial = name != "Ordering";
    let names = if is_partial {
        used.iter().map(String::as_str).collect()
    } else {
        vec!["Less", "Equal", "Greater"]
    };
    let variants = names.into_iter().map(|name| Record {
        name: name.to_owned(),
        fields: Vec::new(),
    });
    Enum {
        name: name.to_owned(),
        variants: variants.collect(),
        is_partial,
    }
}

fn resolve(all: &mut Declarations) {
    let records = all
        .enums
        .iter_mut()
        .flat_map(|of| &mut of.variants)
        .chain(&mut all.structs);
    let fields = records
        .flat_map(|record| &mut record.fields)
        .map(|field| &mut field.ty);
    let signatures = all
        .functions
        .iter_mut()
        .flat_map(|its| its.parameters.iter_mut().chain([&mut its.returned]));
    for written in fields
        .chain(signatures)
        .chain(all.constants.iter_mut().map(|its| &mut its.written))
    {
        *written = written.resolved(&all.aliases);
    }
}

struct Reader<'a> {
    path: &'a str,
    owner: Type,
    found: Declarations,
    used: &'a mut BTreeMap<String, BTreeSet<String>>,
}

impl Reader<'_> {
    fn record(&self, name: &syn::Ident, fields: &syn::Fields) -> Record {
        let field = |(index, field): (usize, &syn::Field)| Field {
            name: field
                .ident
                .as_ref()
                .map_or(index.to_string(), ToString::to_string),
            ty: Type::of(&field.ty, &self.owner),
        };
        Record {
            name: name.to_string(),
            fields: fields.iter().enumerate().map(field).collect(),
        }
    }

    fn derives(&mut self, name: &syn::Ident, attributes: &[syn::Attribute]) {
        let derives = markers::unconditional(attributes)
            .into_iter()
            .filter(|meta| meta.path().is_ident("derive"));
        for derived in derives.flat_map(|meta| markers::nested(&meta)) {
            self.implements(name.to_string(), derived.path());
        }
    }

    fn implements(&mut self, name: String, implemented: &syn::Path) {
        if markers::ends_with(implemented, "Copy") {
            self.found.copied.insert(name);
        } else if markers::ends_with(implemented, "Default") {
            self.found.defaulted.insert(name);
        }
    }

    fn constant(&mut self, name: &syn::Ident, written: &syn::Type, value: &syn::Expr) {
        let (home, written) = (
            format!("{} {}", self.path, self.owner.name),
            Type::of(written, &self.owner),
        );
        self.found.constants.push(Constant {
            home,
            name: name.to_string(),
            written,
            value: quote::quote!(#value).to_string(),
        });
    }
}

impl<'ast> Visit<'ast> for Reader<'_> {
    fn visit_item(&mut self, item: &'ast syn::Item) {
        let outer = std::mem::take(&mut self.owner);
        match item {
            syn::Item::Mod(syn::ItemMod { attrs, .. })
            | syn::Item::Fn(syn::ItemFn { attrs, .. })
            | syn::Item::Impl(syn::ItemImpl { attrs, .. })
                if mutest_protocol::test_code::is_test_code(attrs) => {}
            _ => {
                self.declare(item);
                visit::visit_item(self, item);
            }
        }
        self.owner = outer;
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        self.constant(&item.ident, &item.ty, &item.expr);
    }

    fn visit_signature(&mut self, signature: &'ast syn::Signature) {
        let of = |written: &syn::Type| Type::of(written, &self.owner);
        let parameters = signature.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(typed) => Some(of(&typed.ty)),
            syn::FnArg::Receiver(_) => None,
        });
        let signature = Signature {
            owner: self.owner.name.clone(),
            name: signature.ident.to_string(),
            receiver: signature.receiver().map(|receiver| of(&receiver.ty)),
            parameters: parameters.collect(),
            returned: Type::returned_by(&signature.output, &self.owner),
        };
        self.found.functions.push(signature);
    }

    fn visit_expr_call(&mut self, call: &'ast syn::ExprCall) {
        // What is called is no value by itself.
        if !matches!(*call.func, syn::Expr::Path(_)) {
            self.visit_expr(&call.func);
        }
        call.args
            .iter()
            .for_each(|argument| self.visit_expr(argument));
    }

    fn visit_expr_path(&mut self, path: &'ast syn::ExprPath) {
        let mut names = path
            .path
            .segments
            .iter()
            .rev()
            .map(|segment| segment.ident.to_string());
        if let (Some(name), Some(owner)) = (names.next(), names.next())
            && [&name, &owner]
                .iter()
                .all(|name| name.starts_with(char::is_uppercase) && *name != "Self")
            && !name
                .split('_')
                .any(|word| ["MAX", "MIN", "BITS", "EPOCH"].contains(&word))
        {
            self.used.entry(owner).or_default().insert(name);
        }
    }
}

impl Reader<'_> {
    fn declare(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Enum(of) => {
                self.owner = Type::named(&of.ident.to_string());
                let variants = of
                    .variants
                    .iter()
                    .map(|variant| self.record(&variant.ident, &variant.fields))
                    .collect();
                self.found.enums.push(Enum {
                    name: of.ident.to_string(),
                    variants,
                    is_partial: false,
                });
                self.derives(&of.ident, &of.attrs);
            }
            syn::Item::Struct(of) => {
                self.owner = Type::named(&of.ident.to_string());
                self.found.structs.push(self.record(&of.ident, &of.fields));
                self.derives(&of.ident, &of.attrs);
            }
            syn::Item::Impl(block) => {
                self.owner = Type::of(&block.self_ty, &Type::default());
                block
                    .trait_
                    .iter()
                    .for_each(|of| self.implements(self.owner.name.clone(), &of.1));
            }
            syn::Item::Trait(block) => self.owner = Type::named(&block.ident.to_string()),
            syn::Item::Const(constant) => {
                self.constant(&constant.ident, &constant.ty, &constant.expr)
            }
            syn::Item::Type(alias) if alias.generics.params.is_empty() => {
                self.found
                    .aliases
                    .insert(alias.ident.to_string(), Type::of(&alias.ty, &self.owner));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen_by(text: &str, files: &[(&str, &str)]) -> Declarations {
        let mut workspace = Workspace::default();
        files
            .iter()
            .chain([&("src/own.rs", text)])
            .for_each(|(path, text)| workspace.read(path, text));
        workspace.for_file("src/own.rs", text)
    }

    fn variants(all: &Declarations) -> Vec<String> {
        all.enums
            .iter()
            .flat_map(|of| {
                of.variants
                    .iter()
                    .map(|its| format!("{}::{}", of.name, its.name))
            })
            .collect()
    }

    #[test]
    fn a_file_gets_only_what_it_names_and_its_own_hides_a_namesake() {
        let other = "enum Role { Guest } enum Tier { Gold } enum Unused { Never }";
        let all = seen_by(
            "enum Role { Admin } fn f() -> Tier { todo!() }",
            &[("src/a.rs", other)],
        );
        assert_eq!(variants(&all), ["Role::Admin", "Tier::Gold"]);
    }

    #[test]
    fn uses_of_another_crates_enum_name_its_variants() {
        let other = "fn g(k: Kind) -> bool { matches(Kind::Wrapped(1), Kind::Denied) }";
        let all = seen_by(
            "fn f() { h(Kind::Missing, Ordering::SeqCst) }",
            &[("src/a.rs", other)],
        );
        let expected = [
            "Kind::Denied",
            "Kind::Missing",
            "Ordering::Less",
            "Ordering::Equal",
            "Ordering::Greater",
        ];
        assert_eq!(variants(&all), expected);
    }

    #[test]
    fn aliases_are_resolved_and_test_code_declares_nothing() {
        let all = seen_by(
            "type Cents = i64; fn f(a: &Cents) {} #[cfg(test)] mod t { fn f(a: u8) {} }",
            &[],
        );
        let parameters: Vec<&Vec<Type>> = all.functions.iter().map(|its| &its.parameters).collect();
        assert_eq!(parameters, [&vec![Type::new("&", [Type::named("i64")])]]);
    }
}
