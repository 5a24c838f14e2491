//! Makes the environments of people other than the user, for whom a new test must pass too.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Variables that begin with one of these are the toolchain's or the system's, and a test binary
/// may need them to start.
const SYSTEM_PREFIXES: [&str; 9] = [
    "CARGO", "RUST", "MUTEST", "LD_", "DYLD_", "LLVM_", "PATH", "SYSTEM", "WINDIR",
];
const TEMPORARY_FOLDERS: [&str; 3] = ["TMPDIR", "TMP", "TEMP"];
/// A variable with one of these in its name leads to a server, as does any that holds a URL.
/// Without it, a test might turn to another server.
const ADDRESS_WORDS: [&str; 7] = ["HOST", "PORT", "ADDR", "ADDRESS", "URL", "URI", "DATABASE"];
const HOME_VARIABLES: [&str; 2] = ["HOME", "USERPROFILE"];
/// The time zones that are farthest ahead and behind, as POSIX writes them.
const TIME_ZONES: [&str; 2] = ["EAST-14", "WEST+12"];
/// A shorter value may be in a test by chance.
const SHORTEST_PRIVATE_VALUE: usize = 8;

/// One difference between the user's environment and a stranger's.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    name: String,
    /// With `None`, the variable is not set.
    value: Option<OsString>,
}

/// A variable of the user's.
pub struct Variable {
    pub name: String,
    pub value: String,
}

impl Change {
    fn set(name: &str, value: impl Into<OsString>) -> Change {
        Change {
            name: name.to_owned(),
            value: Some(value.into()),
        }
    }

    pub fn apply(&self, command: &mut Command) {
        match &self.value {
            Some(value) => command.env(&self.name, value),
            None => command.env_remove(&self.name),
        };
    }
}

impl Variable {
    pub fn all() -> Vec<Variable> {
        let variable = |(name, value): (OsString, OsString)| Variable {
            name: name.to_string_lossy().into_owned(),
            value: value.to_string_lossy().into_owned(),
        };
        std::env::vars_os().map(variable).collect()
    }

    /// Whether the value might be a secret, or say who or where the user is.
    pub fn may_be_private(&self) -> bool {
        self.value.len() >= SHORTEST_PRIVATE_VALUE
    }

    fn may_change(&self) -> bool {
        let name = self.name.to_uppercase();
        let is_of_system = SYSTEM_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
            || TEMPORARY_FOLDERS.contains(&name.as_str());
        let is_address = self.value.contains("://")
            || name
                .split('_')
                .any(|word| ADDRESS_WORDS.contains(&word.trim_start_matches("PG")));
        !is_of_system && !is_address
    }
}

/// Two strangers, at opposite ends of the world and with an empty home folder. One has none of the
/// user's variables, and the other has them with other values.
pub fn strangers(variables: &[Variable], home: &Path) -> [Vec<Change>; 2] {
    let mut without = Vec::new();
    let mut with_others = Vec::new();
    for variable in variables.iter().filter(|variable| variable.may_change()) {
        let name = variable.name.clone();
        // An altered path would lead to some other place of the user's.
        if Path::new(&variable.value).is_absolute() {
            with_others.push(Change::set(&name, home));
        } else {
            with_others.push(Change::set(&name, altered(&variable.value)));
        }
        without.push(Change { name, value: None });
    }
    let mut both = [without, with_others];
    for (changes, zone) in both.iter_mut().zip(TIME_ZONES) {
        changes.retain(|change| {
            change.name != "TZ" && !HOME_VARIABLES.contains(&change.name.as_str())
        });
        changes.extend(HOME_VARIABLES.map(|name| Change::set(name, home)));
        changes.push(Change::set("TZ", zone));
    }
    both
}

/// A value of the same shape, in which the last letter or digit is another.
fn altered(value: &str) -> String {
    let Some(position) = value.rfind(|letter: char| letter.is_ascii_alphanumeric()) else {
        return format!("{value}1");
    };
    let other = match value.as_bytes()[position] {
        b'1' => "2",
        b'0'..=b'9' => "1",
        b'a' => "b",
        _ => "a",
    };
    format!("{}{other}{}", &value[..position], &value[position + 1..])
}

/// As many of the changes as a test bears. `passes` runs that test with some changes.
pub fn bearable(
    changes: &[Change],
    passes: &mut dyn FnMut(&[Change]) -> anyhow::Result<bool>,
) -> anyhow::Result<Vec<Change>> {
    if passes(changes)? {
        return Ok(changes.to_vec());
    }
    if changes.len() <= 1 {
        return Ok(Vec::new());
    }
    let (first, second) = changes.split_at(changes.len() / 2);
    Ok([bearable(first, passes)?, bearable(second, passes)?].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_user() -> [Vec<Change>; 2] {
        let pairs = [
            ("TOKEN", "ab-9."),
            ("PATH", "/bin"),
            ("PGHOST", "db"),
            ("QUEUE", "amqp://q"),
            ("HOME", "/me"),
        ];
        let variables = pairs.map(|(name, value)| Variable {
            name: name.into(),
            value: value.into(),
        });
        strangers(&variables, Path::new("/empty"))
    }

    #[test]
    fn strangers_keep_the_toolchain_and_the_servers_and_nothing_else() {
        let [without, with_others] = of_user();

        let names: Vec<&str> = without.iter().map(|change| &*change.name).collect();
        assert_eq!(names, ["TOKEN", "HOME", "USERPROFILE", "TZ"]);
        assert_eq!(without[0].value, None);
        assert_eq!(with_others[0], Change::set("TOKEN", "ab-1."));
    }

    #[test]
    fn only_the_change_that_the_parent_cannot_bear_is_dropped() {
        let [without, _] = of_user();
        let mut needs_token =
            |changes: &[Change]| Ok(changes.iter().all(|change| change.name != "TOKEN"));

        assert_eq!(bearable(&without, &mut needs_token).unwrap(), without[1..]);
    }
}
