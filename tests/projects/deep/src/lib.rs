pub fn depth(n: u64) -> u64 {
    if n == 0 {
        return 0;
    }
    (depth(n - 1) + n * 2 - n - n + 1) % 1_000_000
}

#[test]
fn goes_deep() {
    assert_eq!(depth(20_000), 20_000);
}
