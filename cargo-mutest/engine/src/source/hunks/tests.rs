use super::compare::{self, Versions};
use super::{Hunk, Role};
use std::collections::BTreeMap;

fn hunks_of(files: &[(&str, &str, &str)]) -> Vec<Hunk> {
    let mut versions = BTreeMap::new();
    for &(path, earlier, today) in files {
        let file = Versions {
            earlier: earlier.to_owned(),
            today: today.to_owned(),
        };
        versions.insert(path.to_owned(), file);
    }
    compare::hunks(&versions, "")
}

/// Each hunk that gets a revert, as `today → earlier`.
fn reverts_in(path: &str, earlier: &str, today: &str) -> Vec<String> {
    let mut hunks = hunks_of(&[(path, earlier, today)]);
    hunks.retain(|hunk| hunk.role == Role::Change);
    let describe = |hunk: &Hunk| {
        let now = today[hunk.undo.range.clone()].trim();
        format!("{now} → {}", hunk.undo.earlier.trim())
    };
    hunks.iter().map(describe).collect()
}

fn reverts(earlier: &str, today: &str) -> Vec<String> {
    reverts_in("lib.rs", earlier, today)
}

const NONE: [&str; 0] = [];

#[test]
fn a_hunk_is_as_small_as_its_change_and_gives_back_the_earlier_text() {
    let earlier = "fn f(a: u8) -> bool {\r\n    g(\"é\", 0.27);\r\n\r\n    h();\r\n    a >= 5\r\n}";
    let today = "fn f(a: u8) -> bool {\r\n    g(\"é\", 0.07);\r\n\r\n    a >= 5\r\n}";
    assert_eq!(reverts(earlier, today), ["0.07 → 0.27", " → h();"]);

    let hunks = hunks_of(&[("lib.rs", earlier, today)]);
    let undone = hunks[0].undo.applied_to(&hunks[1].undo.applied_to(today));
    assert_eq!(undone, earlier);
    assert_eq!(Vec::from_iter(&hunks[0].lines_with_logic), [&2]);
    assert!(!hunks[0].removes_logic && hunks[1].removes_logic);
    let body = hunks[1].earlier_body.as_ref().unwrap();
    assert!(body.statements.ends_with("\n    h();\n    a >= 5\n"));
}

#[test]
fn comments_layout_imports_lints_tests_and_order_make_no_revert() {
    let earlier = "use a::{B, C};
        fn one(x: u8) -> u8 { match x { 0 => f(1, |y| y + 2), _ => 3 } }
        fn two() {}
        #[test] fn t() { assert!(true) }";
    let today = "use a::C;
        /// Two.
        #[inline] #[cfg_attr(test, mutate)]
        pub(crate) fn two() {}
        fn one(x: u8) -> u8 {
            match x { // Why.
                0 => {
                    f(1, |y| {
                        y + 2
                    },)
                }
                _ => 3,
            }
        }
        #[cfg(test)] mod tests { fn helper() { 1 + 1; } }";
    assert_eq!(reverts(earlier, today), NONE);
}

#[test]
fn a_rename_makes_no_revert_and_a_revert_beside_it_has_the_new_names() {
    let earlier = "struct Cart { sum: u8 }
        fn make(n: u8) -> Cart {
            println!(\"{n}\");
            Cart { sum: n }
        }
        fn check(cart: Cart) -> bool { make(1).sum > cart.sum }";
    let renamed = earlier
        .replace("Cart", "Basket")
        .replace("sum: n", "total")
        .replace("sum", "total")
        .replace("make(n:", "make(total:")
        .replace("{n}", "{total}")
        .replace("make", "build");
    assert_eq!(reverts(earlier, &renamed), NONE);

    let edited = renamed.replace("build(1).total > cart.total", "true");
    assert_eq!(
        reverts(earlier, &edited),
        ["true → build(1).total > cart.total"]
    );
}

#[test]
fn another_name_for_another_thing_is_no_rename() {
    let earlier = "fn f(a: u8, b: u8) -> u8 {\n a.min(b)\n}";
    assert_eq!(reverts(earlier, &earlier.replace("min", "max")).len(), 1);
    assert_eq!(reverts(earlier, &earlier.replace("(b)", "(a)")).len(), 1);

    let shadowed = "fn f(x: u8) {\n let x = g(x);\n h(x)\n}";
    assert_eq!(
        reverts(shadowed, &shadowed.replace("let x", "let y")).len(),
        1
    );

    let serialised = "#[derive(Serialize)] struct A { old: u8 }";
    assert_eq!(
        reverts(serialised, &serialised.replace("old", "new")).len(),
        1
    );
}

#[test]
fn lines_that_make_sense_only_together_are_one_hunk() {
    let earlier = "fn f() {\n a();\n b();\n c();\n}";
    let wrapped = "fn f() {\n if x {\n a();\n b();\n }\n c();\n}";
    let moved = "fn f() {\n b();\n c();\n a();\n}";
    for today in [wrapped, moved] {
        let hunks = hunks_of(&[("lib.rs", earlier, today)]);
        assert_eq!(hunks.len(), 1);
        assert_eq!(hunks[0].undo.applied_to(today), earlier);
    }
}

#[test]
fn an_added_or_removed_item_is_reverted_only_if_no_other_hunk_stands_for_it() {
    let earlier = "struct A;\nimpl Drop for A { fn drop(&mut self) { wipe() } }\n\
        fn old_way(list: Vec<u8>) { list.clear() }\nfn f() {\n}";
    let today = "struct A;\nfn helper() -> u8 { 1 }\nconst UNUSED: u8 = 2;\nfn f() {\nhelper();\n}";
    assert_eq!(
        reverts(earlier, today),
        [
            " → impl Drop for A { fn drop(&mut self) { wipe() } }",
            "const UNUSED: u8 = 2; → ",
            "helper(); → "
        ]
    );
}

#[test]
fn an_item_that_moves_to_another_file_is_compared_with_its_earlier_self() {
    let earlier = "fn adult(age: u8) -> bool { age >= 18 }";
    let today = earlier.replace(">=", ">");
    let hunks = hunks_of(&[("deleted.rs", earlier, ""), ("new.rs", "", &today)]);
    assert_eq!(hunks.len(), 1);
    assert_eq!(hunks[0].undo.applied_to(&today), earlier);
}

#[test]
fn only_in_sql_are_comments_and_layout_known_not_to_matter() {
    let earlier = "CREATE TABLE t (a TEXT UNIQUE DEFAULT '--');\n";
    let reformatted = "-- Why.\nCREATE TABLE t (\n  a TEXT UNIQUE /* é */ DEFAULT '--'\n);\n";
    assert_eq!(reverts_in("a.sql", earlier, reformatted), NONE);
    assert_eq!(reverts_in("a.txt", earlier, reformatted).len(), 1);
    let loosened = earlier.replace(" UNIQUE", "");
    assert_eq!(reverts_in("a.sql", earlier, &loosened), [" → UNIQUE"]);
}

#[test]
fn a_body_with_an_item_in_it_gets_no_switch() {
    let earlier = "fn f() -> u8 {\n const A: u8 = 1;\n A\n}";
    let hunks = hunks_of(&[("lib.rs", earlier, &earlier.replace('1', "2"))]);
    assert!(hunks[0].earlier_body.is_none());
}

#[test]
fn to_undo_a_new_condition_may_widen_a_write_but_not_a_query() {
    let widens =
        |earlier: &str, today: &str| hunks_of(&[("a.sql", earlier, today)])[0].may_widen_write;
    assert!(widens("DELETE FROM t\n", "DELETE FROM t\nWHERE a = 1\n"));
    assert!(!widens("DELETE FROM t\nWHERE a = 1\n", "DELETE FROM t\n"));
    assert!(!widens(
        "SELECT a FROM t\n",
        "SELECT a FROM t\nWHERE a = 1\n"
    ));
}
