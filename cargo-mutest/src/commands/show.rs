//! `cargo mutest show`: prints all that the latest results hold on a mutant.

use super::Output;
use crate::{console, suggestions};
use anyhow::Result;
use mutest_engine::model::exit::Exit;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::latest;
use mutest_findings::report::{lookup, terminal};

/// If `name` is a place, it may stand for several mutants, and all are printed.
pub fn command(options: &Options, name: &str, output: Output) -> Result<Exit> {
    let project = Project::load(options)?;
    let mut report = latest::report(&project)?;
    suggestions::attach(&mut report, &project);

    let mut text = String::new();
    for located in lookup::at_least_one(&report, name, &project.root)? {
        match output {
            Output::Text => {
                if !text.is_empty() {
                    text += "\n";
                }
                text += &terminal::show(&report, located, &project.root);
            }
            Output::Json => {
                let mut value = serde_json::to_value(located.mutant)?;
                value["file"] = located.path.into();
                text += &format!("{value}\n");
            }
        }
    }
    console::results(&text)?;
    Ok(Exit::Success)
}
