#![allow(warnings, arithmetic_overflow)]

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};

pub mod generated;
include!("calls.rs");

thread_local!(static STORY: RefCell<String> = RefCell::default());

fn log(event: String) {
    STORY.with_borrow_mut(|story| *story += &(event + " "));
}

pub struct Noisy(u8, i64);

pub fn noisy(name: u8, seed: i64) -> Noisy {
    log(format!("+{name}"));
    Noisy(name, (seed % 5 + i64::from(name)) % 7)
}

impl Noisy {
    pub fn get(&self) -> i64 {
        self.1
    }

    pub fn borrow(&self) -> &i64 {
        &self.1
    }
}

impl Drop for Noisy {
    fn drop(&mut self) {
        log(format!("-{}", self.0));
    }
}

pub fn index(_: i64) -> usize {
    log("index".to_owned());
    0
}

pub fn show(value: impl ToString) -> String {
    log("show".to_owned());
    value.to_string()
}

pub fn tell(name: usize, place: usize, function: fn(i64) -> String) {
    for input in [-3, 0, 1, 2, 4, 11] {
        log(format!("={:?}", std::panic::catch_unwind(|| function(input)).ok()));
    }
    let (story, mut hasher) = (format!("f{name}: {}", STORY.take()), DefaultHasher::new());
    story.hash(&mut hasher);
    let (outside, hash) = (std::env::var("OUTSIDE").unwrap(), hasher.finish());
    std::fs::write(format!("{outside}/stories/{place}-{hash}"), story).unwrap();
    let parities = std::fs::read(format!("{outside}/parities")).unwrap();
    assert!(parities.get(name).is_none_or(|parity| u64::from(parity - b'0') == hash % 2));
}
