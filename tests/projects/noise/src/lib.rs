macro_rules! info {
    ($($any:tt)*) => { let _ = format!($($any)*); };
}

pub fn quiet_logging(a: u32) {
    info!("{}", a + 1);
    eprintln!("{}", a + 1);
    debug_assert!(a > 1, "small");
}

pub fn quiet_capacity(a: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(a * 2);
    bytes.reserve(a + 1);
    bytes
}

pub fn quiet_reserving(bytes: &mut Vec<u8>) -> Result<(), ()> {
    bytes.try_reserve_exact(7).map_err(drop)?;
    Ok(())
}

pub fn quiet_platform() -> bool {
    size_of::<usize>() < 8
}

pub fn guarded(a: u8, b: u8) -> bool {
    if a != b { a > b } else { true }
}

#[test]
fn guards() {
    assert!(guarded(2, 1) && !guarded(1, 2));
}

pub fn quiet_messages(a: Option<u8>) -> Result<u8, String> {
    let _ = a.expect("a value");
    Err("no".to_owned())
}

pub fn quiet_panic() {
    panic!("broken {}", 1 + 2);
}

pub fn times_one(x: u32) -> u32 {
    x * 1
}

pub fn plus_zero(x: u32) -> u32 {
    x + 0
}

pub fn has_items(items: &[u8]) -> bool {
    items.len() > 0
}

pub fn already_none() -> Option<u8> {
    None
}

pub fn already_true() -> bool {
    true
}

pub struct Secret(pub u8);

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:02}", self.0 / 16)
    }
}

pub enum ParseError {
    Empty,
    Long,
}

impl ParseError {
    pub fn as_str(&self) -> &'static str {
        match self {
            ParseError::Empty => "it is empty",
            ParseError::Long => "it is too long",
        }
    }
}

pub fn only_asserts(a: u8) {
    assert!(a > 1);
    assert_ne!(a, 7);
}

#[cfg(any(test, feature = "extras"))]
pub fn helper(a: u8) -> u8 {
    a + 1
}

#[cfg(any(test, feature = "extras"))]
pub mod helpers {
    pub fn in_helpers(a: u8) -> u8 {
        a + 1
    }
}

pub fn tail(text: &str, at: usize) -> &str {
    text[at..].trim()
}
