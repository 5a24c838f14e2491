//! What the runner tells a test process, through its environment.

use std::fmt;

/// Holds [`Instructions`].
pub const VARIABLE: &str = "MUTEST_ORDERS";
/// A trace stops counting a loop here, and its test then has no budget of iterations.
pub const MOST_ITERATIONS: u64 = 1 << 22;
/// No path holds it, as cargo too assumes of its flags.
const SEPARATOR: char = '\x1f';

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instructions {
    pub mode: Mode,
    /// A loop counts as spinning after this many; 0 is never.
    pub iterations: Iterations,
    /// The seccomp filters to install, each a list of instructions.
    pub sandbox: Vec<Vec<u64>>,
    /// The file to append events to.
    pub log: String,
    /// The folder in which each binary lists its registered mutants once, or empty.
    pub registry: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Unmutated,
    /// Unmutated, with the probes on.
    Trace,
    /// One mutant, which has a switch in each expansion of the macro that holds it.
    Mutant(Vec<Address>),
    /// Tells of the calls of this function and of those that tests make, with one mutant on or none.
    Inspect { function: u64, mutant: Vec<Address> },
}

/// How long the longest loops of a process are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Iterations {
    /// The iterations of a function's loops in one call of it.
    pub loops: u64,
    /// The calls of a function in a row, which are the iterations of a loop in its caller.
    pub calls: u64,
}

/// A piece of an instrumented function; site 0 is its whole body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub function: u64,
    pub index: usize,
}

/// One position of one switch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub site: Site,
    pub variant: u32,
}

impl Instructions {
    pub fn parse(text: &str) -> Option<Instructions> {
        let [mode, iterations, sandbox, log, registry] = *text.split(SEPARATOR).collect::<Vec<_>>()
        else {
            return None;
        };
        let addresses = |list: &str| {
            list.split_terminator(',')
                .map(Address::parse)
                .collect::<Option<_>>()
        };
        let mode = match mode {
            "" => Mode::Unmutated,
            "trace" => Mode::Trace,
            list => match list.split_once('/') {
                Some((function, list)) => Mode::Inspect {
                    function: function.parse().ok()?,
                    mutant: addresses(list)?,
                },
                None => Mode::Mutant(addresses(list)?),
            },
        };
        let filter = |text: &str| {
            text.split(',')
                .map(|word| u64::from_str_radix(word, 16).ok())
                .collect()
        };
        let sandbox = sandbox
            .split_terminator(';')
            .map(filter)
            .collect::<Option<_>>()?;
        Some(Instructions {
            mode,
            iterations: Iterations::parse(iterations)?,
            sandbox,
            log: log.to_owned(),
            registry: registry.to_owned(),
        })
    }
}

impl fmt::Display for Instructions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |addresses: &[Address]| {
            addresses
                .iter()
                .map(Address::to_string)
                .collect::<Vec<_>>()
                .join(",")
        };
        let mode = match &self.mode {
            Mode::Unmutated => String::new(),
            Mode::Trace => "trace".to_owned(),
            Mode::Mutant(addresses) => list(addresses),
            Mode::Inspect { function, mutant } => format!("{function}/{}", list(mutant)),
        };
        let filter = |words: &Vec<u64>| {
            words
                .iter()
                .map(|word| format!("{word:x}"))
                .collect::<Vec<_>>()
                .join(",")
        };
        let sandbox = self
            .sandbox
            .iter()
            .map(filter)
            .collect::<Vec<_>>()
            .join(";");
        let fields = [
            &*mode,
            &self.iterations.to_string(),
            &sandbox,
            &self.log,
            &self.registry,
        ];
        f.write_str(&fields.join(&SEPARATOR.to_string()))
    }
}

impl Iterations {
    pub fn parse(text: &str) -> Option<Iterations> {
        let (loops, calls) = text.split_once(',')?;
        Some(Iterations {
            loops: loops.parse().ok()?,
            calls: calls.parse().ok()?,
        })
    }

    pub fn max(self, other: Iterations) -> Iterations {
        Iterations {
            loops: self.loops.max(other.loops),
            calls: self.calls.max(other.calls),
        }
    }
}

impl fmt::Display for Iterations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.loops, self.calls)
    }
}

impl Site {
    pub fn parse(text: &str) -> Option<Site> {
        let (function, index) = text.split_once(':')?;
        Some(Site {
            function: u64::from_str_radix(function, 16).ok()?,
            index: index.parse().ok()?,
        })
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}:{}", self.function, self.index)
    }
}

impl Address {
    pub fn parse(text: &str) -> Option<Address> {
        let (site, variant) = text.rsplit_once(':')?;
        Some(Address {
            site: Site::parse(site)?,
            variant: variant.parse().ok()?,
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.site, self.variant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_come_back_as_they_were_sent() {
        let address = |variant| Address {
            site: Site {
                function: u64::MAX,
                index: 7,
            },
            variant,
        };
        let inspect = |mutant| Mode::Inspect {
            function: u64::MAX,
            mutant,
        };
        for mode in [
            Mode::Unmutated,
            Mode::Trace,
            inspect(vec![]),
            inspect(vec![address(1)]),
            Mode::Mutant(vec![address(1), address(2)]),
        ] {
            for sandbox in [vec![], vec![vec![6, u64::MAX], vec![0]]] {
                let (log, registry) = ("C:\\a b;c,d".to_owned(), String::new());
                let instructions = Instructions {
                    mode: mode.clone(),
                    iterations: Iterations {
                        loops: 20,
                        calls: 0,
                    },
                    sandbox,
                    log,
                    registry,
                };
                assert_eq!(
                    Instructions::parse(&instructions.to_string()),
                    Some(instructions)
                );
            }
        }
    }

    #[test]
    fn damaged_instructions_are_none_and_never_another_mutant() {
        let instructions = Instructions {
            mode: Mode::Mutant(vec![Address::default()]),
            ..Instructions::default()
        }
        .to_string();
        assert_eq!(
            [
                Instructions::parse(&instructions.replace("0:0:0", "0:0")),
                Instructions::parse("trace")
            ],
            [None, None]
        );
    }
}
