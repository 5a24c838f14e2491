//! Recognises the mutant that takes a `filter` away from an update or a deletion, as diesel and
//! SeaORM build them. It could wipe a developer's database, so it is guarded as the mutants of SQL are.

use super::hunks::names_in;

const WRITES: [&str; 4] = ["delete", "delete_many", "update", "update_many"];

/// A query may be built in several statements, so the write may be anywhere in the `function`.
pub fn is_dropped_from_write(original: &str, replacement: &str, function: &str) -> bool {
    let is_dropped = query_filters(replacement) < query_filters(original);
    is_dropped && names_in(function).any(|name| WRITES.contains(&name))
}

/// The `filter` of an iterator takes a closure, and that of a query does not.
fn query_filters(code: &str) -> usize {
    let arguments = code.split(".filter(").skip(1).map(str::trim_start);
    let is_closure = |argument: &str| argument.starts_with('|') || argument.starts_with("move ");
    arguments.filter(|argument| !is_closure(argument)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_filter_of_a_query_in_a_function_that_writes_is_guarded() {
        let query = "users.filter(tenant.eq(id))";
        let deletion = format!("let rows = {query}; diesel::delete(rows).execute(db)");
        assert!(is_dropped_from_write(query, "users", &deletion));

        let reading = format!("{query}.load(db)");
        assert!(!is_dropped_from_write(query, "users", &reading));
        assert!(!is_dropped_from_write(query, query, &deletion));
        let iterator = "ids.filter(|id| *id > 0)";
        assert!(!is_dropped_from_write(iterator, "ids", &deletion));
    }
}
