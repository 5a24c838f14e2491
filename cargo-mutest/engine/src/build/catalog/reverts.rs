//! Makes a mutant of each hunk of a diff, which undoes that hunk.

use super::Catalog;
use super::text::FileText;
use crate::build::Build;
use crate::model::mutant::{Instance, Mutant, Obstacle};
use crate::model::other_edit::OtherEdit;
use crate::model::text::{Lines, brief, count};
use crate::source::Sources;
use crate::source::hunks::{Hunk, Hunks, Undo};
use mutest_protocol::listing::Text;
use mutest_protocol::operators::REVERT;
use std::collections::BTreeSet;

impl Catalog {
    /// Adds the reverts that the run asks for. Those to which the `build` has given no switch are
    /// left to a rebuild, which also settles whether they compile.
    pub(crate) fn add_reverts(&mut self, sources: &Sources, build: Option<&Build>) {
        let mut reverts = Vec::new();
        for (index, hunk) in sources.hunks.to_revert() {
            let text = &sources.hunks.texts[&hunk.file];
            let identity = [&hunk.file, &hunk.function, REVERT, &hunk.print].join("\n");
            let id = self.identities.add(&identity, text, &hunk.undo.range);
            let mut mutant = mutant_of(id, index, &sources.hunks);
            if let Some(build) = build {
                place_switches(&mut mutant, hunk, sources, build);
            }
            reverts.push(mutant);
        }
        for mutant in &mut reverts {
            mutant.context = self.identities.context(&mutant.id);
        }
        reverts.extend_from_slice(&sources.stored_reverts);
        if !reverts.is_empty() {
            self.mutants.append(&mut reverts);
            self.mutants
                .sort_by_key(|mutant| (mutant.file.clone(), mutant.location, mutant.id.clone()));
        }
    }
}

fn mutant_of(id: String, index: usize, hunks: &Hunks) -> Mutant {
    let hunk = &hunks.all[index];
    let text = &hunks.texts[&hunk.file];
    let edit = joint_edit(&hunk.file, &BTreeSet::from([index]), hunks);
    Mutant {
        id,
        file: hunk.file.clone(),
        function: hunk.function.clone(),
        function_start: hunk.function_start,
        operator: REVERT.to_owned(),
        description: describe(&hunk.undo, text),
        location: edit.location,
        replacement: edit.replacement,
        place: edit.location,
        obstacle: Some(Obstacle::NeedsRebuild("no switch can undo this change")),
        hunk: Some(index),
        may_widen_write: hunk.may_widen_write,
        ..Mutant::default()
    }
}

fn describe(undo: &Undo, text: &str) -> String {
    let today = brief(&text[undo.range.clone()]);
    let earlier = brief(&undo.earlier);
    if today.is_empty() {
        format!("undo the removal of `{earlier}`")
    } else if earlier.is_empty() {
        format!("undo the addition of `{today}`")
    } else {
        format!("undo the change from `{earlier}` to `{today}`")
    }
}

/// Gives the mutant the switches that the macro has built for the earlier body of its function.
fn place_switches(mutant: &mut Mutant, hunk: &Hunk, sources: &Sources, build: &Build) {
    let (Some(body), Some(source)) = (&hunk.earlier_body, sources.files.get(&hunk.file)) else {
        return;
    };
    let text = FileText::new(&hunk.file, source);
    let replacement = [Text::New(body.statements.clone())];
    let mut instances = Vec::new();
    for function in &build.listing.functions {
        let is_its_body = |extent| text.range(extent) == body.range;
        if function.file != hunk.file || !function.extent.is_some_and(is_its_body) {
            continue;
        }
        let mut built = function.switches();
        let Some(built) = built.find(|built| built.mutant.replacement == replacement) else {
            return;
        };
        instances.push(Instance {
            function: function.key,
            switch: built.switch,
        });
    }
    if !instances.is_empty() {
        mutant.instances = instances;
        mutant.obstacle = None;
        // Every call of the function reaches this switch, whichever branch the hunk is in.
        mutant.place = Lines::new(&source.text).location(&body.range);
    }
}

/// The revert that undoes a whole `group` of hunks, its own among them.
pub fn widened(revert: &Mutant, group: &BTreeSet<usize>, hunks: &Hunks) -> Mutant {
    let mut widened = revert.clone();
    let others = count(group.len() - 1, "other change");
    widened.description += &format!(" (with {others} that it needs)");
    let files: BTreeSet<&String> = group.iter().map(|&index| &hunks.all[index].file).collect();
    for file in files {
        let edit = joint_edit(file, group, hunks);
        if *file == revert.file {
            widened.location = edit.location;
            widened.replacement = edit.replacement;
        } else {
            widened.other_edits.push(edit);
        }
    }
    widened
}

/// One edit that undoes all the hunks of the `group` that lie in this file.
fn joint_edit(file: &str, group: &BTreeSet<usize>, hunks: &Hunks) -> OtherEdit {
    let text = &hunks.texts[file];
    let mut joint: Option<Undo> = None;
    for hunk in group.iter().map(|&index| &hunks.all[index]) {
        if hunk.file != file {
            continue;
        }
        let Some(joint) = &mut joint else {
            joint = Some(hunk.undo.clone());
            continue;
        };
        // A removed item may have stood inside the hunk before it, and then follows that hunk.
        let start = hunk.undo.range.start.max(joint.range.end);
        joint.earlier += &text[joint.range.end..start];
        joint.earlier += &hunk.undo.earlier;
        joint.range.end = hunk.undo.range.end.max(start);
    }
    let undo = with_a_place(joint.unwrap_or_default(), text);
    OtherEdit {
        file: file.to_owned(),
        location: Lines::new(text).location(&undo.range),
        original: text[undo.range].to_owned(),
        replacement: undo.earlier,
    }
}

/// Removed code has no place in today's text, yet annotations and editors need one to mark. So the
/// edit is widened to the code that follows it, or at the end of a file to the line before.
fn with_a_place(undo: Undo, text: &str) -> Undo {
    let Undo { mut range, earlier } = undo;
    if !text[range.clone()].trim().is_empty() {
        return Undo { range, earlier };
    }
    let rest = &text[range.end..];
    let following = rest.trim_start();
    if following.is_empty() {
        let before = text[..range.start].trim_end();
        let start = before.rfind('\n').map_or(0, |line_end| line_end + 1);
        return Undo {
            earlier: format!("{}{earlier}", &text[start..range.start]),
            range: start..range.end,
        };
    }

    let ends_place = |letter: char| match earlier.ends_with('\n') {
        true => letter == '\r' || letter == '\n',
        false => letter.is_whitespace(),
    };
    let space = rest.len() - following.len();
    let length = space + following.find(ends_place).unwrap_or(following.len());
    let mut earlier = format!("{earlier}{}", &rest[..length]);
    range.end += length;
    // The indentation that both sides share is not marked.
    let pairs = earlier.bytes().zip(text[range.clone()].bytes());
    let shared = pairs.take_while(|(old, new)| old == new && b" \t".contains(old));
    let shared = shared.count();
    earlier.drain(..shared);
    range.start += shared;
    Undo { range, earlier }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text that is marked when `removed` is put back at the offset.
    fn marked<'a>(text: &'a str, offset: usize, removed: &str) -> &'a str {
        let undo = Undo {
            range: offset..offset,
            earlier: removed.to_owned(),
        };
        let placed = with_a_place(undo.clone(), text);
        assert_eq!(placed.applied_to(text), undo.applied_to(text));
        &text[placed.range]
    }

    #[test]
    fn removed_code_is_marked_at_its_neighbour() {
        assert_eq!(marked("{\r\n  a + b\r\n}", 3, "  f();\r\n"), "a + b");
        assert_eq!(marked("f(é, b)", 2, "a, "), "é,");
        assert_eq!(marked("a;\nb;\n", 6, "c;\n"), "b;\n");
        assert_eq!(marked("", 0, "a;\n"), "");
    }
}
