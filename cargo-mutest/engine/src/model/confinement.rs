//! What tests may do outside the folders that mutest gives them.
//!
//! A test is *inside* as long as it writes only to the workspace's copy, to its build directory and
//! to the run's temporary folder, opens no connection, and signals only its own processes. mutest
//! observes how far each unmutated test goes beyond that. With a mutant on, it may go no further.

use std::path::PathBuf;

/// The end of the reason of each verdict that the confinement has left unknown.
const DENIAL_ENDING: &str = "which it does not do unmutated; mutest denied that, so the verdict \
                             is unknown; `confine = false` in the settings lets it out";

/// The kinds of things outside that a test uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// It creates, changes or removes files.
    pub files: bool,
    /// It uses the network, or the Unix socket of a server.
    pub sockets: bool,
    /// It sends signals to processes that are not its own.
    pub processes: bool,
}

/// How a job's processes are supervised.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Confinement {
    #[default]
    Off,
    /// They may do anything, and mutest notes the access that they use.
    Observed,
    /// They have only this access. A job that asks for more has no result.
    LimitedTo(Access),
}

/// What supervised processes have done outside.
#[derive(Clone, Debug, Default)]
pub struct Conduct {
    /// The access that they have used.
    pub access: Access,
    /// The first few paths that they have tried to write to.
    pub written: Vec<PathBuf>,
    /// The first thing that they were denied, as the words that follow "tried to".
    pub denied: Option<String>,
}

impl Access {
    pub const NONE: Access = Access {
        files: false,
        sockets: false,
        processes: false,
    };
    pub const ALL: Access = Access {
        files: true,
        sockets: true,
        processes: true,
    };

    pub fn union(self, other: Access) -> Access {
        Access {
            files: self.files || other.files,
            sockets: self.sockets || other.sockets,
            processes: self.processes || other.processes,
        }
    }

    pub fn includes(self, other: Access) -> bool {
        self.union(other) == self
    }
}

impl Confinement {
    /// The confinement of a run with no mutant on, given the access that is known so far.
    pub fn of_original(known: Option<Access>) -> Confinement {
        match known {
            Some(Access::ALL) => Confinement::Off,
            _ => Confinement::Observed,
        }
    }

    /// The confinement of a mutant, given the access that its tests use unmutated, if that is known.
    pub fn of_mutant(known: Option<Access>) -> Confinement {
        match known {
            None | Some(Access::ALL) => Confinement::Off,
            Some(access) => Confinement::LimitedTo(access),
        }
    }
}

/// Why a mutant has no verdict, if its test was denied this `action`.
pub fn denial(action: &str) -> String {
    format!("a test tried to {action}, {DENIAL_ENDING}")
}

/// Whether a verdict's reason comes from [`denial`].
pub fn is_denial(reason: &str) -> bool {
    reason.ends_with(DENIAL_ENDING)
}
