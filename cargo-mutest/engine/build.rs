//! Finds the lock file, whose versions the embedded crates are built from, and chooses the platform's code.

use std::path::Path;

fn main() {
    let manifest_folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let depth = Path::new(&manifest_folder)
        .ancestors()
        .position(|folder| folder.join("Cargo.lock").exists());
    let depth = depth.expect("cargo-mutest needs the Cargo.lock that it comes with");
    // It is relative, since cargo keeps this output when the sources move.
    println!(
        "cargo::rustc-env=MUTEST_LOCK_FILE={}Cargo.lock",
        "../".repeat(depth)
    );

    // With the variable, the code for other systems can be tested on Linux.
    let is_linux = std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux");
    if !is_linux || std::env::var_os("MUTEST_PORTABLE").is_some() {
        println!("cargo::rustc-cfg=portable");
    }
    println!("cargo::rustc-check-cfg=cfg(portable)\ncargo::rerun-if-env-changed=MUTEST_PORTABLE");
}
