//! Takes a test apart into scenarios.
//!
//! Each value that the test asserts on, binds or drops is the subject of one scenario. The steps
//! of that scenario are the earlier statements on which the subject depends.
//!
//! `reader` goes through the statements and finds the subjects. `history` chooses their steps, with
//! what `state` knows of databases and fakes. `operations` adds calls that the test does not make,
//! and `database` adds SQL.

mod database;
mod expressions;
mod history;
mod operations;
mod reader;
mod state;

use super::holes::{TemplateMaker, Variability};
use super::{Draft, Frame, Origin, Scenario, Snippet};
use crate::code::syntax::{macro_arguments, macro_name, words};
use crate::code::table::find_attribute;
use crate::code::{File, Function, Index, NestedItem, Table};
use crate::stored::Place;
use mutest_protocol::test_code;
use operations::Continuation;
use reader::Reader;
use syn::{Expr, ItemFn, Stmt};

/// The versions of each scenario, in the order in which they are offered to the compiler.
const VERSIONS: [Variability; 3] = [
    Variability::Structure,
    Variability::Literals,
    Variability::Nothing,
];
/// Further rows of a table add little to the search, and each has to be read.
const MOST_ROWS: usize = 40;

/// Why no scenario can be made from a test, if there is a reason.
pub fn reason_to_skip(test: &ItemFn) -> Option<&'static str> {
    let table = Table::of(test);
    let provides_parameters =
        test_code::is_plain_test(&test.attrs) || find_attribute(&test.attrs, "rstest").is_some();
    if words(&test.block).contains("unsafe") {
        Some("has `unsafe` code, whose rules new input could break")
    } else if table.rows.is_empty() || (!table.provided.is_empty() && !provides_parameters) {
        Some("has generated parameters")
    } else {
        None
    }
}

/// A test from which scenarios are made.
pub struct ParentTest<'a, 'b> {
    file: &'a File,
    index: &'b Index<'b>,
    test: &'b ItemFn,
    table: Table<'b>,
    place: Place,
    frame: Frame,
}

/// The drafts that call further functions on one value with state.
pub struct Continued<'a> {
    /// The name of the value's type.
    pub type_name: String,
    pub drafts: Vec<Draft<'a>>,
}

impl<'a: 'b, 'b> ParentTest<'a, 'b> {
    /// `nested` is the test's item.
    pub fn new(
        file: &'a File,
        index: &'b Index<'b>,
        nested: &NestedItem<'_>,
        test: &'b ItemFn,
    ) -> Self {
        ParentTest {
            file,
            index,
            test,
            table: Table::of(test),
            place: nested.place_after(test.sig.ident.to_string()),
            frame: Frame::of(file, test),
        }
    }

    /// A draft for each subject, with each row of the test's table.
    pub fn drafts(&self) -> Vec<Draft<'a>> {
        let mut drafts = Vec::new();
        for row in self.table.rows.iter().take(MOST_ROWS) {
            if !row.is_empty() {
                let mut with_fixed_body = self.drafts_of_row(row, Origin::Row);
                with_fixed_body.retain(|draft| self.asserts(draft.current()));
                drafts.extend(with_fixed_body);
            }
            drafts.extend(self.drafts_of_row(row, Origin::Test));
        }
        drafts
    }

    fn drafts_of_row(&self, row: &[Expr], origin: Origin) -> Vec<Draft<'a>> {
        let mut drafts: Vec<Draft<'a>> = Vec::new();
        for in_cells in VERSIONS {
            let in_body = match origin {
                Origin::Row => Variability::Nothing,
                _ => in_cells,
            };
            // Every reading finds the same subjects in the same order. Only their holes differ.
            let snippets = self.read(row, in_cells, in_body).found;
            drafts.resize_with(snippets.len(), Draft::default);
            for (draft, snippet) in drafts.iter_mut().zip(snippets) {
                draft.add_version(self.scenario(origin, snippet));
            }
        }
        drafts
    }

    /// Whether the scenario has inputs, and its subject is what the test asserts on or returns.
    fn asserts(&self, scenario: &Scenario<'_>) -> bool {
        let mut asserted = Vec::new();
        for statement in &self.test.block.stmts {
            match statement {
                Stmt::Macro(syn::StmtMacro { mac, .. })
                | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _)
                    if macro_name(mac).contains("assert") =>
                {
                    asserted.extend(macro_arguments(mac));
                }
                Stmt::Expr(result, None) => asserted.push(result.clone()),
                _ => {}
            }
        }
        let subject = scenario.plain_code(&scenario.example()).subject;
        let is_subject = |value: &Expr| self.file.code_of(value).trim_start_matches('!') == subject;
        let mut columns = self.table.columns.iter();
        let is_column = columns.any(|column| self.file.code_of(&column.pat) == subject);
        !scenario.holes().is_empty() && !is_column && asserted.iter().any(is_subject)
    }

    /// The drafts that go on from the end of the test, for each value with state that is passed to
    /// some wanted function.
    pub fn continued(&self, is_wanted: &dyn Fn(&Function<'_>) -> bool) -> Vec<Continued<'a>> {
        let Some(row) = self.table.rows.first() else {
            return Vec::new();
        };
        let scope = self
            .read(row, Variability::Literals, Variability::Literals)
            .scope;
        let mut all = Vec::new();
        for handle in scope.state.handles() {
            let continuation = Continuation {
                index: self.index,
                file: self.file,
                frame: &self.frame,
                history: &scope.history,
                handle: &handle,
            };
            let mut drafts = Vec::new();
            for observed in continuation.observe(is_wanted) {
                let mut scenario = self.scenario(Origin::PublicFunction, observed.snippet);
                if observed.is_async && !self.frame.is_async {
                    scenario.frame = Frame::for_async(self.index, self.file);
                }
                drafts.push(Draft::of(scenario));
            }
            let type_name = handle.type_name;
            all.push(Continued { type_name, drafts });
        }
        all
    }

    fn read(&self, row: &[Expr], in_cells: Variability, in_body: Variability) -> Reader<'_> {
        let cells = TemplateMaker::new(self.file, self.index, in_cells);
        let body = TemplateMaker::new(self.file, self.index, in_body);
        let mut reader = Reader::new(body, &self.frame);
        for parameter in &self.table.provided {
            reader.read_parameter(parameter);
        }
        for (column, cell) in self.table.columns.iter().zip(row) {
            reader.read_cell(column, cell, cells.expression(cell));
        }
        reader.read_body(self.test);
        reader
    }

    fn scenario(&self, origin: Origin, snippet: Snippet) -> Scenario<'a> {
        Scenario {
            file: self.file,
            place: self.place.clone(),
            conditions: self.file.conditions(&self.test.attrs),
            frame: self.frame.clone(),
            origin,
            snippet,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    use crate::search::inputs::{flatten, replace};
    use mutest_protocol::search::Input;

    /// Calls `look` with the test that ends a file.
    fn with_parent<T>(text: &str, look: impl FnOnce(ParentTest<'_, '_>) -> T) -> T {
        let files = [sample_file(text)];
        let index = Index::of(&files);
        let nested = files[0].items().pop().unwrap();
        look(ParentTest::new(
            &files[0],
            &index,
            &nested,
            nested.as_test().unwrap(),
        ))
    }

    fn on_one_line(scenario: &Scenario<'_>, inputs: &[Input]) -> String {
        let code = scenario.plain_code(inputs);
        code.steps.replace('\n', " ") + &code.subject
    }

    /// Each scenario of the test that ends a file, with the test's own literals.
    fn scenarios(text: &str) -> Vec<String> {
        with_parent(text, |parent| {
            let drafts = parent.drafts();
            let scenarios = drafts.iter().map(Draft::current);
            scenarios.map(|it| on_one_line(it, &it.example())).collect()
        })
    }

    /// The code of a scenario with each alternative that its choices and lists have.
    fn alternatives(scenario: &Scenario<'_>) -> Vec<String> {
        let holes = scenario.holes();
        let example = scenario.example();
        let mut all = Vec::new();
        for slot in flatten(&holes, &example) {
            for (index, alternative) in slot.hole.alternatives().iter().enumerate() {
                let mut chosen = Input::Choice(index, alternative.example.clone());
                if let Input::List(items) = slot.input {
                    chosen = Input::List([items.clone(), vec![chosen]].concat());
                }
                let mut inputs = example.clone();
                replace(&mut inputs, &slot.path, chosen);
                all.push(on_one_line(scenario, &inputs));
            }
        }
        all
    }

    fn alternatives_of_last(text: &str) -> Vec<String> {
        with_parent(text, |parent| {
            alternatives(parent.drafts().last().unwrap().current())
        })
    }

    const STORE: &str = "pub struct Store(Mutex<u8>);
        impl Store {
            pub fn new() -> Self {}
            pub fn add(&self, tenant: u8) -> Result<Row> {}
            pub async fn list(&self, tenant: u8) -> Vec<Row> {}
        }";

    #[test]
    fn a_row_varies_only_its_cells_and_observes_what_is_asserted() {
        let texts = [
            "#[rstest] #[case::low(1, 2)] fn t(#[case] a: u8, #[case] b: u8) { assert_eq!(f(a, 9), b); }",
            "#[test_case(1 => 2; \"low\")] fn t(a: u8) -> u8 { f(a, 9) }",
        ];
        for text in texts {
            with_parent(text, |parent| {
                let mut drafts = parent.drafts();
                drafts.retain(|draft| draft.current().origin == Origin::Row);
                let [only] = drafts.as_slice() else {
                    panic!("{text}")
                };
                let code = on_one_line(only.current(), &[Input::Integer(5)]);
                assert_eq!(code, "let a: u8 = 5; f(a, 9)");
            });
        }
    }

    #[test]
    fn the_values_in_json_and_in_decimals_are_inputs() {
        let text =
            r#"#[test] fn t() { f(json!({ "a": [-1, null], "b": { "c": "x" } }), dec!(0.50)); }"#;
        let inputs = [
            Input::Integer(2),
            Input::Text("y".into()),
            Input::Float(3.0),
        ];

        let code = with_parent(text, |parent| {
            on_one_line(parent.drafts()[0].current(), &inputs)
        });

        assert_eq!(
            code,
            r#"f(json!({ "a": [2, null], "b": { "c": "y" } }), dec!(3))"#
        );
    }

    #[test]
    fn nothing_that_leads_to_a_database_is_an_input() {
        let text = r#"#[test] fn t() { f(env::var("URL"), "postgres:///shop", "a"); }"#;

        let inputs = with_parent(text, |parent| parent.drafts()[0].current().example());

        assert_eq!(inputs, [Input::Text("a".into())]);
    }

    #[test]
    fn a_field_that_a_helper_fixes_is_varied_by_a_struct_update() {
        let helper = "struct S { a: u8, b: u8, c: u8 }
            #[cfg(test)] fn s(a: u8) -> S { S { a, b: 5, c: 6 } }";

        let added = alternatives_of_last(&format!("{helper} #[test] fn t() {{ f(s(1)); }}"));
        let written = format!("{helper} #[test] fn t() {{ f(S {{ b: 2, ..s(1) }}); }}");

        assert_eq!(added, ["f(S { b: 5, ..s(1) })", "f(S { c: 6, ..s(1) })"]);
        assert_eq!(
            alternatives_of_last(&written),
            ["f(S { b: 2, c: 6, ..s(1) })"]
        );
    }

    #[test]
    fn a_helper_that_uses_a_builder_may_be_replaced_by_its_body() {
        let found = alternatives_of_last(
            "#[cfg(test)] fn user(age: u8) -> User { User::builder().age(age).level(3).build() }
             #[test] fn t() { f(user(30)); }",
        );

        assert_eq!(
            found,
            ["f(user(30))", "f(User::builder().age(30).level(3).build())"]
        );
    }

    #[test]
    fn a_step_that_makes_a_row_is_kept_and_may_be_repeated() {
        let start = "#[test] fn t() { let s = Store::new(); let id = s.add(7).unwrap().id;";

        let unbound = scenarios(&format!("{STORE} {start} s.total(); }}"));
        let repeated = alternatives_of_last(&format!("{STORE} {start} s.get(id); }}"));

        assert_eq!(
            unbound.last().unwrap(),
            "let s = Store::new(); s.add(7).unwrap(); s.total()"
        );
        assert!(
            repeated[0].ends_with(".id; s.add(7).unwrap(); s.get(id)"),
            "{repeated:?}"
        );
    }

    #[test]
    fn a_store_gets_calls_that_its_test_does_not_make() {
        let text = format!("{STORE} #[test] fn t() {{ let s = Store::new(); s.add(7).unwrap(); }}");
        with_parent(&text, |parent| {
            let continued = parent.continued(&|function| function.name() == "list");
            let scenario = continued[0].drafts[0].current();

            let code = on_one_line(scenario, &scenario.example());
            assert_eq!(
                code,
                "let s = Store::new(); s.add(7).unwrap(); s.list(7).await"
            );
            assert!(scenario.frame.is_async);
            assert!(parent.continued(&|_| false)[0].drafts.is_empty());
        });
    }

    /// The scenarios that go on from a test whose store is opened at this place.
    fn continued_with_sql(place: &str) -> Vec<String> {
        let text = r#"use rusqlite::Connection;
            const SCHEMA: &str = "CREATE TABLE users (name TEXT NOT NULL, seen INTEGER DEFAULT 0)";
            pub struct Store(Connection);
            impl Store {
                pub fn open(place: &str) -> Self {}
                pub fn touch(&self) -> Result<()> { self.0.execute("UPDATE users SET seen = 1", []) }
            }
            #[test] fn t() { let s = Store::open("PLACE"); }"#;
        with_parent(&text.replace("PLACE", place), |parent| {
            let continued = parent.continued(&|_| true);
            let scenarios = continued[0].drafts.iter().map(Draft::current);
            scenarios.map(|it| on_one_line(it, &it.example())).collect()
        })
    }

    #[test]
    fn a_table_is_filled_and_read_and_only_a_temporary_one_is_dropped() {
        let found = continued_with_sql(":memory:");

        let row = r#"s.0.execute("INSERT INTO users (name, seen) VALUES (?1, ?2)", ("a", 0))"#;
        assert!(
            found[0].ends_with(&format!("{row}.unwrap(); s.touch()")),
            "{found:?}"
        );
        assert!(
            found[1].contains(r#"s.touch().unwrap(); s.0.query_row("SELECT count(*) FROM users""#)
        );
        assert!(found[3].ends_with(r#"("DROP TABLE users").unwrap(); s.touch()"#));
        assert_eq!(continued_with_sql("data/dev.db").len(), 3);
    }

    #[test]
    fn what_a_fake_has_recorded_is_observed_after_a_call_that_reaches_it() {
        let found = scenarios(
            "#[cfg(test)] mod tests { struct Fake { calls: Mutex<u8> }
             #[test] fn t() { let fake = Arc::new(Fake::default()); let shop = Shop::new(fake.clone());
             assert!(shop.pay(3)); } }",
        );

        let last = found.last().unwrap();
        assert!(
            last.ends_with("let _ = shop.pay(3); *fake.calls.lock().unwrap()"),
            "{last}"
        );
    }

    #[test]
    fn a_subject_keeps_only_the_statements_that_it_needs() {
        let found = scenarios(
            "#[test] fn t() { let a = 1; let b = 2; let a = 3; \
             assert_eq!(Some(4), f(a), \"{b}\"); }",
        );

        assert_eq!(found, ["let a = 3; f(a)"]);
    }

    #[test]
    fn a_dropped_result_and_a_half_checked_one_are_observed() {
        let found = scenarios("#[test] fn t() { assert!(!g(1).is_ok()); f(2)?; }");

        assert_eq!(found, ["g(1).is_ok()", "g(1)", "f(2)"]);
    }

    #[test]
    fn an_earlier_assertion_stays_as_a_step_if_it_may_change_a_variable() {
        let found = scenarios(
            "#[test] fn t() { let mut c = C(1); assert!(c.take(2)); assert_eq!(c.left, 0); }",
        );

        let expected = "let mut c = C(1); let _ = c.take(2); c.left".to_owned();
        assert!(found.contains(&expected), "{found:?}");
    }

    #[test]
    fn each_row_of_a_table_is_an_example() {
        let found =
            scenarios("#[test] fn t() { for (a, b) in [(1, 2), (3, 4)] { assert_eq!(f(a), b); } }");

        assert_eq!(found[0], "let a = 1; f(a)");
        assert_eq!(found[2], "let a = 3; f(a)");
    }
}
