//! Tests of what each kind of error does to the mutants of one function.

use super::*;
use crate::build::listing::Listing;
use crate::build::partial;
use mutest_protocol::listing::{HALT, ListedMutant, Point, Probe, Subject, Switch, UNCHECKED};
use mutest_protocol::plan::BuildState::*;
use serde_json::json;

const KEY: u64 = 7;
/// The site of a mutant that is built as a copy of the whole body.
const COPY: usize = 0;
/// The site of a mutant that has a switch at its own expression.
const INNER: usize = 2;
/// A variant that none of the function's mutants has.
const NO_VARIANT: u32 = 9;

fn whole_line(line: usize) -> Extent {
    Extent {
        start: Point { line, column: 1 },
        end: Point { line, column: 9 },
    }
}

fn unchecked_mutant(anchor: usize, line: usize) -> ListedMutant {
    ListedMutant {
        operator: String::new(),
        extent: whole_line(line),
        replacement: Vec::new(),
        subject: Subject::default(),
        branch: None,
        print: String::new(),
        probe: Probe::None,
        inert: false,
        likely_equivalent: false,
        alters_flow: false,
        question: None,
        fate: Fate::Switched(Switch {
            anchor,
            variant: line as u32,
            is_unchecked: true,
            ..Switch::default()
        }),
    }
}

/// A function whose mutants are on lines 1, 2 and so on, with their switches at these sites.
fn function(anchors: &[usize]) -> ListedFunction {
    let anchors = anchors.iter().enumerate();
    let mutants = anchors.map(|(index, &anchor)| unchecked_mutant(anchor, index + 1));
    ListedFunction {
        key: KEY,
        mutants: mutants.collect(),
        ..ListedFunction::default()
    }
}

fn listing(function: ListedFunction) -> Listing {
    Listing {
        functions: vec![function],
        ..Listing::default()
    }
}

/// An error inside the wrapper macro of one variant.
fn error(code: &str, variant: u32) -> Diagnostic {
    let span = |expansion| {
        json!({
            "file_name": "", "byte_start": 0, "byte_end": 0,
            "line_start": 1, "line_end": 1, "column_start": 1, "column_end": 1,
            "is_primary": true, "text": [], "expansion": expansion,
        })
    };
    let wrapper = format!("{UNCHECKED}{KEY:016x}_{variant}!");
    let expansion = json!({ "span": span(json!(null)), "macro_decl_name": wrapper });
    let fields = json!({
        "message": "", "code": { "code": code }, "level": "error",
        "spans": [span(expansion)], "children": [],
    });
    serde_json::from_value(fields).unwrap()
}

fn deliberate_error() -> Diagnostic {
    let mut error = error("E0308", NO_VARIANT);
    error.spans[0].label = Some(HALT.to_owned());
    error
}

fn states_after_a_round(anchors: &[usize], errors: Vec<Diagnostic>) -> Vec<BuildState> {
    let round = Round {
        errors,
        listing: listing(function(anchors)),
        ..Round::default()
    };
    let sources = Sources::default();
    let mut history = History::default();
    Blame::new(&round, &sources, Path::new("")).apply(&mut history, &mut Strikes::default());
    history.states(&round.listing.functions[0])
}

#[test]
fn only_an_error_that_the_plain_edit_would_have_withdraws_a_mutant() {
    let errors = vec![
        error("E0277", 1),
        error("E0308", 2),
        error("E0308", 3),
        error("E0428", 4),
    ];
    let states = states_after_a_round(&[INNER, INNER, COPY, COPY], errors);
    assert_eq!(states, [Invalid, CopyUnchecked, Invalid, Unswitchable]);
}

#[test]
fn a_mutant_compiles_only_if_the_compiler_got_as_far_as_types() {
    let stopped_early = states_after_a_round(&[INNER; 2], vec![error("E0277", 1)]);
    assert_eq!(stopped_early, [Invalid, Unchecked]);

    let checked = states_after_a_round(&[INNER; 2], vec![error("E0277", 1), deliberate_error()]);
    assert_eq!(checked, [Invalid, Compiles]);
}

#[test]
fn a_moved_value_is_blamed_on_the_mutants_that_add_a_path_to_its_use() {
    let mut function = function(&[INNER; 3]);
    function.mutants[1].alters_flow = true;
    function.mutants[2].alters_flow = true;
    let mut moved = error("E0382", 1);
    moved.spans[0].line_end = 2;
    let round = Round {
        errors: vec![moved, deliberate_error()],
        listing: listing(function),
        ..Round::default()
    };
    let sources = Sources::default();
    let mut history = History::default();

    Blame::new(&round, &sources, Path::new("")).apply(&mut history, &mut Strikes::default());

    let states = history.states(&round.listing.functions[0]);
    assert_eq!(states, [Compiles, CopyUnchecked, Compiles]);
}

#[test]
fn a_partial_round_checks_the_functions_that_failed_and_keeps_the_switches_that_show() {
    let on_line = |line: usize| ListedFunction {
        key: KEY + line as u64,
        extent: Some(whole_line(line)),
        ..function(&[INNER; 2])
    };
    let mut listing = listing(on_line(0));
    listing.functions.push(on_line(1));
    listing.functions.push(ListedFunction {
        is_const_fn: true,
        ..on_line(2)
    });
    let round = Round {
        errors: vec![error("E0277", 1), deliberate_error()],
        listing,
        ..Round::default()
    };
    let sources = Sources::default();
    let mut history = History::default();
    let blame = Blame::new(&round, &sources, Path::new(""));

    blame.apply(&mut history, &mut Strikes::default());
    blame.doubt_failed_functions(&BTreeSet::from([String::new()]), &mut history);

    let lines = partial::lines_to_check("", &round.listing, &history);
    assert_eq!(lines, [0..=0, 2..=2]);
}

#[test]
fn an_error_that_names_no_mutant_steps_down_those_near_it_then_all_then_the_function() {
    let function = function(&[INNER, INNER + 1]);
    let diagnostic = error("E0499", NO_VARIANT);
    let errors = [UnnamedError {
        extent: whole_line(2),
        diagnostic: &diagnostic,
    }];
    let states_after = |strikes: u32| {
        let mut history = History::default();
        withdraw::step_down(&function, &errors, strikes, &mut history);
        history.states(&function)
    };

    assert_eq!(states_after(1), [Unchecked, CopyUnchecked]);
    assert_eq!(states_after(3), [CopyUnchecked; 2]);
    assert_eq!(states_after(6), [AsWritten; 2]);
}

#[test]
fn a_const_fn_is_found_whatever_its_generics() {
    let listing = listing(ListedFunction {
        name: "half".to_owned(),
        is_const_fn: true,
        ..function(&[INNER])
    });
    let found = |path: &str| {
        let output = format!("cannot call non-const function `{path}` here");
        let calls = ConstCalls {
            listing: &listing,
            sources: &Sources::default(),
            root: Path::new(""),
        };
        let mut history = History::default();
        calls.keep_const(&output, &mut history);
        history.states(&listing.functions[0])
    };

    assert_eq!(found("Size::<Vec<u8>>::half::<2>"), [CompileTime]);
    assert_eq!(found("behalf"), [Unchecked]);
}
