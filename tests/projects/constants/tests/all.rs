use subject::limits::ECHOED;
use subject::rules::*;

#[test]
fn seats() {
    assert!(fits(5) && !fits(9));
}

#[test]
fn germany() {
    assert_eq!(rates().next(), Some(&("DE", 19)));
}

#[test]
fn rows() {
    let (fees, grades) = tables();
    assert_eq!((fees.len(), fees[1], grades[0]), (3, ('b', 40), 'x'));
}

#[test]
fn text() {
    assert_eq!(shown(), "8");
}

#[test]
fn numbers() {
    let (echoed, ticket, _, sum, usual) = values();
    assert_eq!((echoed, ticket, sum, usual), (ECHOED, 3, 24, 6));
}
