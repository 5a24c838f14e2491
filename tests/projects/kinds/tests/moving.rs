#[test]
#[allow(unused_unsafe)]
fn moves_and_clears_its_environment() {
    std::env::set_current_dir("/").unwrap();
    std::env::vars_os().for_each(|(name, _)| unsafe { std::env::remove_var(name) });
    assert_eq!(subject::by_test_that_moves(2), 3);
}
