pub fn heavy_fee() -> u32 {
    5
}
