//! What is known of the types of the standard library, and of the usual ones for money and time.
//!
//! Every iterator is treated as a type `Iterator<Item>`, whatever its adapters.

use super::borrowed_like;
use mutest_protocol::declarations::Type;

/// The variants of `Option` and `Result`, which need no import.
pub const PRELUDE_VARIANTS: &[&str] = &["Some", "None", "Ok", "Err"];

/// Collections whose first type argument is that of their items.
const LISTS_AND_SETS: &[&str] = &["Vec", "VecDeque", "HashSet", "BTreeSet", "BinaryHeap"];

const MAPS: &[&str] = &["HashMap", "BTreeMap", "IndexMap"];

/// Types that are `Copy`, besides numbers.
const SMALL_VALUES: &[&str] = &[
    "bool",
    "char",
    "Decimal",
    "Uuid",
    "Ordering",
    "Duration",
    "Instant",
    "SystemTime",
    "DateTime",
    "Utc",
    "NaiveDate",
    "NaiveDateTime",
    "OffsetDateTime",
];

/// Types that have a `Default`, besides numbers, collections and `&str`.
const WITH_DEFAULT: &[&str] = &["bool", "String", "Option", "Duration", "Decimal"];

const COMMON_METHODS: &[&str] = &[
    "as_ref",
    "as_str",
    "clone",
    "cmp",
    "contains",
    "eq",
    "fmt",
    "get",
    "insert",
    "into",
    "into_iter",
    "is_empty",
    "iter",
    "len",
    "map",
    "max",
    "min",
    "next",
    "parse",
    "push",
    "remove",
    "take",
    "to_string",
];

/// Whether the type is a list, a set, an iterator, a slice or an array.
fn is_sequence(ty: &Type) -> bool {
    ty.is_one_of(LISTS_AND_SETS) || ty.name == "Iterator" || ty.name.starts_with('[')
}

fn is_small_value(ty: &Type) -> bool {
    ty.is_number() || ty.is_one_of(SMALL_VALUES)
}

/// Whether the type is `Copy`, provided that its arguments are.
pub fn can_be_copy(ty: &Type) -> bool {
    is_small_value(ty) || ty.is_one_of(&["Option", "()"])
}

pub fn has_default(ty: &Type) -> bool {
    let is_collection = ty.is_one_of(MAPS) || ty.is_one_of(LISTS_AND_SETS);
    let is_str = ty.name == "&" && ty.argument(0).name == "str";
    ty.is_number() || is_collection || is_str || ty.is_one_of(WITH_DEFAULT)
}

pub fn is_library_type(ty: &Type) -> bool {
    is_small_value(ty) || ty.is_text() || ty.is_result() || is_sequence(ty) || has_default(ty)
}

/// Whether a method of this name, on a value of unknown type, is more likely the library's than the
/// workspace's.
pub fn is_common_method(name: &str) -> bool {
    COMMON_METHODS.contains(&name)
}

/// The type of `collection[a..b]`.
pub fn slice(collection: &Type) -> Type {
    if collection.is_text() {
        Type::named("str")
    } else {
        Type::new("[]", [collection.argument(0)])
    }
}

/// The type of `collection[index]`.
pub fn indexed(collection: &Type) -> Type {
    if is_sequence(collection) || collection.is_one_of(MAPS) {
        element(collection)
    } else {
        Type::default()
    }
}

/// The type of a map's values, or of another collection's items.
fn element(collection: &Type) -> Type {
    if collection.is_one_of(MAPS) {
        collection.argument(1)
    } else {
        collection.argument(0)
    }
}

/// The type of the items that a `for` loop takes from a value of this type.
pub fn item(iterated: &Type) -> Type {
    let collection = iterated.target();
    let argument = |index: usize| borrowed_like(iterated, collection.argument(index));
    if collection.name == "Iterator" {
        collection.argument(0)
    } else if is_sequence(collection) {
        argument(0)
    } else if collection.is_one_of(MAPS) {
        Type::new("()", [argument(0), argument(1)])
    } else {
        Type::default()
    }
}

/// The type of the input of a closure that is passed to this method.
pub fn closure_input(receiver: &Type, method: &str) -> Type {
    let container = receiver.target();
    let has_items = container.name == "Option" || container.is_result() || is_sequence(container);
    let item = if has_items {
        container.argument(0)
    } else {
        Type::default()
    };
    match method {
        "map" | "map_or" | "and_then" | "is_some_and" | "is_ok_and" | "is_none_or" | "any"
        | "all" | "for_each" | "filter_map" | "flat_map" | "find_map" | "position"
        | "try_for_each" => item,
        "filter" | "find" | "take_while" | "skip_while" | "retain" | "min_by_key"
        | "max_by_key" | "sort_by_key" | "sort_by" | "min_by" | "max_by" => reference(item),
        _ => Type::default(),
    }
}

/// The type that an associated function such as `Duration::from_secs` gives.
pub fn constructed(owner: Type, function: &str) -> Option<Type> {
    if matches!(function, "try_from" | "from_str" | "from_str_radix") {
        return Some(result(owner));
    }
    let is_constructor =
        matches!(function, "new" | "now" | "from") || function.starts_with("from_");
    let is_known = is_small_value(&owner) || owner.is_text();
    (is_constructor && is_known).then_some(owner)
}

/// A call of a method that the workspace does not declare.
pub struct MethodCall<'a> {
    pub receiver: &'a Type,
    pub name: &'a str,
    pub first_argument: Type,
    /// The first type after `::<`.
    pub turbofish: Type,
}

impl MethodCall<'_> {
    /// The type that the call gives.
    pub fn returned(&self) -> Type {
        self.of_text_method()
            .or_else(|| self.of_iterator_method())
            .or_else(|| self.of_collection_method())
            .or_else(|| self.of_option_method())
            .or_else(|| self.of_general_method())
            .unwrap_or_default()
    }

    fn of_text_method(&self) -> Option<Type> {
        let is_text = self.receiver.is_text();
        let str = || reference(Type::named("str"));
        let returned = match self.name {
            "to_string" | "to_lowercase" | "to_uppercase" | "join" => Type::named("String"),
            "to_owned" | "replace" | "to_ascii_lowercase" | "to_ascii_uppercase" if is_text => {
                Type::named("String")
            }
            "as_str" => str(),
            "strip_prefix" | "strip_suffix" if is_text => option(str()),
            "split_once" | "rsplit_once" => option(Type::new("()", [str(), str()])),
            "lines" | "split_whitespace" => iterator(str()),
            "split" | "rsplit" | "splitn" | "rsplitn" if is_text => iterator(str()),
            "chars" => iterator(Type::named("char")),
            "bytes" => iterator(Type::named("u8")),
            "parse" => result(self.turbofish.clone()),
            name if name.starts_with("trim") => str(),
            _ => return None,
        };
        Some(returned)
    }

    fn of_iterator_method(&self) -> Option<Type> {
        let target = self.receiver.target();
        let is_iterator = target.name == "Iterator";
        let returned = match self.name {
            "collect" | "sum" | "product" => self.turbofish.clone(),
            "enumerate" => iterator(Type::new("()", [Type::named("usize"), target.argument(0)])),
            "next" | "next_back" | "last" | "find" | "nth" if is_iterator => {
                option(target.argument(0))
            }
            "min" | "max" | "min_by_key" | "max_by_key" if is_iterator => {
                option(target.argument(0))
            }
            "map" | "filter_map" | "flat_map" | "zip" if is_iterator => iterator(Type::default()),
            "filter" | "rev" | "skip" | "take" | "take_while" | "skip_while" => target.clone(),
            "copied" | "cloned" => Type::new(&target.name, [target.argument(0).argument(0)]),
            "fold" => self.first_argument.clone(),
            _ => return None,
        };
        Some(returned)
    }

    fn of_collection_method(&self) -> Option<Type> {
        let target = self.receiver.target();
        let returned = match self.name {
            "len" | "count" => Type::named("usize"),
            "iter" => iterator(item(&reference(target.clone()))),
            "into_iter" => iterator(item(self.receiver)),
            "keys" => iterator(reference(target.argument(0))),
            "values" => iterator(reference(target.argument(1))),
            "get" | "first" | "last" if is_library_type(target) && !target.is_text() => {
                option(reference(element(target)))
            }
            "get_mut" if is_library_type(target) => option(Type::new("&mut", [element(target)])),
            "remove" if target.is_one_of(MAPS) => option(element(target)),
            "pop" | "pop_front" | "pop_back" if is_sequence(target) => option(element(target)),
            _ => return None,
        };
        Some(returned)
    }

    /// The methods of `Option`, and those that `Result` shares with it.
    fn of_option_method(&self) -> Option<Type> {
        let target = self.receiver.target();
        let value = || target.argument(0);
        let returned = match self.name {
            "as_ref" if target.name == "Option" => option(reference(value())),
            "as_deref" if value().is_text() => option(reference(Type::named("str"))),
            "ok" => option(value()),
            "ok_or" | "ok_or_else" | "map_err" | "context" => result(value()),
            "unwrap" | "expect" | "unwrap_or_default" | "unwrap_or_else" => value(),
            "unwrap_or" => self.or_first_argument(&value()),
            "map_or" => self.first_argument.clone(),
            "or" | "or_else" => target.clone(),
            _ => return None,
        };
        Some(returned)
    }

    /// The methods of numbers and times, and those that many types have.
    fn of_general_method(&self) -> Option<Type> {
        let target = self.receiver.target();
        let returned = match self.name {
            "as_secs" => Type::named("u64"),
            "as_millis" | "as_micros" | "as_nanos" => Type::named("u128"),
            "as_secs_f64" => Type::named("f64"),
            "elapsed" | "saturating_duration_since" => Type::named("Duration"),
            "min" | "max" | "clamp" | "div_ceil" | "rem_euclid" | "div_euclid" => {
                self.or_first_argument(target)
            }
            "abs_diff" if target.name.starts_with('u') => target.clone(),
            "clone" | "abs" | "pow" | "powi" => target.clone(),
            "round" | "floor" | "ceil" | "trunc" | "round_dp" => target.clone(),
            "contains" | "contains_key" | "starts_with" | "ends_with" | "any" | "all" => {
                Type::named("bool")
            }
            name if name.starts_with("is_") => Type::named("bool"),
            name if name.starts_with("checked_") => option(self.or_first_argument(target)),
            name if name.starts_with("saturating_") || name.starts_with("wrapping_") => {
                self.or_first_argument(target)
            }
            _ => return None,
        };
        Some(returned)
    }

    /// For a method whose argument has this type too: the type, or the argument's if it is unknown.
    fn or_first_argument(&self, ty: &Type) -> Type {
        if ty.name.is_empty() {
            self.first_argument.clone()
        } else {
            ty.clone()
        }
    }
}

fn reference(target: Type) -> Type {
    Type::new("&", [target])
}

fn option(value: Type) -> Type {
    Type::new("Option", [value])
}

fn result(value: Type) -> Type {
    Type::new("Result", [value])
}

fn iterator(item: Type) -> Type {
    Type::new("Iterator", [item])
}
