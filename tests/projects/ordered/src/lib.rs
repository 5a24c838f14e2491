pub fn is_adult(age: u32) -> bool {
    age >= 18
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    static ADMITTED: AtomicBool = AtomicBool::new(false);

    #[test]
    fn a_admits() {
        ADMITTED.store(super::is_adult(25), SeqCst);
    }

    #[test]
    fn b_needs_a() {
        assert!(ADMITTED.load(SeqCst));
    }
}
