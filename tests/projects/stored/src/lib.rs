pub fn is_adult(age: u32) -> bool {
    age >= 18
}

#[test]
fn adults() {
    assert!(is_adult(25));
    assert!(!is_adult(16));
}
