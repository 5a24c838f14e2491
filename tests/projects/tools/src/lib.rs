/// ```
/// assert!(subject::only_documented());
/// ```
pub fn only_documented() -> bool {
    true
}

pub fn wait(mut done: bool) {
    while !done {
        done = true;
    }
}

pub fn untested() -> Option<u8> {
    Some(u8::MAX)
}

#[test]
fn waits() {
    wait(false);
}
