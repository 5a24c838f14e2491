//! Each runaway ends by itself, should the guard against it ever fail.

use std::io::{BufRead, Write};
use std::time::{Duration, Instant};

pub fn spin(is_safe: bool) {
    if is_safe {
        return;
    }
    let end = Instant::now() + Duration::from_secs(60);
    while let Some(_) = end.checked_duration_since(Instant::now()) {}
}

pub fn recurse(is_safe: bool) {
    if is_safe {
        return;
    }
    recurse(is_safe)
}

pub fn deadlock(is_safe: bool) {
    if is_safe {
        return;
    }
    let lock = std::sync::Mutex::new(());
    let _both = (lock.lock(), lock.lock());
}

pub fn sleep(is_safe: bool) {
    if is_safe {
        return;
    }
    std::thread::sleep(Duration::from_secs(60));
}

pub fn flood(is_safe: bool) {
    if is_safe {
        return;
    }
    (0..2000).for_each(|_| std::io::stderr().write_all(&[b'x'; 1 << 20]).unwrap());
}

pub fn read_input(is_safe: bool) {
    if is_safe {
        return;
    }
    std::io::stdin().lock().lines().next().unwrap().unwrap();
}

pub fn abort(is_safe: bool) {
    if is_safe {
        return;
    }
    std::process::abort();
}

pub fn allocate(is_safe: bool) {
    if is_safe {
        return;
    }
    (0..2000).for_each(|_| std::mem::forget(vec![1_u8; 1 << 20]));
}

#[test]
fn is_safe() {
    [spin, recurse, deadlock, sleep, flood, read_input, abort, allocate].iter().for_each(|function| function(true));
}
