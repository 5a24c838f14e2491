//! The events that a test process logs for the runner. Each is one line, which is written without
//! allocating.

use crate::instructions::{Address, Iterations, Site};
use crate::value::Value;
use std::fmt;

/// What a process prints, before it aborts, if it cannot append to the log.
pub const CANNOT_LOG: &str = "mutest: cannot write the trace; is the disk full?\n";

/// Every binary that links the switch holds these bytes with each bit flipped. The flipping keeps
/// them out of the binaries that only look for them, such as the runner's own.
pub const SIGNATURE: u128 = 0x8c3f_1a77_e2b9_4d05_96fe_6b21_d0c8_53a4;

/// The word for a value that is absent.
const ABSENT: &str = "-";

/// Something that has happened in a test process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// The process has its instructions. Without this event, its silence means nothing.
    Connected { is_sandboxed: bool },
    /// The process made a system call that the sandbox forbids, and ended.
    Breached,
    /// The binary's registry holds this mutant.
    Registered(Address),
    /// The site ran. With a mutant on, only that mutant's site reports this.
    Reached(Site),
    /// The function with this key was called. Only instructions that ask for it get this event.
    Entered(u64),
    /// During a trace, one of a function's counts of iterations has doubled.
    Iterated(Iterations),
    /// A count of iterations has doubled to this many, which is past its budget.
    Spinning(u64),
    /// The probe of a site saw something new.
    Saw(Site, Observation),
}

/// What a probe saw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Observation {
    /// The left and right operand of a comparison, which are the nearest so far in their order.
    Compared(Value, Value),
    /// The operands of a comparison are not primitives.
    Opaque,
    Computed(Computation),
    /// One of the site's first two distinct values.
    Value(Value),
    /// The left side of `&&` or `||`, and the right side if it was evaluated.
    Decided(bool, Option<bool>),
    /// Some hits went unread, so nothing can be said of all of them.
    Unread,
}

/// What the original's operator and the mutant's make of the same operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Computation {
    /// The left and the right operand.
    pub operands: [Value; 2],
    /// There is no result where an operation overflows or divides by zero.
    pub original: Option<Value>,
    pub mutant: Option<Value>,
}

impl Computation {
    /// Whether both have a result, and no program could distinguish the two.
    pub fn is_same(&self) -> bool {
        match (self.original, self.mutant) {
            (Some(original), Some(mutant)) => original.is(mutant),
            _ => false,
        }
    }
}

impl Event {
    /// The events of a log. A process that was killed may have left half a line, which is ignored.
    pub fn parse_all(log: &str) -> impl Iterator<Item = Event> + '_ {
        let lines = log.split_inclusive('\n');
        lines.filter_map(|line| Event::parse(line.strip_suffix('\n')?))
    }

    fn parse(line: &str) -> Option<Event> {
        let words: Vec<&str> = line.split(' ').collect();
        Some(match words[..] {
            ["connected", is_sandboxed] => Event::Connected {
                is_sandboxed: is_sandboxed.parse().ok()?,
            },
            ["breached"] => Event::Breached,
            ["registered", address] => Event::Registered(Address::parse(address)?),
            ["reached", site] => Event::Reached(Site::parse(site)?),
            ["entered", key] => Event::Entered(u64::from_str_radix(key, 16).ok()?),
            ["iterated", iterations] => Event::Iterated(Iterations::parse(iterations)?),
            ["spinning", iterations] => Event::Spinning(iterations.parse().ok()?),
            ["saw", site, ..] => Event::Saw(Site::parse(site)?, Observation::parse(&words[2..])?),
            _ => return None,
        })
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Event::Connected { is_sandboxed } => write!(f, "connected {is_sandboxed}"),
            Event::Breached => f.write_str("breached"),
            Event::Registered(address) => write!(f, "registered {address}"),
            Event::Reached(site) => write!(f, "reached {site}"),
            Event::Entered(key) => write!(f, "entered {key:x}"),
            Event::Iterated(iterations) => write!(f, "iterated {iterations}"),
            Event::Spinning(iterations) => write!(f, "spinning {iterations}"),
            Event::Saw(site, observation) => write!(f, "saw {site} {observation}"),
        }
    }
}

impl Observation {
    fn parse(words: &[&str]) -> Option<Observation> {
        Some(match *words {
            ["compared", left, right] => {
                Observation::Compared(parse_value(left)?, parse_value(right)?)
            }
            ["opaque"] => Observation::Opaque,
            ["computed", left, right, original, mutant] => Observation::Computed(Computation {
                operands: [parse_value(left)?, parse_value(right)?],
                original: parse_value(original),
                mutant: parse_value(mutant),
            }),
            ["value", value] => Observation::Value(parse_value(value)?),
            ["decided", left, right] => {
                Observation::Decided(left.parse().ok()?, right.parse().ok())
            }
            ["unread"] => Observation::Unread,
            _ => return None,
        })
    }
}

impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Observation::Compared(left, right) => {
                write!(f, "compared {} {}", Typed(left), Typed(right))
            }
            Observation::Opaque => f.write_str("opaque"),
            Observation::Computed(computation) => {
                let [left, right] = computation.operands;
                let original = Optional(computation.original.map(Typed));
                let mutant = Optional(computation.mutant.map(Typed));
                write!(f, "computed {} {} ", Typed(left), Typed(right))?;
                write!(f, "{original} {mutant}")
            }
            Observation::Value(value) => write!(f, "value {}", Typed(value)),
            Observation::Decided(left, right) => write!(f, "decided {left} {}", Optional(right)),
            Observation::Unread => f.write_str("unread"),
        }
    }
}

/// Shows a value with its type, as in `u8:7`. A float is shown as its bits.
struct Typed(Value);

impl fmt::Display for Typed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Signed(value, width) => write!(f, "i{width}:{value}"),
            Value::Unsigned(value, width) => write!(f, "u{width}:{value}"),
            Value::Single(bits) => write!(f, "f32:{bits}"),
            Value::Double(bits) => write!(f, "f64:{bits}"),
            Value::Bool(value) => write!(f, "bool:{value}"),
            Value::Char(letter) => write!(f, "char:{}", u32::from(letter)),
        }
    }
}

/// Reads what [`Typed`] shows.
fn parse_value(word: &str) -> Option<Value> {
    let (type_name, value) = word.split_once(':')?;
    if let Some(width) = type_name.strip_prefix('i') {
        return Some(Value::Signed(value.parse().ok()?, width.parse().ok()?));
    }
    if let Some(width) = type_name.strip_prefix('u') {
        return Some(Value::Unsigned(value.parse().ok()?, width.parse().ok()?));
    }
    match type_name {
        "f32" => value.parse().ok().map(Value::Single),
        "f64" => value.parse().ok().map(Value::Double),
        "bool" => value.parse().ok().map(Value::Bool),
        "char" => char::from_u32(value.parse().ok()?).map(Value::Char),
        _ => None,
    }
}

/// Shows a value, or [`ABSENT`].
struct Optional<T>(Option<T>);

impl<T: fmt::Display> fmt::Display for Optional<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(value) => value.fmt(f),
            None => f.write_str(ABSENT),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SITE: Site = Site {
        function: u64::MAX,
        index: 3,
    };

    fn assert_comes_back(event: Event) {
        let log = format!("{event}\n");
        assert_eq!(Vec::from_iter(Event::parse_all(&log)), [event]);
    }

    #[test]
    fn every_event_comes_back_as_it_was_sent() {
        for event in [
            Event::Connected { is_sandboxed: true },
            Event::Breached,
            Event::Spinning(4),
            Event::Iterated(Iterations { loops: 8, calls: 2 }),
            Event::Reached(SITE),
            Event::Entered(u64::MAX),
            Event::Registered(Address {
                site: SITE,
                variant: 2,
            }),
            Event::Saw(SITE, Observation::Decided(true, None)),
            Event::Saw(SITE, Observation::Decided(true, Some(false))),
            Event::Saw(SITE, Observation::Opaque),
            Event::Saw(SITE, Observation::Unread),
        ] {
            assert_comes_back(event);
        }
    }

    #[test]
    fn every_kind_of_value_comes_back_as_it_was_sent() {
        for value in [
            Value::from(i128::MIN),
            Value::from(u128::MAX),
            Value::from(7_u8),
            Value::from(f32::NAN),
            Value::from(-0.0),
            Value::from(true),
            Value::from(' '),
        ] {
            let computation = Computation {
                operands: [value; 2],
                original: Some(value),
                mutant: None,
            };
            assert_comes_back(Event::Saw(SITE, Observation::Value(value)));
            assert_comes_back(Event::Saw(SITE, Observation::Compared(value, 1.into())));
            assert_comes_back(Event::Saw(SITE, Observation::Computed(computation)));
        }
    }

    #[test]
    fn a_line_that_was_cut_short_is_no_event() {
        let events = Vec::from_iter(Event::parse_all("breached\nspinning 4\nreached f:1"));
        assert_eq!(events, [Event::Breached, Event::Spinning(4)]);
    }
}
