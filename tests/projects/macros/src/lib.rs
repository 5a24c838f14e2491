use std::task::{ready, Poll};

macro_rules! doubling {
    ($($name:ident: $kind:ty),*) => {$(
        pub fn $name(a: $kind) -> $kind {
            a + a
        }
    )*};
}
doubling!(twice_small: u8, twice_large: u64);

pub struct Sum(pub i32, pub i32);

macro_rules! summing {
    ($owner:ident, $($field:tt)*) => {
        impl $owner {
            pub fn total(&self) -> i32 {
                let mut total = 7 * 3;
                $(total += self.$field * 2;)*
                total
            }
        }
    };
}
summing!(Sum, 0 1);

#[macro_export]
macro_rules! exported {
    () => {
        pub fn elsewhere() -> u8 {
            1 + 2
        }
    };
}

macro_rules! gated {
    ($($item:item)*) => { $(#[cfg(all())] $item)* };
}
gated! {
    pub fn inside(a: u8) -> u8 {
        a - 1
    }
}

macro_rules! strict {
    (fn $name:ident($a:ident) $body:block) => { pub fn $name($a: u8) -> u8 $body };
}
strict! {
    fn plain(a) { a }
}

cfg_if::cfg_if! {
    if #[cfg(any())] {
        pub fn chosen(a: u8) -> u8 { a + 1 }
    } else {
        pub fn chosen(a: u8) -> u8 { a * 3 }
    }
}

pub fn among_statements(a: u8) -> u8 {
    cfg_if::cfg_if! {
        if #[cfg(any())] { let b = a + 1; } else { let b = a * 3; }
    }
    b
}

pin_project_lite::pin_project! {
    pub struct Guard<'a> { count: &'a std::cell::Cell<u8> }

    impl PinnedDrop for Guard<'_> {
        fn drop(this: Pin<&mut Self>) {
            this.count.set(this.count.get() - 1);
        }
    }
}

pub fn polled(a: Poll<u8>) -> Poll<u8> {
    Poll::Ready(ready!(a.map(|a| a / 2)))
}

pub enum Refusal {
    Early,
    Late,
}

macro_rules! bail {
    ($error:expr) => {
        return Err($error)
    };
}

pub fn bails(hour: u8) -> Result<(), Refusal> {
    if hour < 8 {
        bail!(Refusal::Early);
    }
    Ok(())
}

pub async fn selects(a: u8) -> u8 {
    tokio::select! {
        biased;
        b = async { a }, if a > 1 => b * 2,
        else => { a + 10 }
    }
}

#[test]
fn all() {
    assert_eq!((twice_small(0), twice_large(2), Sum(1, 2).total()), (0, 4, 27));
    assert_eq!((inside(3), plain(3), chosen(3), among_statements(3)), (2, 3, 9, 9));
    let count = std::cell::Cell::new(2);
    drop(Guard { count: &count });
    assert_eq!((count.get(), polled(Poll::Ready(6))), (1, Poll::Ready(3)));
    assert!(matches!(bails(7), Err(Refusal::Early)));
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    let mut now = |a| std::future::Future::poll(std::pin::pin!(selects(a)), &mut context);
    assert_eq!([now(4), now(1)], [Poll::Ready(8), Poll::Ready(11)]);
}
