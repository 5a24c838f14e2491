pub fn by_path(a: i32) -> i32 {
    a + 1
}
