//! Looks at a value in each way that its type allows.
//!
//! Each view is a method of two traits. The one on `Look` has a bound; where that fails, the call
//! borrows once more and finds the one on `&Look`, which sees nothing.

use mutest_protocol::search::{View, Viewed};
use std::fmt::{self, Debug, Display, Write};

type Seen = Option<(View, String)>;

/// The name of a value's type, and its views.
pub struct Sight(pub &'static str, pub Vec<Viewed>);

pub struct Look<'a, T: ?Sized>(pub &'a T);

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
        Sight(
            std::any::type_name::<T>(),
            views
                .into_iter()
                .flatten()
                .map(|(view, text)| Viewed { view, text })
                .collect(),
        )
    }
}

fn written(view: View, value: fmt::Arguments<'_>) -> Seen {
    let mut text = String::new();
    text.write_fmt(value).ok().map(|()| (view, text))
}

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
    [T: Display + ?Sized] T => |value| written(View::Display, format_args!("{value}"));
}

view! { __mutest_inner, HasInner, LacksInner:
    [T: Display] Option<T> => |value| written(View::Inner, format_args!("{}", value.as_ref()?));
    [T: Display, E] Result<T, E> => |value| written(View::Inner, format_args!("{}", value.as_ref().ok()?));
}

view! { __mutest_error, HasError, LacksError:
    [T, E: Display] Result<T, E> => |value| written(View::Error, format_args!("{}", value.as_ref().err()?));
}

view! { __mutest_test, HasTest, LacksTest:
    [T] Option<T> => |value| Some((View::Test, if value.is_some() { "is_some" } else { "is_none" }.into()));
    [T, E] Result<T, E> => |value| Some((View::Test, if value.is_ok() { "is_ok" } else { "is_err" }.into()));
}
