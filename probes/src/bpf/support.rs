//! What eBPF cannot do, which is known before any code is written.

use super::layout::MOST_TEMPORARIES;
use super::registers::{COUNT, FLAGS};
use crate::sites::steps::Step;
use crate::{Fetch, Meaning, Obstacle, Term};

/// For a division, or a register that is seen from another instruction.
const SPARE_LEVELS: usize = 8;
const NO_REALS: Obstacle = Obstacle::BeyondEbpf("compute with floating-point numbers");

/// Leaves it to the agent to make an `f64` of an `f32`, or of a time.
pub fn defer_conversion(term: Term, meaning: Meaning) -> (Term, Meaning) {
    let operand_of = |term: &Term, wanted| match term {
        Term::Routine(routine, operands) if *routine == wanted => operands.first().cloned(),
        _ => None,
    };
    let in_seconds = |time: Term| {
        let is_by_second = term.operands()[1] == &Term::Constant(1e9_f64.to_bits());
        operand_of(&time, "real_of_signed").filter(|_| is_by_second).map(|time| (time, Meaning::Nanoseconds))
    };
    let single = operand_of(&term, "real_of_single").map(|bits| (bits, Meaning::Single));
    let deferred = single.or_else(|| in_seconds(operand_of(&term, "real_divide")?));
    deferred.filter(|_| meaning == Meaning::Float).unwrap_or((term, meaning))
}

pub fn check(step: &Step) -> Result<(), Obstacle> {
    step.terms().into_iter().try_for_each(|term| check_term(term, 0))
}

/// As the term is evaluated, `waiting` others keep their values.
fn check_term(term: &Term, waiting: usize) -> Result<(), Obstacle> {
    match term {
        _ if waiting + SPARE_LEVELS > MOST_TEMPORARIES => Err(Obstacle::BeyondEbpf("evaluate so deep an expression")),
        Term::Fetch(Fetch::FloatArgument(_) | Fetch::FloatResult | Fetch::Register(COUNT..FLAGS)) => {
            Err(Obstacle::BeyondEbpf("read floating-point registers"))
        }
        Term::Routine(routine, _) if routine.starts_with("real_") => Err(NO_REALS),
        Term::Routine("file_id", operands) if operands[1] != Term::Text(String::new()) => {
            Err(Obstacle::BeyondEbpf("look up a path for `file_id`"))
        }
        _ => (waiting..).zip(term.operands()).try_for_each(|(waiting, operand)| check_term(operand, waiting)),
    }
}
