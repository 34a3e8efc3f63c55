//! Hands the processes whose past is unknown to a second slicer, which has the property's late form.

use std::ops::Range;

use language::spec::EventId;

use super::checker::Sight;
use super::slices::Slices;
use super::{Checker, Context, Slicer, worst};
use crate::body::Body;
use crate::{Time, late};

impl<B: Body> Slicer<B> {
    /// Says whether it is the one for such processes.
    pub fn late_if(mut self, is_late: bool) -> Self {
        self.plan.is_late = is_late;
        self
    }

    pub(super) fn late_checker(&mut self) -> Option<&mut Box<dyn Checker>> {
        self.late.get_mut()?.as_mut()
    }

    /// Drops the slices of a process, with all that they owe.
    pub(super) fn forget(&mut self, process: Option<i64>, sight: Sight) {
        let process = process.filter(|_| !self.plan.property.across_processes);
        let old = self.processes.swap_remove(&process);
        self.ended = worst(old.iter().filter_map(|old| old.standing.verdict()).chain(self.ended));
        if !self.plan.is_late {
            let sight = old.map(|old| old.sight).filter(|&old| old == Sight::Lost).unwrap_or(sight);
            self.processes.insert(process, Slices::new(&self.plan, Time::default(), sight));
        }
        self.is_blind = true;
    }

    /// Hands over the first record and those that follow it in its process, up to any `shutdown`. Returns the last.
    #[cold]
    pub(super) fn judge_late(&mut self, records: Range<usize>, context: &mut Context<'_>) -> usize {
        let (log, first) = (context.log, records.start);
        let is_same_life = |number: &usize| {
            let before = log.record(number - 1);
            before.process == log.record(*number).process && before.event != Some(EventId::SHUTDOWN)
        };
        let last = (first + 1..records.end).take_while(is_same_life).last().unwrap_or(first);
        if (first..=last).filter_map(|number| log.record(number).event).any(|event| self.plan.has_declared(event)) {
            self.late.get_or_init(|| late::checker(context.spec, self.plan.index, &mut context.world.atoms));
        }
        self.late_checker().into_iter().for_each(|late| late.judge(first..last + 1, context));
        last
    }
}
