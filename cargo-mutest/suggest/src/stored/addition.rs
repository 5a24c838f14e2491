//! The forms that a suggestion takes, and where a row or an assertion goes within its parent test.

use crate::code::table::is_row;
use mutest_engine::os::files;
use mutest_engine::source::syntax;
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::{ItemFn, Stmt};

/// What a suggestion adds to its file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", tag = "kind")]
pub enum Addition {
    /// A test of its own.
    #[default]
    Test,
    /// One more row in the table of the parent test.
    Row {
        /// The digest of the parent on which the row was proven.
        parent: String,
    },
    /// One more assertion in the parent test.
    Assertion {
        /// How many of the parent's statements come before the assertion.
        statements: usize,
        /// The digest of those statements.
        parent: String,
    },
}

impl Addition {
    pub(crate) fn row_of(parent: &ItemFn) -> Addition {
        let signature = &parent.sig;
        let body = &parent.block;
        let parent = files::digest(quote::quote!(#signature #body).to_string());
        Addition::Row { parent }
    }

    /// An assertion that follows all the parent's statements, except for a final `Ok(())`.
    pub(crate) fn assertion_in(parent: &ItemFn) -> Addition {
        let statements = &parent.block.stmts;
        let has_result = matches!(parent.sig.output, syn::ReturnType::Type(..));
        let count = statements.len().saturating_sub(usize::from(has_result));
        Addition::assertion_after(&statements[..count])
    }

    fn assertion_after(statements: &[Stmt]) -> Addition {
        Addition::Assertion {
            statements: statements.len(),
            parent: files::digest(quote::quote!(#(#statements)*).to_string()),
        }
    }

    /// The bytes of the row or the statement that the addition follows. There are none if the
    /// parent has changed since the proof.
    pub(crate) fn predecessor_in(&self, parent: &ItemFn) -> Option<Range<usize>> {
        match self {
            Addition::Test => None,
            Addition::Row { .. } => {
                let last_row = parent.attrs.iter().rfind(|attribute| is_row(attribute))?;
                (*self == Addition::row_of(parent)).then(|| last_row.span().byte_range())
            }
            Addition::Assertion { statements, .. } => {
                let before = parent.block.stmts.get(..*statements)?;
                let last = before.last()?;
                (*self == Addition::assertion_after(before)).then(|| last.span().byte_range())
            }
        }
    }
}

/// Whether a test has this code already, in any layout.
pub(super) fn has_code(test: &ItemFn, code: &str) -> bool {
    let Ok(tokens) = syntax::tokenize(code) else {
        return false;
    };
    let squeezed = |text: String| text.replace(' ', "");
    squeezed(test.to_token_stream().to_string()).contains(&squeezed(tokens.to_string()))
}
