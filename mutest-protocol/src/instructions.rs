//! The instructions that the runner gives a test process through its environment.

use std::fmt;

/// The environment variable that holds [`Instructions`]. Users' runners pass it on by this name.
pub const VARIABLE: &str = "MUTEST_ORDERS";
/// A trace stops counting a loop here, and its test then has no budget of iterations.
pub const MOST_ITERATIONS: u64 = 1 << 22;
/// In a filter of the sandbox, this operand stands for the id of the process that installs it.
pub const OWN_PROCESS: u32 = 0x7654_3210;
/// Separates the fields of the instructions. No path holds it, as cargo too assumes of its flags.
const SEPARATOR: char = '\x1f';

/// All that a test process needs to know of the runner.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instructions {
    pub mode: Mode,
    /// The budget after which a loop counts as spinning. A count of 0 means no budget.
    pub iterations: Iterations,
    /// The seccomp filters to install, each as a list of BPF instructions.
    pub sandbox: Vec<Vec<u64>>,
    /// The file to append events to.
    pub log: String,
    /// The folder in which each binary lists its registered mutants once. If this is empty, none does.
    pub registry: String,
    /// Whether to log the first call of each instrumented function.
    pub logs_functions: bool,
}

/// Which code a test process runs, and what it reports.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Unmutated,
    /// No mutant is on, and the probes are.
    Trace,
    /// One mutant is on. In a template, it has an address for each expansion.
    Mutant(Vec<Address>),
    /// The process prints the calls of this function, and those that tests make. One mutant is on,
    /// or none if there are no addresses.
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

/// A piece of an instrumented function. Site 0 is its whole body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    /// The function's key.
    pub function: u64,
    pub index: usize,
}

/// One position of the switch at one site, which turns one mutant on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub site: Site,
    pub variant: u32,
}

impl Instructions {
    /// Reads what `Display` writes. Damaged instructions give `None`.
    pub fn parse(text: &str) -> Option<Instructions> {
        let fields: Vec<&str> = text.split(SEPARATOR).collect();
        let [mode, iterations, sandbox, log, registry, logs_functions] = fields[..] else {
            return None;
        };
        let filters = sandbox.split_terminator(';').map(parse_filter);
        Some(Instructions {
            mode: Mode::parse(mode)?,
            iterations: Iterations::parse(iterations)?,
            sandbox: filters.collect::<Option<_>>()?,
            log: log.to_owned(),
            registry: registry.to_owned(),
            logs_functions: logs_functions.parse().ok()?,
        })
    }
}

impl fmt::Display for Instructions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let filters = self.sandbox.iter().map(|filter| filter_text(filter));
        let sandbox = Vec::from_iter(filters).join(";");
        write!(f, "{}", self.mode.text())?;
        write!(f, "{SEPARATOR}{}", self.iterations)?;
        write!(f, "{SEPARATOR}{sandbox}")?;
        write!(f, "{SEPARATOR}{}", self.log)?;
        write!(f, "{SEPARATOR}{}", self.registry)?;
        write!(f, "{SEPARATOR}{}", self.logs_functions)
    }
}

fn parse_filter(text: &str) -> Option<Vec<u64>> {
    let words = text.split(',');
    words
        .map(|word| u64::from_str_radix(word, 16).ok())
        .collect()
}

fn filter_text(filter: &[u64]) -> String {
    let words: Vec<String> = filter.iter().map(|word| format!("{word:x}")).collect();
    words.join(",")
}

impl Mode {
    fn parse(text: &str) -> Option<Mode> {
        if let Some((function, addresses)) = text.split_once('/') {
            return Some(Mode::Inspect {
                function: function.parse().ok()?,
                mutant: parse_addresses(addresses)?,
            });
        }
        match text {
            "" => Some(Mode::Unmutated),
            "trace" => Some(Mode::Trace),
            addresses => parse_addresses(addresses).map(Mode::Mutant),
        }
    }

    fn text(&self) -> String {
        match self {
            Mode::Unmutated => String::new(),
            Mode::Trace => "trace".to_owned(),
            Mode::Mutant(addresses) => addresses_text(addresses),
            Mode::Inspect { function, mutant } => format!("{function}/{}", addresses_text(mutant)),
        }
    }
}

fn parse_addresses(text: &str) -> Option<Vec<Address>> {
    text.split_terminator(',').map(Address::parse).collect()
}

fn addresses_text(addresses: &[Address]) -> String {
    let texts: Vec<String> = addresses.iter().map(Address::to_string).collect();
    texts.join(",")
}

impl Iterations {
    pub fn parse(text: &str) -> Option<Iterations> {
        let (loops, calls) = text.split_once(',')?;
        Some(Iterations {
            loops: loops.parse().ok()?,
            calls: calls.parse().ok()?,
        })
    }

    /// The greater of each count.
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

    fn address(variant: u32) -> Address {
        let site = Site {
            function: u64::MAX,
            index: 7,
        };
        Address { site, variant }
    }

    #[test]
    fn instructions_come_back_as_they_were_sent() {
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
                let sent = Instructions {
                    mode: mode.clone(),
                    iterations: Iterations {
                        loops: 20,
                        calls: 0,
                    },
                    sandbox,
                    log: "C:\\a b;c,d".to_owned(),
                    registry: String::new(),
                    logs_functions: true,
                };
                assert_eq!(Instructions::parse(&sent.to_string()), Some(sent));
            }
        }
    }

    #[test]
    fn damaged_instructions_are_none_and_never_another_mutant() {
        let sent = Instructions {
            mode: Mode::Mutant(vec![Address::default()]),
            ..Instructions::default()
        };
        let without_variant = sent.to_string().replace("0:0:0", "0:0");

        assert_eq!(Instructions::parse(&without_variant), None);
        assert_eq!(Instructions::parse("trace"), None);
    }
}
