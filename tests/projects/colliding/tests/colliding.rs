fn hold(path: &str) {
    subject::unchecked(1);
    std::fs::File::create_new(path).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(20));
    std::fs::remove_file(path).unwrap();
}

#[test]
fn holds_a_file_outside() {
    hold(&(std::env::var("OUTSIDE").unwrap() + "/held"));
}

#[test]
fn holds_a_file_inside() {
    hold("held");
}
