//! What a test process tells the runner: one line an event, written without allocating.

use crate::instructions::{Address, Iterations, Site};
use crate::value::Value;
use std::fmt;

/// What a process prints, before it aborts, if it cannot append to the log.
pub const CANNOT_LOG: &str = "mutest: cannot write the trace; is the disk full?\n";
/// Every binary that links the switch holds these bytes with each bit flipped. Flipped, they stay
/// out of the binaries that only look for them.
pub const SIGNATURE: u128 = 0x8c3f_1a77_e2b9_4d05_96fe_6b21_d0c8_53a4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// The process has its instructions. Without this, its silence means nothing.
    Connected {
        is_sandboxed: bool,
    },
    /// It tried a call that the sandbox forbids, and ended.
    Breached,
    /// The binary's registry holds this mutant.
    Registered(Address),
    /// The site ran. With a mutant on, only that mutant's site says so.
    Reached(Site),
    /// One of a function's counts has doubled.
    Iterated(Iterations),
    /// Likewise, to this many, which is past its budget.
    Spinning(u64),
    Saw(Site, Observation),
}

/// What a probe saw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Observation {
    /// The nearest operands so far that stand in their order.
    Compared(Value, Value),
    /// The operands of a comparison are not primitives.
    Opaque,
    Computed(Computation),
    /// One of the first two distinct values.
    Value(Value),
    /// The left side of `&&` or `||`, and the right if it was evaluated.
    Decided(bool, Option<bool>),
    /// Some hits went unread, so nothing can be said of all of them.
    Unread,
}

/// There is no result where an operation overflows or divides by zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Computation {
    pub operands: [Value; 2],
    pub original: Option<Value>,
    pub mutant: Option<Value>,
}

impl Computation {
    pub fn is_same(&self) -> bool {
        self.original
            .zip(self.mutant)
            .is_some_and(|(original, mutant)| original.is(mutant))
    }
}

/// A value with its type, or `-` for none.
struct Typed(Option<Value>);

impl fmt::Display for Typed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => f.write_str("-"),
            Some(Value::Signed(value, bits)) => write!(f, "i{bits}:{value}"),
            Some(Value::Unsigned(value, bits)) => write!(f, "u{bits}:{value}"),
            Some(Value::Single(bits)) => write!(f, "f32:{bits}"),
            Some(Value::Double(bits)) => write!(f, "f64:{bits}"),
            Some(Value::Bool(value)) => write!(f, "bool:{value}"),
            Some(Value::Char(letter)) => write!(f, "char:{}", u32::from(letter)),
        }
    }
}

fn value(text: &str) -> Option<Value> {
    Some(match text.split_once(':')? {
        ("f32", bits) => Value::Single(bits.parse().ok()?),
        ("f64", bits) => Value::Double(bits.parse().ok()?),
        ("bool", value) => Value::Bool(value.parse().ok()?),
        ("char", code) => Value::Char(char::from_u32(code.parse().ok()?)?),
        (kind, value) => match kind.strip_prefix('i') {
            Some(bits) => Value::Signed(value.parse().ok()?, bits.parse().ok()?),
            None => Value::Unsigned(value.parse().ok()?, kind.strip_prefix('u')?.parse().ok()?),
        },
    })
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Event::Connected { is_sandboxed } => write!(f, "connected {is_sandboxed}"),
            Event::Breached => f.write_str("breached"),
            Event::Registered(address) => write!(f, "registered {address}"),
            Event::Reached(site) => write!(f, "reached {site}"),
            Event::Iterated(iterations) => write!(f, "iterated {iterations}"),
            Event::Spinning(iterations) => write!(f, "spinning {iterations}"),
            Event::Saw(site, observation) => write!(f, "saw {site} {observation}"),
        }
    }
}

impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let typed = |value: Value| Typed(Some(value));
        match *self {
            Observation::Compared(left, right) => {
                write!(f, "compared {} {}", typed(left), typed(right))
            }
            Observation::Opaque => f.write_str("opaque"),
            Observation::Computed(Computation {
                operands: [left, right],
                original,
                mutant,
            }) => {
                write!(
                    f,
                    "computed {} {} {} {}",
                    typed(left),
                    typed(right),
                    Typed(original),
                    Typed(mutant)
                )
            }
            Observation::Value(value) => write!(f, "value {}", typed(value)),
            Observation::Decided(left, Some(right)) => write!(f, "decided {left} {right}"),
            Observation::Decided(left, None) => write!(f, "decided {left} -"),
            Observation::Unread => f.write_str("unread"),
        }
    }
}

impl Event {
    /// The events of a log. A process that was stopped may have left half a line, which is none.
    pub fn parse_all(log: &str) -> impl Iterator<Item = Event> + '_ {
        log.split_inclusive('\n')
            .filter_map(|line| Event::parse(line.strip_suffix('\n')?))
    }

    fn parse(line: &str) -> Option<Event> {
        Some(match *line.split(' ').collect::<Vec<_>>() {
            ["connected", is_sandboxed] => Event::Connected {
                is_sandboxed: is_sandboxed.parse().ok()?,
            },
            ["breached"] => Event::Breached,
            ["registered", address] => Event::Registered(Address::parse(address)?),
            ["reached", site] => Event::Reached(Site::parse(site)?),
            ["iterated", iterations] => Event::Iterated(Iterations::parse(iterations)?),
            ["spinning", iterations] => Event::Spinning(iterations.parse().ok()?),
            ["saw", site, ref words @ ..] => {
                Event::Saw(Site::parse(site)?, Observation::parse(words)?)
            }
            _ => return None,
        })
    }
}

impl Observation {
    fn parse(words: &[&str]) -> Option<Observation> {
        Some(match *words {
            ["compared", left, right] => Observation::Compared(value(left)?, value(right)?),
            ["opaque"] => Observation::Opaque,
            ["computed", left, right, original, mutant] => Observation::Computed(Computation {
                operands: [value(left)?, value(right)?],
                original: value(original),
                mutant: value(mutant),
            }),
            ["value", only] => Observation::Value(value(only)?),
            ["decided", left, right] => {
                Observation::Decided(left.parse().ok()?, right.parse().ok())
            }
            ["unread"] => Observation::Unread,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_event_comes_back_as_it_was_sent() {
        let site = Site {
            function: u64::MAX,
            index: 3,
        };
        let values: [Value; 7] = [
            i128::MIN.into(),
            u128::MAX.into(),
            7_u8.into(),
            f32::NAN.into(),
            (-0.0).into(),
            true.into(),
            ' '.into(),
        ];
        let with_value = |value: Value| {
            let computation = Computation {
                operands: [value; 2],
                original: Some(value),
                mutant: None,
            };
            [
                Observation::Value(value),
                Observation::Compared(value, 1.into()),
                Observation::Computed(computation),
            ]
        };
        let decided = [None, Some(false)].map(|right| Observation::Decided(true, right));
        let observations = values.into_iter().flat_map(with_value).chain(decided);
        let observations = observations.chain([Observation::Opaque, Observation::Unread]);
        let mut events: Vec<Event> = observations
            .map(|observation| Event::Saw(site, observation))
            .collect();
        events.extend([
            Event::Connected { is_sandboxed: true },
            Event::Breached,
            Event::Spinning(4),
        ]);
        events.push(Event::Iterated(Iterations { loops: 8, calls: 2 }));
        events.extend([
            Event::Reached(site),
            Event::Registered(Address { site, variant: 2 }),
        ]);
        let log = events
            .iter()
            .map(|event| format!("{event}\n"))
            .collect::<Vec<_>>()
            .concat();
        assert_eq!(
            Event::parse_all(&(log + "reached f:1")).collect::<Vec<_>>(),
            events
        );
    }
}
