//! Makes mutants of the edits that the runner has found itself.

use crate::build::Build;
use crate::build::identity::Identities;
use crate::model::mutant::{Expression, Mutant, Obstacle};
use crate::model::text::{Lines, quoted};
use crate::source::outline::Definition;
use crate::source::{FunctionNames, PlainEdit, Source};

/// The mutants of a file's plain edits, without those that the run does not choose.
pub fn mutants(
    path: &str,
    source: &Source,
    build: &Build,
    names: &FunctionNames,
    identities: &mut Identities,
) -> Vec<Mutant> {
    let lines = Lines::new(&source.text);
    let mut edits: Vec<&PlainEdit> = source.plain_edits.iter().collect();
    edits.sort_by_key(|edit| edit.range.start);

    let mut mutants = Vec::new();
    for edit in edits {
        let definition = source.outline.function_at(&edit.range);
        let original = &source.text[edit.range.clone()];
        // Edits that are left out get an id too, so that no id depends on what is chosen.
        let identity = identity(path, definition, edit, original);
        let id = identities.add(&identity, &source.text, &edit.range);

        let witnesses = &build.listing.witnesses;
        let is_compiled = edit
            .witness
            .as_ref()
            .is_none_or(|name| witnesses.contains(name));
        let is_named = definition.map_or(names.is_empty(), |around| source.is_named(around, names));
        if !is_compiled || !is_named || !source.wants_any_of(&lines.lines(&edit.range)) {
            continue;
        }
        let location = lines.location(&edit.range);
        mutants.push(Mutant {
            id,
            file: path.to_owned(),
            function: definition.map_or_else(String::new, |around| around.name.clone()),
            function_start: definition.map_or(0, |around| around.range.start),
            operator: edit.operator.to_owned(),
            description: edit.description.clone(),
            location,
            place: location,
            replacement: edit.replacement.clone(),
            obstacle: Some(Obstacle::NeedsRebuild(edit.reason)),
            advice: edit.advice.clone(),
            subject: Expression {
                whole: quoted(original),
                ..Expression::default()
            },
            ..Mutant::default()
        });
    }
    mutants
}

/// The text from which the id is made. Neither a move nor a formatter changes it.
fn identity(path: &str, around: Option<&Definition>, edit: &PlainEdit, original: &str) -> String {
    let definition = around.map(Definition::identity).unwrap_or_default();
    let mut change = format!("{original}→{}", edit.replacement);
    change.retain(|letter| !letter.is_whitespace() && letter != ',');
    [path, &definition, edit.operator, &edit.subject, &change].join("\n")
}
