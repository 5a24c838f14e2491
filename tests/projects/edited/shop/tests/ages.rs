fn grown_age() -> u32 {
    40
}

#[test]
fn children() {
    let text = std::fs::read_to_string("tests/child.txt").unwrap();
    assert!(shop::is_child(text.trim().parse().unwrap()));
}

#[test]
fn grown_ups() {
    assert!(shop::is_adult(grown_age()));
}
