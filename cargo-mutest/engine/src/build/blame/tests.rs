use super::*;
use mutest_protocol::listing::{Fate, ListedMutant, Switch};
use mutest_protocol::plan::BuildState::*;
use serde_json::json;

/// Its mutants stand on lines 1, 2 and so on, with their switches at these sites.
fn listing(anchors: &[usize]) -> Listing {
    let mutant = |(&anchor, line): (&usize, usize)| -> ListedMutant {
        let fate = Fate::Switched(Switch {
            anchor,
            variant: line as u32,
            is_unchecked: true,
            ..Switch::default()
        });
        let fields = json!({
            "operator": "", "extent": Extent { start: (line, 1).into(), end: (line, 9).into() }, "replacement": [], "subject": {},
            "print": "", "probe": "None", "inert": false, "likely_equivalent": false, "alters_flow": false, "fate": fate,
        });
        serde_json::from_value(fields).unwrap()
    };
    let function = ListedFunction {
        key: 7,
        mutants: anchors.iter().zip(1..).map(mutant).collect(),
        ..Default::default()
    };
    Listing {
        functions: vec![function],
        ..Listing::default()
    }
}

/// An error inside the macro that is named for a variant.
fn error(code: &str, variant: u32, label: &str) -> Diagnostic {
    let span = |expansion| {
        json!({
            "file_name": "", "byte_start": 0, "byte_end": 0, "line_start": 1, "line_end": 1, "column_start": 1,
            "column_end": 1, "is_primary": true, "text": [], "label": label, "expansion": expansion,
        })
    };
    let expansion = json!({ "span": span(json!(null)), "macro_decl_name": format!("{UNCHECKED}{:016x}_{variant}!", 7) });
    let fields = json!({ "message": "", "code": { "code": code }, "level": "error", "spans": [span(expansion)], "children": [] });
    serde_json::from_value(fields).unwrap()
}

fn states(listing: &Listing, history: &History) -> Vec<BuildState> {
    (0..listing.functions[0].mutants.len())
        .map(|index| history.get(&listing.functions[0], index))
        .collect()
}

fn after_a_round(anchors: &[usize], errors: &[Diagnostic]) -> Vec<BuildState> {
    let (listing, mut history) = (listing(anchors), History::default());
    Blame::new(errors, &listing, &Sources::default(), Path::new("")).apply(
        false,
        &listing,
        &mut history,
        &mut HashMap::new(),
    );
    states(&listing, &history)
}

#[test]
fn only_an_error_that_the_plain_edit_would_have_withdraws_a_mutant() {
    let errors = [
        error("E0277", 1, ""),
        error("E0308", 2, ""),
        error("E0308", 3, ""),
        error("E0428", 4, ""),
    ];
    assert_eq!(
        after_a_round(&[2, 2, 0, 0], &errors),
        [Invalid, CopyUnchecked, Invalid, Unswitchable]
    );
}

#[test]
fn a_mutant_compiles_only_if_the_compiler_got_as_far_as_types() {
    assert_eq!(
        after_a_round(&[2, 2], &[error("E0277", 1, "")]),
        [Invalid, Unchecked]
    );
    assert_eq!(
        after_a_round(&[2, 2], &[error("E0277", 1, ""), error("E0308", 9, HALT)]),
        [Invalid, Compiles]
    );
}

#[test]
fn an_error_that_names_no_mutant_steps_down_those_near_it_then_all_then_the_function() {
    let (listing, unnamed) = (listing(&[2, 3]), error("E0499", 9, ""));
    let after = |strikes: u32| {
        let mut history = History::default();
        step_down(
            &listing.functions[0],
            &[(
                Extent {
                    start: (2, 3).into(),
                    end: (2, 4).into(),
                },
                &unnamed,
            )],
            strikes,
            &mut history,
        );
        states(&listing, &history)
    };
    assert_eq!(
        [after(1), after(3), after(6)],
        [
            [Unchecked, CopyUnchecked],
            [CopyUnchecked; 2],
            [AsWritten; 2]
        ]
    );
}

#[test]
fn a_const_fn_is_found_whatever_its_generics() {
    let mut listing = listing(&[2]);
    (listing.functions[0].name, listing.functions[0].is_const_fn) = ("half".to_owned(), true);
    let needed = |path: &str| {
        needed_at_compile_time(
            &format!("cannot call non-const function `{path}` here"),
            &listing,
            &Sources::default(),
        )
    };
    assert_eq!(
        [needed("Size::<Vec<u8>>::half::<2>"), needed("behalf")],
        [vec![0], vec![]]
    );
}
