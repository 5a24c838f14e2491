//! Adds to an outline what stands among the tokens of macros, which syn leaves unparsed.

use super::reader::Reader;
use super::{Link, UnmarkableMacro};
use crate::source::macros::{self, MacroItem};
use crate::source::syntax;
use mutest_protocol::{markers, test_code};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Item};

/// Macros that turn their tokens into data, so that the functions among them never run here.
const QUOTING_MACROS: [&str; 5] = [
    "quote",
    "quote_spanned",
    "parse_quote",
    "parse_quote_spanned",
    "stringify",
];

/// The call or the definition of a macro, in a place where an item may stand.
struct Macro<'a> {
    span: Span,
    attributes: &'a [Attribute],
    body: &'a syn::Macro,
    /// The name of the macro that is called or defined, with its `!`.
    name: String,
    kind: MacroKind,
    /// Whether its tokens hold a `#[mutate]`. The macro has then chosen what is mutated in it, and
    /// those functions go by the macro's name in the ids of their mutants.
    has_own_opt_in: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum MacroKind {
    Call,
    /// A `macro_rules!`.
    Definition,
}

impl<'a> Macro<'a> {
    fn call(span: Span, attributes: &'a [Attribute], body: &'a syn::Macro) -> Macro<'a> {
        Macro {
            span,
            attributes,
            body,
            name: format!("{}!", syntax::last_name(&body.path)),
            kind: MacroKind::Call,
            has_own_opt_in: macros::has_opt_in(body.tokens.clone()),
        }
    }

    fn tokens(&self) -> TokenStream {
        self.body.tokens.clone()
    }

    fn is_exported(&self) -> bool {
        markers::unconditional(self.attributes)
            .iter()
            .any(|attribute| attribute.path().is_ident("macro_export"))
    }

    /// Whether its functions are known to be tests, or never to run here.
    fn holds_no_product_code(&self) -> bool {
        let name = self.name.trim_end_matches('!');
        test_code::is_test_macro(name) || QUOTING_MACROS.contains(&name)
    }

    /// Whether it has functions that a user might expect to be mutated, and no marker.
    fn has_unmarked_functions(&self) -> bool {
        macros::mentions(self.tokens(), "fn")
            && !macros::has_marker(self.tokens())
            && !test_code::tokens_hold_test_code(self.tokens())
    }

    /// The items among its tokens on which our attribute can stand.
    fn items(&self) -> Vec<MacroItem> {
        match self.kind {
            MacroKind::Call => macros::items(self.body.delimiter.span().open(), self.tokens()),
            MacroKind::Definition => macros::templates(self.tokens())
                .iter()
                .flat_map(macros::items_in)
                .collect(),
        }
    }
}

impl Reader {
    pub(super) fn read_item_macro(&mut self, item: &syn::ItemMacro) {
        let mut found = Macro::call(item.span(), &item.attrs, &item.mac);
        if let Some(defined) = &item.ident {
            found.name = format!("{}!", syntax::plain_name(defined));
            found.kind = MacroKind::Definition;
        }
        self.scoped(|reader| reader.read_macro(&found));
    }

    pub(super) fn read_impl_item_macro(&mut self, item: &syn::ImplItemMacro) {
        let found = Macro::call(item.span(), &item.attrs, &item.mac);
        self.scoped(|reader| reader.read_macro(&found));
    }

    fn read_macro(&mut self, found: &Macro<'_>) {
        self.apply_attributes(found.attributes);
        self.scope.is_template = found.kind == MacroKind::Definition;
        let definition = self.definition(found.span, &found.name);
        self.add_with_body(definition, |reader| reader.find_files_named_by(found));
        if found.kind == MacroKind::Definition {
            self.find_repetitions(found);
        }
        if self.scope.is_left_out {
            return;
        }

        let is_product = !self.scope.is_in_function && !found.holds_no_product_code();
        // Doctests and other crates would expand an exported macro without its switches.
        let may_be_marked = found.has_own_opt_in || (is_product && !found.is_exported());
        let items = if may_be_marked {
            found.items()
        } else {
            Vec::new()
        };
        if items.is_empty() && is_product && found.has_unmarked_functions() {
            self.outline.unmarkable_macros.push(UnmarkableMacro {
                name: found.name.clone(),
                lines: found.span.start().line..=found.span.end().line,
                is_opted_in: self.scope.is_opted_in,
            });
        }
        for item in &items {
            self.add_candidate_in_macro(item, found);
            if !found.has_own_opt_in {
                self.add_functions_in_macro(item, found);
            }
        }
    }

    fn add_candidate_in_macro(&mut self, item: &MacroItem, around: &Macro<'_>) {
        let tokens = item.token_stream();
        let range = tokens.span().byte_range();
        let has_marker = macros::has_marker(tokens);
        if around.has_own_opt_in && !has_marker {
            return;
        }
        let mut candidate = self.candidate(range, item.before.byte_range().end);
        candidate.has_marker = has_marker;
        candidate.is_chosen_inside = around.has_own_opt_in;
        candidate.in_macro = Some(around.name.clone());
        candidate.skipped = self.scope.skipped.clone();
        self.outline.items.push(candidate);
    }

    /// Adds the functions of an item. In a call, an item that is plain Rust is read like any other.
    /// The remaining functions are named after their macro, such as `getter!::$name`.
    fn add_functions_in_macro(&mut self, item: &MacroItem, around: &Macro<'_>) {
        if around.kind == MacroKind::Call
            && let Ok(parsed) = syn::parse2::<Item>(item.token_stream())
        {
            self.visit_item(&parsed);
            return;
        }
        self.scoped(|reader| {
            reader.scope.owner = format!("{}::", around.name);
            for function in macros::functions(item.token_stream()) {
                let definition = reader.definition(function.span, &function.name);
                reader.outline.functions.push(definition);
            }
        });
    }

    fn find_repetitions(&mut self, definition: &Macro<'_>) {
        for function in macros::functions(definition.tokens()) {
            let repetitions = macros::repetitions(function.body.stream());
            self.outline.repetitions.extend(repetitions);
        }
    }

    /// Adds the file that an `include!` names, or the modules that another macro declares.
    fn find_files_named_by(&mut self, found: &Macro<'_>) {
        if found.name == "include!"
            && let Ok(path) = found.body.parse_body::<syn::LitStr>()
        {
            self.add_child(Link::Include(path.value()));
        } else {
            self.find_modules_among(found.tokens());
        }
    }

    /// Adds each `mod name;` among tokens that are not parsed, as those of a `cfg_if!` are not.
    pub(super) fn find_modules_among(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut item_start = 0;
        for index in 0..tokens.len() {
            match &tokens[index..] {
                [TokenTree::Group(group), ..] => {
                    self.find_modules_among(group.stream());
                    if group.delimiter() == Delimiter::Brace {
                        item_start = index + 1;
                    }
                }
                [keyword, TokenTree::Ident(name), TokenTree::Punct(_), ..]
                    if macros::is_word(keyword, "mod") =>
                {
                    let attributes = markers::attributes_among(&tokens[item_start..index]);
                    self.scoped(|reader| {
                        reader.scope.is_left_out |= test_code::is_test_code(&attributes);
                        reader.add_child(Link::Module(syntax::plain_name(name)));
                    });
                    item_start = index + 1;
                }
                [token, ..] if macros::is_sign(token, ';') => item_start = index + 1,
                _ => {}
            }
        }
    }
}
