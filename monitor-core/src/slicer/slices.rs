//! The slices of one property in one process.

use std::collections::BTreeSet;
use std::ops::Range;

use language::spec::EventId;

use super::checker::Sight;
use super::domains::Domains;
use super::findings::Context;
use super::lanes::Prepared;
use super::matches::Matches;
use super::stepper::{Action, Debts, Failed, Stepper};
use super::{Plan, Slice};
use crate::Time;
use crate::aggregate::Tally;
use crate::atom::Atom;
use crate::body::{Body, Moment, World};
use crate::log::Log;
use crate::scope::Scope;
use crate::shard::Foreign;
use crate::shedding::{hashed, sorted};
use crate::table::{Change, EVERYTHING, Key, Row, Seed, Table, slots};

/// About what each slice of a query will need for its answer.
const ANSWER_BYTES: usize = 256;

pub struct Slices<B: Body> {
    pub(super) table: Table<Slice<B::State>>,
    pub(super) scope: Scope,
    pub(super) domains: Domains,
    pub(super) debts: Debts,
    /// The rows that have debts, and perhaps some that no longer do.
    pub(super) debtors: BTreeSet<Row>,
    /// When to look at a row again. Some of these are out of date.
    deadlines: BTreeSet<(Time, Row)>,
    now: Time,
    matches: Matches,
    pub(super) shortcut_key: Key,
    pub(super) prepared: Vec<Prepared>,
    /// What has failed in this step.
    pub(super) failed: Vec<(Key, Failed)>,
    pub(super) standing: super::reports::Standing,
    pub(super) sight: Sight,
    /// Whether an aggregate has been given something that is no number, which fails the property.
    pub(super) has_had_no_number: bool,
}

impl<B: Body> Clone for Slices<B> {
    fn clone(&self) -> Self {
        Self {
            table: self.table.clone(),
            scope: self.scope.clone(),
            domains: self.domains.clone(),
            debts: self.debts.clone(),
            debtors: self.debtors.clone(),
            deadlines: self.deadlines.clone(),
            now: self.now,
            matches: Matches::default(),
            shortcut_key: Key::default(),
            prepared: Vec::new(),
            failed: Vec::new(),
            standing: self.standing.clone(),
            sight: self.sight,
            has_had_no_number: self.has_had_no_number,
        }
    }
}

impl<B: Body> Slices<B> {
    /// Ones that have yet to begin.
    pub fn new(plan: &Plan<B>, now: Time, sight: Sight) -> Self {
        Self {
            table: Table::new(plan.layout.clone(), Slice::default()),
            scope: plan.scope.clone(),
            domains: Domains::new(plan.layout.own_slots(), plan.tracked),
            debts: Debts::default(),
            debtors: BTreeSet::new(),
            deadlines: BTreeSet::new(),
            now,
            matches: Matches::default(),
            shortcut_key: Key::default(),
            prepared: Vec::new(),
            failed: Vec::new(),
            standing: Default::default(),
            sight,
            has_had_no_number: false,
        }
    }

    /// Those of a process that has just had its `startup`, or whose unknown past has just ended.
    pub fn start(plan: &Plan<B>, now: Time, context: &mut Context<'_>) -> Self {
        let mut slices = Self::new(plan, now, if plan.is_late { Sight::Absent } else { Sight::Expected });
        slices.scope.begun = now;
        let moment = slices.lifecycle(EventId::STARTUP);
        let (table, mut stepper) = slices.stepper(plan, Action::Begin, &moment, context.world);
        table.update(&[Seed { key: Key::default(), topics: EVERYTHING }], &mut stepper);
        slices.conclude(plan, &moment, context);
        if !plan.is_late {
            slices.step(plan, &moment, context);
        }
        slices
    }

    pub fn lifecycle(&self, event: EventId) -> Moment<'static> {
        Moment { event, arguments: &[], time: self.now, origin: 0 }
    }

    pub fn len(&self) -> usize {
        self.table.len() - self.table.idle_rows(|own, root| own.state == root.state)
    }

    #[inline]
    pub(super) fn stepper<'a>(
        &'a mut self,
        plan: &'a Plan<B>,
        action: Action,
        moment: &'a Moment<'a>,
        world: &'a mut World,
    ) -> (&'a mut Table<Slice<B::State>>, Stepper<'a, B>) {
        let Self { table, scope, domains, debts, matches, failed, .. } = self;
        if action != Action::Step {
            matches.clear();
        }
        (table, Stepper { plan, action, moment, matches, world, scope, domains, debts, failed })
    }

    /// Lets time pass, and returns the time of the process.
    #[inline]
    pub fn wait_until(&mut self, plan: &Plan<B>, time: Time, context: &mut Context<'_>) -> Time {
        self.now = self.now.max(time);
        if self.deadlines.first().is_some_and(|&(deadline, _)| deadline < self.now) {
            self.expire(plan, context);
        }
        self.now
    }

    fn expire(&mut self, plan: &Plan<B>, context: &mut Context<'_>) {
        let (moment, mut due) = (self.lifecycle(EventId::STARTUP), Vec::new());
        while let Some(&(_, row)) = self.deadlines.first().filter(|&&(deadline, _)| deadline < self.now) {
            self.deadlines.pop_first();
            due.push(row);
        }
        let (table, mut stepper) = self.stepper(plan, Action::Expire, &moment, context.world);
        for row in due {
            if table.has(row)
                && plan.body.deadline(&table.entry(row).state).is_some_and(|deadline| deadline < moment.time)
            {
                let key = table.key(row);
                table.rewrite(row, &mut stepper, |stepper, slice| _ = stepper.step(&key, slice, &mut Vec::new()));
            }
        }
        self.conclude(plan, &moment, context);
    }

    /// Brings what some records will need into the cache. One record alone would wait for each miss in turn.
    pub fn warm(&self, plan: &Plan<B>, log: &Log, records: Range<usize>, foreign: Foreign) {
        if plan.layout.variables.is_empty() {
            plan.body.warm(&self.table.entry(Row::ROOT).state, log, records);
        } else if self.table.is_large() {
            let (width, mut key) = (self.table.values(Row::ROOT).len(), Key::default());
            let (mut masks, mut values) =
                (Vec::with_capacity(records.len()), Vec::with_capacity(records.len() * width));
            for moment in records.filter(|&number| !foreign.has(number)).filter_map(|number| log.moment(number)) {
                for matcher in plan.alphabet.of_event(moment.event).iter().take(2) {
                    matcher.bind(moment.arguments, &mut key);
                    masks.push(key.mask());
                    key.values()[..width].iter().for_each(|&value| values.push(value));
                }
            }
            self.table.warm(&masks, &values, |slice| {
                slice.marks[0].origin() ^ slice.marks[2].origin() ^ u64::from(slice.debt)
            });
        }
    }

    #[inline(always)]
    pub fn step(&mut self, plan: &Plan<B>, moment: &Moment<'_>, context: &mut Context<'_>) {
        if !self.matches.find(plan, moment) {
            return;
        }
        if self.domains.tracked != 0 {
            self.meet_values(plan, context);
        }
        let (table, mut stepper) = self.stepper(plan, Action::Step, moment, context.world);
        if B::SHARES {
            stepper.share();
        }
        let seeds = stepper.matches.seeds();
        if plan.has_globals && stepper.domains.tracked != 0 {
            separate_writers(table, seeds, &stepper);
        }
        match table.only_entry().filter(|_| !plan.is_timed && plan.is_universal) {
            Some(only) => _ = stepper.step(&seeds[0].key, only, &mut Vec::new()),
            None => table.update(seeds, &mut stepper),
        }
        let is_untidy = table.is_untidy();
        if B::SHARES && self.scope.has_no_number && !std::mem::replace(&mut self.has_had_no_number, true) {
            context.report_no_number(plan, moment);
        }
        if is_untidy || plan.is_timed || !(self.failed.is_empty() && self.debts.is_empty() && plan.is_universal) {
            self.conclude(plan, moment, context);
        }
        self.table.forget_touched();
    }

    fn meet_values(&mut self, plan: &Plan<B>, context: &mut Context<'_>) {
        for seed in 0..self.matches.seeds().len() {
            let (Seed { key, topics }, (judged, its_slots)) = (&self.matches.seeds()[seed], plan.judged);
            let given = if topics & judged == 0 { key.mask() & !its_slots } else { key.mask() };
            for slot in slots(given & self.domains.tracked) {
                let value = self.matches.seeds()[seed].key.values()[slot];
                if self.domains.add(slot, value, context.end as u64) {
                    self.welcome(plan, slot, value, context);
                }
            }
        }
    }

    /// Reports what has failed in a step, and tidies up after it.
    fn conclude(&mut self, plan: &Plan<B>, moment: &Moment<'_>, context: &mut Context<'_>) {
        if !self.failed.is_empty() || !self.standing.in_question.is_empty() {
            self.report_failed(plan, context);
        }
        let (table, stepper) = self.stepper(plan, Action::Step, moment, context.world);
        table.prune(&stepper);
        if plan.is_timed || !self.debts.is_empty() {
            for &row in self.table.touched().iter().filter(|&&row| self.table.has(row)) {
                let slice = self.table.entry(row);
                self.debtors.extend((slice.debt != 0).then_some(row));
                self.deadlines.extend(plan.body.deadline(&slice.state).map(|deadline| (deadline, row)));
            }
        }
        self.table.forget_touched();
    }

    /// Ends the process.
    pub fn finish(&mut self, plan: &Plan<B>, context: &mut Context<'_>) {
        let moment = self.lifecycle(EventId::SHUTDOWN);
        self.step(plan, &moment, context);
        let (table, mut stepper) = self.stepper(plan, Action::Step, &moment, context.world);
        for row in table.rows() {
            stepper.end(table, row);
        }
        self.failed.sort_by_key(|(_, failed)| failed.marks[0]);
        self.report_ending(plan, context);
    }

    pub fn bytes(&self, plan: &Plan<B>) -> usize {
        let answers = if plan.property.is_query() { self.table.len() * ANSWER_BYTES } else { 0 };
        let lists = sorted::<(Time, Row)>(self.deadlines.len() + self.debtors.len())
            + hashed::<[Atom; 5]>(self.standing.reported.capacity());
        let shared: usize = self.scope.tallies.iter().map(Tally::bytes).sum();
        self.table.bytes(|slice| plan.body.bytes(&slice.state))
            + self.domains.bytes()
            + self.debts.bytes()
            + answers
            + lists
            + shared
    }

    pub fn trace(&self, plan: &Plan<B>, hold: &mut dyn FnMut(Atom)) {
        for row in self.table.rows() {
            self.table.values(row).iter().copied().for_each(&mut *hold);
            plan.body.trace(&self.table.entry(row).state, hold);
        }
        self.scope.values().iter().chain(self.standing.reported.iter().flatten()).copied().for_each(&mut *hold);
        self.domains.trace(hold);
        self.debts.trace(hold);
    }
}

/// Each binding changes a global variable for itself, so all those that an event concerns need rows of their own.
fn separate_writers<B: Body>(table: &mut Table<Slice<B::State>>, seeds: &[Seed], stepper: &Stepper<'_, B>) {
    let (layout, mut partial) = (&stepper.plan.layout, Vec::new());
    for Seed { key, topics } in seeds {
        let visit = |_, _, values: &[Atom]| partial.extend(layout.join(key, &Key::of_values(values)));
        table.agreeing(key, *topics, stepper, |mask| mask != layout.total(), visit);
    }
    table.separate(partial.iter().flat_map(|key| stepper.domains.completions(layout, key)), stepper);
}
