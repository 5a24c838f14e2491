//! The head of the test function in which a scenario runs.

use crate::code::table::{find_attribute, is_row};
use crate::code::{File, Index, Table};
use mutest_protocol::test_code;
use syn::{Attribute, ItemFn};

/// Attributes that are about the parent alone. A scenario keeps its `cfg` conditions apart.
const NOT_INHERITED: [&str; 6] = [
    "cfg",
    "doc",
    "expect",
    "ignore",
    "should_panic",
    "test_matrix",
];
/// The attributes of rstest, which a test that has no rows needs only for its fixtures.
const OF_RSTEST: [&str; 5] = ["rstest", "awt", "notrace", "timeout", "trace"];

/// What a test function has around its body, such as `#[tokio::test] async`.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The attributes, each on a line.
    pub attributes: String,
    pub is_async: bool,
    /// The parameters that those attributes provide, with commas between them.
    pub parameters: String,
}

impl Default for Frame {
    /// The frame of a plain `#[test]`.
    fn default() -> Frame {
        Frame {
            attributes: "#[test]\n".to_owned(),
            is_async: false,
            parameters: String::new(),
        }
    }
}

impl Frame {
    /// The frame of a test, without the rows and the columns of its table.
    pub fn of(file: &File, test: &ItemFn) -> Frame {
        let provided = Table::of(test).provided;
        let is_async = test.sig.asyncness.is_some();
        let has_test_attribute = test_code::is_plain_test(&test.attrs);
        // Without another attribute, it is rstest that chooses the runtime of an async test.
        let needs_rstest = find_attribute(&test.attrs, "rstest").is_some()
            && (!provided.is_empty() || (is_async && !has_test_attribute));

        let mut attributes = String::new();
        for attribute in &test.attrs {
            let is_dropped = is_row(attribute)
                || is_one_of(attribute, &NOT_INHERITED)
                || (is_one_of(attribute, &OF_RSTEST) && !needs_rstest);
            if !is_dropped {
                attributes += &format!("{}\n", file.code_of(attribute));
            }
        }
        if !has_test_attribute && !needs_rstest && !is_async {
            attributes.insert_str(0, "#[test]\n");
        }
        let parameters: Vec<&str> = provided.iter().map(|it| file.code_of(it)).collect();
        Frame {
            attributes,
            is_async,
            parameters: parameters.join(", "),
        }
    }

    /// The frame for a new async test in a file. It is the simplest that the file's tests have, or
    /// else that those of its package have. Without any such test, tokio is the likeliest runtime.
    pub fn for_async(index: &Index<'_>, file: &File) -> Frame {
        let in_package = index.async_tests.iter();
        let in_package = in_package.filter(|(home, _)| home.target.package == file.target.package);
        let frames = in_package.map(|(home, test)| (home.path != file.path, Frame::of(home, test)));
        let nearest = frames
            .filter(|(_, frame)| frame.parameters.is_empty())
            .min_by_key(|(is_elsewhere, frame)| (*is_elsewhere, frame.attributes.len()));
        match nearest {
            Some((_, frame)) => frame,
            None => Frame {
                attributes: "#[tokio::test]\n".to_owned(),
                is_async: true,
                parameters: String::new(),
            },
        }
    }

    /// Whether the body can run only under the attributes, and not as a plain closure.
    pub fn is_needed(&self) -> bool {
        self.is_async || !self.parameters.is_empty()
    }

    /// Whether tokio's clock moves only when the code sleeps, so that elapsed times are exact.
    pub fn has_paused_clock(&self) -> bool {
        self.attributes
            .replace(' ', "")
            .contains("start_paused=true")
    }

    /// The source of a test with this name, up to its body.
    pub fn head(&self, name: &str) -> String {
        let keywords = if self.is_async { "async fn" } else { "fn" };
        format!("{}{keywords} {name}({})", self.attributes, self.parameters)
    }
}

fn is_one_of(attribute: &Attribute, names: &[&str]) -> bool {
    let attribute = std::slice::from_ref(attribute);
    names
        .iter()
        .any(|name| find_attribute(attribute, name).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    fn head(test: &str) -> String {
        let file = sample_file(test);
        let frame = Frame::of(&file, file.items()[0].as_test().unwrap());
        frame.head("new").replace('\n', " ")
    }

    #[test]
    fn a_frame_keeps_the_runtime_and_the_fixtures_and_drops_the_rows() {
        let with_rows = "#[rstest] #[case(1)] #[tokio::test(start_paused = true)] #[ignore]
            async fn t(#[case] a: u8) {}";
        let with_fixture = "#[rstest] #[case(1)] fn t(shop: Shop, #[case] a: u8) {}";

        assert_eq!(
            head(with_rows),
            "#[tokio::test(start_paused = true)] async fn new()"
        );
        assert_eq!(head(with_fixture), "#[rstest] fn new(shop: Shop)");
        assert_eq!(
            head("#[test_case(1 => 2)] fn t(a: u8) -> u8 {}"),
            "#[test] fn new()"
        );
    }
}
