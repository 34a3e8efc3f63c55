//! Takes a property through the processes of a trace.

use std::ops::Range;

use indexmap::map::Entry;
use language::spec::{EventId, Spec};

use super::slices::Slices;
use super::{Context, Plan, Rehearsal, Slicer, worst};
use crate::atom::Atom;
use crate::body::{Body, Moment};
use crate::shard::{Foreign, Portion, SplitKey};
use crate::shedding::Succession;
use crate::{Answer, BlindSpot, Time, Verdict};

/// A property that is being checked, whatever its engine.
pub trait Checker: Send {
    /// Judges some records of the log.
    fn judge(&mut self, records: Range<usize>, context: &mut Context<'_>);
    /// Lets time pass in every process.
    fn wait_until(&mut self, time: Time, context: &mut Context<'_>);
    fn allow_for(&mut self, spot: &BlindSpot);
    fn is_blind(&self) -> bool;
    fn finish(&mut self, context: &mut Context<'_>);
    /// It may try out the end of the trace, so what it reports must be thrown away.
    fn verdict(&self, context: &mut Context<'_>) -> Verdict;
    /// Takes those of the processes that have ended, or else tells those of the others as things stand.
    fn answers(&mut self, _of_running: bool, _context: &mut Context<'_>) -> Vec<Answer> {
        Vec::new()
    }
    fn slices(&self) -> usize;
    /// About how much memory it has, without its long values.
    fn bytes(&self) -> usize;
    /// The processes that it follows.
    fn running(&self) -> Vec<(Option<i64>, Sight)>;
    /// Whether it has found a violation.
    fn has_failed(&self) -> bool;
    fn trace(&self, hold: &mut dyn FnMut(Atom));

    fn succession(&mut self) -> Option<&mut Succession> {
        None
    }

    /// `None` if its slices cannot be divided among shards.
    fn split_key(&self, _: &Spec) -> Option<SplitKey> {
        None
    }

    fn confine_to(&mut self, _: Portion) {}

    /// Whether the last record of the context would be a violation. Nothing changes but the time.
    fn rehearse(&mut self, _: Rehearsal, _: &mut Context<'_>) -> bool {
        false
    }

    fn can_fail_at(&self, _: EventId) -> bool {
        false
    }

    /// Whether a value that an event brings can turn an earlier failure into a violation.
    fn can_reveal_at(&self, _: EventId) -> bool {
        false
    }

    fn can_match_at(&self, _: EventId) -> bool {
        false
    }
}

/// What a property sees of a process.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// None of its events yet.
    Expected,
    /// None of its events, and none is expected.
    Absent,
    Seen,
    /// Some earlier ones are missing, so the late checker has it.
    Late,
    /// Some may be missing anywhere.
    Lost,
}

impl Sight {
    pub fn is_judged(self) -> bool {
        matches!(self, Self::Expected | Self::Seen)
    }
}

impl<B> Plan<B> {
    /// Whether it has an event, which is neither `startup` nor `shutdown`.
    pub(super) fn has_declared(&self, event: EventId) -> bool {
        event > EventId::SHUTDOWN && !self.alphabet.of_event(event).is_empty()
    }
}

impl<B: Body> Checker for Slicer<B> {
    fn judge(&mut self, records: Range<usize>, context: &mut Context<'_>) {
        if self.has_stopped {
            return;
        }
        let (log, is_shared, mut place) = (context.log, self.plan.property.across_processes, 0);
        let first = Some(log.record(records.start).process).filter(|_| !records.is_empty());
        let known = first.and_then(|process| self.processes.get(&process.filter(|_| !is_shared)));
        if let Some(slices) = known {
            // A spec may have thousands of properties, and most records concern few of them.
            let mut events = self.plan.alphabet.events().chain([EventId::SHUTDOWN]);
            let may_be_skipped = !self.plan.is_timed && slices.sight != Sight::Late;
            if may_be_skipped
                && log.is_of_one_process(records.start)
                && !events.any(|it| log.may_have(it, records.start))
            {
                return;
            }
        }
        let among = |portion| Foreign::among(records.clone(), portion, log, &context.world.atoms);
        let foreign = self.plan.portion.as_ref().map(among).unwrap_or_default();
        if let Some(slices) = known {
            slices.warm(&self.plan, log, records.clone(), foreign);
        }
        let mut next = records.start;
        while next < records.end {
            let number = next;
            next += 1;
            let (plan, record) = (&self.plan, log.record(number));
            (context.end, context.process) = (number + 1, record.process.filter(|_| !is_shared));
            if self.processes.get_index(place).is_none_or(|(process, _)| *process != context.process) {
                let entry = self.processes.entry(context.process);
                // So that when its slices begin does not depend on what other properties see.
                if plan.is_late
                    && matches!(entry, Entry::Vacant(_))
                    && !record.event.is_some_and(|event| plan.has_declared(event))
                {
                    continue;
                }
                place = entry.index();
                entry.or_insert_with(|| Slices::start(plan, record.time, context));
            }
            let slices = &mut self.processes[place];
            match slices.sight {
                Sight::Seen => {}
                Sight::Late | Sight::Lost => {
                    if slices.sight == Sight::Late {
                        next = self.judge_late(number..records.end, context) + 1;
                    }
                    if log.record(next - 1).event == Some(EventId::SHUTDOWN) && !is_shared {
                        self.processes.swap_remove_index(place).into_iter().for_each(|(_, it)| self.end(it, context));
                    }
                    continue;
                }
                _ if record.event.is_some_and(|event| plan.has_declared(event)) => slices.sight = Sight::Seen,
                Sight::Expected | Sight::Absent => {}
            }
            let is_timed = plan.is_timed && slices.sight.is_judged();
            let time = if is_timed { slices.wait_until(plan, record.time, context) } else { record.time };
            match log.moment(number) {
                Some(moment) if moment.event > EventId::SHUTDOWN => {
                    if !foreign.has(number) {
                        slices.step(plan, &Moment { time, ..moment }, context);
                    }
                    if B::GOES_BY_LETTERS && slices.sight == Sight::Seen {
                        next = slices.take_shortcuts(plan, log, next..records.end, record.process, foreign);
                    } else if slices.sight == Sight::Seen && !plan.is_timed {
                        next = foreign.pass(next);
                    }
                }
                Some(moment) if moment.event == EventId::SHUTDOWN && !is_shared => {
                    self.processes
                        .swap_remove_index(place)
                        .into_iter()
                        .for_each(|(_, slices)| self.end(slices, context));
                }
                _ => {}
            }
        }
    }

    fn wait_until(&mut self, time: Time, context: &mut Context<'_>) {
        for (&process, slices) in self.processes.iter_mut().filter(|(_, slices)| slices.sight.is_judged()) {
            context.process = process;
            slices.wait_until(&self.plan, time, context);
        }
        self.late_checker().into_iter().for_each(|late| late.wait_until(time, context));
    }

    fn allow_for(&mut self, spot: &BlindSpot) {
        self.late_checker().into_iter().for_each(|late| late.allow_for(spot));
        let (plan, is_shared) = (&self.plan, self.plan.property.across_processes);
        match spot {
            _ if self.has_stopped => {}
            BlindSpot::Absent { process, events: absent } => {
                let mut own = plan.alphabet.events().filter(|&own| plan.has_declared(own));
                let is_absent = own.clone().next().is_some() && own.all(|event| absent.contains(&event));
                match self.processes.get_mut(&process.filter(|_| !is_shared)).map(|slices| &mut slices.sight) {
                    // Shared slices are judged as soon as any process is expected to have a part in them.
                    Some(_) if is_shared && self.was_expected => {}
                    Some(sight @ (Sight::Expected | Sight::Absent)) => {
                        *sight = if is_absent { Sight::Absent } else { Sight::Expected };
                    }
                    _ => {}
                }
                self.was_expected |= !is_absent;
            }
            BlindSpot::Unseen(events) if !events.iter().any(|&event| plan.has_declared(event)) => {}
            // A query can give no false violation, so it goes on with the events that it does see.
            _ if plan.property.is_query() => self.is_blind = true,
            BlindSpot::UnknownPast { process } => self.forget(*process, Sight::Late),
            BlindSpot::Gap { process } if !is_shared => self.forget(*process, Sight::Lost),
            BlindSpot::Gap { .. } | BlindSpot::Unseen(_) => {
                let so_far = self.processes.drain(..).filter_map(|(_, slices)| slices.standing.verdict());
                self.ended = worst(so_far.chain(self.ended).chain([Verdict::Inconclusive]));
                (self.is_blind, self.has_stopped) = (true, true);
            }
        }
    }

    fn split_key(&self, spec: &Spec) -> Option<SplitKey> {
        SplitKey::of(&self.plan, spec)
    }

    fn confine_to(&mut self, portion: Portion) {
        // The late form may have no such key, so one shard has all of it.
        if !portion.shard.has_job(self.plan.index) {
            self.late = None.into();
        }
        self.plan.portion = Some(portion);
    }

    fn rehearse(&mut self, rehearsal: Rehearsal, context: &mut Context<'_>) -> bool {
        let last = self.plan.portion.as_ref().zip(context.log.moment(context.end - 1));
        B::REACTS
            && !last.is_some_and(|(portion, last)| portion.lacks(last.event, last.arguments, &context.world.atoms))
            && self.rehearse_last(rehearsal, context)
    }

    fn can_fail_at(&self, event: EventId) -> bool {
        B::REACTS && self.can_decide(event, true)
    }

    fn can_reveal_at(&self, event: EventId) -> bool {
        self.plan.tracked != 0 && self.plan.has_declared(event)
    }

    fn can_match_at(&self, event: EventId) -> bool {
        B::REACTS && self.can_decide(event, false)
    }

    fn is_blind(&self) -> bool {
        self.is_blind
    }

    fn finish(&mut self, context: &mut Context<'_>) {
        if self.processes.is_empty() && self.ended.is_none() {
            self.processes.insert(None, Slices::start(&self.plan, Time::default(), context));
        }
        for (process, slices) in std::mem::take(&mut self.processes) {
            context.process = process;
            self.end(slices, context);
        }
        self.late_checker().into_iter().for_each(|late| late.finish(context));
    }

    fn verdict(&self, context: &mut Context<'_>) -> Verdict {
        let late =
            self.late.get().into_iter().flatten().map(|late| late.verdict(context)).find(|&it| it == Verdict::False);
        let running = self.processes.values().map(|slices| self.verdict_of(slices, context));
        worst(running.chain(self.ended).chain(late)).unwrap_or_else(|| {
            let unstarted = Slices::start(&self.plan, Time::default(), context);
            self.verdict_of(&unstarted, context)
        })
    }

    fn answers(&mut self, of_running: bool, context: &mut Context<'_>) -> Vec<Answer> {
        if !of_running || !self.plan.property.is_query() {
            return std::mem::take(&mut self.answers);
        }
        let running = self.processes.iter_mut().filter(|(_, slices)| slices.sight.is_judged());
        let answers = running.flat_map(|(&process, slices)| {
            context.process = process;
            slices.answers(&self.plan, self.is_blind, context)
        });
        answers.collect()
    }

    fn slices(&self) -> usize {
        let late = self.late.get().into_iter().flatten().map(|late| late.slices());
        self.processes.values().map(Slices::len).chain(late).sum()
    }

    fn bytes(&self) -> usize {
        let late = self.late.get().into_iter().flatten().map(|late| late.bytes());
        self.processes.values().map(|slices| slices.bytes(&self.plan)).chain(late).sum()
    }

    fn running(&self) -> Vec<(Option<i64>, Sight)> {
        self.processes.iter().map(|(&process, slices)| (process, slices.sight)).collect()
    }

    fn has_failed(&self) -> bool {
        let has_failed = |it: &Slices<B>| it.has_had_no_number || it.standing.verdict() == Some(Verdict::False);
        self.ended == Some(Verdict::False)
            || self.processes.values().any(has_failed)
            || self.late.get().into_iter().flatten().any(|late| late.has_failed())
    }

    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.processes.values().for_each(|slices| slices.trace(&self.plan, hold));
        self.late.get().into_iter().flatten().for_each(|late| late.trace(hold));
    }
}
