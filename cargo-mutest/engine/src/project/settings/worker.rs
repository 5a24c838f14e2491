//! The table `worker` in the settings, which gives each worker a database or other data of its own.

use crate::model::text;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// The key of the table in the settings.
pub const KEY: &str = "worker";
/// The keys that the table may have.
const OWN_KEYS: [&str; 4] = ["env", "setup", "reset", "teardown"];
/// Holds the number of the worker, from 0, for tests that must keep their resources apart.
const NUMBER_VARIABLE: &str = "MUTEST_WORKER";
/// Stands for that number in the values of `env`.
const NUMBER_PLACEHOLDER: &str = "{worker}";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkerSettings {
    /// Variables for the worker's tests and commands. A value may hold a password.
    env: BTreeMap<String, String>,
    /// The shell command that makes the worker's data.
    pub setup: Option<String>,
    /// The shell command that makes the worker's data as `setup` left it.
    pub reset: Option<String>,
    /// The shell command that removes the worker's data.
    pub teardown: Option<String>,
}

impl WorkerSettings {
    /// The variables that the tests and the commands of the worker with this number get.
    pub fn variables(&self, worker: usize) -> BTreeMap<String, String> {
        let number = worker.to_string();
        let mut variables = BTreeMap::new();
        for (name, value) in &self.env {
            variables.insert(name.clone(), value.replace(NUMBER_PLACEHOLDER, &number));
        }
        variables.insert(NUMBER_VARIABLE.to_owned(), number);
        variables
    }

    /// A worker's values of the variables that differ from worker to worker.
    pub fn own_values(&self, worker: usize) -> Vec<String> {
        let own = self
            .env
            .values()
            .filter(|value| value.contains(NUMBER_PLACEHOLDER));
        own.map(|value| value.replace(NUMBER_PLACEHOLDER, &worker.to_string()))
            .collect()
    }

    pub fn has_commands(&self) -> bool {
        self.setup.is_some() || self.reset.is_some() || self.teardown.is_some()
    }
}

/// Checks the table as a manifest has it. `setting` names the table in errors, which show no value,
/// since that may hold a password.
pub(super) fn check(table: &Value, setting: &str) -> Result<()> {
    let table = table.as_object().with_context(|| {
        let keys = OWN_KEYS.join(", ");
        format!("{setting} must be a table, whose keys are: {keys}")
    })?;
    for (key, value) in table {
        if !OWN_KEYS.contains(&key.as_str()) {
            let offer = text::offer(key, OWN_KEYS);
            bail!("{setting} has an unknown key `{key}`{offer}");
        }
        let own_setting = format!("`{key}` of {setting}");
        if key == "env" {
            check_variables(value, &own_setting)?;
        } else {
            // An empty `reset` would call the data disposable, and then reset nothing.
            let is_command = value.as_str().is_some_and(|it| !it.trim().is_empty());
            ensure!(
                is_command,
                "{own_setting} must be a string that holds a shell command"
            );
        }
    }
    Ok(())
}

fn check_variables(table: &Value, setting: &str) -> Result<()> {
    let table = table.as_object().with_context(|| {
        format!("{setting} must be a table, such as {{ DATABASE = \"test_{NUMBER_PLACEHOLDER}\" }}")
    })?;
    for (name, value) in table {
        ensure!(
            !name.is_empty() && !name.contains(['=', '\0']),
            "{setting} has the key {name:?}, which cannot be the name of a variable"
        );
        ensure!(
            value.as_str().is_some_and(|text| !text.contains('\0')),
            "`{name}` in {setting} must be a string, with no null character in it"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_placeholder_becomes_the_number_of_the_worker() {
        let table = json!({ "env": { "URL": "user{worker}@host/db{worker}?{other}" } });
        check(&table, "`worker`").unwrap();
        let settings: WorkerSettings = serde_json::from_value(table).unwrap();
        let variables = settings.variables(3);
        assert_eq!(variables["URL"], "user3@host/db3?{other}");
        assert_eq!(variables["MUTEST_WORKER"], "3");
    }

    #[test]
    fn a_bad_table_gets_an_error_that_shows_no_value() {
        for (table, expected) in [
            (json!("hunter2"), "whose keys are: env, setup"),
            (json!({ "tear-down": "hunter2" }), "mean `teardown`?"),
            (json!({ "setup": ["hunter2"] }), "`setup` of `worker` must"),
            (json!({ "reset": " " }), "holds a shell command"),
            (json!({ "env": "A=hunter2" }), "must be a table, such as"),
            (json!({ "env": { "A": ["hunter2"] } }), "`A` in `env` of"),
            (json!({ "env": { "A=": "hunter2" } }), "name of a variable"),
        ] {
            let error = check(&table, "`worker`").unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
