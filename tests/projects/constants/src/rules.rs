use crate::limits::{self, Policy, SEATS as MOST, SHOWN};
use std::sync::atomic::Ordering;

pub fn fits(seats: u32) -> bool {
    seats <= MOST
}

pub fn rates() -> impl Iterator<Item = &'static (&'static str, u32)> {
    limits::VAT.iter()
}

pub fn tables() -> (&'static [(char, u32)], &'static [char]) {
    (limits::FEES, limits::GRADES)
}

pub fn shown() -> String {
    format!("{SHOWN}")
}

pub fn values() -> (u32, u8, u32, u32, u32) {
    const LOCAL: u32 = 20;
    let ticket = limits::TICKET.load(Ordering::Relaxed);
    (limits::ECHOED, ticket, *limits::DOUBLE, Policy::STRICT.0 + LOCAL, Policy::default().0)
}

pub fn unread() -> u8 {
    limits::NEARLY_FULL
}

pub fn fixed(n: u32) -> (bool, &'static [u32], u32, usize) {
    let is_special = matches!(n, limits::IN_PATTERN);
    (is_special, &[limits::PROMOTED], limits::IN_DOCTEST, limits::other::SEATS)
}
