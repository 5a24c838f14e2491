//! The kinds of harm that a bug like a mutant could do.

use serde::ser::{Serialize, SerializeStruct, Serializer};

/// What would go wrong if a mutant were a bug. The worst comes first, and findings have this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    SkipsCheck,
    LetsThrough,
    DropsFilter,
    GrantsMore,
    IgnoresLimit,
    SkipsWrite,
    AcceptsMore,
    DropsLayer,
    UndoesChange,
    ChangesWrite,
    Uncalled,
    ChangesAmount,
    SwallowsError,

    MovesLimit,
    ChangesRefusals,
    Unreached,
    Panics,
    WrongError,
    ChangesNumber,
    Unknown,

    NeedsFault,
    Message,
    Assertion,
    Shortcut,
    Capacity,
    Leak,
    Equivalent,
}

/// How urgent a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    High,
    Medium,
    Low,
}

impl Harm {
    pub fn level(self) -> Level {
        if self < Harm::MovesLimit {
            Level::High
        } else if self < Harm::NeedsFault {
            Level::Medium
        } else {
            Level::Low
        }
    }

    /// Whether something gets past the code that is there to stop it.
    pub fn fails_open(self) -> bool {
        self <= Harm::IgnoresLimit
    }

    /// The harm in a few words. The mutant is their subject.
    pub fn reason(self) -> &'static str {
        match self {
            Harm::SkipsCheck => "skips a check, and lets a refused request through",
            Harm::LetsThrough => "lets a refused request through",
            Harm::DropsFilter => "drops a filter of a query",
            Harm::GrantsMore => "gives a value that a check lets through more often",
            Harm::IgnoresLimit => "lets a value past its limit through",
            Harm::SkipsWrite => "skips a write",
            Harm::AcceptsMore => "accepts what was rejected",
            Harm::DropsLayer => "drops a layer or a setting",
            Harm::UndoesChange => "undoes a change",
            Harm::ChangesWrite => "changes what is stored",
            Harm::Uncalled => "is in a function that no test calls",
            Harm::ChangesAmount => "changes an amount",
            Harm::SwallowsError => "turns an error into success",
            Harm::MovesLimit => "moves a limit",
            Harm::ChangesRefusals => "changes what is refused",
            Harm::Unreached => "is in code that no test runs",
            Harm::Panics => "panics on a case that the code handles",
            Harm::WrongError => "fails in another way",
            Harm::ChangesNumber => "changes a number",
            Harm::Unknown => "may change a result",
            Harm::NeedsFault => "matters only when a database or I/O fails",
            Harm::Message => "changes a label or a message",
            Harm::Assertion => "matters only in a case that the code holds to be impossible",
            Harm::Shortcut => "skips what looks like a shortcut",
            Harm::Capacity => "changes a capacity",
            Harm::Leak => "leaks memory",
            Harm::Equivalent => "changes nothing",
        }
    }
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::High => "high",
            Level::Medium => "medium",
            Level::Low => "low",
        }
    }
}

/// Reports hold the level and the reason, so that the kinds are free to change.
impl Serialize for Harm {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Harm", 2)?;
        fields.serialize_field("level", self.level().name())?;
        fields.serialize_field("reason", self.reason())?;
        fields.end()
    }
}
