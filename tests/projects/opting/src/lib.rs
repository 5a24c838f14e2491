#![forbid(unsafe_code)]
#![deny(warnings)]

use mutest_runtime::mutate;

pub mod marked;
pub mod unmarked;

#[mutate]
pub fn lone() -> bool {
    true
}

#[mutate]
pub fn outer() -> bool {
    fn inner() -> bool {
        true
    }
    inner()
}

pub struct Cart;

#[mutate]
impl Cart {
    pub fn total(&self) -> bool {
        true
    }

    #[mutate(skip, reason = "shown only in logs")]
    pub fn skipped(&self) -> bool {
        true
    }
}

pub struct Till;

impl Till {
    #[mutate]
    pub fn open(&self) -> bool {
        true
    }

    pub fn not_opted_in(&self) -> bool {
        true
    }
}

#[mutate]
pub trait Priced {
    fn price(&self) -> bool {
        true
    }
}

#[mutate]
pub mod inline {
    pub fn in_module() -> bool {
        true
    }

    #[mutate(skip(literal, body))]
    pub fn no_literals(a: u32) -> u32 {
        a + 7
    }

    #[mutate(skip(body))]
    pub fn partly(a: u32, b: Option<u32>) -> u32 {
        #[mutate(skip)]
        let c = a + 1;
        match b {
            #[mutate(skip)]
            None => c - 1,
            Some(b) => b * c,
        }
    }

    #[cfg(any())]
    pub fn left_out_by_cfg() -> bool {
        true
    }

    #[cfg_attr(any(), mutants::skip)]
    pub fn skipped_for_cargo_mutants() -> bool {
        true
    }

    #[test]
    fn a_test() {
        assert_eq!(partly(1, Some(2)), 2 + 2);
    }
}
