use async_trait::async_trait;
use mutest_runtime::mutate;

#[async_trait]
pub trait Counter {
    async fn next(&self, a: u32) -> u32;
}

pub struct Above;
pub struct Below;

#[mutate]
#[async_trait]
impl Counter for Above {
    async fn next(&self, a: u32) -> u32 {
        a + 1
    }
}

#[async_trait]
#[mutate]
impl Counter for Below {
    async fn next(&self, a: u32) -> u32 {
        a + 1
    }
}

#[mutate]
#[tracing::instrument]
pub fn above(a: u32) -> u32 {
    tracing::info!(twice = a + a);
    a + 1
}

#[tracing::instrument]
#[mutate]
pub fn below(a: u32) -> u32 {
    a + 1
}

#[test]
fn counts() {
    use std::task::{Context, Poll, Waker};
    for mut future in [Above.next(1), Below.next(1)] {
        assert_eq!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())), Poll::Ready(2));
    }
    assert_eq!((above(1), below(1)), (2, 2));
}
