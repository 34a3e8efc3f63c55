//! Gives one slice its turn with the body, and notes what comes of it.

use super::domains::Domains;
use super::matches::Matches;
use super::{Plan, Slice};
use crate::alphabet::Letter;
use crate::atom::Atom;
use crate::body::{Body, Cause, Failure, Moment, Turn, World};
use crate::log::Mark;
use crate::scope::Scope;
use crate::shedding::claim;
use crate::table::{Change, Judge, Key, Row, Table, Topics};

/// A failure, with the events that led to it.
#[derive(Clone, Debug)]
pub struct Failed {
    pub failure: Failure,
    pub marks: [Mark; 3],
    /// The event at which it failed.
    pub last: Option<Mark>,
}

/// The failures of slices that lack a value, or have one that is yet to appear. They are owed to each binding that
/// comes to extend the slice. A slice has the number of its latest, and each has that of the one before, or 0.
#[derive(Clone, Default)]
pub struct Debts(Vec<(u32, Failed)>);

impl Debts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Oldest first.
    pub fn of(&self, latest: u32) -> Vec<&Failed> {
        let debt = |number: u32| self.0.get((number as usize).checked_sub(1)?);
        let mut all: Vec<_> =
            std::iter::successors(debt(latest), |(before, _)| debt(*before)).map(|(_, failed)| failed).collect();
        all.reverse();
        all
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.0.iter().flat_map(|(_, failed)| &failed.failure.values).for_each(|&(_, value)| hold(value));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Begin,
    Step,
    Expire,
}

pub struct Stepper<'a, B: Body> {
    pub plan: &'a Plan<B>,
    pub action: Action,
    pub moment: &'a Moment<'a>,
    pub matches: &'a Matches,
    pub world: &'a mut World,
    pub scope: &'a mut Scope,
    pub domains: &'a Domains,
    pub debts: &'a mut Debts,
    pub failed: &'a mut Vec<(Key, Failed)>,
}

impl<B: Body> Stepper<'_, B> {
    /// Notes what fails if a slice ends here.
    pub fn end(&mut self, table: &Table<Slice<B::State>>, row: Row) {
        let (key, slice, mut failures) = (table.key(row), table.entry(row), Vec::new());
        self.plan.body.end(&slice.state, &mut self.turn(&key, Letter::default(), &mut failures));
        for failure in failures {
            if self.plan.reports_slice(failure.cause) {
                self.queue(&key, Failed { failure, marks: slice.marks, last: None });
            }
        }
    }

    /// Has a failure reported after this step.
    fn queue(&mut self, key: &Key, failed: Failed) {
        let is_one_finding = self.plan.reports_slice(failed.failure.cause) && self.domains.is_complete(key);
        if !(is_one_finding && self.world.ration.turns_away(self.plan.index, self.failed.len())) {
            claim(size_of::<(Key, Failed)>());
            self.failed.push((key.clone(), failed));
        }
    }

    #[inline]
    pub fn share(&mut self) {
        self.plan.body.share(&mut self.turn(&Key::default(), Letter::default(), &mut Vec::new()));
    }

    pub fn answer(&mut self, key: &Key, state: &B::State) -> Option<Vec<Atom>> {
        self.plan.body.answer(state, &mut self.turn(key, Letter::default(), &mut Vec::new()))
    }

    #[inline(never)]
    fn take_turn(&mut self, key: &Key, slice: &mut Slice<B::State>, splits: &mut Vec<(usize, Atom)>) -> bool {
        let (plan, (letter, pattern)) = (self.plan, self.matches.letter_of(key, self.plan).unzip());
        let (action, mut failures, mut is_marked) = (self.action, Vec::new(), false);
        let mut turn = self.turn(key, letter.unwrap_or_default(), &mut failures);
        match action {
            Action::Step => is_marked = plan.body.step(&mut slice.state, &mut turn),
            Action::Begin => plan.body.begin(&mut slice.state, &mut turn),
            Action::Expire => plan.body.expire(&mut slice.state, &mut turn),
        }
        if !self.scope.splits.is_empty() {
            self.scope.take_splits_of(0, &plan.layout, splits);
            self.scope.splits.clear();
        }
        let mark = pattern.map(|pattern| Mark::new(self.moment.origin, pattern));
        let has_failed = !failures.is_empty();
        let restarts = B::REACTS && failures.iter().any(|failure| plan.resets_after(failure.cause));
        if has_failed {
            self.note(failures, key, slice, mark);
        }
        if restarts {
            slice.marks = Default::default();
        } else if let Some(mark) = mark.filter(|_| is_marked) {
            slice.mark(mark);
        }
        has_failed
    }

    #[inline]
    fn turn<'t>(&'t mut self, key: &'t Key, letter: Letter, failures: &'t mut Vec<Failure>) -> Turn<'t> {
        let may_write_globals = self.plan.has_globals && self.domains.is_complete(key);
        let Self { world, scope, moment, plan, .. } = self;
        Turn { world, scope, layout: &plan.layout, key, moment, letter, may_write_globals, failures }
    }

    #[cold]
    fn note(&mut self, failures: Vec<Failure>, key: &Key, slice: &mut Slice<B::State>, last: Option<Mark>) {
        for failure in failures {
            // A match is for the bindings that there are now.
            let is_reported = self.plan.reports_slice(failure.cause) && failure.cause != Cause::Satisfied;
            let failed = Failed { failure, marks: slice.marks, last };
            if is_reported && !self.domains.is_complete(key) {
                self.debts.0.push((slice.debt, failed.clone()));
                slice.debt = self.debts.0.len() as u32;
            }
            self.queue(key, failed);
        }
    }
}

impl<B: Body> Judge<Slice<B::State>> for Stepper<'_, B> {
    #[inline]
    fn same(&self, key: &Key, own: &Slice<B::State>, inherited: &Slice<B::State>) -> bool {
        own.state == inherited.state && (own.debt == inherited.debt || self.domains.is_complete(key))
    }

    #[inline]
    fn interests(&self, slice: &Slice<B::State>) -> Topics {
        slice.interests(&self.plan.body)
    }
}

impl<B: Body> Change<Slice<B::State>> for Stepper<'_, B> {
    #[inline(always)]
    fn step(&mut self, key: &Key, slice: &mut Slice<B::State>, splits: &mut Vec<(usize, Atom)>) -> bool {
        let by_letter =
            |(letter, pattern)| slice.step_by_letter(&self.plan.body, letter, Mark::new(self.moment.origin, pattern));
        !self.matches.for_all.is_some_and(by_letter) && self.take_turn(key, slice, splits)
    }

    fn rank(&self, values: &[Atom]) -> Option<Vec<u64>> {
        self.plan.has_globals.then(|| self.domains.age(values))
    }
}
