// @generated
pub fn in_generated() -> bool {
    true
}
