pub fn double(a: i32) -> i32 {
    a + a
}

pub fn in_the_build(a: i32) -> i32 {
    a + a
}
