//! Applies the rules of a property to one process.

use foldhash::HashSet;
use language::formula::Term;
use language::property::Property;
use language::rules::{Rule, Rules};
use language::spec::EventId;

use super::facts::{Facts, Source};
use super::findings::Reporter;
use super::firing::{Effects, Fault};
use super::late;
use super::plan::Plan;
use super::tally::Tally;
use crate::alphabet::Alphabet;
use crate::atom::{Atom, Atoms};
use crate::body::Moment;
use crate::scope::Scope;
use crate::slicer::{Context, Rehearsal, Sight};
use crate::{Kind, Refused, Time};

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

    pub fn plan(&self, sight: Sight) -> &Plan {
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
        let (plan, Process { facts, tally, scope, effects, .. }) = (self.plan(process.sight), &mut *process);
        tally.iter_mut().for_each(|tally| tally.see(self.alphabet.of_event(moment.event), moment.arguments));
        plan.terms.evaluate((context.world, scope), moment, |it| effects.gather((self.index, plan), facts, it));
        let has_failed = !effects.faults.is_empty() && tally.is_none();
        let mut failed = Vec::new();
        if !effects.faults.is_empty() {
            failed = distinct(&mut effects.faults);
            let mut reporter = self.reporter(Kind::Violated, plan, facts, context);
            for fault in &failed {
                tally.as_mut().map_or_else(|| reporter.fault(fault), |tally| tally.fail(&fault.values));
            }
        }
        let place = context.spec.events[moment.event.0].parameters.len();
        let thread = moment.arguments.get(place).copied().unwrap_or(Atom::NULL);
        effects.apply(facts, Source { origin: moment.origin, time: moment.time, thread, rule: 0, action: 0, has_time });
        if has_failed && moment.event > EventId::SHUTDOWN && self.property.reactions.resets_on_violation() {
            self.reset(&failed, process, context);
        }
        has_failed
    }

    /// Drops the facts of the slices that have failed.
    #[cold]
    fn reset(&self, failed: &[Fault], process: &mut Process, context: &mut Context<'_>) {
        let quantified = self.property.quantifiers.len();
        for (facts, indexes) in process.facts.iter_mut().zip(&self.plan(process.sight).indexes) {
            let by_binding = indexes.iter().position(|columns| columns.iter().copied().eq(0..quantified));
            let index = by_binding.expect("the plan has one, for a property that resets");
            let rows = Vec::from_iter(failed.iter().flat_map(|fault| facts.find(index, &fault.values[..quantified])));
            rows.into_iter().for_each(|row| facts.remove(row));
        }
        if process.sight != Sight::Late {
            let (known, emitted) = (context.violations.len(), context.world.emitted.len());
            self.lifecycle(EventId::STARTUP, process, context);
            context.violations.truncate(known);
            context.world.emitted.truncate(emitted);
        }
    }

    /// Whether an event would be a violation. No fact changes.
    pub fn rehearse(
        &self,
        how: Rehearsal,
        moment: &Moment<'_>,
        process: &mut Process,
        context: &mut Context<'_>,
    ) -> bool {
        let (plan, Process { facts, scope, .. }, mut effects) = (self.plan(process.sight), process, Effects::default());
        plan.terms.evaluate((context.world, scope), moment, |it| effects.gather((self.index, plan), facts, it));
        let (failed, mut reporter) =
            (distinct(&mut effects.faults), self.reporter(Kind::Prevented, plan, facts, context));
        failed.iter().filter(|_| how == Rehearsal::Reported).for_each(|fault| reporter.fault(fault));
        !failed.is_empty()
    }

    /// Whether it has a rule that leads to `error`, or that computes something which may have no value.
    pub fn can_fail_at(&self, event: EventId) -> bool {
        let can_fail = |rule: &Rule| {
            let terms = rule.adds.iter().chain(&rule.removes).flat_map(|fact| fact.arguments.iter().flatten());
            let mut terms = terms.chain(rule.emits.iter().flat_map(|emit| &emit.arguments));
            rule.is_error || terms.any(|term| !matches!(term, Term::Variable(_) | Term::Literal(_)))
        };
        self.has_declared(event) && self.exact.of_event(event).iter().any(|&it| can_fail(&self.exact.written.rules[it]))
    }

    fn reporter<'a, 'c>(
        &'a self,
        kind: Kind,
        plan: &'a Plan,
        facts: &'a [Facts],
        context: &'a mut Context<'c>,
    ) -> Reporter<'a, 'c> {
        Reporter { index: self.index, kind, property: &self.property, plan, facts, context }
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
        let mut reporter = self.reporter(Kind::Violated, plan, facts, context);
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

/// Takes the faults, each once.
fn distinct(faults: &mut Vec<Fault>) -> Vec<Fault> {
    let mut told = HashSet::default();
    faults.drain(..).filter(|fault| told.insert((fault.rule, fault.values.clone()))).collect()
}
