//! Takes an event into the memories of past operators.
//!
//! All changes are gathered before any is made. So a memory may depend on any other and on itself, and a
//! [watch](super::watch) knows where each is about to change.

use language::formula::Interval;
use smallvec::SmallVec;

use super::cell::{Cell, Operation};
use super::evaluate::Evaluator;
use super::memory::{Cells, FIRST_SWEEP, Memory};
use super::plans::{Plan, Plans};
use crate::Time;
use crate::atom::Atom;
use crate::shedding::claim;
use crate::table::{Change, EVERYTHING, Judge, Key, Seed, Table, Topics};

/// A change to the cells of all the assignments that extend a key. A later one may undo a part of it.
pub struct Write {
    pub plan: usize,
    pub key: Key,
    effect: Effect,
}

impl Write {
    /// Whether its cells have something after it.
    pub fn fills(&self) -> bool {
        match &self.effect {
            Effect::Apply(operation) => operation.starts,
            Effect::Assign(cell) => cell.is_set(),
        }
    }
}

enum Effect {
    Apply(Operation),
    Assign(Cell),
}

struct Gathering<'g> {
    index: usize,
    plan: &'g Plan,
    key: Key,
    splits: &'g mut Vec<(usize, Atom)>,
    writes: &'g mut Vec<Write>,
}

impl Evaluator<'_> {
    /// Finds what this event changes. Inner operators go first, for the watches of outer ones.
    #[inline]
    pub fn gather(&mut self, writes: &mut Vec<Write>) {
        let Plans { all, recursions, .. } = self.plans;
        let mut splits = std::mem::take(&mut self.world.spare_splits);
        for turn in *recursions..all.len() + recursions {
            let index = if turn < all.len() { turn } else { turn - all.len() };
            let plan = &all[index];
            if plan.ignores(self.known) {
                continue;
            }
            let shared = plan.shares_variables.then(|| {
                SmallVec::<[_; 4]>::from_iter(plan.layout.variables.iter().map(|&id| (id, self.scope.get(id))))
            });
            self.gather_for(&mut Gathering { index, plan, key: Key::default(), splits: &mut splits, writes });
            shared.iter().flatten().for_each(|&(variable, value)| self.scope.set(variable, value));
        }
        self.world.spare_splits = splits;
    }

    #[inline]
    fn gather_for(&mut self, gathering: &mut Gathering<'_>) {
        let (Plan { layout, watch, .. }, forced) = (gathering.plan, self.forced.slots(gathering.index));
        let watch = watch.as_ref().filter(|_| forced.is_empty());
        let Some(stirred) = watch.and_then(|watch| watch.stirred(self, gathering.writes)) else {
            for &(slot, position) in forced {
                gathering.key.set(slot.into(), self.moment.arguments[usize::from(position)]);
            }
            layout.complete(&mut gathering.key);
            return self.gather_under(gathering, false);
        };
        for assignment in stirred {
            let values = assignment.into_iter().filter_map(|(id, value)| Some((layout.slot_of(id)?, value)));
            if let Some(key) = layout.extend(&Key::default(), values) {
                gathering.key = key;
                self.gather_under(gathering, false);
            }
        }
    }

    #[inline]
    fn operation(&mut self, plan: &Plan, key: &Key) -> Operation {
        self.scope.load(&plan.layout, key);
        let starts = self.holds(plan.right);
        Operation {
            starts,
            keeps: !(starts && plan.bounds.from == 0) && plan.left.is_some_and(|left| self.holds(left)),
        }
    }

    /// Finds the keys that extend the present one for which the event does something. If a write to a part of that key
    /// has been gathered, those for which it does nothing need their cells back.
    fn gather_under(&mut self, gathering: &mut Gathering<'_>, mut is_overwritten: bool) {
        let Gathering { index, plan, ref key, ref mut splits, ref mut writes } = *gathering;
        if key.mask() == plan.layout.total() && !is_overwritten {
            let operation = self.operation(plan, key);
            if operation != Operation::NONE
                && (!plan.is_watched || self.memories[index].cell(key).is_changed_by(operation, plan.bounds))
            {
                claim(size_of::<Write>());
                writes.push(Write { plan: index, key: key.clone(), effect: Effect::Apply(operation) });
            }
            return;
        }
        let (start, outer_splits, old) =
            (splits.len(), self.scope.splits.len(), self.memories[index].cell(key).clone());
        let (is_settled, mut new) = (plan.is_once && old.is_set(), old.clone());
        let mut needs_rows = true;
        if !is_settled {
            let operation = self.operation(plan, key);
            self.scope.take_splits_of(outer_splits, &plan.layout, splits);
            new.apply(operation, plan.bounds, plan.now(self.moment.time, self.history.steps));
            is_overwritten |= new != old;
            needs_rows = if is_overwritten { operation.keeps } else { operation != Operation::NONE };
        }
        if needs_rows {
            self.memories[index].unlike(key, &old, splits);
        }
        claim(size_of::<Write>());
        writes.extend(is_overwritten.then(|| Write { plan: index, key: key.clone(), effect: Effect::Assign(new) }));
        if splits.len() > start + 1 {
            splits[start..].sort_unstable();
        }
        for position in start..gathering.splits.len() {
            let (split @ (slot, value), before) = (gathering.splits[position], gathering.key.mask());
            let is_new = position == start || gathering.splits[position - 1] != split;
            if is_new && gathering.key.bind(slot, value) && plan.layout.complete(&mut gathering.key) {
                self.gather_under(gathering, is_overwritten);
            }
            gathering.key.keep(before);
        }
        gathering.splits.truncate(start);
    }
}

impl Evaluator<'_> {
    #[inline]
    pub fn commit(&mut self, writes: &[Write]) {
        let (time, steps) = (self.moment.time, self.history.steps);
        self.is_committed = true;
        for Write { plan: index, key, effect } in writes {
            let plan = &self.plans.all[*index];
            let mut writer = Writer { effect, bounds: plan.bounds, now: plan.now(time, steps) };
            let (table, next_sweep) = match &mut self.memories[*index] {
                Memory::Plain(cell) => {
                    writer.write(cell);
                    continue;
                }
                Memory::Keyed(keyed) => &mut **keyed,
            };
            if key.mask() == plan.layout.total() {
                table.update_total(key, &mut writer);
            } else {
                table.update(&[Seed { key: key.clone(), topics: EVERYTHING }], &mut writer);
            }
            table.prune(&Cells);
            table.forget_touched();
            if plan.bounds.to < i64::MAX && !plan.counts_steps && table.len() >= *next_sweep {
                sweep(table, plan.bounds, time);
                *next_sweep = FIRST_SWEEP + 2 * table.len();
            }
        }
    }
}

fn sweep(table: &mut Table<Cell>, bounds: Interval, now: Time) {
    for row in Vec::from_iter(table.rows()) {
        table.rewrite(row, &mut Cells, |_, cell| cell.expire(bounds, now));
    }
    table.prune(&Cells);
    table.forget_touched();
}

struct Writer<'w> {
    effect: &'w Effect,
    bounds: Interval,
    now: Time,
}

impl Writer<'_> {
    #[inline]
    fn write(&self, cell: &mut Cell) {
        match self.effect {
            Effect::Apply(operation) => cell.apply(*operation, self.bounds, self.now),
            Effect::Assign(new) => cell.clone_from(new),
        }
    }
}

impl Judge<Cell> for Writer<'_> {
    #[inline]
    fn same(&self, key: &Key, own: &Cell, inherited: &Cell) -> bool {
        Cells.same(key, own, inherited)
    }

    #[inline]
    fn interests(&self, cell: &Cell) -> Topics {
        Cells.interests(cell)
    }
}

impl Change<Cell> for Writer<'_> {
    #[inline]
    fn step(&mut self, _: &Key, cell: &mut Cell, _: &mut Vec<(usize, Atom)>) -> bool {
        self.write(cell);
        false
    }
}
