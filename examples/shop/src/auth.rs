mutest_runtime::mutate_module!();

const MAX_ATTEMPTS: u32 = 3;

pub fn is_adult(age: u32) -> bool {
    age >= 18
}

pub fn record_attempt(count: u32) -> u32 {
    count + 1
}

pub fn is_locked_out(attempts: u32) -> bool {
    attempts >= MAX_ATTEMPTS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_adults_may_buy() {
        assert!(!is_adult(16));
        assert!(is_adult(25));
    }

    #[test]
    fn records_an_attempt() {
        record_attempt(2);
    }

    #[test]
    fn locks_out_at_the_third_attempt() {
        assert!(!is_locked_out(2));
        assert!(is_locked_out(3));
        assert!(is_locked_out(4));
    }
}
