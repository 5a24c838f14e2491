//! Runs tests under the [`Confinement`] that their job asks for.
//!
//! Every executor starts its processes within [`run`]. A test that is denied something may pass or
//! fail for that very reason, so its attempt is neither a pass nor a failure.

use super::{Attempt, Outcome};
use crate::cargo::{Cargo, Safeguards};
use crate::model::confinement::{self, Access, Confinement};
use crate::model::sharing::Resource;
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
    match allowed_access(cargo, confinement) {
        Some(allowed) => supervise(cargo, folder, allowed, drop, attempt),
        None => attempt(),
    }
}

/// Works like [`run`], and passes each resource to `on_use` before the tests use it. For that, it
/// observes even the tests that it need not confine.
pub(super) fn run_observed(
    cargo: &Cargo,
    folder: &Path,
    confinement: Confinement,
    mut on_use: impl FnMut(Resource),
    attempt: impl FnOnce() -> Result<Attempt> + Send,
) -> Result<Attempt> {
    let allowed = match confinement {
        Confinement::LimitedTo(_) if !cargo.confines => {
            allowed_access(cargo, Confinement::Observed)
        }
        _ => allowed_access(cargo, confinement),
    };
    let Some(allowed) = allowed else {
        on_use(Resource::Unknown);
        return attempt();
    };
    supervise(cargo, folder, allowed, on_use, attempt)
}

/// The access that the supervisor gives under a confinement, or `None` if there is no supervisor.
fn allowed_access(cargo: &Cargo, confinement: Confinement) -> Option<Access> {
    let allowed = match confinement {
        Confinement::Observed if cargo.safeguards() != Safeguards::None => Access::ALL,
        Confinement::LimitedTo(access) if cargo.confines => access,
        _ => return None,
    };
    platform::can_supervise().then_some(allowed)
}

fn supervise(
    cargo: &Cargo,
    folder: &Path,
    allowed: Access,
    on_use: impl FnMut(Resource),
    attempt: impl FnOnce() -> Result<Attempt> + Send,
) -> Result<Attempt> {
    let (attempt, conduct) = platform::observe(&cargo.inside(folder), allowed, on_use, attempt)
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
