//! The one rule by which every tool is judged. docs/comparison.md states it.

use std::collections::BTreeSet;
use std::fmt;

/// A kind of problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    /// One that has happened, or could.
    Deadlock,
    /// Unlocking a lock that the thread does not hold, or destroying one that is held.
    Misuse,
    Race,
}

/// What a tool said of one run.
#[derive(Default)]
pub struct Reported {
    pub problems: BTreeSet<Problem>,
    /// Whether a thread asked for a lock that it holds. That is a deadlock unless the mutex checks for errors.
    pub has_relock: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Right,
    Missed,
    FalseAlarm,
    /// With the reason.
    NotRun(&'static str),
}

impl Problem {
    /// The kind that a property of rvtrace's reports. The cases of races name their own properties.
    pub fn of_property(property: &str, is_of_races: bool) -> Self {
        match property {
            "unlock_unowned" | "destroy_locked" => Self::Misuse,
            _ if is_of_races && !property.starts_with("lock_") && property != "deadlock" => Self::Race,
            _ => Self::Deadlock,
        }
    }
}

impl Verdict {
    /// `disturbance` says how the run differed from that of the program alone, if it did.
    pub fn of(
        expected: &BTreeSet<Problem>,
        is_of_races: bool,
        Reported { mut problems, has_relock }: Reported,
        disturbance: Option<&'static str>,
    ) -> Self {
        problems.retain(|&problem| (problem == Problem::Race) == is_of_races);
        problems.extend(expected.get(&Problem::Deadlock).filter(|_| has_relock));
        match disturbance {
            _ if !expected.is_empty() && problems == *expected => Self::Right,
            _ if !problems.is_subset(expected) => Self::FalseAlarm,
            Some(reason) => Self::NotRun(reason),
            None if expected.is_empty() => Self::Right,
            None => Self::Missed,
        }
    }

    pub fn has_run(self) -> bool {
        !matches!(self, Self::NotRun(_))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Right => out.write_str("right"),
            Self::Missed => out.write_str("missed"),
            Self::FalseAlarm => out.write_str("false alarm"),
            Self::NotRun(reason) => write!(out, "not run: {reason}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Problem::{Deadlock, Misuse, Race};
    use super::Verdict::{FalseAlarm, Missed, NotRun, Right};
    use super::*;

    #[test]
    fn a_tool_is_right_if_it_reports_the_expected_kinds_and_no_others() {
        let (none, hung): (&[Problem], _) = (&[], Some("timed out"));
        for (expected, is_of_races, found, has_relock, disturbance, verdict) in [
            (&[Deadlock][..], false, &[Deadlock, Race][..], false, hung, Right),
            (&[Deadlock], false, none, true, None, Right),
            (none, false, &[Race], true, None, Right),
            (&[Deadlock], false, none, false, None, Missed),
            (&[Deadlock], false, &[Deadlock, Misuse], false, None, FalseAlarm),
            (none, true, &[Race], false, None, FalseAlarm),
            (none, false, none, false, hung, NotRun("timed out")),
        ] {
            let reported = Reported { problems: found.iter().copied().collect(), has_relock };
            assert_eq!(Verdict::of(&expected.iter().copied().collect(), is_of_races, reported, disturbance), verdict);
        }
    }
}
