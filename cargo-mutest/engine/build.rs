//! Finds the lock file, and chooses between the code for Linux and that for other systems.

use std::env;
use std::path::Path;

fn main() {
    export_lock_file();
    choose_platform();
}

/// Sets `MUTEST_LOCK_FILE` to the path of the nearest `Cargo.lock`. The crates that mutest embeds
/// are later built with the versions in that file.
fn export_lock_file() {
    let manifest_folder = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let levels_up = Path::new(&manifest_folder)
        .ancestors()
        .position(|folder| folder.join("Cargo.lock").exists())
        .expect("cargo-mutest needs the Cargo.lock that it comes with");
    // The path is relative, since cargo keeps this output when the sources move.
    let folder = "../".repeat(levels_up);
    println!("cargo::rustc-env=MUTEST_LOCK_FILE={folder}Cargo.lock");
}

/// Sets `cfg(portable)` on every system but Linux. The variable `MUTEST_PORTABLE` sets it on Linux
/// too, so that the code for other systems can be tested there.
///
/// Otherwise it sets `cfg(seccomp)` for the processors whose system calls mutest has listed.
fn choose_platform() {
    println!("cargo::rustc-check-cfg=cfg(portable, seccomp)");
    println!("cargo::rerun-if-env-changed=MUTEST_PORTABLE");
    let is_linux = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux");
    if !is_linux || env::var_os("MUTEST_PORTABLE").is_some() {
        println!("cargo::rustc-cfg=portable");
    } else if has_listed_calls() {
        println!("cargo::rustc-cfg=seccomp");
    }
}

fn has_listed_calls() -> bool {
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    matches!(target("ARCH").as_str(), "x86_64" | "aarch64")
        && target("POINTER_WIDTH") == "64"
        && target("ENDIAN") == "little"
}
