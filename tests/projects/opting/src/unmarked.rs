pub fn in_unmarked() -> bool {
    true
}
