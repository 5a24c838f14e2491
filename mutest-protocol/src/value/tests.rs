//! Holds our arithmetic to the compiler's. A wrong "same value" would skip a test that kills.

use super::{Operator, Relation, Value};

fn value(primitive: impl Into<Value>) -> Value {
    primitive.into()
}

/// Our result of `left SIGN right`.
fn apply(left: impl Into<Value>, sign: &str, right: impl Into<Value>) -> Option<Value> {
    value(left).apply(Operator::of(sign).unwrap(), value(right))
}

fn relation(code: &str) -> Relation {
    Relation::of(code).unwrap()
}

#[test]
fn integers_agree_with_checked_arithmetic() {
    macro_rules! check_pair {
        ($a:ident, $b:ident) => {
            let distance = u32::try_from($b as i128).ok();
            for (sign, expected) in [
                ("+", $a.checked_add($b)),
                ("-", $a.checked_sub($b)),
                ("*", $a.checked_mul($b)),
                ("/", $a.checked_div($b)),
                ("%", $a.checked_rem($b)),
                ("&", Some($a & $b)),
                ("|", Some($a | $b)),
                ("^", Some($a ^ $b)),
                ("<<", distance.and_then(|bits| $a.checked_shl(bits))),
                (">>=", distance.and_then(|bits| $a.checked_shr(bits))),
            ] {
                let result = apply($a, sign, $b);
                assert_eq!(result, expected.map(value), "{} {sign} {}", $a, $b);
            }
            assert_eq!(value($a).distance(value($b)), $a.abs_diff($b) as u128);
            assert_eq!(value($a).is(value($b)), $a == $b);
        };
    }
    macro_rules! check {
        ($($integer:ident)*) => {$(
            let samples = [$integer::MIN, !0, 0, 1, 3, 7, $integer::BITS as _, $integer::MAX];
            for a in samples {
                assert_eq!(value(a).to_string(), a.to_string());
                for b in samples {
                    check_pair!(a, b);
                }
            }
        )*};
    }
    check!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
}

#[test]
fn floats_keep_their_width_their_sign_and_nan() {
    macro_rules! check {
        ($float:ident) => {
            let a: $float = 0.7;
            let b: $float = 0.2;
            for (sign, expected) in [
                ("+", a + b),
                ("-", a - b),
                ("*", a * b),
                ("/", a / b),
                ("%", a % b),
            ] {
                let result = apply(a, sign, b).unwrap();
                assert_eq!(result.to_string(), format!("{expected:?}"));
            }
            assert_eq!(apply(1, "<<", a), None);
            assert_eq!(apply(a, "<<", 1), None);

            let zero: $float = 0.0;
            assert!(value(a).is(value(a)));
            assert!(!value(zero).is(value(-zero)));
            assert!(!value($float::NAN).is(value($float::NAN)));

            let distance_to = |other: $float| value(a).distance(value(other));
            assert!(distance_to(0.8) < distance_to(b));
            assert!(distance_to(b) < distance_to(9.0));
        };
    }
    check!(f32);
    check!(f64);
}

#[test]
fn bools_have_only_the_bitwise_operators() {
    for a in [false, true] {
        for b in [false, true] {
            assert_eq!(apply(a, "&", b), Some(value(a & b)));
            assert_eq!(apply(a, "|", b), Some(value(a | b)));
            assert_eq!(apply(a, "^", b), Some(value(a ^ b)));
            assert_eq!(apply(a, "+", b), None);
            assert_eq!(value(a).distance(value(b)), u128::from(a != b));
        }
        assert_eq!(value(a).to_string(), a.to_string());
    }
}

#[test]
fn a_letter_is_shown_as_a_literal_and_measured_by_its_code() {
    assert_eq!(value('\n').to_string(), "'\\n'");
    assert_eq!(value('a').distance(value('d')), 3);
}

#[test]
fn relations_agree_with_the_operators() {
    for (a, b) in [(-1.0, 2.0), (-2.0, -3.0), (0.0, -0.0), (f64::NAN, 1.0)] {
        let order = value(a).order(value(b));
        for (code, expected) in [
            ("<", a < b),
            ("<=", a <= b),
            (">", a > b),
            (">=", a >= b),
            ("==", a == b),
            ("!=", a != b),
            ("true", true),
            ("false", false),
        ] {
            assert_eq!(relation(code).holds(order), expected, "{a} {code} {b}");
            assert_eq!(relation(code).is_inequality(), code.starts_with(['<', '>']));
        }
    }
    assert!(Relation::Less.holds(value(-1).order(value(1))));
}

#[test]
fn a_boundary_is_a_change_that_only_equal_sides_show() {
    let is_boundary = |from, to| relation(from).is_boundary_of(relation(to));
    assert!(is_boundary("<", "<="));
    assert!(is_boundary(">=", ">"));
    assert!(is_boundary("==", "false"));
    assert!(!is_boundary("<", ">"));
    assert!(!is_boundary("<=", "=="));
    assert!(!is_boundary(">", "false"));
}

#[test]
fn a_literal_takes_the_type_of_the_value_beside_it() {
    for (beside, literal) in [
        (value(0.1_f32), "0.1"),
        (value(0.1), "0.1"),
        (value(-3_i8), "-3"),
        (value(3_u8), "3"),
    ] {
        assert_eq!(beside.read_literal(literal), Some(beside));
    }
    assert_eq!(value(true).read_literal("false"), Some(value(false)));
    assert_eq!(value(1_u8).read_literal("-1"), None);
    for beside in [value(-1_i8), value(1.0_f32), value(1.0), value(true)] {
        assert_eq!(beside.read_literal("x"), None);
    }
}

#[test]
fn only_a_whole_sign_names_an_operator_or_a_relation() {
    for sign in ["&&", "<", "?"] {
        assert!(Operator::of(sign).is_none(), "{sign}");
    }
    assert!(Relation::of("=").is_none());
}
