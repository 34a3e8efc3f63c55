//! Finds what an event would violate, on copies of just the slices that it concerns.

use language::spec::EventId;

use super::checker::Sight;
use super::findings::Context;
use super::matches::Matches;
use super::reports::MOST_BINDINGS;
use super::slices::Slices;
use super::stepper::Failed;
use super::{Plan, Slice, Slicer};
use crate::atom::Atom;
use crate::body::{Body, Moment, Turn};
use crate::log::Mark;
use crate::scope::Scope;
use crate::table::{Judge, Key, Row, Seed, Topics, slots};

/// What to do with the failures of a rehearsal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rehearsal {
    Silent,
    /// They are reported as prevented.
    Reported,
}

impl<B: Body> Slicer<B> {
    /// Whether the last record of the context would be a violation. Its time passes.
    pub(super) fn rehearse_last(&mut self, rehearsal: Rehearsal, context: &mut Context<'_>) -> bool {
        let (plan, log) = (&self.plan, context.log);
        let is_own = |moment: &Moment| !self.has_stopped && plan.has_declared(moment.event);
        let Some(moment) = log.moment(context.end - 1).filter(is_own) else { return false };
        context.process = log.record(context.end - 1).process.filter(|_| !plan.property.across_processes);
        let slices = self.processes.entry(context.process).or_insert_with(|| Slices::start(plan, moment.time, context));
        match slices.sight {
            Sight::Lost => false,
            Sight::Late => {
                self.late.get_or_init(|| crate::late::checker(context.spec, plan.index, &mut context.world.atoms));
                self.late_checker().is_some_and(|late| late.rehearse(rehearsal, context))
            }
            _ => {
                let time = if plan.is_timed { slices.wait_until(plan, moment.time, context) } else { moment.time };
                let failed = slices.rehearse(plan, &Moment { time, ..moment }, context);
                if rehearsal == Rehearsal::Reported {
                    failed.iter().for_each(|(key, failed)| context.report_prevented(plan, key, failed));
                }
                !failed.is_empty()
            }
        }
    }

    /// Whether a record of an event can make a slice fail, or else succeed.
    pub(super) fn can_decide(&self, event: EventId, failing: bool) -> bool {
        let Plan { body, letters, alphabet, property, .. } = &self.plan;
        let has_it = |letter: &_| letters.patterns(*letter).iter().any(|id| alphabet.matchers[id.0].event == event);
        let mut own = letters.all().filter(has_it).peekable();
        let by_letters = own.peek().is_none()
            || own.any(|letter| if failing { body.can_fail_on(letter) } else { body.can_succeed_on(letter) });
        self.plan.has_declared(event) && by_letters && !(failing && crate::harmless::is_harmless(event, property))
    }
}

impl<B: Body> Slices<B> {
    fn rehearse(&mut self, plan: &Plan<B>, moment: &Moment<'_>, context: &mut Context<'_>) -> Vec<(Key, Failed)> {
        let (mut matches, mut failed) = (Matches::default(), Vec::new());
        if !matches.find(plan, moment) {
            return failed;
        }
        let mut scope = self.scope.clone();
        let mut try_out = |slices: &Self, key: &Key, scope: &mut Scope, is_complete| {
            let (slice, mut failures) = (slices.table.entry(slices.table.owner(key)), Vec::new());
            let (letter, pattern) = matches.letter_of(key, plan).unzip();
            let (world, layout, letter) = (&mut *context.world, &plan.layout, letter.unwrap_or_default());
            let may_write_globals = plan.has_globals && is_complete;
            let mut turn =
                Turn { world, scope, layout, key, moment, letter, may_write_globals, failures: &mut failures };
            plan.body.rehearse(&slice.state, &mut turn);
            let last = pattern.map(|pattern| Mark::new(moment.origin, pattern));
            let faults = failures.into_iter().filter(|failure| failure.cause.is_fault());
            Vec::from_iter(faults.map(|failure| (key.clone(), Failed { failure, marks: slice.marks, last })))
        };
        let (mut bindings, seeds) = (Vec::new(), matches.seeds());
        for key in self.concerned(plan, seeds) {
            if key.mask() == plan.layout.total() {
                bindings.push(key);
                continue;
            }
            // The values that it lacks matter only if it fails without them, or asks for them.
            let may_fail = !try_out(self, &key, &mut scope, false).is_empty();
            let asks = !std::mem::take(&mut scope.splits).is_empty();
            if may_fail || asks || plan.has_globals || seeds.len() > 1 {
                bindings.extend(self.completions(plan, key, seeds));
            }
        }
        // A comparison can give a row to a value that no event has had.
        let has_appeared =
            |slot, value| self.domains.has(slot, value) || seeds.iter().any(|it| it.key.get(slot) == Some(value));
        bindings.retain(|key| (0..plan.layout.own_slots()).all(|slot| has_appeared(slot, key.values()[slot])));
        if bindings.len() > 1 {
            bindings.sort_by_cached_key(|key| (self.domains.age(key.values()), *key.values()));
            bindings.dedup();
        }
        for key in bindings {
            failed.extend(try_out(self, &key, &mut scope, true));
            if failed.len() >= MOST_BINDINGS {
                break;
            }
        }
        failed
    }

    /// The keys of the rows that the seeds concern, each with a seed's values.
    fn concerned(&mut self, plan: &Plan<B>, seeds: &[Seed]) -> Vec<Key> {
        let mut keys = Vec::new();
        for Seed { key, topics } in seeds {
            if key.mask() == plan.layout.total() {
                keys.push(key.clone());
                continue;
            }
            let visit = |_, _: Row, values: &[Atom]| keys.extend(plan.layout.join(key, &Key::of_values(values)));
            self.table.agreeing(key, *topics, &Interested(&plan.body), |_| true, visit);
        }
        keys
    }

    /// The bindings that extend a key, by the values so far and those of the seeds.
    fn completions(&self, plan: &Plan<B>, key: Key, seeds: &[Seed]) -> Vec<Key> {
        let missing = !key.mask() & ((1 << plan.layout.own_slots()) - 1);
        slots(missing).fold(vec![key], |keys, slot| {
            let values = || self.domains.of(slot).chain(seeds.iter().filter_map(|seed| seed.key.get(slot)));
            keys.iter().flat_map(|key| values().filter_map(|value| plan.layout.extend(key, [(slot, value)]))).collect()
        })
    }
}

/// Tells a table what its slices care about.
struct Interested<'a, B>(&'a B);

impl<B: Body> Judge<Slice<B::State>> for Interested<'_, B> {
    fn same(&self, _: &Key, _: &Slice<B::State>, _: &Slice<B::State>) -> bool {
        false
    }

    fn interests(&self, slice: &Slice<B::State>) -> Topics {
        slice.interests(self.0)
    }
}
