//! Chooses few tests that together tell apart every mutant that any witness does.

use super::assertion::Sight;
use super::compare::{Case, Comparer};
use super::index::{Function, Index, PRELUDE};
use super::sources::{File, words};
use super::stored::Place;
use super::wording;
use anyhow::Result;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::search::{View, Viewed};
use std::collections::BTreeSet;

/// A `Debug` text longer than this shows more of a value's insides than a test should pin.
const SHORT_DEBUG: usize = 60;

/// A test that has yet to be proven.
pub struct Proposal<'a> {
    pub file: &'a File,
    pub place: Place,
    pub conditions: String,
    pub name: String,
    pub claim: String,
    /// How many lines at the end of a body are its assertion.
    pub assertion_lines: usize,
    /// Ways to write its body, the best first.
    pub bodies: Vec<String>,
    pub mutants: Vec<&'a Mutant>,
}

pub fn proposals<'a>(
    comparer: &Comparer<'a>,
    index: &Index<'_>,
    witnesses: &[Case],
    mutants: &[&'a Mutant],
) -> Result<Vec<Proposal<'a>>> {
    let views = witnesses
        .iter()
        .enumerate()
        .flat_map(|(at, case)| case.reply.views.iter().map(move |view| (at, view)));
    let mut options: Vec<(usize, &Viewed, BTreeSet<usize>)> =
        views.map(|(at, view)| (at, view, [].into())).collect();
    for (number, mutant) in mutants.iter().enumerate() {
        let replies = comparer.details(&mutant.mode(), witnesses)?;
        for (at, Viewed { view, .. }, told) in &mut options {
            told.extend(
                witnesses[*at]
                    .telling_views(&replies[*at])
                    .contains(view)
                    .then_some(number),
            );
        }
    }
    let score = |(at, Viewed { view, text }, told): &(usize, &Viewed, BTreeSet<usize>)| {
        let is_natural = *view != View::Test && (*view != View::Debug || text.len() <= SHORT_DEBUG);
        let scenario = &comparer.built[witnesses[*at].scenario].scenario;
        told.len()
            * if is_natural {
                6 - usize::from(scenario.is_direct) - 2 * usize::from(scenario.is_private)
            } else {
                1
            }
    };
    let mut proposals = Vec::new();
    // Of equals, `max_by_key` takes the last.
    while let Some((at, view, told)) = options
        .iter()
        .rev()
        .filter(|it| !it.2.is_empty())
        .max_by_key(|it| score(it))
        .cloned()
    {
        options
            .iter_mut()
            .for_each(|option| option.2.retain(|number| !told.contains(number)));
        proposals.push(propose(
            comparer,
            index,
            &witnesses[at],
            view,
            told.into_iter().map(|it| mutants[it]).collect(),
        ));
    }
    proposals.sort_by_key(|it| (&it.file.path, &it.mutants[0].file, it.mutants[0].location));
    Ok(proposals)
}

fn propose<'a>(
    comparer: &Comparer<'a>,
    index: &Index<'_>,
    case: &Case,
    Viewed { view, text }: &Viewed,
    mutants: Vec<&'a Mutant>,
) -> Proposal<'a> {
    let built = &comparer.built[case.scenario];
    let (scenario, (example, parent)) = (&built.scenario, &built.examples[case.example]);
    let (steps, subject) = scenario.plain(&case.inputs);
    let sight = Sight {
        subject: subject.trim_end_matches(';'),
        kind: &case.reply.detail,
        view: *view,
        text,
    };
    let mut bodies: Vec<String> = sight
        .forms(index, scenario.file)
        .iter()
        .map(|form| format!("{steps}{form}"))
        .collect();
    if index.lacks_std(scenario.file) && !scenario.is_direct {
        bodies.extend(bodies.clone().iter().map(|body| format!("{PRELUDE}{body}")));
    }
    let called = syn::parse_str::<proc_macro2::TokenStream>(&subject)
        .map(|tokens| words(&tokens))
        .unwrap_or_default();
    let mut functions = mutants
        .iter()
        .filter_map(|mutant| mutant.function.rsplit("::").next());
    let is_product =
        |it: &&Function<'_>| it.is_public && !it.file.is_test_code && it.trait_name().is_none();
    let known: Vec<String> = index
        .functions
        .iter()
        .filter(is_product)
        .map(|it| it.signature.ident.to_string())
        .collect();
    let last_called = known
        .iter()
        .filter_map(|name| Some((subject.rfind(&format!("{name}("))?, name)))
        .filter(|it| called.contains(it.1));
    let function = functions
        .find(|name| called.contains(*name))
        .or(last_called.max().map(|(_, name)| &**name))
        .unwrap_or(&mutants[0].function);
    let result = (text != "()").then(|| {
        if *view == View::Test {
            text.trim_start_matches("is_")
        } else {
            text
        }
    });
    Proposal {
        name: wording::name(
            function,
            &comparer.holes[case.scenario],
            &case.inputs,
            example,
            result,
        ),
        place: Place {
            after: parent.clone(),
            ..scenario.place.clone()
        },
        conditions: scenario.conditions.clone(),
        claim: sight.own_status(),
        assertion_lines: subject.lines().count(),
        file: scenario.file,
        bodies,
        mutants,
    }
}
