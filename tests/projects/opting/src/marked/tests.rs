fn helper() -> bool {
    true
}

#[test]
fn helps() {
    assert!(helper());
}
