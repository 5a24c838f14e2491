pub fn fibonacci(n: usize, known: &mut [u64]) -> u64 {
    let is_known = known[n] != 0;
    if is_known {
        return known[n];
    }
    known[n] = match n {
        0 | 1 => 1,
        _ => fibonacci(n - 1, known) + fibonacci(n - 2, known),
    };
    known[n]
}

#[test]
fn takes_its_time() {
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert_eq!(fibonacci(35, &mut [0; 36]), 14_930_352);
}
