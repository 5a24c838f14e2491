pub fn double(a: i32) -> i32 {
    a + a
}
