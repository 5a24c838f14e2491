//! Runs tests under the [`Confinement`] that their job asks for.
//!
//! Every executor starts its processes within [`run`]. A test that is denied something may pass or
//! fail for that very reason, so its attempt is neither a pass nor a failure.

use super::{Attempt, Outcome};
use crate::cargo::{Cargo, Safeguards};
use crate::model::confinement::{self, Access, Confinement};
use crate::os::platform;
use anyhow::{Context, Result};
use std::path::Path;

/// Makes an attempt whose tests run in the copy that lies in `folder`.
pub fn run(
    cargo: &Cargo,
    folder: &Path,
    confinement: Confinement,
    attempt: impl FnOnce() -> Result<Attempt> + Send,
) -> Result<Attempt> {
    let allowed = match confinement {
        Confinement::Observed if cargo.safeguards() != Safeguards::None => Access::ALL,
        Confinement::LimitedTo(access) if cargo.confines => access,
        _ => return attempt(),
    };
    if !platform::can_supervise() {
        return attempt();
    }
    let (attempt, conduct) = platform::supervise(&cargo.inside(folder), allowed, attempt)
        .context("cannot supervise the tests")?;
    let mut attempt = attempt?;
    if let Some(action) = &conduct.denied {
        attempt.outcome = Outcome::Broken(confinement::denial(action));
    }
    attempt.conduct = Some(Box::new(conduct));
    Ok(attempt)
}

/// Whether only the sandbox can keep a job within its confinement, since there is no supervisor.
pub(super) fn needs_sandbox(cargo: &Cargo, confinement: Confinement) -> bool {
    let has_no_access = confinement == Confinement::LimitedTo(Access::NONE);
    has_no_access && cargo.confines && !platform::can_supervise()
}

/// Adds the access that an unmutated attempt has used to what is `known` of its tests.
pub fn learn(known: &mut Option<Access>, attempt: &Attempt) {
    if let Some(conduct) = &attempt.conduct {
        *known = Some(known.unwrap_or_default().union(conduct.access));
    }
}
