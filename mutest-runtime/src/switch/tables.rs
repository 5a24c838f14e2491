//! Makes the table of a mutant from the original table and the one row that differs.

use once_cell::sync::OnceCell;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::NonNull;

/// One mutant of a constant of the type `&[T]`. Generated code has each in a static.
pub struct RowEdit<T: 'static> {
    /// The position of the row that is replaced.
    pub index: usize,
    /// The edited row, or none if the mutant deletes it.
    pub replacement: &'static [T],
    pub table: EditedTable<T>,
}

// SAFETY: the compiler has made all the rows, and lets no constant borrow a value that can change.
// Every thread may already read the original table.
unsafe impl<T> Sync for RowEdit<T> {}

/// The whole table after an edit. It is made when it is first read.
pub struct EditedTable<T: 'static>(OnceCell<&'static [T]>);

impl<T> EditedTable<T> {
    #[expect(clippy::new_without_default, reason = "only a static holds one")]
    pub const fn new() -> EditedTable<T> {
        EditedTable(OnceCell::new())
    }
}

impl<T> RowEdit<T> {
    /// The table with this edit. Every call gives the same memory, as every use of a static does.
    ///
    /// # Safety
    /// The original and the replacement must both have been evaluated at compile time.
    pub unsafe fn apply(&'static self, original: &&'static [T]) -> &'static &'static [T] {
        self.table.0.get_or_init(|| {
            let before = &original[..self.index];
            let after = &original[self.index + 1..];
            joined([before, self.replacement, after])
        })
    }
}

/// Copies the rows to memory from the system, so that the program's own allocator is not called.
///
/// # Safety
/// A bitwise copy of each row must be valid, as it is of a constant. No copy is ever dropped.
unsafe fn joined<T>(parts: [&[T]; 3]) -> &'static [T] {
    let length = parts.iter().map(|part| part.len()).sum();
    let start = allocate::<T>(length);
    let mut next = start;
    for part in parts {
        next.copy_from_nonoverlapping(part.as_ptr(), part.len());
        next = next.add(part.len());
    }
    std::slice::from_raw_parts(start, length)
}

/// Room for so many values, which is never freed.
fn allocate<T>(count: usize) -> *mut T {
    let Ok(layout) = Layout::array::<T>(count) else {
        std::process::abort()
    };
    if layout.size() == 0 {
        return NonNull::dangling().as_ptr();
    }
    // SAFETY: the size is not zero.
    let start = unsafe { System.alloc(layout) };
    if start.is_null() {
        std::alloc::handle_alloc_error(layout);
    }
    start.cast()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited<T>(original: &'static [T], index: usize, replacement: &'static [T]) -> &'static [T] {
        let edit = Box::leak(Box::new(RowEdit {
            index,
            replacement,
            table: EditedTable::new(),
        }));
        // SAFETY: the tests pass only literals.
        let [first, second] = unsafe { [edit.apply(&original), edit.apply(&original)] };
        assert!(std::ptr::eq(first, second));
        first
    }

    #[test]
    fn one_row_is_replaced_or_deleted() {
        assert_eq!(edited(&["a", "b", "c"], 1, &["x"]), ["a", "x", "c"]);
        assert_eq!(edited(&["a", "b", "c"], 0, &[]), ["b", "c"]);
        assert_eq!(edited(&["a", "b", "c"], 2, &[]), ["a", "b"]);
        assert_eq!(edited(&[(), ()], 1, &[]), [()]);
    }
}
