#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Guest,
    Clerk,
    Support,
    Admin,
}

#[derive(Debug, PartialEq)]
pub enum Error {
    Anonymous,
    Forbidden,
    Malformed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Money(pub i64);

impl std::ops::Add for Money {
    type Output = Money;

    fn add(self, other: Money) -> Money {
        Money(self.0 + other.0)
    }
}

pub struct Order {
    pub billing_country: String,
    pub shipping_country: String,
}

pub trait Bank {
    fn transfer(&mut self, from: &str, to: &str, cents: i64);
}
