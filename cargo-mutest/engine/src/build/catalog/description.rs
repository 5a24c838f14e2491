//! Puts a mutant's change into words, such as "replace `<` with `<=`".

use crate::model::mutant::Expression;
use crate::model::text::brief;
use mutest_protocol::listing::{ListedMutant, Probe, Sides};
use mutest_protocol::question::Question;

/// Describes the mutant that turns the `original` text into the `replacement`.
pub fn describe(
    listed: &ListedMutant,
    original: &str,
    replacement: &str,
    subject: &Expression,
) -> String {
    let old = brief(original);
    let new = brief(replacement);
    let left = brief(&subject.left);
    let right = brief(&subject.right);

    // Two long conditions that are cut short may read the same, so this names only what differs.
    if let Probe::Logic { is_and, kept } = listed.probe
        && old.ends_with('…')
    {
        let operator = if is_and { "&&" } else { "||" };
        let other = if is_and { "||" } else { "&&" };
        return match kept {
            Sides::Left => format!("delete `{operator} {right}`"),
            Sides::Right => format!("delete `{left} {operator}`"),
            Sides::Both => format!("replace `{operator}` with `{other}` before `{right}`"),
        };
    }

    let replaces_whole_subject = listed.subject.whole == Some(listed.extent);
    let is_reordering = matches!(
        listed.question,
        Some(Question::EffectOrder | Question::ReadOrder)
    );
    let keeps_original = replacement.ends_with(original);
    match listed.operator.as_str() {
        "body" if new.is_empty() => "empty the body".to_owned(),
        "body" => format!("replace the body with `{new}`"),
        "order" if replaces_whole_subject => format!("swap `{left}` and `{right}`"),
        "state" if is_reordering && keeps_original => format!("do `{left}` before `{old}`"),
        "state" if is_reordering => format!("swap `{left}` and `{right}`"),
        "state" if listed.question == Some(Question::Alternative) => arm_deletion(&old),
        "arm" => arm_deletion(&old),
        "pattern" if new.is_empty() && old.contains("=>") => arm_deletion(&old),
        _ if new.is_empty() || new == "{}" => format!("delete `{old}`"),
        _ => format!("replace `{old}` with `{new}`"),
    }
}

fn arm_deletion(arm: &str) -> String {
    let pattern = arm.split(" =>").next().unwrap_or(arm);
    format!("delete the arm `{pattern}`")
}
