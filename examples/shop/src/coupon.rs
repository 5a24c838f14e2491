mutest_runtime::mutate_module!();

#[derive(Debug, PartialEq)]
pub enum CouponError {
    Unknown,
    Malformed,
}

/// The code `SAVE15` takes 15 percent off.
pub fn percent_off(code: &str) -> Result<u8, CouponError> {
    let digits = code.strip_prefix("SAVE").ok_or(CouponError::Unknown)?;
    let percent = digits.parse().or(Err(CouponError::Malformed))?;
    Ok(percent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_codes_take_something_off() {
        assert_eq!(percent_off("SAVE15"), Ok(15));
        assert!(percent_off("NOSAVE15").is_err());
    }
}
