//! The file in which `--incremental` keeps what earlier runs have found.
//!
//! It has two lines of JSON: a header, and the content. The header holds a digest of the content,
//! so that a file which was cut short or edited is never taken for evidence.

use super::refinements::Refinements;
use crate::report::Report;
use anyhow::{Context, Result, bail, ensure};
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_engine::run::incremental::Kept;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

const VERSION: u32 = 1;
/// The folder below `target/mutest`. Its path is the same in every checkout, so CI can cache it.
const FOLDER: &str = "incremental";

/// The place of one project's store.
pub struct StoreFile {
    path: PathBuf,
    project: String,
}

#[derive(Serialize, Deserialize)]
struct Header {
    /// The one field that every version has.
    version: u32,
    #[serde(default)]
    project: String,
    #[serde(default)]
    digest: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Content<'a> {
    pub verdicts: Kept,
    pub refinements: Refinements,
    /// The run's report before the accepted list was applied, unless any of it is in doubt.
    pub report: Option<Cow<'a, Report>>,
    /// By id, whether the mutant of each entry of the accepted list was gone.
    pub is_gone: BTreeMap<String, bool>,
}

impl StoreFile {
    /// Projects that share a target directory each have a file, named for one of their packages.
    pub fn of(project: &Project) -> StoreFile {
        let packages = &project.metadata.packages;
        let root_manifest = project.root.join("Cargo.toml");
        let root_package = packages.iter().find(|it| it.manifest_path == root_manifest);
        let package = root_package.or_else(|| packages.iter().min_by_key(|it| &it.name));
        let name = package.map(|it| it.name.to_string()).unwrap_or_default();
        let folder = project.home.with_file_name(FOLDER);
        files::own(&folder);
        StoreFile {
            path: folder.join(format!("{name}.jsonl")),
            project: name,
        }
    }

    /// Reads the store, if there is one. An error says why the file cannot be used.
    pub fn load(&self) -> Result<Option<Content<'static>>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let shown = self.path.display();
        let bytes = std::fs::read(&self.path).with_context(|| format!("cannot read {shown}"))?;
        match parse(&String::from_utf8_lossy(&bytes), &self.project) {
            Ok(content) => Ok(Some(content)),
            Err(fault) => bail!("{shown} {fault}"),
        }
    }

    pub fn save(&self, content: &Content<'_>) -> Result<()> {
        files::write(&self.path, print(content, &self.project)?)
    }
}

fn print(content: &Content<'_>, project: &str) -> Result<String> {
    let content = serde_json::to_string(content)?;
    let header = serde_json::to_string(&Header {
        version: VERSION,
        project: project.to_owned(),
        digest: files::digest(&content),
    })?;
    Ok(format!("{header}\n{content}\n"))
}

/// An error has the words that follow the name of the file.
fn parse(text: &str, project: &str) -> Result<Content<'static>> {
    let mut lines = mutest_engine::model::text::without_mark(text).lines();
    let header = lines.next().unwrap_or_default();
    let content = lines.next().unwrap_or_default();
    let header: Header = serde_json::from_str(header).context("is damaged, or not mutest's")?;
    ensure!(header.version <= VERSION, "was written by a newer mutest");
    ensure!(header.digest == files::digest(content), "is damaged");
    ensure!(
        header.project == project,
        "belongs to the project {:?}",
        header.project
    );
    serde_json::from_str(content).context("was written by another version of mutest")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault_of(text: &str) -> String {
        parse(text, "shop").err().unwrap().to_string()
    }

    #[test]
    fn a_store_comes_back_whatever_its_line_ends() {
        let mut content = Content::default();
        content.is_gone.insert("é".to_owned(), true);
        let text = print(&content, "shop").unwrap();
        let resaved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(parse(&resaved, "shop").unwrap().is_gone, content.is_gone);
    }

    #[test]
    fn a_store_that_cannot_be_trusted_says_why() {
        let text = print(&Content::default(), "shop").unwrap();
        assert_eq!(fault_of(""), "is damaged, or not mutest's");
        assert_eq!(fault_of(&text[..text.len() - 3]), "is damaged");
        assert_eq!(fault_of(&text.replace("null", " null")), "is damaged");
        assert_eq!(
            fault_of(r#"{"version":2}"#),
            "was written by a newer mutest"
        );
        let foreign = print(&Content::default(), "bank").unwrap();
        assert_eq!(fault_of(&foreign), "belongs to the project \"bank\"");
    }
}
