//! Reads a value if it is a primitive, whatever its type is.
//!
//! A trait bound would be simpler, but it would change type inference and fail in generic code.

use mutest_protocol::value::Value;
use std::any::TypeId;

/// A borrowed value of any type. Only [`Erased::of`] is compiled, unoptimised, into the user's
/// crate.
#[derive(Clone, Copy)]
pub struct Erased {
    type_id: TypeId,
    pointer: *const (),
}

impl Erased {
    #[inline(always)]
    pub fn of<T: ?Sized>(value: &T) -> Erased {
        Erased {
            type_id: typeid::of::<T>(),
            pointer: value as *const T as *const (),
        }
    }

    /// The value, if it is a primitive or a reference to one.
    ///
    /// # Safety
    /// The value must still be borrowed.
    pub unsafe fn read(self) -> Option<Value> {
        macro_rules! try_each {
            ($($primitive:ty)*) => {$(
                if let Some(value) = self.read_as::<$primitive>() {
                    return Some(Value::from(value));
                }
            )*};
        }
        try_each!(usize u8 u32 u64 u16 u128 i32 i64 isize i8 i16 i128 bool char f64 f32);
        None
    }

    /// The value, if it is a `T` behind at most three references.
    ///
    /// # Safety
    /// The value must still be borrowed.
    unsafe fn read_as<T: Copy + 'static>(self) -> Option<T> {
        if self.is::<T>() {
            Some(*self.pointer.cast::<T>())
        } else if self.is::<&T>() || self.is::<&mut T>() {
            Some(**self.pointer.cast::<&T>())
        } else if self.is::<&&T>() || self.is::<&&mut T>() {
            Some(***self.pointer.cast::<&&T>())
        } else if self.is::<&&&T>() {
            Some(****self.pointer.cast::<&&&T>())
        } else {
            None
        }
    }

    fn is<T: 'static>(self) -> bool {
        self.type_id == TypeId::of::<T>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<T>(value: T) -> Option<Value> {
        // SAFETY: the value outlives the call.
        unsafe { Erased::of(&value).read() }
    }

    #[test]
    fn a_primitive_is_read_through_references() {
        let seven = Some(Value::from(7_u8));
        assert_eq!(read::<&u8>(&7), seven);
        assert_eq!(read(&mut 7_u8), seven);
        assert_eq!(read::<&&u8>(&&7), seven);
        assert_eq!(read(&&mut 7_u8), seven);
        assert_eq!(read::<&&&u8>(&&&7), seven);
    }

    #[test]
    fn nothing_else_is_read() {
        assert_eq!(read("7"), None);
        assert_eq!(read(Some(7_u8)), None);
        assert_eq!(read([7_u8]), None);
    }
}
