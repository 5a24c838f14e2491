//! Each function is right, and its test misses one thing.

pub mod model;
use model::{Bank, Error, Money, Order, Role};
use std::collections::HashMap;

pub fn role(name: Option<&str>) -> Result<Role, Error> {
    match name.ok_or(Error::Anonymous)? {
        "support" => Ok(Role::Support),
        "admin" => Ok(Role::Admin),
        _ => Err(Error::Forbidden),
    }
}

pub fn limit(role: Role) -> i64 {
    match role {
        Role::Admin => 900,
        Role::Clerk | Role::Support => 50,
        Role::Guest => 0,
    }
}

pub fn lock(role: Role, flag: bool) -> u8 {
    match (role, flag) {
        (_, true) => 1,
        (Role::Admin, false) => 2,
        (Role::Guest | Role::Clerk | Role::Support, false) => 3,
    }
}

pub fn prices(rows: &str) -> Result<Vec<u32>, Error> {
    rows.lines().map(|row| row.parse().map_err(|_| Error::Malformed)).collect()
}

pub fn pay(bank: &mut impl Bank, customer: &str, cents: i64) {
    bank.transfer(customer, "shop", cents);
}

pub fn is_domestic(order: &Order) -> bool {
    order.shipping_country == "DE"
}

pub fn gross(net: Money, shipping: Money) -> Money {
    net + shipping
}

pub fn redeem(codes: &mut HashMap<u8, String>, code: u8) -> Option<usize> {
    let name = codes.remove(&code)?;
    Some(name.len())
}

pub fn debit(balance: &mut i64, cents: i64) -> Result<(), Error> {
    if cents > *balance {
        return Err(Error::Forbidden);
    }
    *balance -= cents;
    Ok(())
}

pub struct Label {
    pub front: String,
    pub back: String,
}

/// Guesses here would move a value twice.
pub fn label(Label { front, back }: Label) -> (Vec<u8>, usize) {
    (front.into_bytes(), back.len())
}

#[test]
fn all() {
    struct Counted(i64);
    impl Bank for Counted {
        fn transfer(&mut self, _: &str, _: &str, cents: i64) {
            self.0 += cents;
        }
    }
    assert!(role(Some("support")).is_ok() && role(None).is_err());
    assert_eq!(role(Some("admin")), Ok(Role::Admin));
    assert_eq!([Role::Admin, Role::Clerk, Role::Guest].map(limit), [900, 50, 0]);
    assert_eq!(prices("1\n2"), Ok(vec![1, 2]));
    let mut bank = Counted(0);
    pay(&mut bank, "ann", 5);
    assert_eq!(bank.0, 5);
    assert!(is_domestic(&Order { billing_country: "DE".into(), shipping_country: "DE".into() }));
    assert_eq!(gross(Money(5), Money(0)), Money(5));
    assert_eq!(redeem(&mut HashMap::from([(1, "ab".to_owned())]), 1), Some(2));
    assert_eq!((debit(&mut 9, 1), debit(&mut 1, 9)), (Ok(()), Err(Error::Forbidden)));
}
