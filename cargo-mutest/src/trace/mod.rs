//! What the tests reach and see with no mutant on.

pub mod effect;
pub mod facts;
