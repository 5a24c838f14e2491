pub fn by_include(a: i32) -> i32 {
    a + 1
}
