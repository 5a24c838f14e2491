#![deny(warnings)]

use std::collections::HashSet;
use std::time::UNIX_EPOCH;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Admin,
    Guest,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    Short,
    Spaced,
}

pub fn quota(role: Role) -> u8 {
    if role == Role::Admin { 9 } else { 1 }
}

pub fn user_name(text: &str) -> Result<&str, Refusal> {
    if text.contains(' ') {
        return Err(Refusal::Spaced);
    }
    if text.len() < 3 { Err(Refusal::Short) } else { Ok(text) }
}

pub fn distinct(mut ids: Vec<u32>) -> usize {
    ids.sort();
    ids.dedup();
    ids.len()
}

pub fn share(total: u8, people: u8) -> u8 {
    total / people
}

pub fn expiry() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs() / 86_400 + 30
}

pub fn any_digit() -> Option<u32> {
    (0..10).collect::<HashSet<u32>>().into_iter().next().map(|digit| digit + 1)
}

pub fn save(name: &str) -> bool {
    std::fs::write(format!("{}/{name}", std::env::var("OUTSIDE").unwrap()), "").is_ok() && name.len() > 1
}

/// # Safety
/// `at` must be within the bytes.
pub unsafe fn after(bytes: &[u8], at: usize) -> u8 {
    let byte = unsafe { *bytes.get_unchecked(at) };
    byte + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn admins_get_more() {
        assert_eq!(quota(Role::Admin), 9);
    }

    #[test]
    fn counts_each_id_once() {
        let unrelated = 5;
        let ids = vec![7, 7, 9];
        assert_eq!(distinct(ids), 2, "{unrelated}");
    }

    #[test]
    fn runs() {
        expiry();
        any_digit();
    }

    #[test]
    fn saves() {
        assert!(save("kept"));
    }

    #[test]
    fn reads() {
        unsafe { after(&[1], 0) };
    }
}
