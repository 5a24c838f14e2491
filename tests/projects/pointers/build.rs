fn main() {
    std::fs::write("built.txt", "built").unwrap();
    println!("cargo::rerun-if-changed=build.rs");
}
