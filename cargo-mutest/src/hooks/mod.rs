//! Our binary in the place of other programs.

pub mod shim;
pub mod wrapper;
