//! Reads primitives without a trait bound, which would change inference and fail in generics.

use mutest_protocol::value::Value;
use std::any::TypeId;

/// A borrowed value of any type. Only this much is compiled, unoptimised, into the user's crate.
#[derive(Clone, Copy)]
pub struct Erased(TypeId, *const ());

impl Erased {
    #[inline(always)]
    pub fn of<T: ?Sized>(value: &T) -> Erased {
        Erased(typeid::of::<T>(), value as *const T as *const ())
    }

    /// # Safety
    /// The value must still be borrowed.
    unsafe fn read_as<T: Copy + 'static>(self) -> Option<T> {
        let Erased(kind, at) = self;
        if kind == TypeId::of::<T>() {
            Some(*at.cast::<T>())
        } else if kind == TypeId::of::<&T>() || kind == TypeId::of::<&mut T>() {
            Some(**at.cast::<&T>())
        } else if kind == TypeId::of::<&&T>() || kind == TypeId::of::<&&mut T>() {
            Some(***at.cast::<&&T>())
        } else if kind == TypeId::of::<&&&T>() {
            Some(****at.cast::<&&&T>())
        } else {
            None
        }
    }

    /// # Safety
    /// The value must still be borrowed.
    pub unsafe fn read(self) -> Option<Value> {
        macro_rules! first_of {
            ($($kind:ty)*) => { None$(.or_else(|| self.read_as::<$kind>().map(Value::from)))* };
        }
        first_of!(usize u8 u32 u64 u16 u128 i32 i64 isize i8 i16 i128 bool char f64 f32)
    }
}

#[test]
fn only_primitives_and_references_to_them_are_read() {
    fn read<T>(value: T) -> Option<Value> {
        // SAFETY: the value outlives the call.
        unsafe { Erased::of(&value).read() }
    }
    let through = [
        read::<&u8>(&7),
        read(&mut 7_u8),
        read::<&&u8>(&&7),
        read(&&mut 7_u8),
        read::<&&&u8>(&&&7),
    ];
    assert_eq!(through, [Some(7_u8.into()); 5]);
    assert_eq!([read("7"), read(Some(7_u8)), read([7_u8])], [None; 3]);
}
