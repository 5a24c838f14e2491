//! What is known of the types of the standard library, and of the usual ones for money and time.

use mutest_protocol::declarations::Type;

const SEQUENCES: [&str; 6] = [
    "Vec",
    "VecDeque",
    "HashSet",
    "BTreeSet",
    "BinaryHeap",
    "Iterator",
];
const MAPS: [&str; 3] = ["HashMap", "BTreeMap", "IndexMap"];

fn is_sequence(of: &Type) -> bool {
    of.is_one_of(&SEQUENCES) || of.name.starts_with('[')
}

pub fn is_copied(of: &Type) -> bool {
    let time = [
        "Duration",
        "Instant",
        "SystemTime",
        "DateTime",
        "Utc",
        "NaiveDate",
        "NaiveDateTime",
        "OffsetDateTime",
    ];
    of.is_one_of(&["bool", "char", "Decimal", "Uuid", "Ordering"]) || of.is_one_of(&time)
}

pub fn has_default(of: &Type) -> bool {
    let is_collection = of.is_one_of(&MAPS) || (of.is_one_of(&SEQUENCES) && of.name != "Iterator");
    is_collection
        || of.is_one_of(&["bool", "String", "Option", "Duration", "Decimal"])
        || (of.name == "&" && of.argument(0).name == "str")
}

pub fn is_type(of: &Type) -> bool {
    of.is_number()
        || of.is_text()
        || of.is_result()
        || is_sequence(of)
        || is_copied(of)
        || has_default(of)
}

/// A method of this name on a value of unknown type is more likely the library's than the workspace's.
pub fn is_common_method(name: &str) -> bool {
    let names = "as_ref as_str clone cmp contains eq fmt get insert into into_iter is_empty iter len map max min next \
        parse push remove take to_string";
    names.split(' ').any(|common| common == name)
}

fn borrowed(of: Type) -> Type {
    Type::new("&", [of])
}

pub fn indexed(of: &Type, by_range: bool) -> Type {
    match by_range {
        true if of.is_text() => Type::named("str"),
        true => Type::new("[]", [of.argument(0)]),
        false if is_sequence(of) => of.argument(0),
        false if of.is_one_of(&MAPS) => of.argument(1),
        false => Type::default(),
    }
}

pub fn item(of: &Type) -> Type {
    let lend = |inner: Type| {
        if of.name.starts_with('&') {
            Type::new(&of.name, [inner])
        } else {
            inner
        }
    };
    match of.target() {
        all if all.name == "Iterator" => all.argument(0),
        all if is_sequence(all) => lend(all.argument(0)),
        all if all.is_one_of(&MAPS) => {
            Type::new("()", [lend(all.argument(0)), lend(all.argument(1))])
        }
        _ => Type::default(),
    }
}

pub fn closure_input(receiver: &Type, method: &str) -> Type {
    let of = receiver.target();
    let inner = if of.name == "Option" || of.is_result() || is_sequence(of) {
        of.argument(0)
    } else {
        Type::default()
    };
    match method {
        "map" | "map_or" | "and_then" | "is_some_and" | "is_ok_and" | "is_none_or" | "any"
        | "all" | "for_each" | "filter_map" | "flat_map" | "find_map" | "position"
        | "try_for_each" => inner,
        "filter" | "find" | "take_while" | "skip_while" | "retain" | "min_by_key"
        | "max_by_key" | "sort_by_key" | "sort_by" | "min_by" | "max_by" => borrowed(inner),
        _ => Type::default(),
    }
}

/// The type that a method gives. `first` is that of its first argument, and `given` that after `::<`.
pub fn returned(receiver: &Type, method: &str, first: Type, given: Type) -> Type {
    let of = receiver.target();
    let optional = |inner: Type| Type::new("Option", [inner]);
    let items = |inner: Type| Type::new("Iterator", [inner]);
    let text = || borrowed(Type::named("str"));
    let or_first = |known: Type| {
        if known.name.is_empty() {
            first.clone()
        } else {
            known
        }
    };
    let element = || of.argument(usize::from(of.is_one_of(&MAPS)));
    let is_iterator = of.name == "Iterator";
    match method {
        "len" | "count" => Type::named("usize"),
        "as_secs" => Type::named("u64"),
        "as_millis" | "as_micros" | "as_nanos" => Type::named("u128"),
        "as_secs_f64" => Type::named("f64"),
        "elapsed" | "saturating_duration_since" => Type::named("Duration"),
        "to_string" | "to_lowercase" | "to_uppercase" | "join" => Type::named("String"),
        "to_owned" | "replace" | "to_ascii_lowercase" | "to_ascii_uppercase" if of.is_text() => {
            Type::named("String")
        }
        "as_str" => text(),
        "strip_prefix" | "strip_suffix" if of.is_text() => optional(text()),
        "split_once" | "rsplit_once" => optional(Type::new("()", [text(), text()])),
        "lines" | "split_whitespace" => items(text()),
        "split" | "rsplit" | "splitn" | "rsplitn" if of.is_text() => items(text()),
        "chars" => items(Type::named("char")),
        "bytes" => items(Type::named("u8")),
        "parse" => Type::new("Result", [given]),
        "collect" | "sum" | "product" => given,
        "iter" => items(item(&borrowed(of.clone()))),
        "into_iter" => items(item(receiver)),
        "keys" => items(borrowed(of.argument(0))),
        "values" => items(borrowed(of.argument(1))),
        "enumerate" => items(Type::new("()", [Type::named("usize"), of.argument(0)])),
        "next" | "next_back" | "last" | "find" | "nth" | "min" | "max" | "min_by_key"
        | "max_by_key"
            if is_iterator =>
        {
            optional(of.argument(0))
        }
        "map" | "filter_map" | "flat_map" | "zip" if is_iterator => items(Type::default()),
        "get" | "first" | "last" if is_type(of) && !of.is_text() => optional(borrowed(element())),
        "get_mut" if is_type(of) => optional(Type::new("&mut", [element()])),
        "remove" if of.is_one_of(&MAPS) => optional(element()),
        "pop" | "pop_front" | "pop_back" if is_sequence(of) => optional(element()),
        "copied" | "cloned" => Type::new(&of.name, [of.argument(0).argument(0)]),
        "as_ref" if of.name == "Option" => optional(borrowed(of.argument(0))),
        "as_deref" if of.argument(0).is_text() => optional(text()),
        "ok" => optional(of.argument(0)),
        "ok_or" | "ok_or_else" | "map_err" | "context" => Type::new("Result", [of.argument(0)]),
        "unwrap" | "expect" | "unwrap_or_default" | "unwrap_or_else" => of.argument(0),
        "unwrap_or" => or_first(of.argument(0)),
        "map_or" | "fold" => first,
        "min" | "max" | "clamp" | "div_ceil" | "rem_euclid" | "div_euclid" => or_first(of.clone()),
        "abs_diff" if of.name.starts_with('u') => of.clone(),
        "clone" | "abs" | "pow" | "powi" | "round" | "floor" | "ceil" | "trunc" | "round_dp"
        | "filter" | "rev" | "skip" | "take" | "take_while" | "skip_while" | "or" | "or_else" => {
            of.clone()
        }
        "contains" | "contains_key" | "starts_with" | "ends_with" | "any" | "all" => {
            Type::named("bool")
        }
        _ if method.starts_with("is_") => Type::named("bool"),
        _ if method.starts_with("trim") => text(),
        _ if method.starts_with("checked_") => optional(or_first(of.clone())),
        _ if method.starts_with("saturating_") || method.starts_with("wrapping_") => {
            or_first(of.clone())
        }
        _ => Type::default(),
    }
}
