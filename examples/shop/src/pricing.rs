mutest_runtime::mutate_module!();

pub fn discounted(total: f64) -> f64 {
    if total > 100.0 { total * 0.9 } else { total }
}

pub fn line_total(price: u32, quantity: u32) -> u32 {
    price * quantity
}

pub fn refund(paid: u32, fee: u32) -> u32 {
    paid.saturating_sub(fee)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_orders_get_a_discount() {
        assert_eq!(discounted(200.0), 180.0);
        assert_eq!(discounted(50.0), 50.0);
    }

    #[test]
    fn one_item_costs_its_price() {
        assert_eq!(line_total(1, 1), 1);
    }
}
