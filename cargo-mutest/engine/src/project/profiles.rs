//! Finds the keys under which a profile has settings for single packages.
//!
//! Cargo refuses two keys that match one package, such as `shop` and `shop@1.0.0`. Settings under
//! the same key are merged. So mutest must add its own setting under the user's key, if there is one.

use std::collections::BTreeSet;
use toml::{Table, Value};

/// The tables `[profile]` of a project. An earlier one overrides a later one.
pub struct Profiles {
    pub tables: Vec<Table>,
}

impl Profiles {
    /// The keys with which to change a package, given as `name@version`, in this profile.
    pub fn keys_for(&self, profile: &str, package: &str) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        for profile in self.ancestry(profile) {
            let overrides = self.values(profile, "package").filter_map(Value::as_table);
            let users_keys = overrides.flat_map(Table::keys);
            keys.extend(users_keys.filter(|key| matches(key, package)).cloned());
        }
        if keys.is_empty() {
            keys.insert(package.to_owned());
        }
        keys
    }

    /// The profile, and those that it inherits from.
    fn ancestry<'a>(&'a self, profile: &'a str) -> Vec<&'a str> {
        let mut ancestry = Vec::new();
        let mut next = Some(profile);
        while let Some(profile) = next.filter(|profile| !ancestry.contains(profile)) {
            ancestry.push(profile);
            let named = self.values(profile, "inherits").find_map(Value::as_str);
            next = named.or(match profile {
                "test" => Some("dev"),
                "bench" => Some("release"),
                _ => None,
            });
        }
        ancestry
    }

    fn values<'a>(&'a self, profile: &'a str, key: &'a str) -> impl Iterator<Item = &'a Value> {
        let tables = self.tables.iter();
        tables.filter_map(move |table| table.get(profile)?.get(key))
    }
}

/// Whether one of cargo's package specifications may name the package `name@version`.
fn matches(specification: &str, package: &str) -> bool {
    let (name, version) = package.split_once('@').unwrap_or((package, ""));
    let short = without_url(specification);
    match short.split_once(['@', ':']) {
        // A version may be cut short, as in `shop@1`.
        Some((its_name, its_version)) => {
            let rest = version.strip_prefix(its_version);
            let ends_there = |rest: &str| rest.is_empty() || rest.starts_with(['.', '+']);
            its_name == name && rest.is_some_and(ends_there)
        }
        None => short == name,
    }
}

/// The name in a specification, with any version. A URL that has no name ends in the name.
fn without_url(specification: &str) -> String {
    if !specification.contains("://") {
        return specification.to_owned();
    }
    let (url, fragment) = specification.split_once('#').unwrap_or((specification, ""));
    let path = url.split('?').next().unwrap_or(url);
    let last_segment = path.rsplit('/').next().unwrap_or(path);
    match fragment.chars().next() {
        None => last_segment.to_owned(),
        Some(first) if first.is_ascii_digit() => format!("{last_segment}@{fragment}"),
        Some(_) => fragment.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_package_is_recognised() {
        for key in [
            "shop",
            "shop@1",
            "shop@1.20",
            "shop:1.20.3",
            "path+file:///a/shop",
            "git+https://example.com/shop?branch=b#1.20.3",
            "https://example.com/index#shop",
            "registry+https://example.com/index#shop@1.20.3",
        ] {
            assert!(matches(key, "shop@1.20.3"), "{key}");
        }
        for key in ["*", "shops", "shop@1.2", "shop@2", "file:///shop#other"] {
            assert!(!matches(key, "shop@1.20.3"), "{key}");
        }
    }

    #[test]
    fn only_the_keys_of_inherited_profiles_count() {
        let config = "ci.inherits = 'test'\nrelease.package.'shop@1'.debug = 0";
        let manifest = "ci.inherits = 'release'\ndev.package.shop.debug = 0";
        let tables = [config, manifest].map(|text| text.parse().unwrap());
        let profiles = Profiles {
            tables: tables.into(),
        };
        let keys = |profile, package| Vec::from_iter(profiles.keys_for(profile, package));
        assert_eq!(keys("ci", "shop@1.0.0"), ["shop"]);
        assert_eq!(keys("bench", "shop@1.0.0"), ["shop@1"]);
        assert_eq!(keys("test", "other@1.0.0"), ["other@1.0.0"]);
    }
}
