//! Checks a body once for each binding of a property's quantified variables, in each process.
//!
//! A slice exists only while it differs from that of a smaller binding, and an event visits only the slices that it
//! can change.

mod domains;
mod findings;
mod judgement;
mod matches;
mod reports;
mod shortcut;
mod slice;
mod slices;
mod stepper;

use std::ops::Range;

pub use findings::Context;
use indexmap::IndexMap;
use language::property::{Property, Quantifier, Role, Semantics};
use language::spec::EventId;
use shortcut::Shortcut;
use slice::Slice;
use slices::Slices;

use crate::alphabet::{Alphabet, Letters};
use crate::atom::Atom;
use crate::body::{Body, Moment};
use crate::scope::Scope;
use crate::table::{Layout, Mask};
use crate::{Time, Verdict};

/// A property with its engine.
pub struct Plan<B> {
    pub index: usize,
    pub property: Property,
    pub body: B,
    pub alphabet: Alphabet,
    pub letters: Letters,
    pub layout: Layout,
    pub scope: Scope,
    /// How many quantifiers there are before any that is not `for each`, and whether that is all of them.
    leading: usize,
    is_universal: bool,
    has_globals: bool,
    is_timed: bool,
    /// The slots whose values must be remembered.
    tracked: Mask,
    shortcuts: Vec<Option<Shortcut>>,
}

/// A property that is being checked, whatever its engine.
pub trait Checker: Send {
    /// Judges some records of the log.
    fn judge(&mut self, records: Range<usize>, context: &mut Context<'_>);
    fn finish(&mut self, context: &mut Context<'_>);
    /// It may try out the end of the trace, so what it reports must be thrown away.
    fn verdict(&self, context: &mut Context<'_>) -> Verdict;
    fn slices(&self) -> usize;
    fn trace(&self, hold: &mut dyn FnMut(Atom));
}

pub struct Slicer<B: Body> {
    plan: Plan<B>,
    processes: IndexMap<Option<i64>, Slices<B>, foldhash::fast::RandomState>,
    /// The worst verdict of those that have ended.
    ended: Option<Verdict>,
}

impl<B: Body> Slicer<B> {
    pub fn new(
        index: usize,
        property: &Property,
        body: B,
        (alphabet, letters): (Alphabet, Letters),
        layout: Layout,
        scope: Scope,
    ) -> Self {
        let leading = property.quantifiers.iter().take_while(|&&quantifier| quantifier == Quantifier::Each).count();
        let is_universal = leading == property.quantifiers.len();
        let has_globals = property.variables.iter().any(|variable| matches!(variable.role, Role::Global(_)));
        let needs_all =
            !is_universal || !layout.pairs.is_empty() || has_globals && !alphabet.gives_one_binding(layout.total());
        let tracked = if needs_all { Mask::MAX } else { body.unbound_at_failure() } & ((1 << layout.own_slots()) - 1);
        let (property, is_timed) = (property.clone(), crate::compile::is_timed(property));
        let mut plan = Plan {
            index,
            property,
            body,
            alphabet,
            letters,
            layout,
            scope,
            leading,
            is_universal,
            has_globals,
            is_timed,
            tracked,
            shortcuts: Vec::new(),
        };
        plan.shortcuts = plan.shortcuts();
        Self { plan, processes: IndexMap::default(), ended: None }
    }

    fn end(&mut self, mut slices: Slices<B>, context: &mut Context<'_>) {
        context.is_ending = true;
        slices.finish(&self.plan, context);
        context.is_ending = false;
        let verdict = match self.plan.property.semantics {
            Semantics::Ltl3 => slices.verdict(&self.plan).under(Semantics::Ltl3),
            _ => slices.standing.verdict().unwrap_or(Verdict::True),
        };
        self.ended = worst(self.ended.into_iter().chain([verdict]));
    }

    fn verdict_of(&self, slices: &Slices<B>, context: &mut Context<'_>) -> Verdict {
        let mut verdict = slices.verdict(&self.plan);
        if matches!(verdict, Verdict::PresumablyTrue | Verdict::PresumablyFalse)
            && !self.plan.alphabet.of_event(EventId::SHUTDOWN).is_empty()
        {
            let mut ending = slices.clone();
            ending.step(&self.plan, &slices.lifecycle(EventId::SHUTDOWN), context);
            verdict = if ending.would_hold(&self.plan) { Verdict::PresumablyTrue } else { Verdict::PresumablyFalse };
        }
        verdict.under(self.plan.property.semantics)
    }
}

fn worst(verdicts: impl Iterator<Item = Verdict>) -> Option<Verdict> {
    use Verdict::{False, Inconclusive, OutOfModel, PresumablyFalse, PresumablyTrue, True};
    verdicts.min_by_key(|verdict| {
        [False, OutOfModel, PresumablyFalse, Inconclusive, PresumablyTrue, True].iter().position(|own| own == verdict)
    })
}

impl<B: Body> Checker for Slicer<B> {
    fn judge(&mut self, records: Range<usize>, context: &mut Context<'_>) {
        let (log, is_shared, mut place) = (context.log, self.plan.property.across_processes, 0);
        let first = Some(log.record(records.start).process).filter(|_| !records.is_empty());
        if let Some(slices) = first.and_then(|process| self.processes.get(&process.filter(|_| !is_shared))) {
            slices.warm(&self.plan, log, records.clone());
        }
        let mut next = records.start;
        while next < records.end {
            let number = next;
            next += 1;
            let (plan, record) = (&self.plan, log.record(number));
            (context.end, context.process) = (number + 1, record.process.filter(|_| !is_shared));
            if self.processes.get_index(place).is_none_or(|(process, _)| *process != context.process) {
                let entry = self.processes.entry(context.process);
                place = entry.index();
                entry.or_insert_with(|| Slices::start(plan, record.time, context));
            }
            let slices = &mut self.processes[place];
            let time = if plan.is_timed { slices.wait_until(plan, record.time, context) } else { record.time };
            match log.moment(number) {
                Some(moment) if moment.event > EventId::SHUTDOWN => {
                    slices.step(plan, &Moment { time, ..moment }, context);
                    if B::GOES_BY_LETTERS {
                        next = slices.take_shortcuts(plan, log, next..records.end, record.process);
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

    fn finish(&mut self, context: &mut Context<'_>) {
        if self.processes.is_empty() && self.ended.is_none() {
            self.processes.insert(None, Slices::start(&self.plan, Time::default(), context));
        }
        for (process, slices) in std::mem::take(&mut self.processes) {
            context.process = process;
            self.end(slices, context);
        }
    }

    fn verdict(&self, context: &mut Context<'_>) -> Verdict {
        let running = self.processes.values().map(|slices| self.verdict_of(slices, context));
        worst(running.chain(self.ended)).unwrap_or_else(|| {
            let unstarted = Slices::start(&self.plan, Time::default(), context);
            self.verdict_of(&unstarted, context)
        })
    }

    fn slices(&self) -> usize {
        self.processes.values().map(Slices::len).sum()
    }

    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.processes.values().for_each(|slices| slices.trace(&self.plan, hold));
    }
}
