use super::work::Work;
use super::*;
use crate::model::cost::{Runaway, Slowness};
use crate::testing::{Job, Outcome};
use crate::verdict::schedule::scripted::{Scripted, attempt, computing, mutant, test_set};
use mutest_protocol::event::Event;
use mutest_protocol::instructions::{Mode, Site};

/// A trace of one suite with the tests `t1` to `t4`.
struct Case {
    trace: Trace,
    test_set: TestSet,
    /// What each test computes, in milliseconds. Only `t1` and `t2` reach the mutants.
    times: [u64; 4],
    /// The tests that were traced by themselves, in order.
    traced: Vec<String>,
}

impl Case {
    fn new(times: [u64; 4]) -> Case {
        let test_set = test_set(1, times.len());
        let mut trace = Trace::default();
        trace.add(&test_set, 0..1);
        Case {
            trace,
            test_set,
            times,
            traced: Vec::new(),
        }
    }

    fn advance(&mut self, allowance: Allowance) -> TraceOutcome {
        let executor = Scripted::new(|job: &Job| {
            self.traced
                .extend(job.filters.iter().map(ToString::to_string));
            Ok(traced_attempt(job, self.times))
        });
        let pool = executor.pool();
        let outcome = self.trace.advance(pool, &mut self.test_set, allowance);
        outcome.unwrap()
    }

    fn seconds_left(&self, mutants: usize) -> f64 {
        let mutant = mutant(1);
        let work = Work::left(&self.trace, &self.test_set, &vec![&mutant; mutants]);
        work.total().as_secs_f64().round()
    }
}

fn traced_attempt(job: &Job, times: [u64; 4]) -> Attempt {
    let slow = |slowness| Outcome::Runaway {
        test: None,
        cause: Runaway::Slow(slowness),
    };
    let mut attempt = Attempt::default();
    let number: usize = job
        .filters
        .first()
        .map_or(0, |name| name[1..].parse().unwrap());
    if number <= 2 {
        attempt.events.push(Event::Reached(Site::default()));
    }
    if number == 0 {
        attempt.outcome = slow(Slowness::Lasts);
        return attempt;
    }
    attempt.cost = computing(times[number - 1]);
    if let Some(limit) = job.timeout.and_then(|timeout| timeout.cpu)
        && attempt.cost.cpu > limit
    {
        attempt.cost.cpu = limit;
        attempt.outcome = slow(Slowness::Computes);
    }
    attempt
}

const ONE_SECOND_IN_TOTAL: Allowance = Allowance {
    in_total: Some(Duration::from_secs(1)),
    for_one_process: None,
};

#[test]
fn a_trace_that_pauses_runs_no_test_twice() {
    let mut case = Case::new([2000; 4]);
    assert_eq!(case.advance(ONE_SECOND_IN_TOTAL), TraceOutcome::Paused);
    assert!(case.traced.len() < 4);
    assert_eq!(case.advance(Allowance::default()), TraceOutcome::Complete);
    assert_eq!(case.traced, ["t1", "t2", "t3", "t4"]);
}

#[test]
fn a_test_that_was_stopped_counts_as_work_and_runs_again() {
    let mut case = Case::new([60_000, 5, 5, 5]);
    let allowance = Allowance {
        in_total: None,
        for_one_process: Some(Duration::from_secs(3)),
    };
    assert_eq!(case.advance(allowance), TraceOutcome::Paused);
    assert!(case.trace.has_stopped_test());
    assert_eq!(case.seconds_left(0), 6.0);
    assert!(case.seconds_left(12) >= 12.0);

    assert_eq!(case.advance(Allowance::default()), TraceOutcome::Complete);
    assert_eq!(case.trace.coverage.tests(Site::default()).count(), 2);
}

#[test]
fn only_the_tests_that_reach_a_mutant_are_work_after_the_trace() {
    let seconds_left = |times, mutants| {
        let mut case = Case::new(times);
        assert_eq!(case.advance(Allowance::default()), TraceOutcome::Complete);
        case.seconds_left(mutants)
    };
    assert_eq!(seconds_left([5, 5, 9005, 9005], 24), 0.0);
    // Two survivors run both tests, and each mutant runs the quicker one.
    assert_eq!(seconds_left([1005, 3005, 5, 5], 24), 2.0 * 4.0 + 24.0);
    assert_eq!(seconds_left([1005, 3005, 5, 5], 2400), 3200.0);
}

#[test]
fn a_trace_holds_in_another_build_only_if_its_tests_pass_there() {
    let holds_if = |failing: &str| {
        let mut case = Case::new([2000; 4]);
        assert_eq!(case.advance(ONE_SECOND_IN_TOTAL), TraceOutcome::Paused);
        let executor = Scripted::new(|job: &Job| {
            assert_eq!(job.mode, Mode::Unmutated);
            Ok(attempt(job, |name| name == failing))
        });
        let holds = case.trace.holds_in(executor.pool(), &mut case.test_set);
        holds.unwrap()
    };
    assert!(!holds_if("t1"));
    // The rest of the trace will find out about this one.
    assert!(holds_if("t4"));
}

#[test]
fn a_test_that_passed_before_any_mutant_was_reached_is_not_traced_again() {
    let mut test_set = test_set(1, 3);
    let mut traced = Vec::new();
    let executor = Scripted::new(|job: &Job| {
        traced.extend(job.filters.iter().map(ToString::to_string));
        Ok(Attempt {
            events: vec![Event::Reached(Site::default())],
            passed_before_reach: vec!["t2".into()],
            ..Attempt::default()
        })
    });
    let mut trace = Trace::default();
    trace.add(&test_set, 0..1);
    let outcome = trace.advance(executor.pool(), &mut test_set, Allowance::default());
    assert_eq!(outcome.unwrap(), TraceOutcome::Complete);
    assert_eq!(traced, ["t1", "t3"]);
}
