//! Places the changes of a unified diff in today's sources, for `--in-diff`.

use super::version::{REMAKE_ADVICE, Version};
use super::{Changes, Collector, is_source};
use crate::os::files;
use crate::project::git::Repository;
use crate::project::relative_to;
use crate::source::diff::{self, LineKind, Patch};
use anyhow::{Context, Result, bail};
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, iter};

/// The name that stands for standard input in place of a file.
const STANDARD_INPUT: &str = "-";

/// The changes in the diff at `diff_path`, which must lead to today's sources.
pub fn changes(root: &Path, diff_path: &Path) -> Result<Changes> {
    let name = if diff_path == STANDARD_INPUT {
        "standard input".to_owned()
    } else {
        diff_path.display().to_string()
    };
    let bytes = read(diff_path).with_context(|| format!("--in-diff: cannot read {name}"))?;
    diff::parse(&String::from_utf8_lossy(&bytes))
        .and_then(|patches| changes_of_series(root, &patches))
        .with_context(|| format!("--in-diff: cannot use {name}"))
}

fn read(diff_path: &Path) -> io::Result<Vec<u8>> {
    if diff_path != STANDARD_INPUT {
        return fs::read(diff_path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A diff may hold a series of patches to one file, of which only the last fits today's text. So
/// the patches are undone from last to first, and each is placed in the version that it led to.
fn changes_of_series(root: &Path, patches: &[Patch]) -> Result<Changes> {
    let finder = FileFinder::new(root);
    let mut collector = Collector::default();
    let mut earlier_versions: BTreeMap<&String, Version> = BTreeMap::new();
    for patch in patches.iter().rev() {
        let earlier_name = patch.renamed_from.as_ref().unwrap_or(&patch.path);
        if !is_source(patch) {
            collector.note_test_changes(patch, &finder.presumed_path(patch));
            // Such a file matters only if it is included, so a patch that does not fit is no error.
            let file = earlier_versions.remove(&patch.path);
            let file = file.or_else(|| finder.find(patch).ok());
            match file.and_then(|file| file.before(patch).ok()) {
                Some(earlier) if earlier.path.is_some() && !patch.lines.is_empty() => {
                    collector.add_earlier(&earlier);
                    earlier_versions.insert(earlier_name, earlier);
                }
                _ => collector.paths.extend([finder.presumed_path(patch)]),
            }
            continue;
        }
        let file = match earlier_versions.remove(&patch.path) {
            _ if patch.is_deleted => Version::default(),
            Some(file) => file,
            None => finder.find(patch)?,
        };
        if let Some(path) = &file.path {
            collector.note_test_changes(patch, path);
        } else if file.line_count() == 0 {
            // The file was deleted. One that has lines but no path lies outside the workspace.
            collector.paths.insert(finder.presumed_path(patch));
            collector.note_test_changes(patch, &finder.presumed_path(patch));
        }
        collector.add_lines(&file, patch.touched_lines());

        let earlier = file.before(patch)?;
        collector.add_earlier(&earlier);
        earlier_versions.insert(earlier_name, earlier);
    }
    Ok(collector.finish())
}

/// Finds the files that patches name. A diff does not say from which folder its paths start.
struct FileFinder<'a> {
    root: &'a Path,
    /// The top of the git repository, or else the workspace root.
    repository: PathBuf,
}

impl<'a> FileFinder<'a> {
    fn new(root: &'a Path) -> FileFinder<'a> {
        let repository = match Repository::around(root) {
            Some(repository) => repository.top,
            None => root.to_owned(),
        };
        FileFinder { root, repository }
    }

    /// The first file whose text the patch fits.
    fn find(&self, patch: &Patch) -> Result<Version> {
        let mut first_mismatch = None;
        for path in self.possible_files(&patch.path) {
            let file = Version::read(self.root, &path)?;
            match file.before(patch) {
                Ok(_) => return Ok(file),
                Err(mismatch) => first_mismatch = first_mismatch.or(Some(mismatch)),
            }
        }
        if let Some(mismatch) = first_mismatch {
            return Err(mismatch);
        }
        // `diff -N` shows a deleted file as one that lost all its lines.
        if patch
            .lines
            .iter()
            .all(|line| line.kind == LineKind::Removed)
        {
            return Ok(Version::default());
        }
        let name = &patch.path;
        bail!("it changes {name}, which does not exist; {REMAKE_ADVICE}")
    }

    /// The existing files that a name may mean. It may start from the repository, from the
    /// workspace or from any folder above, and may have leading folders that are not ours.
    fn possible_files(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let tails = name.match_indices('/').map(|(slash, _)| &name[slash + 1..]);
        let names: Vec<&str> = iter::once(name).chain(tails).collect();
        let mut paths = Vec::new();
        for base in iter::once(self.repository.as_path()).chain(self.root.ancestors()) {
            paths.extend(names.iter().map(|name| base.join(name)));
        }
        paths
            .into_iter()
            .filter_map(|path| files::real(&path).ok())
            .filter(|path| path.is_file())
    }

    /// The path from the workspace root of a file that cannot be recognised by its text. It is
    /// empty for a file outside the workspace.
    fn presumed_path(&self, patch: &Patch) -> String {
        let path = self.repository.join(&patch.path);
        match relative_to(self.root, &path) {
            Some(inside) => inside,
            None if path.exists() => String::new(),
            None => patch.path.clone(),
        }
    }
}
