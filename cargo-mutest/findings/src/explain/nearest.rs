//! Says how near a test is to a mutant, so that an explanation names the test to extend.

use super::call_graph::{CallGraph, Depths};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::os::locks::lock;
use mutest_engine::project::Project;
use mutest_engine::source::{module_of_path, syntax};
use mutest_engine::verdict::schedule::test_set::TestSet;
use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

/// The smaller is the nearer. Only the source counts, so that every shard names the same test.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// A doctest or a whole suite has no name of its own to quote.
    is_whole_suite: bool,
    /// The calls that lead from the test to the mutant's function. It is the most that the type
    /// holds if the source shows no such way.
    call_depth: usize,
    is_in_other_module: bool,
    omits_function: bool,
}

/// Measures the distances in one project. It reads the sources when it is first asked.
pub struct Distances<'a> {
    project: &'a Project,
    calls: OnceLock<CallGraph>,
    depths_by_function: Mutex<HashMap<String, Depths>>,
}

impl<'a> Distances<'a> {
    pub fn new(project: &'a Project) -> Distances<'a> {
        Distances {
            project,
            calls: OnceLock::new(),
            depths_by_function: Mutex::default(),
        }
    }

    pub fn between(&self, mutant: &Mutant, test: usize, test_set: &TestSet) -> Distance {
        let calls = self.calls.get_or_init(|| self.read_calls());
        let mut known = lock(&self.depths_by_function);
        let depths = known
            .entry(own_name(mutant).to_owned())
            .or_insert_with_key(|function| calls.depths_to(function));
        Distance {
            is_whole_suite: test_set.is_whole(test),
            ..distance(mutant, &test_set.tests[test].name, depths)
        }
    }

    fn read_calls(&self) -> CallGraph {
        let mut calls = CallGraph::default();
        for path in self
            .project
            .rust_files()
            .iter()
            .filter(|it| it.ends_with(".rs"))
        {
            // Without a file, some tests only seem farther away.
            calls.add_file(&syntax::read(&self.project.root.join(path)).unwrap_or_default());
        }
        calls
    }
}

fn own_name(mutant: &Mutant) -> &str {
    mutant.function.rsplit("::").next().unwrap_or_default()
}

fn distance(mutant: &Mutant, test: &str, depths: &Depths) -> Distance {
    let module = module_of_path(mutant.rust_file());
    let is_in_module = if module.is_empty() {
        test.starts_with("tests::")
    } else {
        test.starts_with(&module)
    };
    // A test's name may go on with its file, and a row of a table stands below its function.
    let path = test.split(' ').next().unwrap_or_default();
    let call_depth = path.rsplit("::").take(2).find_map(|name| depths.get(name));
    Distance {
        is_whole_suite: false,
        call_depth: call_depth.copied().unwrap_or(usize::MAX),
        is_in_other_module: !is_in_module,
        omits_function: !test.contains(own_name(mutant)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_order(source: &str, expected: &[&str]) {
        let mutant = Mutant {
            file: "shop/src/cart/mod.rs".to_owned(),
            function: "Cart::total".to_owned(),
            ..Mutant::default()
        };
        let mut calls = CallGraph::default();
        calls.add_file(source);
        let depths = calls.depths_to("total");
        let mut tests = expected.to_vec();
        tests.reverse();
        tests.sort_by_key(|test| distance(&mutant, test, &depths));
        assert_eq!(tests, expected);
    }

    #[test]
    fn the_nearest_test_has_the_fewest_calls_on_its_way() {
        let source = "
            fn invoice(cart: &Cart) -> u32 { cart.total() }
            fn checkout() { invoice(&cart()); }
            proptest! { fn direct(n in 0..9) { assert_eq!(cart(n).total(), n); } }
            fn bills(#[case] n: u32) { invoice::<u8>(n); }
            fn total_of_checkout() { checkout(); }";
        let tests = [
            "direct (tests/a.rs)",
            "bills::case_1",
            "cart::tests::total_of_checkout",
            "cart::tests::total_by_http",
        ];
        assert_order(source, &tests);
    }

    #[test]
    fn at_equal_depth_it_is_in_the_same_module_and_names_the_function() {
        assert_order(
            "",
            &["cart::tests::totals", "cart::tests::adds", "b_total", "a"],
        );
    }
}
