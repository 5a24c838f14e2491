//! Finds the function whose switches break a build, when no error points at it.

use anyhow::Result;

/// Why a build has failed.
#[derive(Debug, PartialEq)]
pub enum Cause {
    /// The switches of the suspect at this position cause the failure.
    Function(usize),
    /// The build fails even with every suspect left as written.
    NoFunction,
    /// The failure did not happen again, as when a linker ran out of memory once.
    Passing,
}

/// Searches among this many suspects. `fails_with(n)` builds with only the first `n` of them
/// instrumented, and says whether the failure is still there.
pub fn find_cause(
    suspects: usize,
    mut fails_with: impl FnMut(usize) -> Result<bool>,
) -> Result<Cause> {
    // Without this check, a failure that never comes back would be put down to the last suspect.
    if !fails_with(suspects)? {
        return Ok(Cause::Passing);
    }

    // The least number of instrumented suspects with which it fails lies between these two.
    let mut lowest_possible = 0;
    let mut known_to_fail = suspects;
    while lowest_possible < known_to_fail {
        let middle = lowest_possible.midpoint(known_to_fail);
        if fails_with(middle)? {
            known_to_fail = middle;
        } else {
            lowest_possible = middle + 1;
        }
    }
    Ok(match known_to_fail {
        0 => Cause::NoFunction,
        count => Cause::Function(count - 1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_function_that_breaks_the_build_is_found_wherever_it_is() {
        for suspects in 1..=9 {
            for culprit in 0..suspects {
                let cause = find_cause(suspects, |instrumented| Ok(instrumented > culprit));
                assert_eq!(cause.unwrap(), Cause::Function(culprit));
            }
        }
    }

    #[test]
    fn a_failure_that_does_not_come_back_costs_one_build_and_no_function() {
        for suspects in [0, 1, 8] {
            let mut builds = Vec::new();
            let cause = find_cause(suspects, |instrumented| {
                builds.push(instrumented);
                Ok(false)
            });
            assert_eq!(cause.unwrap(), Cause::Passing);
            assert_eq!(builds, [suspects]);
        }
    }

    #[test]
    fn a_failure_that_needs_no_switch_is_put_down_to_no_function() {
        for suspects in [0, 1, 8] {
            let cause = find_cause(suspects, |_| Ok(true));
            assert_eq!(cause.unwrap(), Cause::NoFunction);
        }
    }
}
