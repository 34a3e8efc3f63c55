//! What past operators remember: their truth at the event before, for every assignment of their variables.

use language::formula::Interval;
use smallvec::SmallVec;

use super::cell::{Cell, Operation};
use super::evaluate::Evaluator;
use super::nodes::NodeId;
use super::plans::Plan;
use crate::Time;
use crate::atom::Atom;
use crate::table::{Change, EVERYTHING, Judge, Key, Seed, Table, Topics, interests, slots};

/// A timed table is not swept for expired rows until it has this many.
pub const FIRST_SWEEP: usize = 8;

#[derive(Clone, Debug)]
pub enum Memory {
    Plain(Cell),
    /// With the size at which to sweep it.
    Keyed(Box<(Table<Cell>, usize)>),
}

pub type Memories = [Memory];

impl PartialEq for Memory {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Plain(own), Self::Plain(its)) => own == its,
            (Self::Keyed(own), Self::Keyed(its)) => own.0.equals(&its.0),
            _ => false,
        }
    }
}

impl Memory {
    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        if let Self::Keyed(keyed) = self {
            keyed.0.rows().flat_map(|row| keyed.0.values(row)).copied().for_each(hold);
        }
    }
}

struct Cells;

impl Judge<Cell> for Cells {
    fn same(&self, _: &Key, own: &Cell, inherited: &Cell) -> bool {
        own == inherited
    }

    fn interests(&self, cell: &Cell) -> Topics {
        interests(0, cell.number())
    }
}

impl Evaluator<'_> {
    /// What a past operator remembers for the values in scope.
    pub fn recall(&mut self, id: NodeId) -> bool {
        if let Some(sleep) = &mut self.sleep {
            sleep.stay_awake();
            return false;
        }
        let index = self.plans.of_node[id.0].expect("each past operator that is reached has a plan");
        let (Plan { bounds, layout, .. }, scope) = (&self.plans.all[index], &mut *self.scope);
        let table = match &mut self.memories[index] {
            Memory::Plain(cell) => return cell.holds(*bounds, self.moment.time),
            Memory::Keyed(keyed) => &mut keyed.0,
        };
        let (mut key, mut open) = (Key::default(), 0);
        for (slot, &variable) in layout.variables[..layout.own_slots()].iter().enumerate() {
            match scope.get(variable) {
                value if value.generic_of().is_some() => open |= 1 << slot,
                value => key.set(slot, value),
            }
        }
        for (slot, &(left, right)) in (layout.own_slots()..).zip(layout.pairs.iter()) {
            if scope.equal(scope.get(layout.variables[left]), scope.get(layout.variables[right])) {
                key.set(slot, Atom::TRUE);
            }
        }
        layout.complete(&mut key);
        if open != 0 {
            table.agreeing(
                &key,
                EVERYTHING,
                &Cells,
                |mask| mask & open != 0,
                |mask, _, values| {
                    let split = |slot: usize| Some((scope.get(layout.variables[slot]).generic_of()?, values[slot]));
                    let outermost = slots(mask & open).filter_map(split).min();
                    scope.splits.extend(outermost);
                },
            );
        }
        table.entry(table.owner(&key)).holds(*bounds, self.moment.time)
    }

    /// Takes this event into every memory. The outer ones go first, since they need what the inner ones were.
    pub fn remember(&mut self) {
        for (index, plan) in self.plans.all.iter().enumerate().rev() {
            if plan.ignores(self.known) {
                continue;
            }
            let mut memory = std::mem::replace(&mut self.memories[index], Memory::Plain(Cell::default()));
            match &mut memory {
                Memory::Plain(cell) => cell.apply(self.operation(plan), plan.bounds, self.moment.time),
                Memory::Keyed(keyed) => {
                    let outside: SmallVec<[_; 4]> =
                        plan.layout.variables.iter().map(|&variable| self.scope.get(variable)).collect();
                    self.update(plan, &mut keyed.0);
                    plan.layout
                        .variables
                        .iter()
                        .zip(outside)
                        .for_each(|(&variable, value)| self.scope.set(variable, value));
                    if plan.bounds.to < i64::MAX && keyed.0.len() >= keyed.1 {
                        sweep(&mut keyed.0, plan.bounds, self.moment.time);
                        keyed.1 = FIRST_SWEEP + 2 * keyed.0.len();
                    }
                }
            }
            self.memories[index] = memory;
        }
    }

    #[inline]
    fn operation(&mut self, plan: &Plan) -> Operation {
        let starts = self.holds(plan.right);
        Operation {
            starts,
            keeps: !(starts && plan.bounds.from == 0) && plan.left.is_some_and(|left| self.holds(left)),
        }
    }

    fn operation_at(&mut self, plan: &Plan, key: &Key, splits: &mut Vec<(usize, Atom)>) -> Operation {
        let start = self.scope.splits.len();
        self.scope.load(&plan.layout, key);
        let operation = self.operation(plan);
        self.scope.take_splits_of(start, &plan.layout, splits);
        operation
    }

    fn update(&mut self, plan: &Plan, table: &mut Table<Cell>) {
        let mut splits = std::mem::take(&mut self.world.spare_splits);
        let mut seed = Seed { key: Key::default(), topics: EVERYTHING };
        match plan.stirred_by.and_then(|(depth, variables)| self.history.stirred(self.program, depth, variables)) {
            None => self.update_under(plan, table, &mut seed, &mut splits),
            Some(assignments) => {
                for assignment in assignments {
                    let values = assignment
                        .into_iter()
                        .filter_map(|(variable, value)| Some((plan.layout.slot_of(variable)?, value)));
                    if let Some(key) = plan.layout.extend(&Key::default(), values) {
                        seed.key = key;
                        self.update_under(plan, table, &mut seed, &mut splits);
                    }
                }
            }
        }
        self.world.spare_splits = splits;
    }

    /// Finds the keys that extend a seed's for which the event does something, and does it.
    fn update_under(&mut self, plan: &Plan, table: &mut Table<Cell>, seed: &mut Seed, splits: &mut Vec<(usize, Atom)>) {
        let start = splits.len();
        let operation = self.operation_at(plan, &seed.key, splits);
        if operation != Operation::NONE {
            let operation = (seed.key.mask() == plan.layout.total()).then_some(operation);
            table.update(std::slice::from_ref(seed), &mut Update { evaluator: self, plan, operation });
            table.prune(&Cells);
            table.forget_touched();
        } else {
            splits[start..].sort_unstable();
            for index in start..splits.len() {
                let (slot, value) = splits[index];
                if index > start && splits[index - 1] == (slot, value) {
                    continue;
                }
                let before = seed.key.mask();
                if seed.key.bind(slot, value) && plan.layout.complete(&mut seed.key) {
                    self.update_under(plan, table, seed, splits);
                }
                seed.key.keep(before);
            }
        }
        splits.truncate(start);
    }
}

fn sweep(table: &mut Table<Cell>, bounds: Interval, now: Time) {
    for row in Vec::from_iter(table.rows()) {
        table.rewrite(row, &mut Cells, |_, cell| cell.expire(bounds, now));
    }
    table.prune(&Cells);
    table.forget_touched();
}

struct Update<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    plan: &'e Plan,
    /// Known if only one key can change.
    operation: Option<Operation>,
}

impl Judge<Cell> for Update<'_, '_> {
    fn same(&self, key: &Key, own: &Cell, inherited: &Cell) -> bool {
        Cells.same(key, own, inherited)
    }

    fn interests(&self, cell: &Cell) -> Topics {
        Cells.interests(cell)
    }
}

impl Change<Cell> for Update<'_, '_> {
    #[inline]
    fn step(&mut self, key: &Key, cell: &mut Cell, splits: &mut Vec<(usize, Atom)>) -> bool {
        let operation = self.operation.unwrap_or_else(|| self.evaluator.operation_at(self.plan, key, splits));
        cell.apply(operation, self.plan.bounds, self.evaluator.moment.time);
        false
    }
}
