//! Explains the undetected mutants in the values of constants. All those of one constant get the
//! same cause, and so make one finding.

use super::survivor::Survivor;
use super::{Wording, rank};
use crate::explanation::{Diagnosis, Explanation};
use mutest_engine::model::mutant::Mutant;

/// Whether the mutant changes a constant's value, and no probe can say more about it than that.
pub fn changes_value(mutant: &Mutant) -> bool {
    let mut instances = mutant.instances.iter();
    let has_probe = instances.any(|instance| instance.switch.probe.is_some());
    // A change of SQL or of a pattern has better advice than a constant's.
    mutant.constant.is_some() && !has_probe && mutant.string_change.is_none()
}

/// For a constant that no test reads.
pub fn unread(mutant: &Mutant) -> Explanation {
    let constant = describe(mutant);
    let wording = Wording {
        reason: format!("no test reads {constant}"),
        advice: format!("test the code that uses {constant}, unless that is dead code"),
    };
    let survivor = Survivor::untraced(mutant);
    with_cause(
        survivor.explanation(Diagnosis::Unreached, wording, rank::UNREACHED),
        mutant,
    )
}

/// For a survivor that had a switch.
pub fn unchecked(survivor: &Survivor<'_>) -> Explanation {
    let tests = survivor.name_tests();
    let constant = describe(survivor.mutant);
    let reason = if survivor.tests.len() == 1 {
        format!("{tests} reads {constant}, and passes with this change")
    } else {
        format!("{tests} read {constant}, and pass with this change")
    };
    unchecked_because(survivor, reason)
}

pub fn unchecked_because(survivor: &Survivor<'_>, reason: String) -> Explanation {
    let mutant = survivor.mutant;
    let constant = describe(mutant);
    let advice = if is_in_table(mutant) {
        format!("test each such row of {constant}, and write out the value that you expect of it")
    } else {
        format!(
            "test a result that depends on the exact value of {constant}, on both sides if it is \
             a limit, and write out the value that you expect"
        )
    };
    let wording = Wording { reason, advice };
    with_cause(
        survivor.explanation(Diagnosis::Unchecked, wording, rank::UNKNOWN_VALUE),
        mutant,
    )
}

fn with_cause(mut explanation: Explanation, mutant: &Mutant) -> Explanation {
    explanation.gap.cause = format!("constant {}", mutant.function_start);
    explanation
}

fn is_in_table(mutant: &Mutant) -> bool {
    let constant = mutant.constant.as_ref();
    constant.is_some_and(|constant| constant.row.is_some())
}

/// As in "the constant `MAX_SEATS`".
fn describe(mutant: &Mutant) -> String {
    let name = &mutant.function;
    if let Some(owner) = name.strip_suffix("::default") {
        format!("the default `{owner}`")
    } else if is_in_table(mutant) {
        format!("the table `{name}`")
    } else {
        format!("the constant `{name}`")
    }
}
