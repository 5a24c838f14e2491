//! What one source file holds: the files that it declares, its functions, and the items that can be
//! opted in.
//!
//! An outline is plain data, so it outlives the syntax tree and can be shared between threads. All
//! its ranges are byte offsets into the file's text.

mod macro_reader;
mod reader;
#[cfg(test)]
mod tests;

use super::syntax::{self, SyntaxError};
use reader::Reader;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

#[derive(Default)]
pub struct Outline {
    /// The other files that this one brings into the crate.
    pub(super) children: Vec<Child>,
    /// The functions, constants and macros. Each comes before the definitions inside it.
    pub functions: Vec<Definition>,
    /// The items on which our attribute can stand, in the order of the text.
    pub items: Vec<Candidate>,
    /// Each `$( .. )*` in the body of a function that a `macro_rules!` writes.
    repetitions: Vec<Range<usize>>,
    pub(super) unmarkable_macros: Vec<UnmarkableMacro>,
    /// Whether the file's inner attributes make it test code or skip it.
    pub(super) is_left_out: bool,
    /// Whether some item is opted in by `#[cfg_attr(test, mutate)]` or the like.
    pub has_opt_in_under_test: bool,
    /// Why the file does not parse. Only its `mod` declarations are known then.
    pub error: Option<SyntaxError>,
}

impl Outline {
    pub fn of(text: &str) -> Outline {
        let mut reader = Reader::default();
        match syntax::parse_file(text) {
            Ok(file) => reader.read_file(&file),
            Err(error) => {
                reader.outline.error = Some(error);
                if let Ok(tokens) = syntax::tokenize(text) {
                    reader.find_modules_among(tokens.clone());
                }
            }
        }
        let mut outline = reader.outline;
        outline.items.sort_by_key(|item| item.front);
        outline
    }

    /// The innermost definition around some code.
    pub fn function_at(&self, code: &Range<usize>) -> Option<&Definition> {
        self.functions
            .iter()
            .rfind(|function| encloses(&function.range, code))
    }

    /// Whether an edit of this code would be repeated by a `$( .. )*`, or would cut one in two.
    pub fn repeats(&self, code: &Range<usize>) -> bool {
        self.repetitions.iter().any(|repetition| {
            let overlaps = repetition.start < code.end && code.start < repetition.end;
            overlaps && !encloses(code, repetition)
        })
    }

    /// Whether the file itself opts any item in, or has a marker within one.
    pub(super) fn has_markers(&self) -> bool {
        self.items
            .iter()
            .any(|item| item.is_opted_in || item.has_marker)
    }
}

fn encloses(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// A function, a constant, a type whose attributes may have mutants, or the call or definition of a
/// macro where an item may stand.
pub struct Definition {
    pub range: Range<usize>,
    /// Its name for people, such as `Cart::total`. The name of a macro ends in `!`.
    pub name: String,
    /// The inline modules around it, each followed by `::`.
    pub modules: String,
    /// The `impl` block around it, which tells it from other functions of the same name.
    impl_block: Option<ImplBlock>,
    /// Whether it is a `macro_rules!`, or is written in one.
    pub is_template: bool,
    /// Whether it is a `const` or a `static`.
    pub is_constant: bool,
    /// Whether it is test code, or is skipped.
    pub is_left_out: bool,
}

impl Definition {
    /// What tells it from the other definitions of its file, such as `Cart::fmt Debug Cart<T>`.
    /// Mutant ids are computed from this text, so its form must not change.
    pub fn identity(&self) -> String {
        let path = format!("{}{}", self.modules, self.name);
        match &self.impl_block {
            Some(block) => format!("{path} {block}"),
            None => format!("{path} "),
        }
    }

    /// Its name as Rust would write it, such as `<Version as Debug>::fmt`.
    pub fn qualified_name(&self) -> String {
        let modules = &self.modules;
        if let Some(block) = &self.impl_block
            && let Some(trait_path) = &block.trait_path
            && let Some((_, method)) = self.name.split_once("::")
        {
            format!("{modules}<{} as {trait_path}>::{method}", block.self_type)
        } else {
            format!("{modules}{}", self.name)
        }
    }
}

/// The header of an `impl` block. Both parts are written without spaces.
#[derive(Clone)]
struct ImplBlock {
    trait_path: Option<String>,
    self_type: String,
}

impl fmt::Display for ImplBlock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trait_path = self.trait_path.as_deref().unwrap_or_default();
        write!(formatter, "{trait_path} {}", self.self_type)
    }
}

/// An item on which our attribute can stand.
pub struct Candidate {
    pub range: Range<usize>,
    /// Where the attribute goes: at the end of the item before, so that no column of this one moves.
    pub(super) front: usize,
    /// Whether something around the item opts it in, such as a `mutate_module!()` in this file.
    pub is_opted_in: bool,
    /// Whether a `mutate` marker stands on the item or inside it, or it holds an opted-in constant.
    pub(super) has_marker: bool,
    /// Whether the item stands in a macro that has opt-in markers of its own. Only those markers
    /// count then, even if the whole file is opted in.
    pub(super) is_chosen_inside: bool,
    /// The macro among whose tokens the item stands, as `name!`. The build may show that this macro
    /// accepts no attribute there.
    pub(super) in_macro: Option<String>,
    /// The operator families that markers around that macro skip.
    pub(super) skipped: Vec<String>,
    /// The `cfg` conditions under which a build without tests has the item. There are some if the
    /// item or a module around it is under `cfg(any(test, ..))`.
    pub(super) conditions: Vec<String>,
}

/// Another file that is compiled as part of this one.
pub(super) struct Child {
    /// The folders of the inline modules around its declaration.
    pub within: PathBuf,
    pub link: Link,
    pub is_opted_in: bool,
    pub is_left_out: bool,
    /// The `cfg` conditions under which a build without tests has the file.
    pub conditions: Vec<String>,
}

/// How one file names another.
pub(super) enum Link {
    /// `mod name;`
    Module(String),
    /// `#[path = "file.rs"] mod name;`
    Path(String),
    /// `include!("file.rs");`
    Include(String),
}

/// The call or definition of a macro that holds functions on which our attribute cannot stand.
pub(super) struct UnmarkableMacro {
    /// Its name, with the `!`.
    pub name: String,
    pub lines: RangeInclusive<usize>,
    pub is_opted_in: bool,
}
