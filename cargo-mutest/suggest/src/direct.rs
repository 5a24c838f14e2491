//! Scenarios that call a function with arguments made from its signature.

use super::holes::{Cutter, Freedom};
use super::index::{Function, Index};
use super::scenario::{Draft, Scenario};
use super::sources::{File, words};
use super::stored::Place;
use super::template::{Brackets, Template};
use super::values::{self, Maker};
use mutest_protocol::test_code;
use std::collections::BTreeMap;
use syn::visit::{self, Visit};
use syn::{Expr, Item, ItemMod, ReturnType};

const MOST_BORROWED: usize = 3;
const MOST_SETTERS: usize = 16;

pub fn drafts<'a>(index: &Index<'a>, function: &Function<'a>) -> Vec<Draft<'a>> {
    let file = function.file;
    let (place, module) = home(function);
    let mut borrower = Borrower {
        cutter: Cutter {
            file,
            index,
            freedom: Freedom::Structure,
        },
        found: BTreeMap::new(),
    };
    module
        .into_iter()
        .for_each(|module| borrower.visit_item_mod(module));
    let maker = Maker {
        index,
        file,
        borrowed: &borrower.found,
        within: None,
        depth: 3,
    };
    let sees_all = |item: &Item| matches!(item, Item::Use(it) if file.code(&it.tree).replace(' ', "") == "super::*");
    let is_blind = module
        .and_then(|module| module.content.as_ref())
        .is_some_and(|(_, items)| !items.iter().any(sees_all));
    let imports = [
        (is_blind, "use super::*;\n"),
        (index.lacks_std(file), super::index::PRELUDE),
    ];
    let imports: String = imports
        .into_iter()
        .filter_map(|(is_needed, code)| is_needed.then_some(code))
        .collect();
    let attributes = function.block.map_or(&[][..], |block| &block.attrs);
    let scenario = |(steps, subject): (Template, Template)| Scenario {
        steps: steps.within(&imports, ""),
        conditions: file.conditions(attributes) + &file.conditions(function.attributes),
        place: place.clone(),
        is_check: false,
        is_direct: true,
        is_private: !function.is_public,
        subject,
        file,
    };
    let calls = calls(maker, function).filter(|_| function.can_be_called());
    calls
        .into_iter()
        .flatten()
        .map(|call| vec![scenario(call)])
        .collect()
}

/// The module of tests beside a function, which may have yet to be made.
fn home<'a>(function: &Function<'a>) -> (Place, Option<&'a ItemMod>) {
    let mut place = function.nested.place(None);
    let siblings = function
        .file
        .items()
        .into_iter()
        .filter(|other| other.place(None) == place);
    let modules: Vec<&ItemMod> = siblings
        .filter_map(|it| {
            if let Item::Mod(it) = it.item {
                Some(it)
            } else {
                None
            }
        })
        .collect();
    let is_plain =
        |module: &&&ItemMod| function.file.conditions(&module.attrs).trim() == "#[cfg(test)]";
    let inline = || {
        modules
            .iter()
            .filter(|module| test_code::is_test_code(&module.attrs) && module.content.is_some())
    };
    let module = inline().find(is_plain).copied();
    let new = if modules.iter().any(|module| module.ident == "tests") {
        "suggested_tests"
    } else {
        "tests"
    };
    place
        .modules
        .push(module.map_or(new.to_owned(), |module| module.ident.to_string()));
    (place, module)
}

/// Steps and subjects.
fn calls<'a>(maker: Maker<'a>, function: &'a Function<'a>) -> Option<Vec<(Template, Template)>> {
    let signature = function.signature;
    let ending = match &signature.output {
        ReturnType::Type(_, kind) if words(kind).contains("Iterator") => ".collect::<Vec<_>>()",
        _ => "",
    };
    let Some(receiver) = signature.receiver() else {
        return Some(vec![(
            Template::default(),
            maker.call(function)?.code(ending),
        )]);
    };
    let owner = function.owner()?;
    let name = variable(&owner);
    let value = Maker {
        within: Some(function),
        ..maker
    }
    .make(&function.block?.self_ty)?;
    let setters = setters(maker, &owner, &name);
    let changes = receiver.mutability.is_some() && receiver.reference.is_some();
    let mut steps = value.within(
        &format!(
            "let {}{name} = ",
            if changes || !setters.is_empty() {
                "mut "
            } else {
                ""
            }
        ),
        ";\n",
    );
    if !setters.is_empty() {
        steps = steps.then(Template::list(Brackets::Statements, Vec::new(), setters));
    }
    let method = |start: String| Some(maker.arguments(function)?.within(&start, ")").code(ending));
    let subjects = match function.trait_name().as_deref() {
        Some("Drop") => return None,
        Some("Debug") => vec![name.as_str().into()],
        Some("Display") => {
            let padded = ['<', '^', '>'].map(|side| {
                values::integer("", 12).within(&format!("format!(\"{{:{side}1$}}\", {name}, "), ")")
            });
            vec![name.as_str().into(), Template::choice(padded.into())?]
        }
        None | Some("PartialEq" | "PartialOrd" | "Ord" | "Clone" | "Iterator") => {
            vec![method(format!("{name}.{}(", signature.ident))?]
        }
        Some(_) => {
            let path = function
                .file
                .code(&function.block?.trait_.as_ref()?.1)
                .split('<')
                .next()?;
            let borrow = receiver
                .reference
                .as_ref()
                .map_or("", |_| if changes { "&mut " } else { "&" });
            let comma = if signature.inputs.len() > 1 { ", " } else { "" };
            vec![method(format!(
                "{path}::{}({borrow}{name}{comma}",
                signature.ident
            ))?]
        }
    };
    let mut calls = Vec::new();
    for subject in subjects {
        let has_result = !matches!(signature.output, ReturnType::Default);
        if changes {
            let call = subject
                .clone()
                .within(if has_result { "let _ = " } else { "" }, ";\n");
            calls.push((steps.clone().then(call), name.as_str().into()));
        }
        calls.extend(has_result.then(|| (steps.clone(), subject)));
    }
    Some(calls)
}

/// The statements that change a value through its public methods.
fn setters<'a>(maker: Maker<'a>, owner: &str, name: &str) -> Vec<Template> {
    let setter = |function: &'a Function<'a>| {
        let receiver = function.signature.receiver()?;
        let (before, after) = match (&receiver.reference, &function.signature.output) {
            (None, _) => (format!("{name} = "), values::returns(function, owner)?),
            (Some(_), ReturnType::Default) => (receiver.mutability.map(|_| String::new())?, ""),
            (Some(_), _) => (receiver.mutability.map(|_| "let _ = ".to_owned())?, ""),
        };
        let arguments = Maker { depth: 1, ..maker }.arguments(function)?;
        Some(arguments.within(
            &format!("{before}{name}.{}(", function.signature.ident),
            &format!("){after};\n"),
        ))
    };
    let is_method =
        |it: &&Function<'_>| it.is_public && it.can_be_called() && it.trait_name().is_none();
    let methods = maker
        .index
        .functions
        .iter()
        .filter(is_method)
        .filter(|it| it.owner().as_deref() == Some(owner));
    methods.filter_map(setter).take(MOST_SETTERS).collect()
}

/// `GiftCard` gives `gift_card`.
fn variable(kind: &str) -> String {
    let name = heck::AsSnakeCase(kind).to_string();
    if syn::parse_str::<syn::Ident>(&name).is_ok() && name != kind {
        name
    } else {
        "value".to_owned()
    }
}

/// Collects the ways in which tests make values without their local variables.
struct Borrower<'a> {
    cutter: Cutter<'a>,
    found: BTreeMap<String, Vec<Template>>,
}

impl Borrower<'_> {
    /// A guess from the signature of the last call, or from a path such as `Duration::hours`.
    fn kind(&self, expression: &Expr, is_unwrapped: bool) -> Option<String> {
        let (file, index): (&File, _) = (self.cutter.file, self.cutter.index);
        let (name, owner) = match expression {
            Expr::MethodCall(call) if call.method == "unwrap" && !is_unwrapped => {
                return self.kind(&call.receiver, true);
            }
            Expr::MethodCall(call) => (&call.method, Some(self.kind(&call.receiver, false)?)),
            Expr::Call(call) => {
                let Expr::Path(path) = &*call.func else {
                    return None;
                };
                let mut names = path
                    .path
                    .segments
                    .iter()
                    .rev()
                    .map(|segment| &segment.ident);
                (
                    names.next()?,
                    names
                        .next()
                        .map(ToString::to_string)
                        .filter(|it| it.starts_with(char::is_uppercase)),
                )
            }
            _ => return None,
        };
        let is_near = |it: &&Function<'_>| owner.is_some() || it.file.path == file.path;
        let mut functions = index.functions.iter().filter(is_near);
        let Some(function) =
            functions.find(|it| it.signature.ident == *name && it.owner() == owner)
        else {
            let is_foreign =
                matches!(expression, Expr::Call(_)) && index.find(owner.as_ref()?, file).is_none();
            return owner.filter(|_| is_foreign && !is_unwrapped);
        };
        let ReturnType::Type(_, output) = &function.signature.output else {
            return None;
        };
        let mut names = words(output)
            .into_iter()
            .filter(|name| name != "Self")
            .chain(owner);
        names.find(|name| {
            values::returns(function, name).is_some_and(|ending| ending.is_empty() != is_unwrapped)
        })
    }
}

fn has_variables(expression: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expression: &Expr) {
            match expression {
                Expr::Call(call) => call
                    .args
                    .iter()
                    .for_each(|argument| self.visit_expr(argument)),
                Expr::Path(path) => {
                    self.0 |= path
                        .path
                        .get_ident()
                        .is_some_and(|name| !name.to_string().starts_with(char::is_uppercase));
                }
                _ => visit::visit_expr(self, expression),
            }
        }
    }
    let mut search = Search(false);
    search.visit_expr(expression);
    search.0
}

impl Visit<'_> for Borrower<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        if matches!(expression, Expr::Unsafe(_)) {
            return;
        }
        if let Some(kind) = self
            .kind(expression, false)
            .filter(|_| !has_variables(expression))
        {
            let (way, ways) = (
                self.cutter.expression(expression),
                self.found.entry(kind).or_default(),
            );
            let is_safe = !words(expression).contains("unsafe");
            if is_safe
                && ways.len() < MOST_BORROWED
                && ways.iter().all(|known| known.shape() != way.shape())
            {
                ways.push(way);
            }
        }
        visit::visit_expr(self, expression);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls_of_last(text: &str) -> Vec<String> {
        let files = [crate::sources::sample(text)];
        let index = Index::of(&files);
        let drafts = drafts(&index, index.functions.last().unwrap());
        drafts
            .iter()
            .map(|draft| <[String; 2]>::from(draft[0].plain(&draft[0].example())).concat())
            .collect()
    }

    #[test]
    fn arguments_are_made_from_their_types() {
        let text = "enum Role { Admin } pub fn f(a: u8, b: &[Role], c: Option<bool>, d: impl Into<String>) {}";
        assert_eq!(
            calls_of_last(text),
            ["f(2, &[Role::Admin], Some(false), \"a\")"]
        );
    }

    #[test]
    fn a_receiver_with_private_fields_comes_from_its_constructor() {
        let text = "struct Till(u8); impl Till { pub fn new() -> Option<Self> {} pub fn sum(&self) -> u8 {} }";
        assert_eq!(
            calls_of_last(text),
            ["let till = Till::new().unwrap();\ntill.sum()"]
        );
    }

    #[test]
    fn an_unsafe_function_is_never_called() {
        assert!(calls_of_last("pub unsafe fn f(a: u8) -> u8 {}").is_empty());
    }
}
