//! `cargo mutest report`: prints the latest results and writes their page, with no build.

use super::Output;
use crate::{console, publish, suggestions};
use anyhow::{Result, ensure};
use mutest_engine::model::exit::Exit;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::latest;
use mutest_findings::report::formats::{Destination, MessageFormat, html};
use mutest_findings::report::{narrow, terminal};

pub fn command(options: &Options, format: &MessageFormat, output: Output) -> Result<Exit> {
    ensure!(
        options.running.min_score.is_none(),
        "only a run can meet --min-score, since earlier verdicts may no longer hold; leave out `report`"
    );
    ensure!(
        !options.running.deny_untried,
        "only a run can meet --deny-untried; leave out `report`"
    );
    let project = Project::load(options)?;
    let mut report = latest::report(&project)?;
    suggestions::attach(&mut report, &project);
    narrow::keep_chosen(&mut report, &project)?;
    if output == Output::Json {
        console::results(&(serde_json::to_string(&report)? + "\n"))?;
        return Ok(Exit::Success);
    }

    let destination = Destination::of(&project);
    let page = html::latest_results_page(&destination);
    // The verdicts are worth seeing even if the page cannot be saved, so this error waits.
    let saved = html::save(&report, &page);
    publish::findings(&report, &destination, format)?;
    publish::for_people(&terminal::closing(&report, &page, &project.root), format)?;
    saved?;
    publish::open_if_asked(&page, options);
    Ok(Exit::Success)
}
