//! Makes scenarios that call a function directly, with arguments made from its signature.
//!
//! This file chooses the module for those scenarios. `calls` writes their code, and `fixtures`
//! finds how the module's tests make their values.

mod calls;
mod fixtures;

use super::values::{Fixtures, ValueMaker};
use super::{Draft, Frame, Origin, Scenario};
use crate::code::{File, Function, Index, STD_PRELUDE};
use crate::stored::Place;
use mutest_protocol::test_code;
use syn::{Item, ItemMod};

/// The module of tests beside a function.
struct TestModule<'a> {
    /// The end of the module.
    place: Place,
    /// The module's item, or `None` if the module has yet to be created.
    existing: Option<&'a ItemMod>,
}

/// The drafts that call this function. There are none if some argument cannot be made.
pub fn drafts<'a>(index: &Index<'a>, function: &Function<'a>) -> Vec<Draft<'a>> {
    if !function.can_be_called() {
        return Vec::new();
    }
    let file = function.file;
    let module = TestModule::beside(function);
    let fixtures = match module.existing {
        Some(existing) => fixtures::collect(index, file, existing),
        None => Fixtures::new(),
    };
    let values = ValueMaker::new(index, file, &fixtures);
    let imports = module.missing_imports(index, file);
    let origin = if function.is_public {
        Origin::PublicFunction
    } else {
        Origin::PrivateFunction
    };
    let frame = if function.is_async() {
        Frame::for_async(index, file)
    } else {
        Frame::default()
    };

    let mut drafts = Vec::new();
    for mut snippet in calls::snippets(values, function).unwrap_or_default() {
        snippet.steps = snippet.steps.between(&imports, "");
        drafts.push(Draft::of(Scenario {
            file,
            place: module.place.clone(),
            conditions: conditions_of(function),
            frame: frame.clone(),
            origin,
            snippet,
        }));
    }
    drafts
}

/// The `cfg` attributes of a function's `impl` block, and those of the function itself.
fn conditions_of(function: &Function<'_>) -> String {
    let file = function.file;
    let of_block = match function.impl_block {
        Some(block) => file.conditions(&block.attrs),
        None => String::new(),
    };
    of_block + &file.conditions(function.attributes)
}

impl<'a> TestModule<'a> {
    fn beside(function: &Function<'a>) -> TestModule<'a> {
        let file = function.file;
        let mut modules = function.nested.module_names();
        let mut siblings: Vec<&ItemMod> = Vec::new();
        for nested in file.items() {
            if let Item::Mod(sibling) = nested.item
                && nested.module_names() == modules
            {
                siblings.push(sibling);
            }
        }

        let existing = siblings
            .iter()
            .copied()
            .find(|sibling| is_plain_test_module(file, sibling));
        let is_usual_name_taken = siblings.iter().any(|sibling| sibling.ident == "tests");
        let name = match existing {
            Some(existing) => existing.ident.to_string(),
            None if is_usual_name_taken => "suggested_tests".to_owned(),
            None => "tests".to_owned(),
        };
        modules.push(name);
        let place = Place {
            modules,
            after: None,
        };
        TestModule { place, existing }
    }

    /// The imports with which a test in this module has to begin.
    fn missing_imports(&self, index: &Index<'_>, file: &File) -> String {
        let mut imports = String::new();
        if let Some(existing) = self.existing
            && let Some((_, items)) = &existing.content
            && !items.iter().any(|item| is_use_of_super(file, item))
        {
            imports += "use super::*;\n";
        }
        if index.lacks_std(file) {
            imports += STD_PRELUDE;
        }
        imports
    }
}

/// Whether a module is inline, and has no other condition than `#[cfg(test)]`.
fn is_plain_test_module(file: &File, module: &ItemMod) -> bool {
    test_code::is_test_code(&module.attrs)
        && module.content.is_some()
        && file.conditions(&module.attrs).trim() == "#[cfg(test)]"
}

/// Whether an item is `use super::*;`.
fn is_use_of_super(file: &File, item: &Item) -> bool {
    match item {
        Item::Use(import) => file.code_of(&import.tree).replace(' ', "") == "super::*",
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    /// The code of each scenario that calls the last function in the text.
    fn calls_of_last(text: &str) -> Vec<String> {
        let files = [sample_file(text)];
        let index = Index::of(&files);
        let mut calls = Vec::new();
        for draft in drafts(&index, index.functions.last().unwrap()) {
            let scenario = draft.current();
            let code = scenario.plain_code(&scenario.example());
            calls.push(code.steps + &code.subject);
        }
        calls
    }

    #[test]
    fn arguments_are_made_from_their_types() {
        let calls = calls_of_last(
            "enum Role { Admin }
             pub fn f(a: u8, b: &[Role], c: Option<bool>, d: impl Into<String>) {}",
        );

        assert_eq!(calls, ["f(2, &[Role::Admin], Some(false), \"a\")"]);
    }

    #[test]
    fn a_receiver_with_private_fields_comes_from_its_constructor() {
        let calls = calls_of_last(
            "struct Till(u8);
             impl Till { pub fn new() -> Option<Self> {} pub fn sum(&self) -> u8 {} }",
        );

        assert_eq!(calls, ["let till = Till::new().unwrap();\ntill.sum()"]);
    }

    #[test]
    fn an_async_function_is_awaited_with_the_tests_fake_and_their_usual_values() {
        let calls = calls_of_last(
            "#[cfg(test)] mod tests {
                use super::*;
                struct Fake(u8);
                impl Bank for Fake { fn send(&self) {} }
                #[test] fn t() { let tenant = 7; let bank = Fake(3); }
            }
            pub async fn pay(bank: &dyn Bank, tenant: u8) -> u8 {}",
        );

        assert_eq!(calls, ["pay(&Fake(3), 7).await"]);
    }

    #[test]
    fn an_unsafe_function_is_never_called() {
        assert!(calls_of_last("pub unsafe fn f(a: u8) -> u8 {}").is_empty());
    }
}
