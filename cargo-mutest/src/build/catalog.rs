//! Turns the macro's listing into the report's mutants: places in the user's text, words and ids.

use crate::build::Build;
use crate::model::text::{Lines, Location, brief};
use crate::os::files;
use crate::report::{Mutant, Status};
use crate::select::{self, Source};
use anyhow::Result;
use mutest_protocol::listing::{self, Extent, Fate, ListedFunction, ListedMutant, Probe, Sides, Switch};
use mutest_protocol::orders::{self, Address, Mode};
use mutest_protocol::plan::BuildState;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

const AS_WRITTEN: &str = "mutest cannot rewrite its function, which runs as written";

/// One mutant, with what the runner knows of it beyond the report.
pub struct Entry {
    pub file: String,
    pub mutant: Mutant,
    /// One for each expansion of a template, and for each `cfg` that compiles its function anew.
    pub sites: Vec<Site>,
    pub probe: Probe,
    /// Where it gives the original's value, it also has the original's effects.
    pub inert: bool,
    pub likely_equivalent: bool,
    /// The expression that it changes, and the two sides of that, shortened for sentences.
    pub subject: [String; 3],
    /// Likewise, the comparison in which a literal is a bound.
    pub comparison: [String; 3],
    /// Where the subject stands.
    pub place: Location,
    pub branch: Option<Location>,
    /// Where its function starts, which tells namesakes apart.
    pub function_start: usize,
    pub is_test_only: bool,
}

#[derive(Clone, Copy)]
pub struct Site {
    pub function: u64,
    pub switch: Switch,
}

#[derive(Default)]
pub struct Catalog {
    /// In the order of the report.
    pub entries: Vec<Entry>,
    /// Of every mutant listed, whether chosen or not.
    pub ids: HashSet<String>,
    /// The file and the name of each function that this build compiled.
    pub built: HashSet<(String, String)>,
}

impl Entry {
    /// For the summary, if its whole function had to be left alone.
    pub fn note(&self) -> Option<String> {
        let is_left = self.mutant.status_reason.as_ref().is_some_and(|reason| reason.starts_with(AS_WRITTEN));
        is_left
            .then(|| format!("{}: mutest cannot rewrite `{}`, which runs as written", self.file, self.mutant.function))
    }

    /// The mode that turns it on.
    pub fn switches(&self) -> Mode {
        let address = |site: &Site| Address { site: site.at(site.switch.anchor), variant: site.switch.variant };
        Mode::Mutant(self.sites.iter().map(address).collect())
    }
}

impl Site {
    pub fn at(&self, index: usize) -> orders::Site {
        orders::Site { function: self.function, index }
    }
}

/// One edit, and each time that the macro listed it.
type Sightings<'a> = Vec<(&'a ListedFunction, usize)>;

pub fn catalog(build: &Build<'_>) -> Result<Catalog> {
    let names = select::function_names(build.cargo.project)?;
    let mut catalog = Catalog::default();
    for (path, source) in &build.sources.files {
        let text = Text { source, lines: Lines::new(&source.text), annotated: Lines::new(&source.annotated) };
        let mut edits: BTreeMap<(usize, usize, String, &str), Sightings<'_>> = BTreeMap::new();
        for function in build.listing.functions.iter().filter(|function| function.file == *path) {
            let named = function.extent.and_then(|extent| source.outline.function_at(&text.range(extent)));
            catalog.built.extend(named.map(|named| (path.clone(), named.name.clone())));
            for (index, listed) in function.mutants.iter().enumerate() {
                let range = text.range(listed.extent);
                let edit = (range.start, range.end, text.replacement(&range, &listed.replacement), &*listed.operator);
                edits.entry(edit).or_default().push((function, index));
            }
        }
        let (mut times_seen, mut made) = (HashMap::<String, usize>::new(), BTreeSet::new());
        let first = catalog.entries.len();
        for ((start, end, replacement, operator), mut sightings) in edits {
            let function = source.outline.function_at(&(start..end));
            let owner = function.map(|f| format!("{}{} {}", f.modules, f.name, f.implements)).unwrap_or_default();
            // A formatter adds and removes commas and braces, and on Windows carriage returns.
            let print = sightings[0].0.mutants[sightings[0].1].print.replace([',', '{', '}', ';', '\r'], "");
            let identity = [path, &owner.replace(',', ""), operator, &print].join("\n");
            let times = times_seen.entry(identity.clone()).or_default();
            let id = files::digest(format!("{identity}\n{times}"))[..10].to_owned();
            *times += 1;
            catalog.ids.insert(id.clone());
            let body = sightings[0].0.extent;
            sightings.retain(|(function, index)| !matches!(function.mutants[*index].fate, Fate::Unselected));
            let is_wanted = function.map_or(names.is_empty(), |function| source.is_named(function, &names));
            // The edit of a template is made in every expansion, so it must suit them all.
            let is_alike = |other: &&ListedFunction| other.file == *path && other.extent == body;
            let is_partial = function.is_some_and(|function| function.name.ends_with('!'))
                && build.listing.functions.iter().filter(is_alike).count() > sightings.len();
            if is_wanted && !is_partial && !sightings.is_empty() && made.insert((start, end, replacement.clone())) {
                let mut entry = text.entry(path, id, start..end, replacement, &sightings);
                settle(&mut entry, &sightings, build);
                catalog.entries.push(entry);
            }
        }
        catalog.entries[first..]
            .sort_by(|a, b| (a.mutant.location, &a.mutant.id).cmp(&(b.mutant.location, &b.mutant.id)));
    }
    Ok(catalog)
}

/// A mutant in a template runs only if every expansion has its switch.
fn settle(entry: &mut Entry, sightings: &Sightings<'_>, build: &Build<'_>) {
    entry.is_test_only = !sightings.iter().any(|(function, _)| build.listing.outside_tests.contains(&function.key));
    let mutant = &mut entry.mutant;
    for &(function, index) in sightings {
        let reason = match (function.mutants[index].fate, build.history.get(function, index)) {
            (Fate::Switched(switch), _) => {
                entry.sites.push(Site { function: function.key, switch });
                continue;
            }
            (Fate::Constant, _) => "it is in the value of a constant",
            (Fate::TooLarge, _) => "it needs a copy of its function, which is too large for another",
            (_, BuildState::CompileTime) => "its function runs at compile time",
            (_, BuildState::AsWritten) => AS_WRITTEN,
            (_, BuildState::Invalid) => {
                (mutant.status, mutant.needs_rebuild) = (Status::CompileError, false);
                mutant.status_reason = Some("the compiler rejects it".to_owned());
                return;
            }
            _ => "mutest cannot build it beside the original, as their types differ",
        };
        mutant.leave_to_rebuild(reason);
    }
}

struct Text<'a> {
    source: &'a Source,
    lines: Lines<'a>,
    annotated: Lines<'a>,
}

impl Text<'_> {
    fn range(&self, Extent(start, end): Extent) -> Range<usize> {
        let offset = |(line, column): listing::Point| self.source.original(self.annotated.offset_of_char(line, column));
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
            false => format!("{}{code}{}", gap(&text[..range.start], &code), gap(&code, &text[range.end..])),
        }
    }

    fn entry(&self, path: &str, id: String, range: Range<usize>, replacement: String, seen: &Sightings<'_>) -> Entry {
        let listed = &seen[0].0.mutants[seen[0].1];
        let function = self.source.outline.function_at(&range);
        let quote =
            |extent: Option<Extent>| extent.map(|at| brief(&self.source.text[self.range(at)])).unwrap_or_default();
        let subject = listed.subject.map(quote);
        let side = |other: &&ListedMutant| other.subject[1..].iter().flatten().any(|side| side.contains(listed.extent));
        let mut comparisons = seen[0].0.mutants.iter().filter(|other| matches!(other.probe, Probe::Comparison(..)));
        let innermost = matches!(listed.probe, Probe::Bound { .. }).then(|| comparisons.find(side)).flatten();
        let comparison = innermost.map_or_else(|| subject.clone(), |other| other.subject.map(quote));
        let mutant = Mutant {
            description: describe(listed, &brief(&self.source.text[range.clone()]), &brief(&replacement), &subject),
            mutator_name: listed.operator.clone(),
            function: function.map_or(seen[0].0.name.clone(), |function| function.name.clone()),
            location: self.lines.location(&range),
            id,
            replacement,
            ..Mutant::default()
        };
        Entry {
            file: path.to_owned(),
            place: listed.subject[0].map_or(mutant.location, |at| self.lines.location(&self.range(at))),
            branch: listed.branch.map(|at| self.lines.location(&self.range(at))),
            function_start: function.map_or(0, |function| function.range.start),
            is_test_only: false,
            probe: listed.probe.clone(),
            inert: listed.inert,
            likely_equivalent: listed.likely_equivalent,
            sites: Vec::new(),
            mutant,
            subject,
            comparison,
        }
    }
}

/// Whether the end of one text and the start of the next would read as one token, as in `a<-1`.
fn would_fuse(before: &str, after: &str) -> bool {
    let (Some(last), Some(first)) = (before.chars().next_back(), after.chars().next()) else { return false };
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
        ("arm", _) => format!("delete the arm `{}`", old.split(" =>").next().unwrap_or(old)),
        (_, "" | "{}") => format!("delete `{old}`"),
        _ => format!("replace `{old}` with `{new}`"),
    }
}
