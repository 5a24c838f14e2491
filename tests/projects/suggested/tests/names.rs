use subject::{Refusal, user_name};

#[test]
fn refuses_bad_names() -> Result<(), Refusal> {
    for name in ["a b c", "a"] {
        assert!(user_name(name).is_err());
    }
    user_name("alice")?;
    Ok(())
}
