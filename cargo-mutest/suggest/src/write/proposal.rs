//! Writes one case as a test that has yet to be proven, in each form that suits it.

use super::assertion::{Assertion, Observation, Subject};
use super::cover::PossibleTest;
use super::forms::{self, Form, Heritage, ParentTest, Version};
use super::naming::{Namer, Outcome, Setting};
use crate::code::{File, Index};
use crate::scenario::{PlainCode, Scenario};
use crate::search::{Case, Comparer};
use crate::stored::Place;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::search::{End, Reply};

/// Each form costs build time. Steps that are only a guess get this many assertions.
const MOST_ASSERTIONS_FOR_A_GUESS: usize = 2;

/// A test that has yet to be proven.
pub struct Proposal<'a> {
    pub file: &'a File,
    pub place: Place,
    /// Several ways to write the test. The best comes first.
    pub forms: Vec<Form>,
    pub goal: Goal<'a>,
}

/// What a test must do to be proven.
pub enum Goal<'a> {
    /// It passes, and fails on the plain edits of these mutants.
    Kill(Vec<&'a Mutant>),
    /// It fails with the panic of this reply.
    Reproduce(Reply),
}

/// The code of one case, and what is around it.
struct Material<'a, 'b> {
    scenario: &'a Scenario<'a>,
    place: Place,
    parent: Option<ParentTest<'a>>,
    code: PlainCode,
    /// The code with fewer or tidier steps. The leanest is first, and the code itself is last.
    versions: Vec<Version>,
    /// The code with the values of the parent test.
    inherited: Option<PlainCode>,
    setting: Setting<'b>,
}

impl<'a> Proposal<'a> {
    /// The proposal for a test that kills these mutants, which gave the replies in `mutated`.
    pub(super) fn killing(
        comparer: &Comparer<'a>,
        index: &Index<'_>,
        test: &PossibleTest<'_>,
        mutants: Vec<&'a Mutant>,
        mutated: &[Reply],
    ) -> Proposal<'a> {
        let material = Material::of(comparer, index, test.witness, &mutants);
        let file = material.scenario.file;
        let observation = Observation::new(&test.witness.reply, mutated, index, file);

        let mut forms = material.rows(&observation);
        if let Some(parent) = material.parent {
            forms.extend(parent.assertions(&material.code, &observation, index));
        }
        let only_panics = mutated.iter().all(|reply| reply.end == End::Panicked);
        forms.extend(material.tests(|subject| {
            let mut assertions = observation.assertions(subject, test.viewed.view);
            // A field that no mutant changes is not what the test is about.
            if only_panics && material.ends_in_field() {
                for assertion in &mut assertions {
                    assertion.outcome = Outcome::Accepted;
                }
            }
            assertions
        }));
        material.into_proposal(index, forms, Goal::Kill(mutants.clone()))
    }

    /// The proposal for a test that fails with the panic of this case.
    pub fn reproducing(comparer: &Comparer<'a>, index: &Index<'_>, case: &Case) -> Proposal<'a> {
        let material = Material::of(comparer, index, case, &[]);
        let forms =
            material.tests(|subject| vec![Assertion::of_statement(subject.code, Outcome::NoPanic)]);
        material.into_proposal(index, forms, Goal::Reproduce(case.reply.clone()))
    }

    /// The mutants that the test should kill.
    pub fn mutants(&self) -> &[&'a Mutant] {
        match &self.goal {
            Goal::Kill(mutants) => mutants,
            Goal::Reproduce(_) => &[],
        }
    }
}

impl<'a, 'b> Material<'a, 'b> {
    fn of(
        comparer: &Comparer<'a>,
        index: &'b Index<'b>,
        case: &Case,
        mutants: &'b [&'b Mutant],
    ) -> Material<'a, 'b>
    where
        'a: 'b,
    {
        let built = &comparer.scenarios()[case.scenario];
        let scenario = &built.scenario;
        let file = scenario.file;
        let example = &built.examples[case.example];
        let place = Place {
            modules: scenario.place.modules.clone(),
            after: example.parent_test.clone(),
        };
        let parent = ParentTest::at(&place, file);
        let mut code = scenario.plain_code(&case.inputs);
        code.subject
            .truncate(code.subject.trim_end_matches(';').len());
        let inherited = parent.map(|_| scenario.plain_code(&example.inputs));
        let heritage = Heritage {
            file,
            variables: &parent.map(ParentTest::variables).unwrap_or_default(),
            code: inherited.as_ref(),
        };
        Material {
            versions: forms::versions(&code, heritage),
            setting: Setting {
                index,
                file,
                mutants,
            },
            scenario,
            place,
            parent,
            code,
            inherited,
        }
    }

    fn ends_in_field(&self) -> bool {
        matches!(syn::parse_str(&self.code.subject), Ok(syn::Expr::Field(_)))
    }

    fn namer(&self, code: &PlainCode) -> Namer {
        Namer::new(self.setting, code, self.inherited.as_ref())
    }

    /// The rows that might do what the case does. There are none if it changes the parent's subject.
    fn rows(&self, observation: &Observation<'_>) -> Vec<Form> {
        let Some(parent) = self
            .parent
            .filter(|parent| parent.contains(&self.code.subject))
        else {
            return Vec::new();
        };
        let shown = self.tidy_version();
        let name = self.namer(&self.code).row_name();
        let values = observation.expected_values(subject_of(shown));
        let row = |expected| parent.row(&self.code, &shown.steps, expected, name.as_deref());
        values.iter().filter_map(row).collect()
    }

    /// The version that has all the steps, as tidy as they can be.
    fn tidy_version(&self) -> &PlainCode {
        let tidy = self.versions.iter().find(|version| version.is_complete);
        tidy.map_or(&self.code, |version| &version.code)
    }

    /// A test of its own for each version of the steps, with each of its assertions.
    fn tests(&self, assertions: impl Fn(Subject<'_>) -> Vec<Assertion>) -> Vec<Form> {
        let mut forms = Vec::new();
        for Version { code, is_complete } in &self.versions {
            let most = if *is_complete {
                usize::MAX
            } else {
                MOST_ASSERTIONS_FOR_A_GUESS
            };
            let namer = self.namer(code);
            for assertion in assertions(subject_of(code)).iter().take(most) {
                let name = namer.test_name(&assertion.outcome);
                forms.push(Form::test(self.scenario, code, assertion, name));
            }
        }
        forms
    }

    fn into_proposal(
        self,
        index: &Index<'_>,
        mut forms: Vec<Form>,
        goal: Goal<'a>,
    ) -> Proposal<'a> {
        let with_std: Vec<Form> = forms
            .iter()
            .filter_map(|form| form.with_std(index, self.scenario))
            .collect();
        forms.extend(with_std);
        forms.retain(Form::parses);
        Proposal {
            file: self.scenario.file,
            place: self.place,
            forms,
            goal,
        }
    }
}

fn subject_of(code: &PlainCode) -> Subject<'_> {
    Subject {
        code: &code.subject,
        is_unwrapped: false,
    }
}
