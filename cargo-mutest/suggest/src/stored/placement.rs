//! Finds where in a file a new test goes, and lays the test out like the code around it.

use super::Insertion;
use super::addition::{self, Addition};
use anyhow::{Context, Result, bail};
use mutest_engine::model::text;
use mutest_engine::source::syntax;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::{Item, ItemFn};

/// Where a test belongs in its file. A place is made of names and not of lines, so that it stays
/// valid when other parts of the file are edited.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// The inline modules around the test. If the last one is missing, it is created as a module
    /// of tests.
    pub modules: Vec<String>,
    /// The test that the new test follows. With `None`, the new test comes last in its module.
    pub after: Option<String>,
}

/// A [`Place`] as it is found in one text of a file.
pub(crate) struct Position {
    /// The byte at which the test is inserted.
    pub offset: usize,
    /// The names of the functions that the test's module has already.
    pub function_names: Vec<String>,
    /// The offset of the module's closing brace, or of the end of the file.
    module_end: usize,
    /// The name of the test's module, if that module has yet to be created.
    new_module: Option<String>,
    /// The indentation of the items at `offset`.
    indent: String,
    /// One level of indentation.
    indent_unit: &'static str,
    line_ending: &'static str,
}

/// The innermost module of a place that the file has. It may be the file itself.
struct ExistingModule<'a> {
    items: &'a [Item],
    /// The offset of the module's closing brace, or of the end of the file.
    end: usize,
    /// How many inline modules enclose the items.
    depth: usize,
}

/// A function of the module into which a test goes.
struct Neighbour {
    name: String,
    range: Range<usize>,
}

impl Place {
    /// Finds the place in the text of a file, which may begin with a byte-order mark.
    pub(crate) fn locate(&self, file_text: &str) -> Result<Position> {
        let text = text::without_mark(file_text);
        let mark_length = file_text.len() - text.len();
        let file = syntax::parse_file(text).context("the file does not parse")?;
        let module = self.existing_module(&file.items, text.len())?;
        let new_module = self.modules.get(module.depth).cloned();
        let neighbours = match new_module {
            Some(_) => Vec::new(),
            None => functions_among(module.items),
        };

        let parent = neighbours
            .iter()
            .find(|function| Some(&function.name) == self.after.as_ref());
        let end_of_code = match parent {
            Some(parent) => parent.range.end,
            None => text[..module.end].trim_end().len(),
        };
        let offset = end_of_code + trailing_comment_length(&text[end_of_code..]);

        let indent_unit = if text.contains("\n\t") { "\t" } else { "    " };
        let nearest = parent.or(neighbours.last());
        let indent = match nearest.and_then(|function| indentation_at(text, function.range.start)) {
            Some(indent) => indent.to_owned(),
            None => indent_unit.repeat(module.depth),
        };
        Ok(Position {
            offset: mark_length + offset,
            function_names: neighbours
                .into_iter()
                .map(|function| function.name)
                .collect(),
            module_end: mark_length + module.end,
            new_module,
            indent,
            indent_unit,
            line_ending: line_ending_of(text),
        })
    }

    /// The edit that adds a row or an assertion to the test that this place names.
    pub(super) fn insertion_in_parent(
        &self,
        file_text: &str,
        addition: &Addition,
        code: &str,
    ) -> Result<Insertion> {
        let text = text::without_mark(file_text);
        let mark_length = file_text.len() - text.len();
        let file = syntax::parse_file(text).context("the file does not parse")?;
        let parent = self.parent_in(&file).context("the test is gone")?;
        let predecessor = addition
            .predecessor_in(parent)
            .context("the test has changed")?;
        let end = predecessor.end;
        let indent = indentation_at(text, predecessor.start).unwrap_or_default();
        let new_lines = if addition::has_code(parent, code) {
            String::new()
        } else {
            on_new_lines(code, indent)
        };
        Ok(Insertion {
            offset: mark_length + end + trailing_comment_length(&text[end..]),
            text: new_lines.replace('\n', line_ending_of(text)),
        })
    }

    /// The items of the place's module, if the file has that module.
    pub(crate) fn items_in<'a>(&self, file: &'a syn::File) -> &'a [Item] {
        match self.existing_module(&file.items, 0) {
            Ok(module) if module.depth == self.modules.len() => module.items,
            _ => &[],
        }
    }

    /// The test that the place follows.
    pub(crate) fn parent_in<'a>(&self, file: &'a syn::File) -> Option<&'a ItemFn> {
        let name = self.after.as_ref()?;
        self.items_in(file).iter().find_map(|item| match item {
            Item::Fn(function) if function.sig.ident == name => Some(function),
            _ => None,
        })
    }

    /// Follows the place's modules from the top of a file. Only the last of them may be missing.
    fn existing_module<'a>(&self, items: &'a [Item], end: usize) -> Result<ExistingModule<'a>> {
        let mut module = ExistingModule {
            items,
            end,
            depth: 0,
        };
        for name in &self.modules {
            let is_last = module.depth + 1 == self.modules.len();
            match module.child(name) {
                Some(child) => module = child,
                None if is_last => break,
                None => bail!("the module `{name}` is gone"),
            }
        }
        Ok(module)
    }
}

impl<'a> ExistingModule<'a> {
    /// The inline module of this name directly within this module.
    fn child(&self, name: &str) -> Option<ExistingModule<'a>> {
        for item in self.items {
            if let Item::Mod(module) = item
                && module.ident == name
                && let Some((braces, items)) = &module.content
            {
                return Some(ExistingModule {
                    items,
                    end: braces.span.close().byte_range().start,
                    depth: self.depth + 1,
                });
            }
        }
        None
    }
}

fn functions_among(items: &[Item]) -> Vec<Neighbour> {
    let mut functions = Vec::new();
    for item in items {
        if let Item::Fn(function) = item {
            functions.push(Neighbour {
                name: function.sig.ident.to_string(),
                range: function.span().byte_range(),
            });
        }
    }
    functions
}

fn line_ending_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// The length of the first line of `rest` if that line is only a `//` comment, and otherwise 0.
fn trailing_comment_length(rest: &str) -> usize {
    let line = rest.lines().next().unwrap_or_default();
    if line.trim_start().starts_with("//") {
        line.len()
    } else {
        0
    }
}

/// What precedes the offset on its line, if that is only white space.
pub(crate) fn indentation_at(text: &str, offset: usize) -> Option<&str> {
    let start_of_line = text[..offset].rsplit('\n').next()?;
    start_of_line.trim().is_empty().then_some(start_of_line)
}

impl Position {
    /// The text to insert for a test. It has the indentation and the line endings of the file, and
    /// includes the new module if one is needed.
    pub fn lay_out(&self, test: &str) -> String {
        let code = match &self.new_module {
            Some(name) => {
                let content = on_new_lines(&format!("use super::*;\n\n{test}"), self.indent_unit);
                format!("#[cfg(test)]\nmod {name} {{{content}\n}}")
            }
            None => test.to_owned(),
        };
        let after_blank_line = format!("\n{}", on_new_lines(&code, &self.indent));
        after_blank_line.replace('\n', self.line_ending)
    }
}

/// The code with a line break before each line, and the indentation before each line that is not
/// empty.
fn on_new_lines(code: &str, indent: &str) -> String {
    let mut indented = String::new();
    for line in code.lines() {
        indented.push('\n');
        if !line.is_empty() {
            indented += indent;
            indented += line;
        }
    }
    indented
}

/// For each path of inline modules, the numbers of the things that are to be added to that module.
pub(crate) type Additions<'a> = BTreeMap<&'a [String], Vec<usize>>;

/// The end of a module, and what is to be added there.
pub(crate) struct ModuleEnd {
    /// The offset of the module's closing brace, or of the end of the file.
    pub offset: usize,
    /// The name of the module, if it has yet to be created. The offset is then its parent's end.
    pub new_module: Option<String>,
    pub additions: Vec<usize>,
}

/// Finds the end of each module that gets an addition. The ends come in the order of the text.
pub(crate) fn module_ends(text: &str, by_module: Additions<'_>) -> Result<Vec<ModuleEnd>> {
    let mut ends = Vec::new();
    for (modules, additions) in by_module {
        let place = Place {
            modules: modules.to_vec(),
            after: None,
        };
        let position = place.locate(text)?;
        ends.push(ModuleEnd {
            offset: position.module_end,
            new_module: position.new_module,
            additions,
        });
    }
    ends.sort_by_key(|end| end.offset);
    Ok(ends)
}
