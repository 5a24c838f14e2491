//! What `cargo mutest suggest` asks of a test process, and what that answers, with a line for each.
//!
//! A *scenario* is a piece of a test whose literals have become inputs, and a *trial* is one run of
//! a scenario.

use crate::instructions::Site;
use crate::words::{quoted, List, Quoted, Words};
use std::fmt;

/// The environment variable that holds the path of a file of [`Request`]s.
pub const VARIABLE: &str = "MUTEST_SEARCH";
/// Begins each line of ours among whatever else the process prints.
pub const MARK: &str = "@mutest-search ";

/// The value of one literal of a test, or of one part that has alternatives.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Integer(i128),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    Char(char),
    /// The number of an alternative, and the inputs of that alternative.
    Choice(usize, Vec<Input>),
    List(Vec<Input>),
}

/// One thing that the process is to do. Only [`Request::Try`] gets a reply.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Say of each later trial whether it ran this site.
    Watch(Site),
    /// Leave these features of coverage out of later replies, since they are known.
    Known(Vec<u32>),
    /// End a trial as endless after this many iterations. While tracing, hits of sites count too.
    Fuel(u64),
    /// Stop the clock at this time of day, in seconds since 1970.
    Clock(i64),
    /// Answer with values, and not only with their digest.
    Detail,
    /// Run a trial. The input is a choice among the binary's scenarios.
    Try(Input),
}

/// How a trial ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    Returned,
    Panicked,
    /// It used up its fuel.
    Endless,
    /// There is no such scenario, or a value does not fit its type.
    #[default]
    Invalid,
}

/// A way in which a test can look at a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Debug,
    Display,
    /// `Display` of what is in an `Ok` or a `Some`.
    Inner,
    /// `Display` of what is in an `Err`.
    Error,
    /// `is_ok`, `is_err`, `is_some` or `is_none`, whichever holds.
    Test,
}

/// The text that one view of a value gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Viewed {
    pub view: View,
    pub text: String,
}

/// A line of a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

/// What came of one trial.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub end: End,
    /// A digest of all the views of the scenario's value.
    pub digest: u64,
    /// The fuel that the trial used.
    pub iterations: u64,
    /// The features of coverage that were new.
    pub features: Vec<u32>,
    /// The watched sites that ran, each numbered by the order of the requests to watch them.
    pub reached: Vec<u32>,
    /// By how much some comparisons missed equality.
    pub misses: Vec<f64>,
    /// Where the trial panicked, if it did.
    pub place: Place,
    /// After [`Request::Detail`], the name of the value's type, or the panic's message.
    pub detail: String,
    /// After [`Request::Detail`], each view that the value has.
    pub views: Vec<Viewed>,
}

// An end or a view is written as its discriminant, so these have the order of the definitions.
const ENDS: [End; 4] = [End::Returned, End::Panicked, End::Endless, End::Invalid];
const VIEWS: [View; 5] = [
    View::Debug,
    View::Display,
    View::Inner,
    View::Error,
    View::Test,
];

impl Input {
    fn read(words: &mut Words<'_>) -> Option<Input> {
        Some(match words.word()? {
            "i" => Input::Integer(words.parse()?),
            "f" => Input::Float(words.parse()?),
            "t" => Input::Text(words.text()?),
            "b" => Input::Bytes(words.bytes()?),
            "c" => Input::Char(char::from_u32(words.parse()?)?),
            "o" => Input::Choice(words.parse()?, words.list(Input::read)?),
            "l" => Input::List(words.list(Input::read)?),
            _ => return None,
        })
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Input::Integer(value) => write!(f, "i {value}"),
            Input::Float(value) => write!(f, "f {value:?}"),
            Input::Text(text) => write!(f, "t {}", quoted(text)),
            Input::Bytes(bytes) => write!(f, "b {}", Quoted(bytes)),
            Input::Char(letter) => write!(f, "c {}", u32::from(*letter)),
            Input::Choice(number, inputs) => write!(f, "o {number} {}", List(inputs)),
            Input::List(inputs) => write!(f, "l {}", List(inputs)),
        }
    }
}

impl Request {
    pub fn parse(line: &str) -> Option<Request> {
        let mut words = Words::of(line);
        Some(match words.word()? {
            "watch" => Request::Watch(Site::parse(words.word()?)?),
            "known" => Request::Known(words.list(Words::parse)?),
            "fuel" => Request::Fuel(words.parse()?),
            "clock" => Request::Clock(words.parse()?),
            "detail" => Request::Detail,
            "try" => Request::Try(Input::read(&mut words)?),
            _ => return None,
        })
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Request::Watch(site) => write!(f, "watch {site}"),
            Request::Known(features) => write!(f, "known {}", List(features)),
            Request::Fuel(iterations) => write!(f, "fuel {iterations}"),
            Request::Clock(seconds) => write!(f, "clock {seconds}"),
            Request::Detail => f.write_str("detail"),
            Request::Try(input) => write!(f, "try {input}"),
        }
    }
}

impl Viewed {
    fn read(words: &mut Words<'_>) -> Option<Viewed> {
        Some(Viewed {
            view: *VIEWS.get(words.parse::<usize>()?)?,
            text: words.text()?,
        })
    }
}

impl fmt::Display for Viewed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.view as u8, quoted(&self.text))
    }
}

impl Reply {
    /// Reads the part of a line that follows [`MARK`].
    pub fn parse(line: &str) -> Option<Reply> {
        let mut words = Words::of(line);
        Some(Reply {
            end: *ENDS.get(words.parse::<usize>()?)?,
            digest: words.parse()?,
            iterations: words.parse()?,
            features: words.list(Words::parse)?,
            reached: words.list(Words::parse)?,
            misses: words.list(Words::parse)?,
            place: Place {
                file: words.text()?,
                line: words.parse()?,
            },
            detail: words.text()?,
            views: words.list(Viewed::read)?,
        })
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.end as u8, self.digest, self.iterations)?;
        write!(f, " {}", List(&self.features))?;
        write!(f, " {}", List(&self.reached))?;
        write!(f, " {}", List(&self.misses))?;
        write!(f, " {} {}", quoted(&self.place.file), self.place.line)?;
        write!(f, " {}", quoted(&self.detail))?;
        write!(f, " {}", List(&self.views))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_come_back_as_they_were_sent() {
        let literals = vec![
            Input::Integer(i128::MIN),
            Input::Float(-0.1),
            Input::Text("a b%41\n\"é".to_owned()),
            Input::Text(String::new()),
            Input::Bytes(vec![0, 255, b'%']),
            Input::Char(' '),
        ];
        let input = Input::Choice(3, vec![Input::List(literals), Input::List(Vec::new())]);
        let site = Site {
            function: u64::MAX,
            index: 2,
        };
        for request in [
            Request::Watch(site),
            Request::Known(vec![1, 2]),
            Request::Clock(-1),
            Request::Detail,
            Request::Try(input),
        ] {
            assert_eq!(Request::parse(&request.to_string()), Some(request));
        }
    }

    #[test]
    fn a_reply_comes_back_whole_or_not_at_all() {
        let views = VIEWS.map(|view| Viewed {
            view,
            text: "x y".to_owned(),
        });
        let reply = Reply {
            end: End::Panicked,
            features: vec![7],
            misses: vec![0.5, -3.0],
            place: Place {
                file: "a b.rs".to_owned(),
                line: 9,
            },
            views: views.into(),
            ..Reply::default()
        };
        let line = reply.to_string();
        let (without_last_word, _) = line.rsplit_once(' ').unwrap();

        assert_eq!(Reply::parse(&line), Some(reply));
        assert_eq!(Reply::parse(without_last_word), None);
    }
}
