fn in_unlinked_binary(a: i32) -> i32 {
    a + 1
}

fn main() {
    in_unlinked_binary(1);
}
