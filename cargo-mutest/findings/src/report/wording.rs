//! The words for a finding that all formats share. They are neither styled nor escaped.

use super::MutantResult;
use super::findings::Finding;
use crate::triage::Harm;
use mutest_engine::model::event::Untried;
use mutest_engine::model::text::{brief, count};
use mutest_engine::model::verdict::Status;

/// A sentence that follows the code of a finding.
pub struct Remark {
    pub kind: RemarkKind,
    pub text: String,
}

#[derive(Clone, Copy)]
pub enum RemarkKind {
    Note,
    Help,
}

impl RemarkKind {
    /// The word that rustc uses for such a remark.
    pub fn label(self) -> &'static str {
        match self {
            RemarkKind::Note => "note",
            RemarkKind::Help => "help",
        }
    }
}

/// One word for the status of an undetected mutant.
pub fn verdict(mutant: &MutantResult) -> &'static str {
    match mutant.status {
        Status::NoCoverage => "uncovered",
        _ => "survived",
    }
}

/// The change and its function, as in "replace `>=` with `>` in `is_adult`".
pub fn title(mutant: &MutantResult) -> String {
    let MutantResult {
        description,
        function,
        ..
    } = mutant;
    // An attribute of a type is described with that type, as in "remove .. from `Order`".
    if description.ends_with(&format!(" from `{function}`")) {
        return description.clone();
    }
    format!("{description} in `{function}`")
}

/// The title after the verdict and the id, as in "survived[1a2b3c4d5e]: replace ...".
pub fn headline(mutant: &MutantResult) -> String {
    format!(
        "{}[{}]: {}{}",
        verdict(mutant),
        mutant.id,
        title(mutant),
        stale_suffix(mutant)
    )
}

/// " (stale)" if the mutant's verdict is stale, and otherwise nothing.
pub fn stale_suffix(mutant: &MutantResult) -> &'static str {
    if mutant.stale.is_some() {
        " (stale)"
    } else {
        ""
    }
}

/// A colon and the reason for the mutant's status, if it has one.
pub fn reason_suffix(mutant: &MutantResult) -> String {
    match &mutant.status_reason {
        Some(reason) => format!(": {reason}"),
        None => String::new(),
    }
}

/// The label under the mutated code: the operator, and what it puts there.
pub fn change(mutant: &MutantResult) -> String {
    match brief(&mutant.replacement).as_str() {
        "" => format!("{}: deleted", mutant.mutator_name),
        code => format!("{}: `{code}`", mutant.mutator_name),
    }
}

/// The harm of a mutant, as in "high: skips a write", if the code shows what it is.
pub fn harm(mutant: &MutantResult) -> Option<String> {
    let harm = mutant.harm.filter(|&harm| harm != Harm::Unknown)?;
    Some(format!("{}: {}", harm.level().name(), harm.reason()))
}

/// The notes on a finding, and then its advice.
pub fn remarks(finding: &Finding<'_>) -> Vec<Remark> {
    let note = |text: String| Remark {
        kind: RemarkKind::Note,
        text,
    };
    let mut remarks = Vec::new();
    if let Some(reason) = &finding.lead.status_reason {
        remarks.push(note(reason.clone()));
    }
    remarks.extend(unchecked_rows(finding).map(note));
    remarks.extend(other_edits(finding.lead).map(note));
    if let Some(changed) = finding.lead.stale {
        remarks.push(note(format!("stale: {}", changed.reason())));
    }
    remarks.push(Remark {
        kind: RemarkKind::Help,
        text: finding.gap.advice.clone(),
    });
    remarks
}

/// Lists the rows of a table that hold the finding's mutants, in the order of the source.
fn unchecked_rows(finding: &Finding<'_>) -> Option<String> {
    let mut mutants: Vec<&MutantResult> = finding.mutants().collect();
    mutants.sort_by_key(|mutant| mutant.location);
    let mut quoted: Vec<String> = mutants.into_iter().filter_map(name_of_row).collect();
    quoted.dedup();
    if quoted.is_empty() {
        return None;
    }
    let rows = count(quoted.len(), "row");
    Some(format!(
        "{rows} that no test checks in full: {}",
        quoted.join(", ")
    ))
}

/// A row is named by its text. A bare number or truth value may stand in many rows, so it gets its
/// index too.
fn name_of_row(mutant: &MutantResult) -> Option<String> {
    let row = mutant.row.as_ref()?;
    let is_number = row.starts_with(|first: char| first == '-' || first.is_ascii_digit());
    let is_bare = is_number || row.parse::<bool>().is_ok();
    Some(match mutant.row_index.filter(|_| is_bare) {
        Some(index) => format!("`{row}` at index {index}"),
        None => format!("`{row}`"),
    })
}

/// The places in other files that a revert undoes too, if there are any.
pub fn other_edits(mutant: &MutantResult) -> Option<String> {
    let mut places = Vec::new();
    for edit in &mutant.other_edits {
        places.push(format!("{}:{}", edit.file, edit.location.start.line));
    }
    (!places.is_empty()).then(|| format!("this also undoes the change at {}", places.join(", ")))
}

/// Says of some code that it was not tried, for a reader who sees it beside the code.
pub fn untried(code: &Untried) -> String {
    let function = &code.function;
    let subject = if code.is_removed {
        format!("The code that was removed from `{function}` here held")
    } else if code.is_changed {
        format!("This change to `{function}` holds")
    } else {
        format!("`{function}` holds")
    };
    format!("{subject} logic and had no mutant to try, so the score says nothing of it")
}

/// A finding in a few lines of plain text, for a reader who sees it beside the code.
pub fn message(finding: &Finding<'_>) -> String {
    let lead = finding.lead;
    let verdict = match lead.status {
        Status::Survived => "survived",
        _ => "is uncovered",
    };
    let mut lines = vec![format!("Mutant {} {verdict}: {}", lead.id, title(lead))];
    for remark in remarks(finding) {
        lines.push(format!("{}: {}", remark.kind.label(), remark.text));
    }
    lines.extend(harm(lead).map(|harm| format!("harm: {harm}")));
    if !finding.others.is_empty() {
        let others = count(finding.others.len(), "other mutant");
        lines.push(format!("also: {others} with the same cause"));
    }
    lines.join("\n")
}
