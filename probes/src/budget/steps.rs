//! Finds the gate of some steps, by the parts that they serve.

use super::{Budget, Gate, Part, Parts};
use crate::sites::steps::{Call, Held, Step};
use crate::{Plan, TargetId, Term};

impl Plan {
    /// `None` if the overhead is not limited, or the steps must stay whatever is shed.
    pub(crate) fn gate<'a>(&self, steps: impl IntoIterator<Item = &'a Step>, cost: u64) -> Option<&'static Gate> {
        let (budget, mut parts) = (self.budget()?, Parts::new());
        steps.into_iter().try_for_each(|step| self.add_parts(budget, step, &mut parts))?;
        budget.gate(parts, cost)
    }

    fn add_parts(&self, budget: &Budget, step: &Step, parts: &mut Parts) -> Option<()> {
        let mut inner = &[][..];
        match step {
            Step::Call(Call {
                routine: "modules_changed" | "may_cancel" | "may_unmap" | "may_have_unmapped", ..
            }) => return None,
            // It goes with a departure at the same site.
            Step::Call(Call { routine: "reenter", .. }) => {}
            Step::Call(Call { routine: "enter" | "leave", value: Term::Constant(target), .. }) => {
                parts.extend(budget.counted.get(&TargetId(*target as usize))?);
            }
            Step::Call(_) | Step::AtInstruction(_) => _ = parts.insert(Part::Locks),
            Step::When(_, steps) => {
                parts.insert(Part::Locks);
                inner = steps;
            }
            Step::Raise(all) => parts.extend(all.iter().map(|it| Part::Event(self.shapes().event_of(it.tag.shape())))),
            Step::Held(Held { events, .. }) => inner = events,
            // It marks a tail call, and nothing says for whom.
            Step::Remember(mark) if mark.steps.is_empty() => return None,
            Step::Remember(it) | Step::Recall(it) | Step::RecallOwn(it) | Step::Depart(it) => inner = &it.steps,
            Step::ArriveBack(_) => parts.extend(&budget.returning),
        }
        inner.iter().try_for_each(|step| self.add_parts(budget, step, parts))
    }

    /// That of a breakpoint at a return address.
    pub fn gate_of_late_breakpoint(&self) -> Option<&'static Gate> {
        self.gate([&Step::ArriveBack(0)], super::cost::BREAKPOINT)
    }

    /// That of a uprobe there.
    pub fn gate_of_late_uprobe(&self) -> Option<&'static Gate> {
        self.gate([&Step::ArriveBack(0)], super::cost::STEPPED_UPROBE)
    }
}
