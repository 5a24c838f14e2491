fn main() {
    assert_eq!(subject::by_own_harness(2), 3);
}
