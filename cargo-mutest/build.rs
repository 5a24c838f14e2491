//! Finds the lock file, whose versions the embedded crates are built from. A package has its own.

use std::path::Path;

fn main() {
    let manifest_folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let mut locks = Path::new(&manifest_folder).ancestors().map(|folder| folder.join("Cargo.lock"));
    let lock = locks.find(|lock| lock.exists()).expect("cargo-mutest needs the Cargo.lock that it comes with");
    println!("cargo::rustc-env=MUTEST_LOCK_FILE={}", lock.display());
    println!("cargo::rerun-if-changed=build.rs");
}
