use std::time::Duration;

/// The binary starts with no environment, after its parent has gone.
#[test]
fn runs_an_orphan() {
    let output = std::env::temp_dir().join("output");
    let script = r#"(sleep 0.1; exec "$0" > "$1") &"#;
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_subject")]).arg(&output).env_clear().status().unwrap();
    for _ in 0..200 {
        match std::fs::read_to_string(&output) {
            Ok(text) if !text.is_empty() => return assert_eq!(text, "3\n"),
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    panic!("no output");
}
