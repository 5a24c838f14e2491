//! Puts our attribute on the chosen items of a file, without moving a line.
//!
//! The attribute is written at the end of the item before, so that no column of the chosen item
//! moves either. It stands inside a `cfg_attr` whose condition holds only in our builds.

use super::Source;
use super::modules::Use;
use super::outline::Candidate;
use crate::model::text::Lines;
use cargo_metadata::Edition;
use mutest_protocol::ATTRIBUTE;
use mutest_protocol::constants::ONLY_USES;
use mutest_protocol::plan::INJECTED;
use std::ops::Range;

/// The attributes that were put before one item.
pub struct Insertion {
    /// Where they stand in the annotated text.
    pub range: Range<usize>,
    /// The macro among whose tokens they stand, as `name!`.
    pub in_macro: Option<String>,
    /// The offsets of the user's text at which no further attribute is needed to rewrite the uses
    /// of constants.
    pub covers: Range<usize>,
}

/// Fills in the annotated text of a source. `uses` are the ways in which the product compiles the
/// file, and `skipped_macros` is the setting `skip-macros`.
pub fn annotate(source: &mut Source, uses: &[Use<'_>], skipped_macros: &[String]) {
    let writer = AttributeWriter::new(uses);
    let lines = Lines::new(&source.text);
    let mut copied_up_to = 0;
    for item in &source.outline.items {
        let is_opted_in = (source.is_whole || item.is_opted_in) && !item.is_chosen_inside;
        // An item with the user's own marker gets our attribute too, so that ours runs before any
        // attribute that rewrites the item.
        let is_chosen = is_opted_in || item.has_marker;
        if !is_chosen
            || is_in_skipped_macro(item, skipped_macros)
            || !source.wants_any_of(&lines.lines(&item.range))
        {
            continue;
        }

        source.annotated += &source.text[copied_up_to..item.front];
        copied_up_to = item.front;

        let start = source.annotated.len();
        let argument = if is_opted_in { "" } else { INJECTED };
        source.annotated += &writer.attribute(&item.conditions, argument);
        if !item.skipped.is_empty() {
            let skip = format!("skip({})", item.skipped.join(", "));
            source.annotated += &writer.attribute(&item.conditions, &skip);
        }
        source.insertions.push(Insertion {
            range: start..source.annotated.len(),
            in_macro: item.in_macro.clone(),
            covers: item.front..item.range.end,
        });
    }
    source.annotated += &source.text[copied_up_to..];
}

/// Puts one more attribute into a source that is annotated already. It goes at the offset `front`
/// of the user's text, and applies only under these `cfg` conditions.
pub fn add(
    source: &mut Source,
    uses: &[Use<'_>],
    front: usize,
    conditions: &[String],
    argument: &str,
) {
    let rewrites_uses = argument == ONLY_USES;
    let mut writer = AttributeWriter::new(uses);
    if rewrites_uses {
        // Test code too must read the constants that are switched.
        writer.file_conditions = &[];
    }
    let attribute = writer.attribute(conditions, argument);
    let start = source.annotated_offset(front);
    source.annotated.insert_str(start, &attribute);

    let insertions = &mut source.insertions;
    let index = insertions.partition_point(|earlier| earlier.range.start < start);
    for later in &mut insertions[index..] {
        later.range = later.range.start + attribute.len()..later.range.end + attribute.len();
    }
    let insertion = Insertion {
        range: start..start + attribute.len(),
        in_macro: None,
        covers: front..front + usize::from(rewrites_uses),
    };
    insertions.insert(index, insertion);
}

fn is_in_skipped_macro(item: &Candidate, skipped_macros: &[String]) -> bool {
    let Some(name) = &item.in_macro else {
        return false;
    };
    skipped_macros
        .iter()
        .any(|skipped| skipped.trim_end_matches('!') == name.trim_end_matches('!'))
}

/// Writes our attribute in the form that one file needs.
struct AttributeWriter<'a> {
    /// What comes before the name of the attribute's crate.
    path_prefix: &'static str,
    /// The conditions under which a build without tests has the file.
    file_conditions: &'a [String],
}

impl<'a> AttributeWriter<'a> {
    fn new(uses: &'a [Use<'_>]) -> AttributeWriter<'a> {
        // In the 2015 edition, a leading `::` names the root of the current crate.
        let is_2015 = |usage: &Use<'_>| usage.target.edition == Edition::E2015;
        AttributeWriter {
            path_prefix: if uses.iter().any(is_2015) { "" } else { "::" },
            file_conditions: &uses[0].conditions,
        }
    }

    fn attribute(&self, conditions: &[String], argument: &str) -> String {
        let mut condition = ATTRIBUTE.to_owned();
        for further in self.file_conditions.iter().chain(conditions) {
            condition = format!("all({condition}, {further})");
        }
        let prefix = self.path_prefix;
        format!("#[cfg_attr({condition}, {prefix}{ATTRIBUTE}::mutate({argument}))]")
    }
}
