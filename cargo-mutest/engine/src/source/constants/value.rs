//! What the syntax of a constant's value shows: whether it can be switched, and its rows.

use crate::source::syntax;
use std::ops::Range;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ItemStatic, StaticMutability, Token};

#[derive(Default)]
pub struct Value {
    pub is_static: bool,
    /// Whether the part that the compiler evaluates may have a mutant. That of
    /// `LazyLock::new(|| ..)` has none, and so needs no handle.
    pub needs_handle: bool,
    /// Why its mutants need a rebuild, if the declaration alone shows that.
    pub obstacle: Option<&'static str>,
    /// The elements of its outermost arrays, if it is a table.
    pub rows: Vec<Range<usize>>,
}

impl Value {
    pub fn of_const(value: &Expr) -> Value {
        let mut reader = Reader::default();
        reader.visit_expr(value);
        reader.value
    }

    pub fn of_static(item: &ItemStatic) -> Value {
        let is_mutable = matches!(item.mutability, StaticMutability::Mut(_));
        Value {
            is_static: true,
            obstacle: is_mutable.then_some("it is in a `static mut`"),
            ..Value::of_const(&item.expr)
        }
    }

    pub fn of_lazy_static(value: &Expr) -> Value {
        Value {
            is_static: true,
            needs_handle: false,
            ..Value::of_const(value)
        }
    }
}

#[derive(Default)]
struct Reader {
    value: Value,
    is_in_closure: bool,
}

impl Reader {
    fn add_rows(&mut self, rows: &Punctuated<Expr, Token![,]>) {
        let known = &mut self.value.rows;
        let ranges: Vec<Range<usize>> = rows.iter().map(|row| row.span().byte_range()).collect();
        let is_in_row = |range: &Range<usize>| known.iter().any(|row| row.contains(&range.start));
        if ranges.len() > 1 && !is_in_row(&ranges[0]) {
            known.extend(ranges);
        }
    }
}

impl Visit<'_> for Reader {
    fn visit_expr(&mut self, expr: &Expr) {
        let was_in_closure = self.is_in_closure;
        match expr {
            Expr::Closure(_) => self.is_in_closure = true,
            // The name of the function is not a value.
            Expr::Call(call) => {
                for argument in &call.args {
                    self.visit_expr(argument);
                }
                return;
            }
            Expr::Array(array) => self.add_rows(&array.elems),
            Expr::Macro(call) if syntax::last_name(&call.mac.path) == "vec" => {
                if let Ok(rows) = call.mac.parse_body_with(Punctuated::parse_terminated) {
                    self.add_rows(&rows);
                }
            }
            _ => {}
        }
        self.value.needs_handle |= !self.is_in_closure;
        visit::visit_expr(self, expr);
        self.is_in_closure = was_in_closure;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lazy_table_has_its_outermost_rows_and_needs_no_handle() {
        let code = "Lazy::new(|| Map::from([(1, [2, 3]), (4, [5, 6])]))";
        let value = Value::of_const(&syntax::parse_fragment::<Expr>(code).unwrap());
        let rows: Vec<&str> = value.rows.into_iter().map(|row| &code[row]).collect();
        assert_eq!(rows, ["(1, [2, 3])", "(4, [5, 6])"]);
        assert!(!value.needs_handle);

        let duration = syntax::parse_fragment::<Expr>("Duration::from_secs(5)").unwrap();
        assert!(Value::of_const(&duration).needs_handle);
    }
}
