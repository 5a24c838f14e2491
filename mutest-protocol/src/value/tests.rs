//! A wrong "same value" here would skip a test that kills, so the arithmetic is held to the compiler's.

use super::{Operator, Relation, Value};

fn number(value: impl Into<Value>) -> Value {
    value.into()
}

fn operators(signs: &str) -> impl Iterator<Item = Operator> + '_ {
    signs.split(' ').map(|sign| Operator::of(sign).unwrap())
}

fn shown(result: Option<Value>) -> Option<String> {
    result.map(|number| number.to_string())
}

#[test]
fn integers_agree_with_checked_arithmetic() {
    macro_rules! check {
        ($($kind:ty)*) => {$(
            let samples: [$kind; 8] = [<$kind>::MIN, !0, 0, 1, 3, 7, <$kind>::BITS as _, <$kind>::MAX];
            for (a, b) in samples.iter().flat_map(|&a| samples.map(|b| (a, b))) {
                let by = u32::try_from(b as i128).ok();
                let (left, right) = (by.and_then(|by| a.checked_shl(by)), by.and_then(|by| a.checked_shr(by)));
                let results = [
                    a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b), a.checked_rem(b),
                    Some(a & b), Some(a | b), Some(a ^ b), left, right,
                ];
                for (operator, expected) in operators("+ - * / % & | ^ << >>=").zip(results) {
                    let result = shown(number(a).apply(operator, number(b)));
                    assert_eq!(result, expected.map(|n| n.to_string()), "{a} {operator:?} {b}");
                }
                assert_eq!(number(a).distance(number(b)), a.abs_diff(b) as u128);
                assert_eq!(number(a).is(number(b)), a == b);
            }
        )*};
    }
    check!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
}

#[test]
fn floats_keep_their_width_their_sign_and_nan() {
    macro_rules! check {
        ($($kind:ty)*) => {$(
            let (a, b): ($kind, $kind) = (0.7, 0.2);
            for (operator, expected) in operators("+ - * / %").zip([a + b, a - b, a * b, a / b, a % b]) {
                assert_eq!(shown(number(a).apply(operator, number(b))), Some(format!("{expected:?}")));
            }
            assert!(number(a).is(number(a)) && !number(0.0 as $kind).is(number(-0.0 as $kind)));
            assert!(!number(<$kind>::NAN).is(number(<$kind>::NAN)));
            let from_a = |other: $kind| number(a).distance(number(other));
            assert!(from_a(0.8) < from_a(b) && from_a(b) < from_a(9.0));
            assert!(number(1).apply(Operator::ShiftLeft, number(a)).is_none() && number(a).apply(Operator::ShiftLeft, number(1)).is_none());
        )*};
    }
    check!(f32 f64);
}

#[test]
fn bools_and_letters() {
    for (a, b) in [(false, false), (false, true), (true, false), (true, true)] {
        for (operator, expected) in
            operators("& | ^ +").zip([Some(a & b), Some(a | b), Some(a ^ b), None])
        {
            assert_eq!(
                shown(number(a).apply(operator, number(b))),
                expected.map(|value| value.to_string())
            );
        }
        assert_eq!(number(a).distance(number(b)), u128::from(a != b));
    }
    assert_eq!(
        (
            number('\n').to_string().as_str(),
            number('a').distance(number('d'))
        ),
        ("'\\n'", 3)
    );
}

#[test]
fn relations_agree_with_the_operators() {
    for (a, b) in [(-1.0, 2.0), (-2.0, -3.0), (0.0, -0.0), (f64::NAN, 1.0)] {
        let expected = [a < b, a <= b, a > b, a >= b, a == b, a != b, true, false];
        for (code, expected) in "< <= > >= == != true false".split(' ').zip(expected) {
            let relation = Relation::of(code).unwrap();
            assert_eq!(
                relation.holds(number(a).order(number(b))),
                expected,
                "{a} {code} {b}"
            );
            assert_eq!(relation.is_inequality(), code.starts_with(['<', '>']));
        }
    }
    assert!(Relation::Less.holds(number(-1).order(number(1))));
}

#[test]
fn a_boundary_is_a_change_that_only_equal_sides_show() {
    let is_boundary = |from, to| {
        Relation::of(from)
            .unwrap()
            .is_boundary_of(Relation::of(to).unwrap())
    };
    assert!(is_boundary("<", "<=") && is_boundary(">=", ">") && is_boundary("==", "false"));
    assert!(!is_boundary("<", ">") && !is_boundary("<=", "==") && !is_boundary(">", "false"));
}

#[test]
fn a_literal_takes_the_type_of_the_value_beside_it() {
    for (value, literal) in [
        (number(0.1_f32), "0.1"),
        (number(0.1), "0.1"),
        (number(-3_i8), "-3"),
        (number(3_u8), "3"),
    ] {
        assert_eq!(value.read_literal(literal), Some(value));
    }
    assert_eq!(
        [
            number(true).read_literal("false"),
            number(1_u8).read_literal("-1")
        ],
        [Some(number(false)), None]
    );
    assert_eq!(
        [number(-1_i8), number(1.0_f32), number(1.0), number(true)].map(|it| it.read_literal("x")),
        [None; 4]
    );
}

#[test]
fn only_a_whole_sign_names_an_operator_or_a_relation() {
    for sign in ["&&", "<", "?"] {
        assert!(Operator::of(sign).is_none(), "{sign}");
    }
    assert!(Relation::of("=").is_none());
}
