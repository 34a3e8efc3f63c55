//! What the pieces of a probe cost, in nanoseconds. They are rounded from docs/benchmarks.md, since most are too short
//! for a clock to time.

use crate::Term;
use crate::sites::steps::Step;

/// A jump, with a filter on registers or the fast path of a lock.
pub(crate) const LIGHT: u64 = 3;
/// Saving and restoring the registers.
pub(crate) const FRAME: u64 = 6;
pub(crate) const BREAKPOINT: u64 = 17_000;
pub(crate) const WATCHPOINT: u64 = 30_000;
/// On an instruction that the kernel emulates, and on one that it steps through.
pub(crate) const EMULATED_UPROBE: u64 = 2_000;
pub(crate) const STEPPED_UPROBE: u64 = 6_000;
/// A watchpoint whose trap stays in the kernel.
pub(crate) const KERNEL_WATCHPOINT: u64 = 13_000;
/// A program with no trap, which is what a uprobe's adds to an empty one.
pub(crate) const KERNEL_PROBE: u64 = 500;
/// Writing an event to a ring, and reading it.
pub const EVENT: u64 = 12;
/// Likewise, a string.
pub const TEXT: u64 = 70;

const STEP: u64 = 5;
const ROUTINE: u64 = 20;
const VERDICT: u64 = 3_800;

/// That of a step in a frame, without those of the steps inside it.
pub(crate) fn of_step(step: &Step) -> u64 {
    match step {
        Step::Held(_) => VERDICT,
        Step::Raise(_) | Step::When(..) => STEP + step.conditions().into_iter().flatten().map(of_term).sum::<u64>(),
        _ => 2 * STEP,
    }
}

fn of_term(term: &Term) -> u64 {
    let own = match term {
        Term::OnEntry(_) => return 0,
        Term::Routine(..) => ROUTINE,
        Term::Load(..) => STEP,
        _ => 0,
    };
    own + term.operands().into_iter().map(of_term).sum::<u64>()
}
