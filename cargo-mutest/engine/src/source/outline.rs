//! What one source file holds: its submodules, its functions, and the items that can be opted in.

use super::macros;
use crate::model::text::Lines;
use mutest_protocol::markers::{self, Marker};
use proc_macro2::{LineColumn, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta};

/// Ranges are byte offsets.
#[derive(Default)]
pub struct Outline {
    pub children: Vec<Child>,
    /// Each comes before those inside it.
    pub functions: Vec<Definition>,
    pub items: Vec<Candidate>,
    /// The `$( .. )*` inside the bodies of templates' functions.
    pub repetitions: Vec<Range<usize>>,
    /// Calls and definitions of macros whose functions cannot be marked, and whether each is opted in.
    pub macros: Vec<(RangeInclusive<usize>, String, bool)>,
    /// Its inner attributes make it test code.
    pub is_left_out: bool,
    /// Where syn gave up.
    pub error: Option<(usize, String)>,
}

/// Another file that is compiled as part of this one.
pub struct Child {
    /// The folders of the inline modules around its declaration.
    pub within: PathBuf,
    pub link: Link,
    pub is_opted_in: bool,
    pub is_left_out: bool,
    pub conditions: Vec<String>,
}

pub enum Link {
    Module(String),
    Path(String),
    Include(String),
}

/// A function, a constant or a macro definition.
pub struct Definition {
    pub range: Range<usize>,
    /// For people: `Cart::total`.
    pub name: String,
    /// The inline modules around it, each followed by `::`.
    pub modules: String,
    /// The trait that it implements, to tell it from a namesake.
    pub implements: String,
    /// It is a `macro_rules!`, or is written in one.
    pub is_template: bool,
    pub is_constant: bool,
    /// It is test code, or skipped.
    pub is_left_out: bool,
}

impl Definition {
    /// What tells it from the other definitions of its file. Mutant ids are computed from this.
    pub fn identity(&self) -> String {
        format!("{}{} {}", self.modules, self.name, self.implements)
    }

    /// Its name as Rust would write it, such as `<Version as Debug>::fmt`.
    pub fn qualified_name(&self) -> String {
        let modules = &self.modules;
        match (self.implements.split_once(' '), self.name.split_once("::")) {
            (Some((implemented, owner)), Some((_, method))) if !implemented.is_empty() => {
                format!("{modules}<{owner} as {implemented}>::{method}")
            }
            _ => format!("{modules}{}", self.name),
        }
    }
}

/// An item that the attribute can stand on.
pub struct Candidate {
    pub range: Range<usize>,
    /// The end of the item before it, where an attribute moves no column of this one.
    pub front: usize,
    /// A `mutate_module!()` in this file covers it.
    pub is_opted_in: bool,
    pub has_marker: bool,
    /// Only the markers in it opt anything in, whatever is said of its file.
    pub is_chosen_inside: bool,
    /// The macro among whose tokens it stands, as `name!`. That may turn out not to take an attribute.
    pub in_macro: Option<String>,
    /// The operators that markers around that macro skip.
    pub skipped: Vec<String>,
    /// What must hold for a build without tests to have it, where it or a module around it is under `cfg(any(test, ..))`.
    pub conditions: Vec<String>,
}

#[derive(Clone, Default)]
struct Scope {
    folders: PathBuf,
    modules: String,
    owner: String,
    implements: String,
    is_opted_in: bool,
    is_left_out: bool,
    /// It lies in a candidate, whose attribute covers it.
    is_covered: bool,
    is_template: bool,
    in_function: bool,
    skipped: Vec<String>,
    conditions: Vec<String>,
}

impl Scope {
    fn enter(&mut self, attributes: &[Attribute]) {
        self.is_left_out |= markers::leaves_out(attributes);
        for marker in own_markers(attributes) {
            match marker {
                Marker::OptIn => self.is_opted_in = true,
                Marker::SkipOperators(names) => self.skipped.extend(names),
                Marker::Skip => {}
            }
        }
    }
}

struct Reader<'a> {
    lines: Lines<'a>,
    outline: Outline,
    scope: Scope,
}

impl Outline {
    pub fn of(text: &str) -> Outline {
        let mut reader = Reader {
            lines: Lines::new(text),
            outline: Outline::default(),
            scope: Scope::default(),
        };
        match syn::parse_file(text) {
            Ok(file) => {
                reader.outline.is_left_out = markers::leaves_out(&file.attrs);
                reader.items(&file.items);
            }
            Err(error) => {
                reader.outline.error = Some((error.span().start().line, error.to_string()));
                reader.scan(text.parse().unwrap_or_default());
            }
        }
        proc_macro2::extra::invalidate_current_thread_spans();
        reader.outline.items.sort_by_key(|item| item.front);
        reader.outline
    }

    /// Whether an edit of this code would be repeated with it, or would cut a repetition in two.
    pub fn repeats(&self, code: &Range<usize>) -> bool {
        let is_inside = |inner: &Range<usize>| code.start <= inner.start && inner.end <= code.end;
        self.repetitions
            .iter()
            .any(|its| its.start < code.end && code.start < its.end && !is_inside(its))
    }

    pub fn function_at(&self, code: &Range<usize>) -> Option<&Definition> {
        self.functions
            .iter()
            .rfind(|function| function.range.start <= code.start && code.end <= function.range.end)
    }
}

impl Reader<'_> {
    fn range(&self, span: Span) -> Range<usize> {
        let offset = |at: LineColumn| self.lines.offset_of_char(at.line, at.column + 1);
        offset(span.start())..offset(span.end())
    }

    fn inside(&mut self, change: impl FnOnce(&mut Scope), read: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        change(&mut self.scope);
        read(self);
        self.scope = outer;
    }

    fn items(&mut self, items: &[Item]) {
        let is_marker = |item: &Item| matches!(item, Item::Macro(m) if markers::ends_with(&m.mac.path, "mutate_module"));
        self.scope.is_opted_in |= items.iter().any(is_marker);
        let mut front = None;
        for item in items {
            let range = self.range(item.span());
            let front = front.replace(range.end).unwrap_or(range.start);
            let attributes: Option<&[Attribute]> = match item {
                Item::Fn(item) => Some(&item.attrs),
                Item::Impl(item) => Some(&item.attrs),
                Item::Trait(item) => Some(&item.attrs),
                Item::Const(item) => Some(&item.attrs),
                Item::Static(item) => Some(&item.attrs),
                Item::Mod(item)
                    if item.content.is_some() && !own_markers(&item.attrs).is_empty() =>
                {
                    Some(&item.attrs)
                }
                _ => None,
            };
            let is_open = !self.scope.is_covered && !self.scope.is_left_out;
            if is_open && attributes.is_some_and(|attributes| !markers::leaves_out(attributes)) {
                let has_marker = mentions(item.to_token_stream(), "mutate");
                let mut candidate = Candidate {
                    has_marker,
                    ..self.candidate(range, front)
                };
                candidate
                    .conditions
                    .extend(attributes.into_iter().flatten().filter_map(without_tests));
                self.outline.items.push(candidate);
            }
            let enter = |scope: &mut Scope| {
                scope.is_covered |= attributes.is_some();
                scope.enter(attributes.unwrap_or_default());
            };
            self.inside(enter, |this| this.visit_item(item));
        }
    }

    fn candidate(&self, range: Range<usize>, front: usize) -> Candidate {
        let Scope {
            is_opted_in,
            conditions,
            ..
        } = self.scope.clone();
        Candidate {
            range,
            front,
            is_opted_in,
            has_marker: false,
            is_chosen_inside: false,
            in_macro: None,
            skipped: Vec::new(),
            conditions,
        }
    }

    /// A macro's call or definition, where items may stand.
    fn item_macro(
        &mut self,
        whole: Span,
        attributes: &[Attribute],
        defined: Option<&syn::Ident>,
        call: &syn::Macro,
    ) {
        let called = call.path.segments.last().map(|last| &last.ident);
        let name = format!("{}!", defined.or(called).map(plain).unwrap_or_default());
        let holds = |word: &str| mentions(call.tokens.clone(), word);
        // Doctests and other crates would expand an exported template without its switches.
        let is_exported = markers::unconditional(attributes)
            .iter()
            .any(|meta| meta.path().is_ident("macro_export"));
        let is_product = !self.scope.in_function && !macros::holds_no_product(&name);
        // Where it opts some of its functions in, it has chosen, and they go by its name in their mutants' ids.
        let text = call.tokens.to_string().replace(' ', "");
        let has_chosen = text.contains("mutate]") || text.contains("mutate)");
        let found = match defined {
            _ if (is_exported || !is_product) && !has_chosen => Vec::new(),
            Some(_) => {
                let templates = macros::templates(call.tokens.clone());
                templates
                    .iter()
                    .flat_map(|template| macros::items(template.span_open(), template.stream()))
                    .collect()
            }
            None => macros::items(call.delimiter.span().open(), call.tokens.clone()),
        };
        let outer = self.scope.clone();
        self.scope.enter(attributes);
        self.scope.is_template = defined.is_some();
        self.function(whole, &name, |this| {
            match call.parse_body::<syn::LitStr>() {
                Ok(path) if name == "include!" => this.child(Link::Include(path.value())),
                _ => this.scan(call.tokens.clone()),
            }
        });
        if defined.is_some() {
            let bodies = macros::functions(&Vec::from_iter(call.tokens.clone()));
            let repeated = bodies
                .iter()
                .flat_map(|(_, _, body)| macros::repetitions(body.stream()));
            let repeated: Vec<_> = repeated
                .map(|(first, last)| self.range(first).start..self.range(last).end)
                .collect();
            self.outline.repetitions.extend(repeated);
        }
        if found.is_empty()
            && is_product
            && holds("fn")
            && !holds("test")
            && !holds("mutate")
            && !self.scope.is_left_out
        {
            self.outline.macros.push((
                whole.start().line..=whole.end().line,
                name.clone(),
                self.scope.is_opted_in,
            ));
        }
        for item in found
            .iter()
            .filter(|_| !outer.is_left_out && !markers::leaves_out(attributes))
        {
            self.macro_item(item, &name, has_chosen);
        }
        self.scope = outer;
    }

    fn macro_item(&mut self, item: &macros::MacroItem, name: &str, has_chosen: bool) {
        let tokens: TokenStream = item.tokens.iter().cloned().collect();
        let candidate = self.candidate(self.range(tokens.span()), self.range(item.before).end);
        let (in_macro, skipped) = (Some(name.to_owned()), self.scope.skipped.clone());
        let has_marker = mentions(tokens.clone(), "mutate");
        if has_marker || !has_chosen {
            self.outline.items.push(Candidate {
                in_macro,
                skipped,
                has_marker,
                is_chosen_inside: has_chosen,
                ..candidate
            });
        }
        match syn::parse2::<Item>(tokens) {
            _ if has_chosen => {}
            Ok(parsed) if !self.scope.is_template => self.visit_item(&parsed),
            _ => {
                for (function, first, body) in macros::functions(&item.tokens) {
                    let whole = first.join(body.span()).unwrap_or(first);
                    self.inside(
                        |scope| scope.owner = format!("{name}::"),
                        |this| this.function(whole, &function, |_| {}),
                    );
                }
            }
        }
    }

    fn child(&mut self, link: Link) {
        let Scope {
            folders: within,
            is_opted_in,
            is_left_out,
            conditions,
            ..
        } = self.scope.clone();
        self.outline.children.push(Child {
            within,
            link,
            is_opted_in,
            is_left_out,
            conditions,
        });
    }

    /// Finds `mod name;` among tokens that are not parsed, as in `cfg_if!`.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            match (token, &tokens[index + 1..]) {
                (TokenTree::Group(group), _) => self.scan(group.stream()),
                (TokenTree::Ident(word), [TokenTree::Ident(name), TokenTree::Punct(_), ..])
                    if word == "mod" =>
                {
                    let before = index
                        .checked_sub(1)
                        .map(|before| tokens[before].to_string().replace(' ', ""));
                    let is_test = before.is_some_and(|attribute| attribute == "[cfg(test)]");
                    self.inside(
                        |scope| scope.is_left_out |= is_test,
                        |this| this.child(Link::Module(plain(name))),
                    );
                }
                _ => {}
            }
        }
    }

    fn function(&mut self, span: Span, name: &str, read: impl FnOnce(&mut Self)) {
        let Scope {
            modules,
            owner,
            implements,
            is_template,
            is_left_out,
            ..
        } = self.scope.clone();
        let (range, name) = (self.range(span), owner + name);
        self.outline.functions.push(Definition {
            range,
            name: name.clone(),
            modules,
            implements,
            is_template,
            is_constant: false,
            is_left_out,
        });
        self.inside(
            |scope| (scope.owner, scope.in_function) = (name + "::", true),
            read,
        );
    }

    fn constant(&mut self, span: Span, name: &syn::Ident, read: impl FnOnce(&mut Self)) {
        let place = self.outline.functions.len();
        self.function(span, &plain(name), read);
        self.outline.functions[place].is_constant = true;
    }
}

impl<'ast> Visit<'ast> for Reader<'_> {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        let name = plain(&module.ident);
        let paths: Vec<String> = markers::unconditional(&module.attrs)
            .iter()
            .filter_map(path_attribute)
            .collect();
        let enter = |scope: &mut Scope| {
            scope.enter(&module.attrs);
            scope
                .conditions
                .extend(module.attrs.iter().filter_map(without_tests));
        };
        self.inside(enter, |this| match &module.content {
            Some((_, items)) => {
                this.scope.folders.push(paths.first().unwrap_or(&name));
                this.scope.modules += &format!("{name}::");
                this.items(items);
            }
            None => {
                if !module
                    .attrs
                    .iter()
                    .any(|attribute| attribute.path().is_ident("path"))
                {
                    this.child(Link::Module(name));
                }
                paths
                    .into_iter()
                    .for_each(|path| this.child(Link::Path(path)));
            }
        });
    }

    fn visit_item_macro(&mut self, item: &'ast syn::ItemMacro) {
        self.item_macro(item.span(), &item.attrs, item.ident.as_ref(), &item.mac);
    }

    fn visit_impl_item_macro(&mut self, item: &'ast syn::ImplItemMacro) {
        self.item_macro(item.span(), &item.attrs, None, &item.mac);
    }

    fn visit_item_impl(&mut self, block: &'ast syn::ItemImpl) {
        let text = |tokens: TokenStream| tokens.to_string().replace(' ', "");
        let whole = text(block.self_ty.to_token_stream());
        let implemented = block
            .trait_
            .as_ref()
            .map(|of| text(of.1.to_token_stream()))
            .unwrap_or_default();
        let name = match &*block.self_ty {
            syn::Type::Path(kind) => kind
                .path
                .segments
                .last()
                .map(|last| plain(&last.ident))
                .unwrap_or_default(),
            _ => whole.clone(),
        };
        let enter = |scope: &mut Scope| {
            (scope.owner, scope.implements) = (name + "::", implemented + " " + &whole)
        };
        self.inside(enter, |this| visit::visit_item_impl(this, block));
    }

    fn visit_item_trait(&mut self, block: &'ast syn::ItemTrait) {
        self.inside(
            |scope| scope.owner = plain(&block.ident) + "::",
            |this| visit::visit_item_trait(this, block),
        );
    }

    fn visit_item_fn(&mut self, item: &'ast syn::ItemFn) {
        self.function(item.span(), &plain(&item.sig.ident), |this| {
            this.visit_block(&item.block)
        });
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        let read = |this: &mut Self| {
            this.function(item.span(), &plain(&item.sig.ident), |this| {
                this.visit_block(&item.block)
            })
        };
        self.inside(|scope| scope.enter(&item.attrs), read);
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        self.function(item.span(), &plain(&item.sig.ident), |this| {
            visit::visit_trait_item_fn(this, item)
        });
    }

    fn visit_item_const(&mut self, item: &'ast syn::ItemConst) {
        self.constant(item.span(), &item.ident, |this| this.visit_expr(&item.expr));
    }

    fn visit_item_static(&mut self, item: &'ast syn::ItemStatic) {
        self.constant(item.span(), &item.ident, |this| this.visit_expr(&item.expr));
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        self.constant(item.span(), &item.ident, |_| {});
    }

    fn visit_trait_item_const(&mut self, item: &'ast syn::TraitItemConst) {
        self.constant(item.span(), &item.ident, |_| {});
    }
}

fn plain(name: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(name).to_string()
}

fn own_markers(attributes: &[Attribute]) -> Vec<Marker> {
    markers::unconditional(attributes)
        .iter()
        .filter_map(|meta| Marker::of(meta)?.ok())
        .collect()
}

/// For `cfg(any(test, ..))`, the condition without `test`.
fn without_tests(attribute: &Attribute) -> Option<String> {
    let condition = markers::nested(&attribute.meta)
        .pop()
        .filter(|_| attribute.path().is_ident("cfg"))?;
    let parts = markers::nested(&condition).into_iter();
    let (tests, others): (Vec<Meta>, Vec<Meta>) =
        parts.partition(|part| part.path().is_ident("test"));
    (condition.path().is_ident("any") && !tests.is_empty())
        .then(|| quote::quote!(any(#(#others),*)).to_string())
}

fn path_attribute(meta: &Meta) -> Option<String> {
    let pair = meta
        .require_name_value()
        .ok()
        .filter(|pair| pair.path.is_ident("path"))?;
    Some(
        syn::parse2::<syn::LitStr>(pair.value.to_token_stream())
            .ok()?
            .value(),
    )
}

fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
        _ => false,
    })
}
