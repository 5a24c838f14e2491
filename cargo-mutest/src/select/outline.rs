//! What one source file holds: its submodules, its functions, and the items that can be opted in.

use crate::model::text::Lines;
use mutest_protocol::markers::{self, Marker};
use proc_macro2::{LineColumn, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::ops::Range;
use std::path::PathBuf;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta};

/// Ranges are byte offsets.
#[derive(Default)]
pub struct Outline {
    pub children: Vec<Child>,
    /// Each comes before those inside it.
    pub functions: Vec<Function>,
    pub items: Vec<Candidate>,
    /// Calls and definitions of macros that hold functions, and whether each is opted in.
    pub macros: Vec<(usize, String, bool)>,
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
}

pub enum Link {
    Module(String),
    Path(String),
    Include(String),
}

/// A function, a constant or a macro definition.
pub struct Function {
    pub range: Range<usize>,
    /// For people: `Cart::total`.
    pub name: String,
    /// The inline modules around it, each followed by `::`.
    pub modules: String,
    /// The trait that it implements, to tell it from a namesake.
    pub implements: String,
}

/// An item that the attribute can stand on.
pub struct Candidate {
    pub range: Range<usize>,
    /// The end of the item before it, where an attribute moves no column of this one.
    pub front: usize,
    /// A `mutate_module!()` in this file covers it.
    pub is_opted_in: bool,
    pub has_marker: bool,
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
}

struct Reader<'a> {
    lines: Lines<'a>,
    outline: Outline,
    scope: Scope,
}

impl Outline {
    pub fn of(text: &str) -> Outline {
        let mut reader = Reader { lines: Lines::new(text), outline: Outline::default(), scope: Scope::default() };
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
        reader.outline
    }

    pub fn function_at(&self, code: &Range<usize>) -> Option<&Function> {
        self.functions.iter().rfind(|function| function.range.start <= code.start && code.end <= function.range.end)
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
        let is_marker =
            |item: &Item| matches!(item, Item::Macro(m) if markers::ends_with(&m.mac.path, "mutate_module"));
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
                Item::Mod(item) if item.content.is_some() && !own_markers(&item.attrs).is_empty() => Some(&item.attrs),
                _ => None,
            };
            let is_open = !self.scope.is_covered && !self.scope.is_left_out;
            if is_open && attributes.is_some_and(|attributes| !markers::leaves_out(attributes)) {
                let has_marker = mentions(item.to_token_stream(), "mutate");
                self.outline.items.push(Candidate { range, front, is_opted_in: self.scope.is_opted_in, has_marker });
            }
            self.inside(|scope| scope.is_covered |= attributes.is_some(), |this| this.visit_item(item));
        }
    }

    fn child(&mut self, link: Link) {
        let Scope { is_opted_in, is_left_out, .. } = self.scope;
        self.outline.children.push(Child { within: self.scope.folders.clone(), link, is_opted_in, is_left_out });
    }

    /// Finds `mod name;` among tokens that are not parsed, as in `cfg_if!`.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            match (token, &tokens[index + 1..]) {
                (TokenTree::Group(group), _) => self.scan(group.stream()),
                (TokenTree::Ident(word), [TokenTree::Ident(name), TokenTree::Punct(_), ..]) if word == "mod" => {
                    let before = index.checked_sub(1).map(|before| tokens[before].to_string().replace(' ', ""));
                    let is_test = before.is_some_and(|attribute| attribute == "[cfg(test)]");
                    self.inside(|scope| scope.is_left_out |= is_test, |this| this.child(Link::Module(plain(name))));
                }
                _ => {}
            }
        }
    }

    fn function(&mut self, span: Span, name: &str, read: impl FnOnce(&mut Self)) {
        let Scope { modules, owner, implements, .. } = self.scope.clone();
        let name = owner + name;
        self.outline.functions.push(Function { range: self.range(span), name: name.clone(), modules, implements });
        self.inside(|scope| scope.owner = name + "::", read);
    }
}

impl<'ast> Visit<'ast> for Reader<'_> {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        let name = plain(&module.ident);
        let paths: Vec<String> = markers::unconditional(&module.attrs).iter().filter_map(path_attribute).collect();
        let enter = |scope: &mut Scope| {
            scope.is_left_out |= markers::leaves_out(&module.attrs);
            scope.is_opted_in |= own_markers(&module.attrs).contains(&Marker::OptIn);
        };
        self.inside(enter, |this| match &module.content {
            Some((_, items)) => {
                this.scope.folders.push(paths.first().unwrap_or(&name));
                this.scope.modules += &format!("{name}::");
                this.items(items);
            }
            None => {
                if !module.attrs.iter().any(|attribute| attribute.path().is_ident("path")) {
                    this.child(Link::Module(name));
                }
                paths.into_iter().for_each(|path| this.child(Link::Path(path)));
            }
        });
    }

    fn visit_item_macro(&mut self, item: &'ast syn::ItemMacro) {
        let called = item.mac.path.segments.last().map(|last| &last.ident);
        let name = format!("{}!", item.ident.as_ref().or(called).map(plain).unwrap_or_default());
        let read = |this: &mut Self| match item.mac.parse_body::<syn::LitStr>() {
            Ok(path) if name == "include!" => this.child(Link::Include(path.value())),
            _ => {
                let holds = |word: &str| mentions(item.mac.tokens.clone(), word);
                if holds("fn") && !holds("test") && !holds("mutate") && !this.scope.is_left_out {
                    this.outline.macros.push((item.span().start().line, name.clone(), this.scope.is_opted_in));
                }
                this.scan(item.mac.tokens.clone());
            }
        };
        let enter = |scope: &mut Scope| scope.is_left_out |= markers::leaves_out(&item.attrs);
        self.inside(enter, |this| this.function(item.span(), &name, read));
    }

    fn visit_item_impl(&mut self, block: &'ast syn::ItemImpl) {
        let text = |tokens: TokenStream| tokens.to_string().replace(' ', "");
        let whole = text(block.self_ty.to_token_stream());
        let implemented = block.trait_.as_ref().map(|of| text(of.1.to_token_stream())).unwrap_or_default();
        let name = match &*block.self_ty {
            syn::Type::Path(kind) => kind.path.segments.last().map(|last| plain(&last.ident)).unwrap_or_default(),
            _ => whole.clone(),
        };
        let enter = |scope: &mut Scope| (scope.owner, scope.implements) = (name + "::", implemented + " " + &whole);
        self.inside(enter, |this| visit::visit_item_impl(this, block));
    }

    fn visit_item_trait(&mut self, block: &'ast syn::ItemTrait) {
        self.inside(|scope| scope.owner = plain(&block.ident) + "::", |this| visit::visit_item_trait(this, block));
    }

    fn visit_item_fn(&mut self, item: &'ast syn::ItemFn) {
        self.function(item.span(), &plain(&item.sig.ident), |this| this.visit_block(&item.block));
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.function(item.span(), &plain(&item.sig.ident), |this| this.visit_block(&item.block));
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        self.function(item.span(), &plain(&item.sig.ident), |this| visit::visit_trait_item_fn(this, item));
    }

    fn visit_item_const(&mut self, item: &'ast syn::ItemConst) {
        self.function(item.span(), &plain(&item.ident), |this| this.visit_expr(&item.expr));
    }

    fn visit_item_static(&mut self, item: &'ast syn::ItemStatic) {
        self.function(item.span(), &plain(&item.ident), |this| this.visit_expr(&item.expr));
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        self.function(item.span(), &plain(&item.ident), |_| {});
    }

    fn visit_trait_item_const(&mut self, item: &'ast syn::TraitItemConst) {
        self.function(item.span(), &plain(&item.ident), |_| {});
    }
}

fn plain(name: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(name).to_string()
}

fn own_markers(attributes: &[Attribute]) -> Vec<Marker> {
    markers::unconditional(attributes).iter().filter_map(|meta| Marker::of(meta)?.ok()).collect()
}

fn path_attribute(meta: &Meta) -> Option<String> {
    let pair = meta.require_name_value().ok().filter(|pair| pair.path.is_ident("path"))?;
    Some(syn::parse2::<syn::LitStr>(pair.value.to_token_stream()).ok()?.value())
}

fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
        _ => false,
    })
}
