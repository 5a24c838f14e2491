pub fn in_child() -> bool {
    true
}
