#[path = "../shared/elsewhere.rs"]
pub mod elsewhere;
include!("included.rs");

/// ```
/// assert_eq!(subject::by_doctest(2), 3);
/// ```
pub fn by_doctest(a: i32) -> i32 {
    a + 1
}

/// ```should_panic
/// assert_ne!(subject::by_should_panic(2), 3);
/// ```
pub fn by_should_panic(a: i32) -> i32 {
    a + 1
}

/// ```no_run
/// assert_eq!(subject::only_compiled(2), 3);
/// ```
/// ```compile_fail
/// subject::only_compiled("two");
/// ```
/// ```ignore
/// not Rust at all
/// ```
pub fn only_compiled(a: i32) -> i32 {
    a + 1
}

pub fn by_own_harness(a: i32) -> i32 {
    a + 1
}

pub fn by_thread(a: i32) -> i32 {
    a + 1
}

pub fn by_lazy_static(a: i32) -> i32 {
    a + 1
}

pub fn by_test_that_moves(a: i32) -> i32 {
    a + 1
}

pub fn by_fixture(a: i32) -> i32 {
    a + 1
}
