//! `wiring` drops one call from a builder chain.
//!
//! ```text
//! Router::new().route("/", home).layer(limit)  →  Router::new().route("/", home)
//! users.filter(tenant.eq(id)).load(db)         →  users.load(db)
//! ```

use super::edit::without_receiver;
use super::{Context, Role};
use crate::instrument::change::{Change, Width};
use crate::instrument::syntax::{callee, calls_one_of, last_name, literal, mentions, qualifier};
use mutest_protocol::question::Question;
use quote::ToTokens;
use syn::{Expr, ExprMethodCall, Lit};

pub const NAME: &str = "wiring";

/// These methods configure something, whatever they are called on, if they have an argument.
const WIRING_METHODS: &[&str] = &[
    "basic_auth",
    "bearer_auth",
    "connect_timeout",
    "fallback",
    "header",
    "http_only",
    "layer",
    "max_age",
    "nest",
    "route",
    "route_layer",
    "same_site",
    "secure",
    "timeout",
    "wrap",
    "wrap_fn",
];

/// The clauses of a query that diesel or SeaORM builds.
const QUERY_CLAUSES: &[&str] = &[
    "distinct",
    "filter",
    "for_update",
    "having",
    "limit",
    "offset",
    "or_filter",
    "order",
    "order_by",
    "order_by_asc",
    "order_by_desc",
    "then_order_by",
];

/// The methods that run such a query for its rows.
const READING_ENDS: &[&str] = &["all", "first", "get_result", "get_results", "load", "one"];

/// A method whose name begins with one of these words ends the building.
const FINISHING_WORDS: &[&str] = &[
    "and", "as", "body", "build", "call", "clone", "collect", "connect", "context", "create",
    "execute", "expect", "fetch", "finish", "init", "into", "iter", "map", "ok", "open", "output",
    "parse", "run", "send", "service", "spawn", "to", "try", "unwrap",
];

/// A method with one of these words in its name only describes or tunes, or else any use of the
/// result needs it.
const UNTESTED_WORDS: &[&str] = &[
    "about",
    "agent",
    "author",
    "bind",
    "capacity",
    "description",
    "help",
    "name",
    "pool",
    "state",
    "threads",
    "version",
];

/// Types with a constructor and with methods that chain, which are values and not builders.
const VALUE_TYPES: &[&str] = &[
    "Arc", "Box", "Command", "Decimal", "Duration", "Path", "PathBuf", "Rc", "String", "Vec",
];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    // Only the whole chain is sure to keep its type, so its last call proposes all the changes.
    let is_inner = matches!(context.place.role, Role::Receiver(_) | Role::Assigned);
    if is_inner || context.types.is_formatting() {
        return Vec::new();
    }
    let Some(chain) = Chain::of(expr) else {
        return Vec::new();
    };
    // `statement` deletes a lone call that is made for its effect.
    if chain.calls.len() == 1 && context.place.role == Role::Discarded {
        return Vec::new();
    }
    let drop_call = |call: &ExprMethodCall| {
        let target = without_receiver(call);
        let change = Change::replace_with_text(NAME, &target, "")
            .dropping(&call.args)
            .wide(chain.width())
            .about(&target);
        change.asking(Question::Wiring).within(expr)
    };
    let calls = chain.droppable_calls().into_iter();
    calls.filter_map(drop_call).collect()
}

/// Method calls, each of which is made on the result of the one before.
struct Chain<'a> {
    /// What the first method is called on.
    root: &'a Expr,
    calls: Vec<&'a ExprMethodCall>,
}

impl<'a> Chain<'a> {
    fn of(expr: &'a Expr) -> Option<Chain<'a>> {
        let mut root = expr;
        let mut calls = Vec::new();
        while let Expr::MethodCall(call) = root {
            calls.push(call);
            root = &call.receiver;
        }
        calls.reverse();
        (!calls.is_empty()).then_some(Chain { root, calls })
    }

    fn droppable_calls(&self) -> Vec<&'a ExprMethodCall> {
        let mut calls = self.calls.clone();
        if self.is_query() {
            calls.retain(|call| self.only_reads() && calls_one_of(call, QUERY_CLAUSES));
        } else {
            let later_calls = calls.split_off(self.count_settings()).into_iter();
            calls.extend(later_calls.filter(|call| is_wiring(call)));
            calls.retain(|call| is_worth_a_test(call));
        }
        if has_logging_name(self.root) {
            calls.clear();
        }
        calls
    }

    /// An iterator's `filter` takes a function, and that of a query takes a call such as `a.eq(b)`.
    fn is_query(&self) -> bool {
        self.calls.iter().any(|call| {
            let has_condition = matches!(call.args.first(), Some(Expr::MethodCall(_)));
            let is_loaded = call.method == "load" && self.mentions_one_of(QUERY_CLAUSES);
            is_loaded || (call.method == "filter" && has_condition)
        })
    }

    /// Whether the query is run here, and changes no rows. Without a clause, an update or a
    /// deletion could wipe the database that the tests use.
    fn only_reads(&self) -> bool {
        let is_run = self
            .calls
            .iter()
            .any(|call| calls_one_of(call, READING_ENDS));
        is_run && !self.mentions_one_of(&["delete", "set", "update"])
    }

    /// How many of the first calls set something on a builder that the root makes.
    fn count_settings(&self) -> usize {
        let Expr::Call(constructor) = self.root else {
            return 0;
        };
        let Some(path) = callee(constructor) else {
            return 0;
        };
        let function = last_name(path);
        let owner = qualifier(path).unwrap_or_default();
        let is_builder = matches!(function.as_str(), "build" | "builder" | "options")
            || ["Builder", "Layer", "Options"]
                .iter()
                .any(|end| owner.ends_with(end));
        let settings = self.calls.iter().take_while(|call| !finishes(call));
        if is_builder {
            return settings.count();
        }
        // Of any other new value, a lone call or one without arguments is more likely a use.
        let is_new =
            matches!(function.as_str(), "new" | "default") && !VALUE_TYPES.contains(&&*owner);
        let count = settings.take_while(|call| !call.args.is_empty()).count();
        if is_new && count > 1 {
            count
        } else {
            0
        }
    }

    /// Some builders have a type that records each call, and so does all that is made from them.
    fn width(&self) -> Width {
        if self.is_query() || self.mentions_one_of(&["ServiceBuilder", "wrap", "wrap_fn"]) {
            Width::Body
        } else {
            Width::Value
        }
    }

    /// Whether the root has one of these names in it, or one of the methods is called so.
    fn mentions_one_of(&self, names: &[&str]) -> bool {
        mentions(&self.root.to_token_stream(), &|word| names.contains(&word))
            || self.calls.iter().any(|call| calls_one_of(call, names))
    }
}

fn is_wiring(call: &ExprMethodCall) -> bool {
    calls_one_of(call, WIRING_METHODS) && !call.args.is_empty()
}

fn finishes(call: &ExprMethodCall) -> bool {
    let name = call.method.to_string();
    let first_word = name.split('_').next().unwrap_or_default();
    // `create(true)` is a setting, and `create(path)` is the end.
    let sets_flag = matches!(call.args.first().and_then(literal), Some(Lit::Bool(_)));
    FINISHING_WORDS.contains(&first_word) && !sets_flag && !is_wiring(call)
}

fn is_worth_a_test(call: &ExprMethodCall) -> bool {
    let name = call.method.to_string();
    let is_untested = name.split('_').any(|word| UNTESTED_WORDS.contains(&word));
    !is_untested && !call.args.iter().any(is_logger)
}

/// Whether an argument makes a logger and nothing else, which a stack of several layers does not.
fn is_logger(argument: &Expr) -> bool {
    match argument {
        Expr::MethodCall(call) => is_logger(&call.receiver),
        Expr::Call(call) => has_logging_name(&call.func),
        _ => false,
    }
}

/// Whether the code names something that logs, such as `TraceLayer` or `tracing_subscriber`.
fn has_logging_name(code: &Expr) -> bool {
    mentions(&code.to_token_stream(), &|word| {
        word.starts_with("tracing") || word.ends_with("ogger") || word.ends_with("TraceLayer")
    })
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::mutants;
    use crate::instrument::operators::NO_EDITS;

    fn dropped(chain: &str) -> Vec<String> {
        let found = mutants(NAME, &format!("fn f() -> T {{ {chain} }}")).into_iter();
        found.map(|mutant| mutant.original).collect()
    }

    #[test]
    fn each_setting_of_a_builder_is_dropped() {
        let router = "Router::new().route(a, b).layer(limit).with_state(app)";
        assert_eq!(dropped(router), [".route(a, b)", ".layer(limit)"]);
        let client = "Client::builder().no_proxy().connect_timeout(t).build().unwrap()";
        assert_eq!(dropped(client), [".no_proxy()", ".connect_timeout(t)"]);
        let file = "OpenOptions::new().create(true).open(path)";
        assert_eq!(dropped(file), [".create(true)"]);
    }

    #[test]
    fn a_well_known_call_is_dropped_from_any_chain() {
        assert_eq!(
            dropped("client.get(url).timeout(t).send()"),
            [".timeout(t)"]
        );
    }

    #[test]
    fn a_query_loses_a_clause_unless_it_writes() {
        let query = "users.filter(tenant.eq(id)).select(name).limit(n).first(db)";
        assert_eq!(dropped(query), [".filter(tenant.eq(id))", ".limit(n)"]);
        let deletion = "diesel::delete(users).filter(tenant.eq(id)).execute(db)";
        assert_eq!(dropped(deletion), NO_EDITS);
        let update = "diesel::update(users.filter(tenant.eq(id))).set(a).execute(db)";
        assert_eq!(dropped(update), NO_EDITS);
    }

    #[test]
    fn iterators_text_and_logging_are_left_alone() {
        for chain in [
            "items.iter().filter(|item| item.is_open()).map(g).collect()",
            "String::new().replace(a, b).repeat(n)",
            "Path::new(root).join(a).join(b)",
            "Parser::new(text).number(radix)",
            "app.layer(TraceLayer::new_for_http().on_request(g))",
            "tracing_subscriber::fmt::Subscriber::builder().with_target(on).finish()",
        ] {
            assert_eq!(dropped(chain), NO_EDITS, "{chain}");
        }
    }
}
