//! Looks at a value in each way that its type allows.
//!
//! Each view is a method that two traits have. The trait on `Look` has a bound, such as `Debug`.
//! Where the value's type does not meet it, method lookup borrows once more and finds the trait on
//! `&Look`, which sees nothing. The methods' names are prefixed so as not to meet the user's own.

use mutest_protocol::search::{View, Viewed};
use std::fmt::{self, Debug, Display, Write};

/// What one view gives, or `None` if it does not apply to the value.
type Seen = Option<Viewed>;

/// All that could be seen of a value.
pub struct Sight {
    pub type_name: &'static str,
    pub views: Vec<Viewed>,
}

/// A borrowed value, on which the views are called.
pub struct Look<'a, T: ?Sized>(pub &'a T);

/// Makes the [`Sight`] of an expression. The `match` keeps the expression's temporaries alive, and
/// the `let` drops them before the block ends.
#[doc(hidden)]
#[macro_export]
macro_rules! __sight {
    ($value:expr) => {{
        use $crate::search::views::*;
        let sight = match &Look(&$value) {
            look => look.__mutest_sight([
                look.__mutest_debug(),
                look.__mutest_display(),
                look.__mutest_inner(),
                look.__mutest_error(),
                look.__mutest_test(),
            ]),
        };
        sight
    }};
}

impl<T: ?Sized> Look<'_, T> {
    pub fn __mutest_sight(&self, views: [Seen; 5]) -> Sight {
        Sight {
            type_name: std::any::type_name::<T>(),
            views: views.into_iter().flatten().collect(),
        }
    }
}

fn written(view: View, value: fmt::Arguments<'_>) -> Seen {
    let mut text = String::new();
    text.write_fmt(value).ok()?;
    Some(Viewed { view, text })
}

fn displayed(view: View, value: impl Display) -> Seen {
    written(view, format_args!("{value}"))
}

/// The view that names a method which returns `true` for the value.
fn passed_test(method: &str) -> Seen {
    displayed(View::Test, method)
}

/// Defines the two traits of a view. Each line has the generic parameters, a type that has the
/// view, and the closure that gives it.
macro_rules! view {
    ($method:ident, $has:ident, $lacks:ident: $([$($bounds:tt)*] $kind:ty => $see:expr;)*) => {
        pub trait $has {
            fn $method(&self) -> Seen;
        }

        pub trait $lacks {
            fn $method(&self) -> Seen {
                None
            }
        }

        impl<T: ?Sized> $lacks for &Look<'_, T> {}

        $(impl<$($bounds)*> $has for Look<'_, $kind> {
            fn $method(&self) -> Seen {
                let see: fn(&$kind) -> Seen = $see;
                see(self.0)
            }
        })*
    };
}

view! { __mutest_debug, HasDebug, LacksDebug:
    [T: Debug + ?Sized] T => |value| written(View::Debug, format_args!("{value:?}"));
}

view! { __mutest_display, HasDisplay, LacksDisplay:
    [T: Display + ?Sized] T => |value| displayed(View::Display, value);
}

view! { __mutest_inner, HasInner, LacksInner:
    [T: Display] Option<T> => |value| displayed(View::Inner, value.as_ref()?);
    [T: Display, E] Result<T, E> => |value| displayed(View::Inner, value.as_ref().ok()?);
}

view! { __mutest_error, HasError, LacksError:
    [T, E: Display] Result<T, E> => |value| displayed(View::Error, value.as_ref().err()?);
}

view! { __mutest_test, HasTest, LacksTest:
    [T] Option<T> => |value| passed_test(if value.is_some() { "is_some" } else { "is_none" });
    [T, E] Result<T, E> => |value| passed_test(if value.is_ok() { "is_ok" } else { "is_err" });
}
