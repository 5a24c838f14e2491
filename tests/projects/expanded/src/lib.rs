pub fn compares(age: u32, least: u32) -> bool {
    age < least
}

pub fn computes(price: u32, count: u32) -> u32 {
    price * count
}

pub fn guesses(due: u32, balance: u32) -> u32 {
    due.min(balance)
}
