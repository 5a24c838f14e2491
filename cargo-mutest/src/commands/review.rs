//! `cargo mutest review`: steps through the findings, and asks what to do with each.

use crate::review::Review;
use anyhow::Result;
use mutest_engine::model::exit::Exit;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;

/// A review does not lock the project, so that it can run beside `watch` in another terminal.
pub fn command(options: &Options) -> Result<Exit> {
    let project = Project::load(options)?;
    Review::new(&project)?.run()?;
    Ok(Exit::Success)
}
