#[test]
fn cleans() {
    let case = concat!(env!("CARGO_TARGET_TMPDIR"), "/case");
    std::fs::create_dir(case).unwrap();
    subject::clean(true);
    subject::unchecked(1);
    assert!(["precious.txt", "built.txt"].iter().all(|name| std::fs::exists(name).unwrap()));
    std::fs::remove_dir(case).unwrap();
}
