//! A small shop whose tests all pass and leave gaps on purpose, for mutest to find.

pub mod auth;
pub mod coupon;
pub mod pricing;
