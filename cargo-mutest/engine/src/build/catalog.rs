//! Turns the macro's listing into mutants: places in the user's text, words and ids.

use super::identity::Identities;
use super::{Build, untried};
use crate::model::context::Context;
use crate::model::event::Untried;
use crate::model::mutant::{Expression, Instance, Mutant, Obstacle};
use crate::model::text::{Lines, brief, quoted};
use crate::project::Project;
use crate::source::{FunctionNames, Source, Sources};
use mutest_protocol::listing::{self, Extent, Fate, ListedFunction, ListedMutant, Probe, Sides};
use mutest_protocol::plan::BuildState;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

#[derive(Default)]
pub struct Catalog {
    /// In the order of the report.
    pub mutants: Vec<Mutant>,
    pub notes: Vec<String>,
    identities: Identities,
    /// The file and the start of each function that this build compiled.
    built: HashSet<(String, usize)>,
    /// By file, where the bodies of those that are chosen start and end.
    bodies: BTreeMap<String, BTreeMap<usize, usize>>,
}

/// What an earlier run stored about a mutant, by which a later run looks for it.
#[derive(Clone, Copy)]
pub struct StoredMutant<'a> {
    pub file: &'a str,
    pub function: &'a str,
    pub id: &'a str,
    pub context: Option<&'a Context>,
}

impl Catalog {
    /// Whether a mutant is surely no more. A narrowed run, or one with other features, lacks some that still exist.
    pub fn is_gone(&self, project: &Project, sources: &Sources, mutant: StoredMutant<'_>) -> bool {
        let StoredMutant {
            file,
            function,
            id,
            context,
        } = mutant;
        let Some(source) = sources.files.get(file) else {
            return !project.root.join(file).exists();
        };
        let mut namesakes = source
            .outline
            .functions
            .iter()
            .filter(|other| other.name == function)
            .map(|it| &it.range);
        let is_all_built = |range: &Range<usize>| {
            self.built.contains(&(file.to_owned(), range.start))
                && !source.text[range.clone()].contains("cfg")
        };
        let is_known = source.lines.is_empty()
            && source.outline.error.is_none()
            && namesakes.all(is_all_built);
        is_known && !self.identities.may_have(id, context)
    }

    /// The changed lines, or without a diff the functions, that hold logic and have no mutant to try.
    pub fn untried(&self, project: &Project, sources: &Sources) -> Vec<Untried> {
        let is_tried = |mutant: &&Mutant| match mutant.obstacle {
            Some(obstacle) => {
                obstacle != Obstacle::DoesNotCompile && project.options.choice.constants
            }
            None => true,
        };
        let find = if sources.changes.is_some() {
            untried::changed_lines
        } else {
            untried::functions
        };
        let in_file = |(path, bodies): (&String, &BTreeMap<usize, usize>)| {
            let source = &sources.files[path];
            let body = |(&start, &end): (&usize, &usize)| {
                Some((source.outline.function_at(&(start..end))?, start..end))
            };
            let tried: Vec<&Mutant> = self
                .mutants
                .iter()
                .filter(|mutant| mutant.file == *path)
                .filter(is_tried)
                .collect();
            find(
                path,
                source,
                &bodies.iter().filter_map(body).collect::<Vec<_>>(),
                &tried,
            )
        };
        self.bodies.iter().flat_map(in_file).collect()
    }

    fn add_notes(&mut self, sources: &Sources) {
        for Mutant { file, function, .. } in self
            .mutants
            .iter()
            .filter(|it| it.obstacle == Some(Obstacle::AsWritten))
        {
            self.notes.push(format!(
                "{file}: mutest cannot rewrite `{function}`, which runs as written"
            ));
        }
        self.notes.dedup();
        // Some selections build nothing but unit tests, so the builds alone cannot tell.
        let hidden: HashSet<&String> = self
            .mutants
            .iter()
            .filter(|it| it.is_test_only)
            .map(|it| &it.file)
            .collect();
        if hidden
            .into_iter()
            .any(|file| sources.files[file].outline.has_opt_in_under_test)
        {
            self.notes.push(
                "some mutants exist only under `cfg(test)`, so only unit tests can see them"
                    .to_owned(),
            );
        }
    }
}

/// One edit, and each time that the macro listed it.
type Sightings<'a> = Vec<(&'a ListedFunction, usize)>;

/// `names` are those of `--function`.
pub fn catalog(sources: &Sources, build: &Build, names: &FunctionNames) -> Catalog {
    let notes = build
        .listing
        .notes
        .iter()
        .map(|note| format!("{}:{}: {}", note.file, note.line, note.text));
    let mut catalog = Catalog {
        notes: notes.collect(),
        ..Catalog::default()
    };
    for (path, source) in &sources.files {
        let text = Text {
            source,
            lines: Lines::new(&source.text),
            annotated: Lines::new(&source.annotated),
        };
        let unmarked = build
            .history
            .unmarked(path)
            .filter(|name| source.marked_macros().any(|its| its == *name));
        catalog.notes.extend(unmarked.map(|name| {
            format!("{path}: `{name}` takes no attribute, so its functions run as written")
        }));
        let mut edits: BTreeMap<(usize, usize, String, &str), Sightings<'_>> = BTreeMap::new();
        for function in build
            .listing
            .functions
            .iter()
            .filter(|function| function.file == *path)
        {
            let named = function
                .extent
                .and_then(|extent| source.outline.function_at(&text.range(extent)));
            catalog
                .built
                .extend(named.map(|named| (path.clone(), named.range.start)));
            if let Some(body) = function
                .extent
                .filter(|_| named.is_some_and(|its| source.is_named(its, names)))
            {
                catalog
                    .bodies
                    .entry(path.clone())
                    .or_default()
                    .insert(text.range(body).start, text.range(body).end);
            }
            for (index, listed) in function.mutants.iter().enumerate() {
                let range = text.range(listed.extent);
                let edit = (
                    range.start,
                    range.end,
                    text.replacement(&range, &listed.replacement),
                    &*listed.operator,
                );
                edits.entry(edit).or_default().push((function, index));
            }
        }
        let mut made = BTreeSet::new();
        let first = catalog.mutants.len();
        for ((start, end, replacement, operator), mut sightings) in edits {
            let function = source.outline.function_at(&(start..end));
            let owner = function
                .map(|function| function.identity())
                .unwrap_or_default();
            // A formatter adds and removes commas and braces, and on Windows carriage returns.
            let print = sightings[0].0.mutants[sightings[0].1]
                .print
                .replace([',', '{', '}', ';', '\r'], "");
            let identity = [path, &owner.replace(',', ""), operator, &print].join("\n");
            let id = catalog
                .identities
                .add(&identity, &source.text, &(start..end));
            let body = sightings[0].0.extent;
            sightings.retain(|(function, index)| {
                !matches!(function.mutants[*index].fate, Fate::Unselected)
            });
            let is_wanted = function.map_or(names.is_empty(), |function| {
                source.is_named(function, names)
            });
            let is_guess_wrong = |&(function, index): &(&ListedFunction, usize)| {
                let listed = &function.mutants[index];
                listed.question.is_some() && !matches!(listed.fate, Fate::Switched(_))
            };
            let is_alike = |other: &&ListedFunction| other.file == *path && other.extent == body;
            // The edit of a template is made in every expansion and every repetition, so it must suit them all.
            let is_partial = function.is_some_and(|function| function.is_template)
                && (build.listing.functions.iter().filter(is_alike).count() > sightings.len()
                    || source.outline.repeats(&(start..end)));
            // A template may be given a body by test code.
            let is_test = function
                .is_some_and(|function| function.is_left_out && function.name.ends_with('!'));
            let is_made =
                is_wanted && !is_partial && !is_test && !sightings.iter().any(is_guess_wrong);
            if is_made && !sightings.is_empty() && made.insert((start, end, replacement.clone())) {
                let mut mutant = text.mutant(path, id, start..end, replacement, &sightings);
                place_switches(&mut mutant, &sightings, build);
                catalog.mutants.push(mutant);
            }
        }
        catalog.mutants[first..]
            .iter_mut()
            .for_each(|mutant| mutant.context = catalog.identities.context(&mutant.id));
        catalog.mutants[first..].sort_by(|a, b| (a.location, &a.id).cmp(&(b.location, &b.id)));
    }
    catalog.add_notes(sources);
    catalog
}

/// A mutant in a template runs only if every expansion has its switch.
fn place_switches(mutant: &mut Mutant, sightings: &Sightings<'_>, build: &Build) {
    mutant.is_test_only = !sightings
        .iter()
        .any(|(function, _)| build.listing.outside_tests.contains(&function.key));
    for &(function, index) in sightings {
        mutant.obstacle = Some(
            match (
                function.mutants[index].fate,
                build.history.get(function, index),
            ) {
                (Fate::Switched(switch), _) => {
                    mutant.instances.push(Instance {
                        function: function.key,
                        switch,
                    });
                    continue;
                }
                _ if mutant.obstacle == Some(Obstacle::DoesNotCompile) => continue,
                (Fate::Constant, _) => Obstacle::NeedsRebuild("it is in the value of a constant"),
                (Fate::TooLarge, _) => {
                    Obstacle::NeedsRebuild("its function is too large for another switch or copy")
                }
                (_, BuildState::CompileTime) => {
                    Obstacle::NeedsRebuild("its function runs at compile time")
                }
                (_, BuildState::AsWritten) => Obstacle::AsWritten,
                (_, BuildState::Invalid) => Obstacle::DoesNotCompile,
                _ => Obstacle::NeedsRebuild(
                    "mutest cannot build it beside the original, as their types differ",
                ),
            },
        );
    }
}

struct Text<'a> {
    source: &'a Source,
    lines: Lines<'a>,
    annotated: Lines<'a>,
}

impl Text<'_> {
    fn range(&self, Extent { start, end }: Extent) -> Range<usize> {
        let offset = |listing::Point { line, column }: listing::Point| {
            self.source
                .original(self.annotated.offset_of_char(line, column))
        };
        offset(start)..offset(end).max(offset(start))
    }

    fn replacement(&self, range: &Range<usize>, pieces: &[listing::Text]) -> String {
        let text = &self.source.text;
        let one = |piece: &listing::Text| match piece {
            listing::Text::New(new) => new.clone(),
            listing::Text::Kept(extent) => text[self.range(*extent)].to_owned(),
        };
        let code: String = pieces.iter().map(one).collect();
        let gap = |before: &str, after: &str| if would_fuse(before, after) { " " } else { "" };
        match code.is_empty() {
            true => code,
            false => format!(
                "{}{code}{}",
                gap(&text[..range.start], &code),
                gap(&code, &text[range.end..])
            ),
        }
    }

    fn mutant(
        &self,
        path: &str,
        id: String,
        range: Range<usize>,
        replacement: String,
        seen: &Sightings<'_>,
    ) -> Mutant {
        let listed = &seen[0].0.mutants[seen[0].1];
        let function = self.source.outline.function_at(&range);
        let quote = |extent: Option<Extent>| {
            extent
                .map(|at| quoted(&self.source.text[self.range(at)]))
                .unwrap_or_default()
        };
        let subject = [
            listed.subject.whole,
            listed.subject.left,
            listed.subject.right,
        ]
        .map(quote);
        let side = |other: &&ListedMutant| {
            [other.subject.left, other.subject.right]
                .iter()
                .flatten()
                .any(|side| side.contains(listed.extent))
        };
        let mut comparisons = seen[0]
            .0
            .mutants
            .iter()
            .filter(|other| matches!(other.probe, Probe::Comparison(..)));
        let innermost = matches!(listed.probe, Probe::Bound { .. })
            .then(|| comparisons.find(side))
            .flatten();
        let comparison = innermost.map_or_else(
            || subject.clone(),
            |other| [other.subject.whole, other.subject.left, other.subject.right].map(quote),
        );
        let expression = |[whole, left, right]: [String; 3]| Expression { whole, left, right };
        let location = self.lines.location(&range);
        Mutant {
            description: describe(
                listed,
                &brief(&self.source.text[range.clone()]),
                &brief(&replacement),
                &subject.each_ref().map(|code| brief(code)),
            ),
            operator: listed.operator.clone(),
            function: function.map_or(seen[0].0.name.clone(), |function| function.name.clone()),
            file: path.to_owned(),
            place: listed
                .subject
                .whole
                .map_or(location, |at| self.lines.location(&self.range(at))),
            branch: listed.branch.map(|at| self.lines.location(&self.range(at))),
            function_start: function.map_or(0, |function| function.range.start),
            probe: listed.probe.clone(),
            inert: listed.inert,
            likely_equivalent: listed.likely_equivalent,
            question: listed.question.clone(),
            location,
            id,
            replacement,
            subject: expression(subject),
            comparison: expression(comparison),
            ..Mutant::default()
        }
    }
}

/// Whether the end of one text and the start of the next would read as one token, as in `a<-1`.
fn would_fuse(before: &str, after: &str) -> bool {
    let (Some(last), Some(first)) = (before.chars().next_back(), after.chars().next()) else {
        return false;
    };
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let pair = format!("{last}{first}");
    (is_word(last) && (is_word(first) || first == '"' || first == '\''))
        || ["<-", "&&", "||", "/*", "//", "<<", "->", "=>"].contains(&pair.as_str())
}

fn describe(listed: &ListedMutant, old: &str, new: &str, [_, left, right]: &[String; 3]) -> String {
    // Two long texts that are cut short may read the same.
    if let (Probe::Logic { is_and, kept }, true) = (&listed.probe, old.ends_with('…')) {
        let (operator, other) = if *is_and { ("&&", "||") } else { ("||", "&&") };
        return match kept {
            Sides::Left => format!("delete `{operator} {right}`"),
            Sides::Right => format!("delete `{left} {operator}`"),
            _ => format!("replace `{operator}` with `{other}` before `{right}`"),
        };
    }
    match (listed.operator.as_str(), new) {
        ("body", "") => "empty the body".to_owned(),
        ("body", _) => format!("replace the body with `{new}`"),
        ("order", _) if listed.subject.whole == Some(listed.extent) => {
            format!("swap `{left}` and `{right}`")
        }
        ("arm", _) | ("pattern", "") if old.contains("=>") || listed.operator == "arm" => {
            format!(
                "delete the arm `{}`",
                old.split(" =>").next().unwrap_or(old)
            )
        }
        (_, "" | "{}") => format!("delete `{old}`"),
        _ => format!("replace `{old}` with `{new}`"),
    }
}
