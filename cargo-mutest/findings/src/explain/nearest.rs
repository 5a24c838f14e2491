//! Says how near a test is to a mutant, so that an explanation names the test to extend.

use mutest_engine::model::mutant::Mutant;
use mutest_engine::source::module_of_path;
use mutest_engine::verdict::schedule::test_set::TestSet;

/// The smaller is the nearer. Only names count, so that every shard names the same test.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// A doctest or a whole suite has no name of its own to quote.
    is_whole_suite: bool,
    is_in_other_module: bool,
    omits_function: bool,
}

pub fn distance(mutant: &Mutant, test: usize, test_set: &TestSet) -> Distance {
    Distance {
        is_whole_suite: test_set.is_whole(test),
        ..distance_by_name(mutant, &test_set.tests[test].name)
    }
}

fn distance_by_name(mutant: &Mutant, test: &str) -> Distance {
    let module = module_of_path(mutant.rust_file());
    let is_in_module = if module.is_empty() {
        test.starts_with("tests::")
    } else {
        test.starts_with(&module)
    };
    let function = mutant.function.rsplit("::").next().unwrap_or_default();
    Distance {
        is_whole_suite: false,
        is_in_other_module: !is_in_module,
        omits_function: !test.contains(function),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_test_is_in_the_same_module_and_names_the_function() {
        let mutant = Mutant {
            file: "shop/src/cart/mod.rs".to_owned(),
            function: "Cart::total".to_owned(),
            ..Mutant::default()
        };
        let mut tests = ["a", "b_total", "cart::tests::adds", "cart::tests::totals"];
        tests.sort_by_key(|test| distance_by_name(&mutant, test));
        assert_eq!(
            tests,
            ["cart::tests::totals", "cart::tests::adds", "b_total", "a"]
        );
    }
}
