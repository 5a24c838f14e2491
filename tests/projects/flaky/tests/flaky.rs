use std::io::{Seek, Write};

/// With `FAILS=2/3`, it fails on runs 2, 5, 8 and so on, counted from 0.
#[test]
fn sometimes() {
    subject::unchecked(1);
    let path = std::env::var("OUTSIDE").unwrap() + "/runs";
    let mut runs = std::fs::File::options().create(true).append(true).open(path).unwrap();
    runs.write_all(b".").unwrap();
    let fails: Vec<u64> = std::env::var("FAILS").unwrap().split('/').map(|n| n.parse().unwrap()).collect();
    assert_ne!((runs.stream_position().unwrap() - 1) % fails[1], fails[0]);
}
