fn by_binary(a: i32) -> i32 {
    a + 1
}

fn by_binary_found_beside_the_test(a: i32) -> i32 {
    a + 1
}

fn by_child_without_environment(a: i32) -> i32 {
    a + 1
}

fn main() {
    let function = match std::env::args().nth(1).as_deref() {
        Some("beside") => by_binary_found_beside_the_test,
        Some("bare") => by_child_without_environment,
        _ => by_binary,
    };
    print!("{}", function(2));
}
