use std::sync::atomic::AtomicU8;
use std::sync::LazyLock;

pub const SEATS: u32 = 5;
pub const ECHOED: u32 = 7;
pub const SHOWN: u32 = 8;
pub const UNNAMED: u32 = 9;
pub const VAT: [(&str, u32); 2] = [("DE", 19), ("HU", 27)];
pub const FEES: &[(char, u32)] = &[('a', 30), ('b', 40), ('c', 50)];
pub static GRADES: &[char] = &['x', 'y'];
pub const NEARLY_FULL: u8 = 254 + 1;
pub static TICKET: AtomicU8 = AtomicU8::new(3);
pub static DOUBLE: LazyLock<u32> = LazyLock::new(|| SEATS * 2);

pub const IN_PATTERN: u32 = 11;
pub const PROMOTED: u32 = 12;
/// ```
/// assert_eq!(subject::limits::IN_DOCTEST, 13);
/// ```
pub const IN_DOCTEST: u32 = 13;

pub mod other {
    /// This one is the length of an array, and its namesake is not.
    pub const SEATS: usize = 2;
    pub type Row = [u8; SEATS];
}

pub struct Policy(pub u32);

impl Policy {
    pub const STRICT: Self = Self(4);
}

impl Default for Policy {
    fn default() -> Self {
        Policy(6)
    }
}
