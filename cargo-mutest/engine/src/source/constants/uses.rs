//! Finds where a file uses some names as values, and how each use can be rewritten.

use crate::source::macros::{is_sign, is_word};
use crate::source::named::names::Name;
use crate::source::syntax::{self, plain_name};
use mutest_protocol::constants::{UseForm, captured_names};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Item, Meta, Token};

const IN_PATTERN: &str = "it is in a constant that a pattern uses";
const IN_TYPE: &str = "it is in a constant that a type or the length of an array uses";
const IN_CONSTANT: &str = "it is in a constant that other compile-time code uses";
const IN_CONST_FN: &str = "it is in a constant that a `const fn` uses";
const IN_ATTRIBUTE: &str = "it is in a constant that an attribute uses";
const IN_EXPORTED_MACRO: &str = "it is in a constant that an exported macro uses";
const IN_DOCTEST: &str = "it is in a constant that a doctest uses";

/// The macros in which a format string may take a named argument. The assertions are not listed.
const FORMATTING_MACROS: [&str; 22] = [
    "anyhow",
    "bail",
    "debug",
    "ensure",
    "eprint",
    "eprintln",
    "error",
    "eyre",
    "format",
    "format_args",
    "format_err",
    "info",
    "panic",
    "print",
    "println",
    "todo",
    "trace",
    "unimplemented",
    "unreachable",
    "warn",
    "write",
    "writeln",
];

/// The attributes whose arguments run as code and name nothing: those of clap, rstest and thiserror.
const CODE_ATTRIBUTES: [&str; 4] = ["arg", "case", "clap", "error"];

/// One place where a name stands for a value.
#[derive(Debug)]
pub struct Found {
    pub name: Name,
    /// The offset of the name, or of the format string that holds it.
    pub at: usize,
    /// Where an attribute can stand for the outermost item around it that is not a module.
    pub front: usize,
    pub usage: Usage,
    /// The inline modules around it, if it is in a constant of a module that no `cfg` can leave
    /// out. A name that this module declares can then mean nothing else.
    pub sure_module: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    Rewritable(UseForm),
    /// No switch can run here. The text is the reason for a mutant's rebuild.
    Fixed(&'static str),
}

/// The uses of these names in a file. A file that does not parse has none.
pub fn find(text: &str, names: &BTreeSet<String>) -> Vec<Found> {
    let mut finder = Finder {
        names,
        found: Vec::new(),
        front: 0,
        fixed: None,
        is_in_doctest: false,
        modules: Vec::new(),
        is_in_plain_constant: false,
    };
    if names.iter().any(|name| text.contains(name))
        && let Ok(file) = syntax::parse_file(text)
    {
        for attribute in &file.attrs {
            finder.visit_attribute(attribute);
        }
        finder.read_items(&file.items);
    }
    finder.found
}

struct Finder<'a> {
    names: &'a BTreeSet<String>,
    found: Vec<Found>,
    front: usize,
    /// Why no switch can run in the code that is being read, if none can.
    fixed: Option<&'static str>,
    /// Whether the doc comments so far have opened a block of code and not closed it.
    is_in_doctest: bool,
    /// The names of the inline modules around the code that is being read.
    modules: Vec<String>,
    /// Whether that code is a constant of a module, and has no `cfg` and no block in it.
    is_in_plain_constant: bool,
}

impl Finder<'_> {
    fn read_items(&mut self, items: &[Item]) {
        for (front, item) in syntax::fronts(items).into_iter().zip(items) {
            self.front = front;
            self.is_in_plain_constant = is_plain_constant(item);
            self.visit_item(item);
            self.is_in_plain_constant = false;
        }
    }

    fn with_fixed(&mut self, reason: Option<&'static str>, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.fixed, reason);
        read(self);
        self.fixed = outer;
    }

    fn add(&mut self, name: Name, span: Span, form: UseForm) {
        if self.names.contains(&name.last) {
            self.found.push(Found {
                name,
                at: span.byte_range().start,
                front: self.front,
                usage: self.fixed.map_or(Usage::Rewritable(form), Usage::Fixed),
                sure_module: self.is_in_plain_constant.then(|| self.modules.clone()),
            });
        }
    }

    fn path(&mut self, path: &syn::Path, form: UseForm) {
        let mut segments = path.segments.iter().rev();
        if let Some(last) = segments.next() {
            let name = Name {
                qualifier: segments.next().map(|segment| plain_name(&segment.ident)),
                last: plain_name(&last.ident),
            };
            self.add(name, last.ident.span(), form);
        }
        visit::visit_path(self, path);
    }

    /// Reads an expression that is borrowed, or of which a part or a method is taken.
    fn borrowed(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(named) => self.path(&named.path, UseForm::Place),
            _ => self.visit_expr(expr),
        }
    }

    fn function(&mut self, signature: &syn::Signature, read: impl FnOnce(&mut Self)) {
        self.with_fixed(signature.constness.map(|_| IN_CONST_FN), read);
    }

    /// Reads tokens whose syntax is not known. The compiler shows if one of them is no value.
    fn tokens(&mut self, stream: TokenStream) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let (through, after) = tokens.split_at(index + 1);
            match through {
                [.., name, bang, TokenTree::Group(group)] if is_sign(bang, '!') => {
                    self.macro_arguments(&name.to_string(), group.stream());
                }
                [.., TokenTree::Group(group)] => self.tokens(group.stream()),
                _ => {
                    if let Some(name) = Name::ending(through)
                        && let Some(form) = form_before(after)
                    {
                        self.add(name, token.span(), form);
                    }
                }
            }
        }
    }

    fn macro_arguments(&mut self, name: &str, arguments: TokenStream) {
        if name == "stringify" || name.contains("quote") {
            return;
        }
        if FORMATTING_MACROS.contains(&name) || name.contains("assert") {
            self.captures(name, arguments.clone());
        }
        if name.ends_with("matches") {
            self.value_and_pattern(arguments);
            return;
        }
        let parser = Punctuated::<Expr, Token![,]>::parse_terminated;
        match syn::parse::Parser::parse2(parser, arguments.clone()) {
            Ok(values) => values.iter().for_each(|value| self.visit_expr(value)),
            Err(_) => self.tokens(arguments),
        }
    }

    /// Reads the placeholders of a macro's format string.
    fn captures(&mut self, name: &str, arguments: TokenStream) {
        let tokens: Vec<TokenTree> = arguments.into_iter().collect();
        let compared_values = if name.ends_with("_eq") || name.ends_with("_ne") {
            2
        } else {
            0
        };
        let arguments = tokens.split(|token| is_sign(token, ','));
        let format_string = arguments
            .skip(compared_values)
            .find_map(|argument| match argument {
                [TokenTree::Literal(literal)] => Some(literal),
                _ => None,
            });
        if let Some(literal) = format_string {
            for captured in captured_names(&literal.to_string()) {
                self.add(Name::bare(captured), literal.span(), UseForm::Captured);
            }
        }
    }

    /// Reads the arguments of `matches!(value, pattern if guard)`.
    fn value_and_pattern(&mut self, arguments: TokenStream) {
        let mut tokens = arguments.into_iter();
        let value = tokens.by_ref().take_while(|token| !is_sign(token, ','));
        self.tokens(value.collect());
        let pattern = tokens.by_ref().take_while(|token| !is_word(token, "if"));
        self.with_fixed(Some(IN_PATTERN), |this| this.tokens(pattern.collect()));
        self.tokens(tokens.collect());
    }

    fn doc_comment(&mut self, comment: &syn::LitStr) {
        for line in comment.value().lines() {
            if line.trim_start().starts_with("```") {
                self.is_in_doctest = !self.is_in_doctest;
            } else if self.is_in_doctest {
                let is_separator =
                    |letter: char| !letter.is_alphanumeric() && !"_:".contains(letter);
                for path in line.split(is_separator) {
                    let mut segments = path.rsplit("::").map(str::to_owned);
                    let last = segments.next().unwrap_or_default();
                    let qualifier = segments.next();
                    self.with_fixed(Some(IN_DOCTEST), |this| {
                        this.add(Name { qualifier, last }, comment.span(), UseForm::Value);
                    });
                }
            }
        }
    }
}

/// Whether the item is a constant with no attribute or macro that could leave out a use, and no
/// block that could import a name.
fn is_plain_constant(item: &Item) -> bool {
    let (attributes, value) = match item {
        Item::Const(item) => (&item.attrs, &item.expr),
        Item::Static(item) => (&item.attrs, &item.expr),
        _ => return false,
    };
    let mut check = PlainnessCheck { is_plain: true };
    for attribute in attributes {
        check.visit_attribute(attribute);
    }
    check.visit_expr(value);
    check.is_plain
}

struct PlainnessCheck {
    is_plain: bool,
}

impl Visit<'_> for PlainnessCheck {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        let path = attribute.path();
        self.is_plain &= !path.is_ident("cfg") && !path.is_ident("cfg_attr");
    }

    fn visit_block(&mut self, _: &syn::Block) {
        self.is_plain = false;
    }

    fn visit_macro(&mut self, _: &syn::Macro) {
        self.is_plain = false;
    }
}

/// The form for a name that these tokens follow, or `None` if they show that it is no value.
fn form_before(after: &[TokenTree]) -> Option<UseForm> {
    match after {
        [first, ..] if is_sign(first, ':') => None,
        [first, second, ..] if is_sign(first, '.') && !is_sign(second, '.') => Some(UseForm::Place),
        [TokenTree::Group(index), ..] if index.delimiter() == Delimiter::Bracket => {
            Some(UseForm::Place)
        }
        _ => Some(UseForm::Value),
    }
}

/// Writes a `Visit` method for a kind of syntax in which no switch can run.
macro_rules! fixed_in {
    ($method:ident, $node:ty, $reason:expr) => {
        fn $method(&mut self, node: &$node) {
            self.with_fixed(Some($reason), |this| visit::$method(this, node));
        }
    };
}

impl Visit<'_> for Finder<'_> {
    fixed_in!(visit_pat, syn::Pat, IN_PATTERN);
    fixed_in!(visit_type, syn::Type, IN_TYPE);
    fixed_in!(visit_generic_argument, syn::GenericArgument, IN_TYPE);
    fixed_in!(visit_generics, syn::Generics, IN_TYPE);
    fixed_in!(visit_expr_const, syn::ExprConst, IN_CONSTANT);
    fixed_in!(visit_item_const, syn::ItemConst, IN_CONSTANT);
    fixed_in!(visit_item_static, syn::ItemStatic, IN_CONSTANT);
    fixed_in!(visit_impl_item_const, syn::ImplItemConst, IN_CONSTANT);
    fixed_in!(visit_trait_item_const, syn::TraitItemConst, IN_CONSTANT);
    fixed_in!(visit_variant, syn::Variant, IN_CONSTANT);

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        for attribute in &module.attrs {
            self.visit_attribute(attribute);
        }
        if let Some((_, items)) = &module.content {
            self.modules.push(plain_name(&module.ident));
            self.read_items(items);
            self.modules.pop();
        }
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function(&item.sig, |this| visit::visit_item_fn(this, item));
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.function(&item.sig, |this| visit::visit_impl_item_fn(this, item));
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        // Doctests and other crates would expand it without the switch.
        let mut attributes = item.attrs.iter();
        let is_exported = attributes.any(|attribute| attribute.path().is_ident("macro_export"));
        let fixed = self.fixed.or(is_exported.then_some(IN_EXPORTED_MACRO));
        self.with_fixed(fixed, |this| visit::visit_item_macro(this, item));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_arguments(&syntax::last_name(&call.path), call.tokens.clone());
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        match &attribute.meta {
            Meta::NameValue(pair) => {
                if let Ok(comment) = syn::parse2(pair.value.to_token_stream()) {
                    self.doc_comment(&comment);
                }
            }
            Meta::List(list) => {
                let name = list.path.segments[0].ident.to_string();
                let is_code = CODE_ATTRIBUTES.contains(&name.as_str());
                self.with_fixed((!is_code).then_some(IN_ATTRIBUTE), |this| {
                    if name == "error" {
                        this.captures(&name, list.tokens.clone());
                    }
                    this.tokens(list.tokens.clone());
                });
            }
            Meta::Path(_) => {}
        }
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = Name::bare(plain_name(&pattern.ident));
        self.add(name, pattern.ident.span(), UseForm::Value);
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_type_path(&mut self, named: &syn::TypePath) {
        // The `N` of `Buffer<N>` is parsed as a type, but may be a constant.
        self.path(&named.path, UseForm::Value);
    }

    fn visit_expr_path(&mut self, named: &syn::ExprPath) {
        self.path(&named.path, UseForm::Value);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Closure(closure) => {
                self.with_fixed(None, |this| this.visit_expr_closure(closure));
            }
            Expr::Reference(borrow) if borrow.mutability.is_none() => self.borrowed(&borrow.expr),
            Expr::Field(access) => self.borrowed(&access.base),
            Expr::Index(access) => {
                self.borrowed(&access.expr);
                self.visit_expr(&access.index);
            }
            Expr::MethodCall(call) => {
                self.borrowed(&call.receiver);
                call.args.iter().for_each(|value| self.visit_expr(value));
            }
            Expr::Repeat(array) => {
                self.visit_expr(&array.expr);
                self.with_fixed(Some(IN_TYPE), |this| this.visit_expr(&array.len));
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usages(text: &str) -> Vec<Usage> {
        let found = find(text, &BTreeSet::from(["MAX".to_owned()]));
        found.iter().map(|found| found.usage).collect()
    }

    #[test]
    fn each_use_at_run_time_gets_the_form_that_its_place_needs() {
        let text = r#"use a::MAX; static S: Lazy<u8> = Lazy::new(|| MAX);
            fn f() { g(&a::MAX, x.MAX, stringify!(MAX)); assert_eq!("{MAX}", MAX, "{MAX}"); }"#;
        let forms = [
            UseForm::Value,
            UseForm::Place,
            UseForm::Captured,
            UseForm::Value,
        ];
        assert_eq!(usages(text), forms.map(Usage::Rewritable));
    }

    #[test]
    fn the_module_of_a_use_is_sure_only_in_a_constant_with_no_cfg_and_no_block() {
        let module_of = |text: &str| {
            let found = find(text, &BTreeSet::from(["MAX".to_owned()]));
            found[0].sure_module.clone()
        };
        let inner = module_of("mod a { const ALL: &[u8] = &[MAX]; }");
        assert_eq!(inner, Some(vec!["a".to_owned()]));
        assert_eq!(module_of("#[cfg(unix)] const N: u8 = MAX;"), None);
        assert_eq!(module_of("const N: u8 = { use b::*; MAX };"), None);
        assert_eq!(module_of("fn f() { const N: u8 = MAX; }"), None);
    }

    #[test]
    fn a_use_where_no_switch_can_run_has_its_reason() {
        for (text, reason) in [
            ("fn f() { match x { 0..=MAX => {} } }", IN_PATTERN),
            ("fn f() { matches!(x, Some(MAX)); }", IN_PATTERN),
            ("fn f() { [0; MAX]; }", IN_TYPE),
            ("struct S(Buffer<MAX>);", IN_TYPE),
            ("const TWICE: u8 = 2 * MAX;", IN_CONSTANT),
            ("const fn f() -> u8 { MAX }", IN_CONST_FN),
            ("#[validate(range(max = MAX))] struct S;", IN_ATTRIBUTE),
            (
                "#[macro_export] macro_rules! m { () => { MAX } }",
                IN_EXPORTED_MACRO,
            ),
            (
                "/// MAX\n/// ```\n/// shop::MAX;\n/// ```\nfn f() {}",
                IN_DOCTEST,
            ),
        ] {
            assert_eq!(usages(text), [Usage::Fixed(reason)], "{text}");
        }
    }
}
