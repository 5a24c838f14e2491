fn main() {
    let code = format!("pub fn generated() -> i32 {{ {} + 0 }}", core_lib::in_the_build(2));
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/generated.rs", code).unwrap();
}
