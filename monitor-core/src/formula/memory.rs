//! What past operators remember: their truth at the event before, for every assignment of their variables.

use language::formula::Interval;
use language::variables::bits;

use super::cell::Cell;
use super::evaluate::{Evaluator, breadth};
use super::nodes::{Link, NodeId};
use super::plans::{Plan, Plans, Reference, Source};
use crate::Time;
use crate::atom::Atom;
use crate::table::{EVERYTHING, Judge, Key, Table, Topics, interests, slots};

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
    #[inline]
    pub fn cell(&self, key: &Key) -> &Cell {
        match self {
            Self::Plain(cell) => cell,
            Self::Keyed(keyed) => keyed.0.entry(keyed.0.owner(key)),
        }
    }

    /// Adds a split towards each row that agrees with a key, and has more values and another cell.
    #[inline]
    pub fn unlike(&mut self, key: &Key, own: &Cell, splits: &mut Vec<(usize, Atom)>) {
        let Self::Keyed(keyed) = self else { return };
        keyed.0.agreeing_entries(
            key,
            EVERYTHING,
            &Cells,
            |mask| mask & !key.mask() != 0,
            |mask, _, values, cell| {
                let slot = (mask & !key.mask()).trailing_zeros() as usize;
                splits.extend((cell != own).then_some((slot, values[slot])));
            },
        );
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Plain(cell) => cell.bytes(),
                Self::Keyed(keyed) => size_of_val(&**keyed) + keyed.0.bytes(Cell::bytes),
            }
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        if let Self::Keyed(keyed) = self {
            keyed.0.rows().flat_map(|row| keyed.0.values(row)).copied().for_each(hold);
        }
    }
}

pub struct Cells;

impl Judge<Cell> for Cells {
    #[inline]
    fn same(&self, _: &Key, own: &Cell, inherited: &Cell) -> bool {
        own == inherited
    }

    #[inline]
    fn interests(&self, cell: &Cell) -> Topics {
        interests(0, cell.number())
    }
}

impl Plans {
    pub fn memories(&self) -> Box<Memories> {
        let memory = |plan: &Plan| match plan.layout.variables.len() {
            0 => Memory::Plain(Cell::default()),
            _ => Memory::Keyed(Box::new((Table::new(plan.layout.clone(), Cell::default()), FIRST_SWEEP))),
        };
        self.all.iter().map(memory).collect()
    }

    /// When a slice next forgets something, and so may come to be freed.
    pub fn deadline(&self, memories: &Memories) -> Option<Time> {
        let deadline = |(plan, memory): (&Plan, &Memory)| {
            if let Memory::Plain(cell) = memory { cell.deadline(plan.bounds) } else { None }
        };
        self.all.iter().zip(memories).filter_map(deadline).min()
    }

    pub fn expire(&self, memories: &mut Memories, now: Time) {
        for (plan, memory) in self.all.iter().zip(memories).filter(|(plan, _)| !plan.counts_steps) {
            if let Memory::Plain(cell) = memory {
                cell.expire(plan.bounds, now);
            }
        }
    }
}

impl Evaluator<'_> {
    /// What a past operator remembers for the values in scope.
    pub fn recall(&mut self, id: NodeId) -> bool {
        if let Some(sleep) = &mut self.sleep {
            sleep.stay_awake();
            return false;
        }
        match self.plans.of_node[id.0].as_ref().expect("each past operator that is reached has a plan") {
            Source::Table(reference) => match self.plans.all[reference.plan] {
                Plan { bounds: Interval::ANY, .. } | Plan { counts_steps: true, .. } => {
                    self.read(reference, Cell::is_set)
                }
                Plan { bounds, .. } => {
                    let now = self.moment.time;
                    self.read(reference, |cell| cell.holds(bounds, now))
                }
            },
            Source::Order { earlier, later, link } => self.is_in_order(earlier, later, *link),
        }
    }

    fn is_in_order(&mut self, earlier: &Reference, later: &Reference, link: Link) -> bool {
        let [of_earlier, of_later] = [earlier, later].map(|side| bits(side.variables.iter().copied()));
        let open = self.open_among(of_earlier | of_later);
        let fits = |earlier: Option<Time>, later: Time| match link {
            Link::Once => earlier.is_some_and(|earlier| earlier <= later),
            Link::PreviousOnce => earlier.is_some_and(|earlier| earlier < later),
            Link::Unbroken => earlier.is_none_or(|earlier| earlier <= later),
        };
        if breadth(of_earlier, open) < breadth(of_later, open) {
            let earlier = self.read(earlier, Cell::only);
            fits(earlier, Time(i64::MAX))
                && self.read(later, |cell| cell.only().is_some_and(|later| fits(earlier, later)))
        } else {
            self.read(later, Cell::only).is_some_and(|later| self.read(earlier, |cell| fits(cell.only(), later)))
        }
    }

    /// Asks a question of the cell for the values in scope. Each row with another answer is a split.
    #[inline]
    fn read<T: PartialEq>(&mut self, Reference { plan, variables }: &Reference, ask: impl Fn(&Cell) -> T) -> T {
        let (layout, scope) = (&self.plans.all[*plan].layout, &mut *self.scope);
        let table = match &mut self.memories[*plan] {
            Memory::Plain(cell) => return ask(cell),
            Memory::Keyed(keyed) => &mut keyed.0,
        };
        let (mut key, mut open) = (Key::default(), 0);
        for (slot, &variable) in variables.iter().enumerate() {
            match scope.get(variable) {
                value if value.generic_of().is_some() => open |= 1 << slot,
                value => key.set(slot, value),
            }
        }
        for (slot, &(left, right)) in (variables.len()..).zip(layout.pairs.iter()) {
            if scope.equal(scope.get(variables[left]), scope.get(variables[right])) {
                key.set(slot, Atom::TRUE);
            }
        }
        layout.complete(&mut key);
        let answer = ask(table.entry(table.owner(&key)));
        if open != 0 {
            table.agreeing_entries(
                &key,
                EVERYTHING,
                &Cells,
                |mask| mask & open != 0,
                |mask, _, values, cell| {
                    if ask(cell) != answer {
                        let split = |slot: usize| Some((scope.get(variables[slot]).generic_of()?, values[slot]));
                        let outermost = slots(mask & open).filter_map(split).min();
                        scope.splits.extend(outermost);
                    }
                },
            );
        }
        answer
    }
}
