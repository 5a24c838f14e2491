pub fn huge(a: u128, b: u128) -> bool {
    a > b
}

pub fn generic<T: PartialOrd>(a: &T, b: &T) -> bool {
    a < b
}

pub fn letter(c: char) -> bool {
    c >= 'a'
}

pub fn nan(a: f64, b: f64) -> bool {
    a < b
}

pub fn overflows(a: u8, b: u8) -> bool {
    std::panic::catch_unwind(|| a + b).is_ok()
}

pub fn increments(count: u32) -> u32 {
    count + 1
}

pub fn both(a: bool, b: bool) -> bool {
    a && b
}

pub fn strings(a: &str, b: &str) -> bool {
    a < b
}

pub fn branchy(a: i32) -> i32 {
    if a.is_negative() { a * 2 + 1 } else { a }
}

pub fn saves(log: &mut Vec<u8>) -> bool {
    log.clear();
    log.is_empty()
}

pub fn counts(calls: &mut Vec<u8>) -> bool {
    calls.clear();
    calls.is_empty()
}

pub fn larger(a: u8, b: u8) -> u8 {
    if a > b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compares_numbers() {
        assert!(huge(u128::MAX, u128::MAX - 1) && generic(&-3, &4) && letter('c') && !letter('Z'));
        assert!(!nan(f64::NAN, 1.0) && both(true, true) && saves(&mut vec![1]));
        assert_eq!((branchy(1), larger(1, 2), larger(2, 1)), (1, 2, 2));
    }

    #[test]
    fn compares_strings() {
        assert!(strings(&std::env::var("SECRET").unwrap_or_default(), "z"));
    }

    #[test]
    fn does_not_look() {
        increments(4);
        overflows(200, 100);
    }

    #[test]
    fn checks_the_effect() {
        let mut calls = vec![1];
        assert!(counts(&mut calls) && calls.is_empty());
    }
}
