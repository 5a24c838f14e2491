use std::future::Future;
use std::task::{Context, Poll, Waker};

pub fn in_closure(a: i32) -> i32 {
    Some(a).map(|a| a + a).unwrap()
}

pub async fn in_async(a: i32) -> i32 {
    async { a + a }.await
}

pub const fn in_const_fn(a: i32) -> i32 {
    a + a
}

pub fn in_vec(a: i32) -> Vec<i32> {
    vec![a + a]
}

pub fn in_format(a: i32) -> String {
    format!("{}", a + a)
}

pub fn in_guard(a: Option<i32>) -> bool {
    matches!(a, Some(b) if b + b == 4)
}

pub fn in_opaque(all: &[i32]) -> impl Iterator<Item = i32> + '_ {
    all.iter().filter(|a| a.is_positive()).map(|a| a + a)
}

const fn at_compile_time(a: usize) -> usize {
    a * a
}

pub const SIZE: usize = at_compile_time(2);

/// ```
/// const NINE: usize = subject::for_a_doctest(3);
/// assert_eq!(NINE, 9);
/// ```
pub const fn for_a_doctest(a: usize) -> usize {
    a * a
}

pub fn only_adds<T: std::ops::Add<Output = T>>(a: T, b: T) -> T {
    a + b
}

pub fn moves(text: String, early: bool) -> usize {
    if early {
        let length = text.into_bytes().len();
        return length;
    }
    text.len()
}

pub fn promoted() -> &'static [u8] {
    &[2]
}

pub fn regroups(a: i32, b: i32, c: i32) -> bool {
    (a as i64) >= 1 && a << 1 | b & c != 0 || a<1
}

pub fn has_its_own_macro(a: u8) -> u8 {
    macro_rules! total {
        ($($part:expr),*) => { 0 $(+ $part)* };
    }
    match a {
        0..=9 => total!(a, a),
        _ => 0,
    }
}

macro_rules! template {
    ($name:ident) => {
        pub fn $name() -> u8 {
            1
        }
    };
}
template!(made);

pub fn now<F: Future>(future: F) -> Poll<F::Output> {
    std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}

#[test]
fn values() {
    assert_eq!([in_closure(2), in_const_fn(2), in_vec(2)[0], only_adds(2, 2)], [4; 4]);
    assert_eq!(now(in_async(2)), Poll::Ready(4));
    assert_eq!(in_format(2), "4");
    assert!(in_guard(Some(2)));
    assert_eq!(in_opaque(&[2, -1]).collect::<Vec<_>>(), [4]);
    assert_eq!((SIZE, moves("ab".into(), true), promoted()), (4, 2, &[2][..]));
    assert!(regroups(1, 2, 3) && regroups(0, 0, 0));
}
