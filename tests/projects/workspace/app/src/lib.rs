include!(concat!(env!("OUT_DIR"), "/generated.rs"));

#[test]
fn uses_core() {
    assert_eq!([core_lib::double(2), generated()], [derive::four!(); 2]);
}
