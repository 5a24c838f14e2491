use std::process::Command;
use std::sync::LazyLock;
use subject::*;

static THREE: LazyLock<i32> = LazyLock::new(|| by_lazy_static(2));

#[test]
fn first_to_touch() {
    let _ = *THREE;
}

#[test]
fn second_to_touch() {
    assert_eq!(*THREE, 3);
}

#[test]
fn on_a_thread() {
    assert_eq!(std::thread::spawn(|| by_thread(2)).join().unwrap(), 3);
}

#[test]
fn starts_the_binary() {
    assert_eq!(Command::new(env!("CARGO_BIN_EXE_subject")).output().unwrap().stdout, b"3");
}

#[test]
fn finds_the_binary() {
    let binary = std::env::current_exe().unwrap().parent().unwrap().with_file_name("subject");
    assert_eq!(Command::new(binary).arg("beside").output().unwrap().stdout, b"3");
}

#[test]
fn clears_the_environment_of_a_child() {
    assert_eq!(Command::new(env!("CARGO_BIN_EXE_subject")).arg("bare").env_clear().output().unwrap().stdout, b"3");
}

#[test]
fn reads_a_fixture() {
    assert_eq!(std::env::var("CARGO_PKG_NAME").unwrap(), "subject");
    assert_eq!(by_fixture(2).to_string(), std::fs::read_to_string("tests/three.txt").unwrap().trim());
}

#[test]
fn odd_modules() {
    assert_eq!((elsewhere::by_path(2), by_include(2)), (3, 3));
}
