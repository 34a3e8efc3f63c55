//! Why a property cannot be checked.

/// A property that is too large to check, or that needs more than records have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{name}` cannot be checked: {reason}")]
pub struct Refusal {
    /// An index into the spec's properties.
    pub property: usize,
    /// Its name.
    pub name: String,
    /// Why, as a clause.
    pub reason: String,
    /// What would cure it, as a clause.
    pub help: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refused {
    States,
    StatesInAll,
    Combinations,
    ComparedVariables,
    Concurrent,
    LeftRecursion,
    LargeRecursion,
    ReplayedRecursion,
    Unenforceable,
}

impl Refused {
    pub fn of(self, property: usize, name: &str) -> Refusal {
        let (reason, help) = match self {
            Self::States => (
                "its automaton would be too large",
                "split it into several properties, or count with a machine's `var`",
            ),
            Self::StatesInAll => (
                "the automata of all the properties up to it would be too large",
                "check them in several runs, or count with a machine's `var`",
            ),
            Self::Combinations => (
                "one event can match too many combinations of its patterns",
                "test the arguments in guards, or split it into several properties",
            ),
            Self::Concurrent => (
                "`never concurrent` needs the locks and the order of threads, which records do not have",
                "check it on a program or a recording, with the `rvtrace` command",
            ),
            Self::LargeRecursion => {
                ("its recursive definitions need too many variables or terms", "split it into several properties")
            }
            Self::ReplayedRecursion => (
                "a recursive definition is inside a past operator that looks ahead, or that orders a later value",
                "move the future operator or the comparison outside the past operator",
            ),
            Self::Unenforceable => (
                "it has `enforce`, but no `call` of a function or system call can violate it",
                "only a call can be refused; for any other violation, write `on violation`",
            ),
            Self::LeftRecursion => (
                "a `def` that can begin with itself gives itself other local variables than it was given",
                "put an event before the recursive use, or repeat with `*`",
            ),
            Self::ComparedVariables => {
                ("too many of its variables are compared with each other", "split it into several properties")
            }
        };
        Refusal { property, name: name.into(), reason: reason.into(), help }
    }
}

const STEPS_OF_A_PROPERTY: usize = 6_000_000;
const STEPS_OF_A_RUN: usize = 5 * STEPS_OF_A_PROPERTY;

/// Bounds the work of building automata, so that a refusal is quick.
#[derive(Default)]
pub struct Budget {
    of_property: usize,
    /// With those of the property.
    of_run: usize,
}

impl Budget {
    pub fn spend(&mut self, steps: usize) -> Result<(), Refused> {
        if steps > STEPS_OF_A_PROPERTY - self.of_property {
            return Err(Refused::States);
        } else if steps > STEPS_OF_A_RUN - self.of_run {
            return Err(Refused::StatesInAll);
        }
        self.of_property += steps;
        self.of_run += steps;
        Ok(())
    }

    /// What the present property has spent.
    #[cfg(test)]
    pub fn spent(&self) -> usize {
        self.of_property
    }

    pub fn begin_property(&mut self) {
        self.of_property = 0;
    }

    #[cfg(test)]
    pub fn with_steps_left(steps: usize) -> Self {
        Self { of_property: 0, of_run: STEPS_OF_A_RUN - steps }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_property_has_its_steps_until_the_run_has_had_too_many() {
        let mut budget = Budget::default();
        for _ in 0..5 {
            assert_eq!([budget.spend(STEPS_OF_A_PROPERTY), budget.spend(1)], [Ok(()), Err(Refused::States)]);
            budget.begin_property();
        }
        assert_eq!(budget.spend(1), Err(Refused::StatesInAll));
    }
}
