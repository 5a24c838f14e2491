static mut COUNT: u32 = 0;

fn bump() -> u32 {
    unsafe {
        COUNT += 1;
        COUNT
    }
}

/// A primitive on the left is copied before the right is evaluated.
pub fn has_grown() -> bool {
    unsafe { COUNT < bump() }
}

pub fn share(total: u32, parts: u32) -> u32 {
    (total / parts) + 1
}

pub fn share_at(totals: &[u32], at: usize) -> u32 {
    ((totals[at] / totals[1])) + (u32::pow(totals[at], 1).min(totals[2]))
}

pub fn floor() -> i8 {
    -(128)
}

pub fn late(a: u32) -> u32 {
    let b;
    if a > 3 && { b = a - 1; true } { b * 2 } else { a + 7 }
}

#[test]
fn values() {
    assert!(has_grown());
    assert_eq!((floor(), late(5), late(1)), (i8::MIN, 8, 8));
}

#[test]
fn columns() {
    thread_local!(static COLUMN: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    std::panic::set_hook(Box::new(|panic| COLUMN.set(panic.location().unwrap().column())));
    let column = |run: fn() -> u32| std::panic::catch_unwind(run).map_err(|_| COLUMN.get());
    assert_eq!(column(|| share(1, 0)), Err(5));
    assert_eq!(column(|| share_at(&[1, 0], 0)), Err(5));
    assert_eq!(column(|| share_at(&[1, 0], 2)), Err(7));
    assert_eq!(column(|| share_at(&[1, 1], 0)), Err(63));
}
