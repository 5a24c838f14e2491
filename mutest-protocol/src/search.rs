//! What `cargo mutest suggest` asks of a test process, and what that answers: a line for each.

use crate::instructions::Site;
use std::fmt::{self, Write};
use std::str::SplitAsciiWhitespace;

/// Holds the path of a file of [`Request`]s.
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
    /// Which alternative, and the inputs of that.
    Choice(usize, Vec<Input>),
    List(Vec<Input>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Say of each later trial whether it ran this site.
    Watch(Site),
    /// Features of coverage that are no news.
    Known(Vec<u32>),
    /// The iterations of loops, and while tracing the hits of sites, after which a trial counts as endless.
    Fuel(u64),
    /// The time of day at which the clock stands still, in seconds since 1970.
    Clock(i64),
    /// Answer with values, and not only with their digest.
    Detail,
    /// A choice among the binary's scenarios.
    Try(Input),
}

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

/// The answer to one [`Request::Try`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub end: End,
    /// Of all the views.
    pub digest: u64,
    pub iterations: u64,
    /// The features of coverage that were news.
    pub features: Vec<u32>,
    /// The watched sites that ran, by the order of the requests.
    pub reached: Vec<u32>,
    /// By how much some comparisons missed equality.
    pub misses: Vec<f64>,
    /// The file and the line of a panic.
    pub place: Place,
    /// With [`Request::Detail`]: the name of the value's type, or the panic's message.
    pub detail: String,
    pub views: Vec<Viewed>,
}

/// A line of a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

/// The text that one view of a value gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Viewed {
    pub view: View,
    pub text: String,
}

const ENDS: [End; 4] = [End::Returned, End::Panicked, End::Endless, End::Invalid];
const VIEWS: [View; 5] = [
    View::Debug,
    View::Display,
    View::Inner,
    View::Error,
    View::Test,
];

pub(crate) type Words<'a> = SplitAsciiWhitespace<'a>;

/// Any bytes as one word.
pub(crate) struct Word<'a>(pub &'a [u8]);

impl fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0
            .iter()
            .try_for_each(|&byte| match byte.is_ascii_graphic() && byte != b'%' {
                true => f.write_char(byte.into()),
                false => write!(f, "%{byte:02x}"),
            })
    }
}

fn bytes(words: &mut Words<'_>) -> Option<Vec<u8>> {
    let mut parts = words.next()?.strip_prefix('"')?.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
        bytes.extend(&part.as_bytes()[2..]);
    }
    Some(bytes)
}

pub(crate) fn text(words: &mut Words<'_>) -> Option<String> {
    String::from_utf8(bytes(words)?).ok()
}

pub(crate) fn number<T: std::str::FromStr>(words: &mut Words<'_>) -> Option<T> {
    words.next()?.parse().ok()
}

pub(crate) fn list<T>(
    words: &mut Words<'_>,
    item: impl Fn(&mut Words<'_>) -> Option<T>,
) -> Option<Vec<T>> {
    (0..number::<usize>(words)?).map(|_| item(words)).collect()
}

pub(crate) fn write_list(f: &mut fmt::Formatter<'_>, items: &[impl fmt::Display]) -> fmt::Result {
    write!(f, " {}", items.len())?;
    items.iter().try_for_each(|item| write!(f, " {item}"))
}

impl Input {
    fn read(words: &mut Words<'_>) -> Option<Input> {
        Some(match words.next()? {
            "i" => Input::Integer(number(words)?),
            "f" => Input::Float(number(words)?),
            "t" => Input::Text(text(words)?),
            "b" => Input::Bytes(bytes(words)?),
            "c" => Input::Char(char::from_u32(number(words)?)?),
            "o" => Input::Choice(number(words)?, list(words, Input::read)?),
            "l" => Input::List(list(words, Input::read)?),
            _ => return None,
        })
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Input::Integer(value) => write!(f, "i {value}"),
            Input::Float(value) => write!(f, "f {value:?}"),
            Input::Text(value) => write!(f, "t {}", Word(value.as_bytes())),
            Input::Bytes(value) => write!(f, "b {}", Word(value)),
            Input::Char(value) => write!(f, "c {}", u32::from(*value)),
            Input::Choice(index, inputs) => {
                write!(f, "o {index}").and_then(|()| write_list(f, inputs))
            }
            Input::List(inputs) => f.write_char('l').and_then(|()| write_list(f, inputs)),
        }
    }
}

impl Request {
    pub fn parse(line: &str) -> Option<Request> {
        let words = &mut line.split_ascii_whitespace();
        Some(match words.next()? {
            "watch" => Request::Watch(Site::parse(words.next()?)?),
            "known" => Request::Known(list(words, number)?),
            "fuel" => Request::Fuel(number(words)?),
            "clock" => Request::Clock(number(words)?),
            "detail" => Request::Detail,
            "try" => Request::Try(Input::read(words)?),
            _ => return None,
        })
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Request::Watch(site) => write!(f, "watch {site}"),
            Request::Known(features) => f.write_str("known").and_then(|()| write_list(f, features)),
            Request::Fuel(iterations) => write!(f, "fuel {iterations}"),
            Request::Clock(seconds) => write!(f, "clock {seconds}"),
            Request::Detail => f.write_str("detail"),
            Request::Try(input) => write!(f, "try {input}"),
        }
    }
}

impl Reply {
    pub fn parse(line: &str) -> Option<Reply> {
        let words = &mut line.split_ascii_whitespace();
        Some(Reply {
            end: *ENDS.get(number::<usize>(words)?)?,
            digest: number(words)?,
            iterations: number(words)?,
            features: list(words, number)?,
            reached: list(words, number)?,
            misses: list(words, number)?,
            place: Place {
                file: text(words)?,
                line: number(words)?,
            },
            detail: text(words)?,
            views: list(words, |words| {
                Some(Viewed {
                    view: *VIEWS.get(number::<usize>(words)?)?,
                    text: text(words)?,
                })
            })?,
        })
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.end as u8, self.digest, self.iterations)?;
        write_list(f, &self.features)?;
        write_list(f, &self.reached)?;
        write_list(f, &self.misses)?;
        let Place { file, line } = &self.place;
        write!(
            f,
            " {} {line} {} {}",
            Word(file.as_bytes()),
            Word(self.detail.as_bytes()),
            self.views.len()
        )?;
        self.views.iter().try_for_each(|Viewed { view, text }| {
            write!(f, " {} {}", *view as u8, Word(text.as_bytes()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_come_back_as_they_were_sent() {
        let leaves = vec![
            Input::Integer(i128::MIN),
            Input::Float(-0.1),
            Input::Text("a b%41\n\"é".to_owned()),
            Input::Text(String::new()),
            Input::Bytes(vec![0, 255, b'%']),
            Input::Char(' '),
        ];
        let input = Input::Choice(3, vec![Input::List(leaves), Input::List(Vec::new())]);
        let watch = Request::Watch(Site {
            function: u64::MAX,
            index: 2,
        });
        for request in [
            watch,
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
        let reply = Reply {
            end: End::Panicked,
            features: vec![7],
            misses: vec![0.5, -3.0],
            place: Place {
                file: "a b.rs".to_owned(),
                line: 9,
            },
            views: VIEWS
                .map(|view| Viewed {
                    view,
                    text: "x y".to_owned(),
                })
                .into(),
            ..Reply::default()
        };
        let line = reply.to_string();
        assert_eq!(
            [Reply::parse(&line), Reply::parse(&line[..line.len() - 7])],
            [Some(reply), None]
        );
    }
}
