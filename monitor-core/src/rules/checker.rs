//! Takes a property of rules through the processes of a trace.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use language::property::Property;
use language::rules::Rules;
use language::spec::EventId;

use super::book::{Book, Process};
use super::facts::Facts;
use crate::atom::{Atom, Atoms};
use crate::body::Moment;
use crate::slicer::{Checker, Context, Rehearsal, Sight};
use crate::{BlindSpot, Refused, Time, Verdict};

pub struct RuleChecker {
    book: Book,
    processes: IndexMap<Option<i64>, Process, RandomState>,
    has_begun: bool,
    has_failed: bool,
    is_blind: bool,
    has_stopped: bool,
    /// Whether some process has been said to have its events.
    was_expected: bool,
}

impl RuleChecker {
    pub fn new(index: usize, property: &Property, rules: &Rules, atoms: &mut Atoms) -> Result<Self, Refused> {
        Ok(Self {
            book: Book::new(index, property, rules, atoms)?,
            processes: IndexMap::default(),
            has_begun: false,
            has_failed: false,
            is_blind: false,
            has_stopped: false,
            was_expected: false,
        })
    }

    fn key(&self, process: Option<i64>) -> Option<i64> {
        process.filter(|_| !self.book.property.across_processes)
    }

    /// Starts the context's process, and returns its place.
    #[cold]
    fn start(&mut self, now: Time, context: &mut Context<'_>) -> usize {
        let mut process = self.book.process(Sight::Expected);
        process.now = now;
        self.has_failed |= self.book.lifecycle(EventId::STARTUP, &mut process, context);
        self.has_begun = true;
        self.processes.insert_full(context.process, process).0
    }

    /// Drops the facts of a process, with all that they owe.
    fn forget(&mut self, process: Option<i64>, sight: Sight) {
        let key = self.key(process);
        let is_lost = self.processes.get(&key).is_some_and(|old| old.sight == Sight::Lost);
        let mut process = self.book.process(sight);
        // Values that only the past had could make up for all that fail.
        if is_lost || process.tally.is_some() || self.book.property.reactions.need_whole_past() {
            process.sight = Sight::Lost;
        }
        self.processes.insert(key, process);
        (self.is_blind, self.has_begun) = (true, true);
    }
}

impl Checker for RuleChecker {
    fn judge(&mut self, records: Range<usize>, context: &mut Context<'_>) {
        let (log, mut place) = (context.log, 0);
        if let Some(process) =
            records.clone().next().and_then(|first| self.processes.get(&self.key(log.record(first).process)))
        {
            self.book.plan(process.sight).warm(&process.facts, log, records.clone());
        }
        for number in if self.has_stopped { 0..0 } else { records } {
            let record = log.record(number);
            (context.end, context.process) = (number + 1, self.key(record.process));
            if self.processes.get_index(place).is_none_or(|(process, _)| *process != context.process) {
                let known = self.processes.get_index_of(&context.process);
                place = known.unwrap_or_else(|| self.start(record.time, context));
            }
            let process = &mut self.processes[place];
            process.now = record.time;
            match log.moment(number) {
                Some(moment) if self.book.has_declared(moment.event) && process.sight != Sight::Lost => {
                    if process.sight != Sight::Late {
                        process.sight = Sight::Seen;
                    }
                    self.has_failed |= self.book.step(&moment, record.has_time, process, context);
                }
                Some(Moment { event: EventId::SHUTDOWN, .. }) if !self.book.property.across_processes => {
                    let ended = self.processes.swap_remove_index(place);
                    self.has_failed |= ended.is_some_and(|(_, process)| self.book.end(process, context));
                }
                _ => {}
            }
        }
    }

    fn wait_until(&mut self, _: Time, _: &mut Context<'_>) {}

    fn allow_for(&mut self, spot: &BlindSpot) {
        let (book, is_shared) = (&self.book, self.book.property.across_processes);
        match spot {
            _ if self.has_stopped => {}
            BlindSpot::Absent { process, events: absent } => {
                let mut own = book.property.events().filter(|&event| event > EventId::SHUTDOWN);
                let is_absent = own.clone().next().is_some() && own.all(|event| absent.contains(&event));
                if let Some(Process { sight: sight @ (Sight::Expected | Sight::Absent), .. }) = self
                    .processes
                    .get_mut(&process.filter(|_| !is_shared))
                    .filter(|_| !(is_shared && self.was_expected))
                {
                    *sight = if is_absent { Sight::Absent } else { Sight::Expected };
                }
                self.was_expected |= !is_absent;
            }
            BlindSpot::UnknownPast { process } => self.forget(*process, Sight::Late),
            BlindSpot::Gap { process } if !is_shared => self.forget(*process, Sight::Lost),
            BlindSpot::Unseen(events) if !events.iter().any(|&event| book.has_declared(event)) => {}
            BlindSpot::Gap { .. } | BlindSpot::Unseen(_) => {
                self.processes.clear();
                (self.is_blind, self.has_stopped, self.has_begun) = (true, true, true);
            }
        }
    }

    fn rehearse(&mut self, rehearsal: Rehearsal, context: &mut Context<'_>) -> bool {
        let (log, number) = (context.log, context.end - 1);
        let is_own = |moment: &Moment| !self.has_stopped && self.book.has_declared(moment.event);
        let Some(moment) = log.moment(number).filter(is_own) else { return false };
        context.process = self.key(log.record(number).process);
        let place = self.processes.get_index_of(&context.process).unwrap_or_else(|| self.start(moment.time, context));
        let process = &mut self.processes[place];
        process.sight != Sight::Lost && self.book.rehearse(rehearsal, &moment, process, context)
    }

    fn can_fail_at(&self, event: EventId) -> bool {
        self.book.can_fail_at(event)
    }

    fn is_blind(&self) -> bool {
        self.is_blind
    }

    fn finish(&mut self, context: &mut Context<'_>) {
        if !self.has_begun {
            self.start(Time::default(), context);
        }
        for (key, process) in std::mem::take(&mut self.processes) {
            context.process = key;
            self.has_failed |= self.book.end(process, context);
        }
    }

    fn verdict(&self, context: &mut Context<'_>) -> Verdict {
        if self.has_failed {
            return Verdict::False;
        } else if self.has_stopped {
            return Verdict::Inconclusive;
        } else if self.has_begun && self.processes.is_empty() {
            return Verdict::True;
        }
        let mut unstarted = (!self.has_begun).then(|| self.book.process(Sight::Expected));
        if unstarted.as_mut().is_some_and(|process| self.book.lifecycle(EventId::STARTUP, process, context)) {
            return Verdict::False;
        }
        let copies = self.processes.values().map(|process| self.book.copy(process));
        let would_fail = copies.chain(unstarted).any(|process| self.book.end(process, context));
        if would_fail { Verdict::PresumablyFalse } else { Verdict::PresumablyTrue }
    }

    fn slices(&self) -> usize {
        self.processes.values().flat_map(|process| &process.facts).map(Facts::len).sum()
    }

    fn bytes(&self) -> usize {
        let of_process = |Process { facts, tally, .. }: &Process| {
            facts.iter().map(Facts::bytes).chain(tally.iter().map(|tally| tally.bytes())).sum::<usize>()
        };
        self.processes.values().map(of_process).sum()
    }

    fn running(&self) -> Vec<(Option<i64>, Sight)> {
        self.processes.iter().map(|(&key, process)| (key, process.sight)).collect()
    }

    fn has_failed(&self) -> bool {
        self.has_failed
    }

    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        for Process { facts, tally, .. } in self.processes.values() {
            facts.iter().for_each(|facts| facts.trace(hold));
            tally.iter().for_each(|tally| tally.trace(hold));
        }
    }
}
