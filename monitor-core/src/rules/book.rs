//! Applies the rules of a property to one process.

use foldhash::HashSet;
use language::property::Property;
use language::rules::Rules;
use language::spec::EventId;

use super::facts::{Facts, Source};
use super::findings::Reporter;
use super::firing::Effects;
use super::late;
use super::plan::Plan;
use super::tally::Tally;
use crate::alphabet::Alphabet;
use crate::atom::{Atom, Atoms};
use crate::body::Moment;
use crate::scope::Scope;
use crate::slicer::{Context, Sight};
use crate::{Refused, Time};

/// What never changes.
pub struct Book {
    index: usize,
    pub property: Property,
    alphabet: Alphabet,
    exact: Plan,
    late: Plan,
}

pub struct Process {
    pub sight: Sight,
    pub now: Time,
    /// By kind.
    pub facts: Vec<Facts>,
    pub tally: Option<Tally>,
    scope: Scope,
    effects: Effects,
}

impl Book {
    pub fn new(index: usize, property: &Property, rules: &Rules, atoms: &mut Atoms) -> Result<Self, Refused> {
        let exact = Plan::new(rules.clone(), property, atoms)?;
        let late = Plan::new(late::weakened(rules, property), property, atoms)?;
        Ok(Self { index, property: property.clone(), alphabet: Alphabet::new(property, atoms), exact, late })
    }

    fn plan(&self, sight: Sight) -> &Plan {
        if sight == Sight::Late { &self.late } else { &self.exact }
    }

    pub fn process(&self, sight: Sight) -> Process {
        Process {
            sight,
            now: Time::default(),
            facts: self.plan(sight).indexes.iter().map(|indexes| Facts::new(indexes)).collect(),
            tally: Tally::new(&self.property.quantifiers),
            scope: Scope::new(self.property.variables.len()),
            effects: Effects::default(),
        }
    }

    pub fn copy(&self, process: &Process) -> Process {
        Process {
            now: process.now,
            facts: process.facts.clone(),
            tally: process.tally.clone(),
            ..self.process(process.sight)
        }
    }

    pub fn has_declared(&self, event: EventId) -> bool {
        event > EventId::SHUTDOWN && !self.alphabet.of_event(event).is_empty()
    }

    /// Returns whether it has found a violation, like the two below.
    #[inline]
    pub fn step(&self, moment: &Moment<'_>, has_time: bool, process: &mut Process, context: &mut Context<'_>) -> bool {
        let (plan, Process { facts, tally, scope, effects, .. }) = (self.plan(process.sight), process);
        tally.iter_mut().for_each(|tally| tally.see(self.alphabet.of_event(moment.event), moment.arguments));
        plan.terms.evaluate((context.world, scope), moment, |it| effects.gather((self.index, plan), facts, it));
        let has_failed = !effects.faults.is_empty() && tally.is_none();
        if !effects.faults.is_empty() {
            let mut reporter = Reporter { index: self.index, property: &self.property, plan, facts, context };
            let mut told = HashSet::default();
            for fault in effects.faults.drain(..).filter(|fault| told.insert((fault.rule, fault.values.clone()))) {
                tally.as_mut().map_or_else(|| reporter.fault(&fault), |tally| tally.fail(&fault.values));
            }
        }
        let place = context.spec.events[moment.event.0].parameters.len();
        let thread = moment.arguments.get(place).copied().unwrap_or(Atom::NULL);
        effects.apply(facts, Source { origin: moment.origin, time: moment.time, thread, rule: 0, action: 0, has_time });
        has_failed
    }

    pub fn lifecycle(&self, event: EventId, process: &mut Process, context: &mut Context<'_>) -> bool {
        self.step(&Moment { event, arguments: &[], time: process.now, origin: 0 }, false, process, context)
    }

    pub fn end(&self, mut process: Process, context: &mut Context<'_>) -> bool {
        if matches!(process.sight, Sight::Absent | Sight::Lost) {
            return false;
        }
        context.is_ending = true;
        let has_failed = self.lifecycle(EventId::SHUTDOWN, &mut process, context);
        let (plan, facts) = (self.plan(process.sight), &process.facts[..]);
        let kinds = (0..facts.len()).filter(|&kind| plan.written.facts[kind].is_pending);
        let mut pending = Vec::from_iter(kinds.flat_map(|kind| facts[kind].rows().map(move |row| (kind, row))));
        pending.sort_by_key(|&(kind, row)| facts[kind].source(row).map(|source| source.origin));
        let mut reporter = Reporter { index: self.index, property: &self.property, plan, facts, context };
        let found = if let Some(tally) = &mut process.tally {
            pending.iter().for_each(|&(kind, row)| tally.fail(facts[kind].values(row)));
            let shortfalls = tally.shortfalls();
            shortfalls.iter().for_each(|shortfall| reporter.shortfall(shortfall));
            shortfalls.len()
        } else {
            pending.iter().for_each(|&place| reporter.pending(place));
            pending.len()
        };
        context.is_ending = false;
        has_failed || found > 0
    }
}
