//! Tells which mutants a case has come near, by the sites that it has run.

use crate::code::syntax::words;
use crate::code::{Function, Index};
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::instructions::Site;
use mutest_protocol::search::{Reply, Request};
use std::collections::{BTreeMap, BTreeSet};

/// The index of the site that runs whenever its function does.
const FUNCTION_SITE: usize = 0;
/// A function with one of these words runs some of its code only once in a process.
const LAZY_WORDS: [&str; 5] = [
    "Lazy",
    "LazyLock",
    "get_or_init",
    "lazy_static",
    "thread_local",
];

/// The sites of which each reply says whether they ran.
#[derive(Default)]
pub struct Watches {
    /// The lines that ask a process to watch the sites.
    pub(super) requests: String,
    /// What each site stands for, in the order of the requests.
    meanings: Vec<Vec<Watch>>,
}

/// What it means that a watched site ran.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Watch {
    /// The number of a mutant.
    pub mutant: usize,
    pub reach: Reach,
}

/// How near a case came to a mutant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Code,
    Function,
}

impl Watches {
    /// The watches for the `wanted` mutants, among `all` those of the build.
    pub fn of(wanted: &[&Mutant], all: &[Mutant], index: &Index<'_>) -> Watches {
        let mut by_site: BTreeMap<Site, Vec<Watch>> = BTreeMap::new();
        for (number, mutant) in wanted.iter().enumerate() {
            let mut add = |site, reach| {
                let watch = Watch {
                    mutant: number,
                    reach,
                };
                by_site.entry(site).or_default().push(watch);
            };
            for instance in &mutant.instances {
                add(instance.site(instance.switch.reach), Reach::Code);
                add(instance.site(FUNCTION_SITE), Reach::Function);
            }
            for site in uses_of_lazy_value(mutant, all, index) {
                add(site, Reach::Code);
            }
        }
        let requests = by_site
            .keys()
            .map(|&site| format!("{}\n", Request::Watch(site)));
        Watches {
            requests: requests.collect(),
            meanings: by_site.into_values().collect(),
        }
    }

    pub(super) fn reached_by(&self, reply: &Reply) -> BTreeSet<Watch> {
        let sites_run = reply.reached.iter();
        sites_run
            .flat_map(|&index| &self.meanings[index as usize])
            .copied()
            .collect()
    }
}

/// The sites of the functions that use a lazy value, if the mutant may be in one. Its own code runs
/// only for the first case of a process, and yet it acts on every later use.
fn uses_of_lazy_value(mutant: &Mutant, all: &[Mutant], index: &Index<'_>) -> BTreeSet<Site> {
    let name = last_name(&mutant.function);
    let is_in_static = !name.contains(char::is_lowercase);
    let is_user = |function: &&Function<'_>| {
        if is_in_static {
            return words(function.body).contains(name);
        }
        let is_own = function.file.path == mutant.rust_file() && function.name() == name;
        is_own
            && words(function.body)
                .iter()
                .any(|word| LAZY_WORDS.contains(&word.as_str()))
    };
    let mut sites = BTreeSet::new();
    for user in index.functions.iter().filter(is_user) {
        let is_in_user = |other: &&Mutant| {
            other.file == user.file.path && user.name() == last_name(&other.function)
        };
        let instances = all
            .iter()
            .filter(is_in_user)
            .flat_map(|other| &other.instances);
        sites.extend(instances.map(|instance| instance.site(FUNCTION_SITE)));
    }
    sites
}

fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}
