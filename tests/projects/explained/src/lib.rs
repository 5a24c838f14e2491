pub fn mirrored(age: u8) -> bool {
    18 <= age
}

pub fn is_code(code: u32) -> bool {
    code != 404
}

pub fn is_later(a: &str, b: &str) -> bool {
    a > b
}

pub fn is_less(a: f32, b: f32) -> bool {
    a < b
}

pub fn either(a: bool, b: bool) -> bool {
    a || b
}

pub fn area(width: u32, height: u32) -> u32 {
    width * height
}

pub fn ignored(a: i8, on: bool, text: &str) -> (i8, i8, bool) {
    (-a, a / a, !on && text.starts_with('a'))
}

pub fn checked(items: &[u8], log: &mut Vec<u8>) -> Option<u8> {
    if items.is_empty() {
        return None;
    }
    log.clear();
    items.first().copied()
}

pub fn grade(points: u8, strict: bool) -> u8 {
    if strict {
        return match points {
            1..=5 => points,
            _ => u8::MAX,
        };
    }
    if points.is_power_of_two() {
        return points >> 1;
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compares() {
        assert!(mirrored(30) && is_code(200) && is_code(500) && is_later("b", "a") && !is_less(f32::NAN, 0.5));
        assert!(either(false, true) && !either(false, false));
    }

    #[test]
    fn computes() {
        assert_eq!((area(3, 1), grade(3, true)), (3, 3));
        assert_eq!([checked(&[], &mut vec![]), checked(&[7], &mut vec![])], [None, Some(7)]);
    }

    #[test]
    fn computes_more() {
        assert_eq!(area(0, 9), 0);
        assert!(checked(&[1], &mut vec![]).is_some());
        ignored(4, false, "a");
    }
}
