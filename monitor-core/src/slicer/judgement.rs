//! Puts the verdicts of slices together by a property's quantifiers, counting the values that are yet to come.

use language::property::Quantifier;

use super::domains::Domains;
use super::{Plan, Slice};
use crate::Verdict::{self, False, PresumablyFalse, PresumablyTrue, True};
use crate::atom::Atom;
use crate::body::Body;
use crate::table::{Key, Row, Table};

pub const WHOLE: u64 = 1_000_000;

pub struct Judgement<'a, B: Body> {
    pub plan: &'a Plan<B>,
    pub table: &'a Table<Slice<B::State>>,
    pub domains: &'a Domains,
}

/// The verdicts for the values of one variable.
#[derive(Default)]
struct Tally {
    seen: u64,
    certainly_true: u64,
    leaning_true: u64,
    certainly_false: u64,
    /// Whether a value that is yet to come can end otherwise than true, and than false.
    may_come_untrue: bool,
    may_come_unfalse: bool,
}

impl Tally {
    fn count(&mut self, verdict: Verdict, values: u64) {
        self.seen += values;
        self.certainly_true += if verdict == True { values } else { 0 };
        self.leaning_true += if leans_true(verdict) { values } else { 0 };
        self.certainly_false += if verdict == False { values } else { 0 };
    }

    fn expect(&mut self, verdict: Verdict) {
        self.may_come_untrue |= verdict != True;
        self.may_come_unfalse |= verdict != False;
    }

    fn verdict(&self, quantifier: Quantifier) -> Verdict {
        let is_enough = |values: u64| is_enough(quantifier, values, self.seen);
        let needs_all = quantifier == Quantifier::Each || quantifier == Quantifier::AtLeast(WHOLE as u32);
        let needs_no_more = matches!(quantifier, Quantifier::Some | Quantifier::AtLeast(0));
        if is_enough(self.certainly_true) && (needs_no_more || !self.may_come_untrue) {
            True
        } else if !is_enough(self.seen - self.certainly_false) && (needs_all || !self.may_come_unfalse) {
            False
        } else if is_enough(self.leaning_true) {
            PresumablyTrue
        } else {
            PresumablyFalse
        }
    }
}

/// Whether a quantifier holds if the rest does for so many of the values that were seen.
pub fn is_enough(quantifier: Quantifier, values: u64, seen: u64) -> bool {
    match quantifier {
        Quantifier::Each => values == seen,
        Quantifier::Some => values > 0,
        Quantifier::AtLeast(share) => values * WHOLE >= u64::from(share) * seen,
    }
}

pub fn leans_true(verdict: Verdict) -> bool {
    !matches!(verdict, False | PresumablyFalse)
}

impl<B: Body> Judgement<'_, B> {
    /// The verdict for the values that `key` has before `level`. `rows` are those that agree with them. A variable
    /// there that has no value stands for all those that no row has.
    pub fn verdict(&self, level: usize, key: &mut Key, rows: &[Row]) -> Verdict {
        let Some(&quantifier) = self.plan.property.quantifiers.get(level) else {
            return self.of_row(self.owner(key, rows));
        };
        self.tally(level, key, rows).verdict(quantifier)
    }

    /// For how many values of the variable at `level` the rest holds as things stand, and how many there are.
    pub fn counts(&self, level: usize, key: &mut Key, rows: &[Row]) -> (u64, u64) {
        let tally = self.tally(level, key, rows);
        (tally.leaning_true, tally.seen)
    }

    fn tally(&self, level: usize, key: &mut Key, rows: &[Row]) -> Tally {
        let (mut tally, mut special) = (Tally::default(), 0);
        let shared = self.each_special(level, key, rows, |key, value, rows| {
            let verdict = self.verdict(level + 1, key, rows);
            if self.domains.has(level, value) {
                special += 1;
                tally.count(verdict, 1);
            } else {
                tally.expect(verdict);
            }
        });
        let others = self.verdict(level + 1, key, &shared);
        tally.count(others, self.domains.of(level).len().saturating_sub(special) as u64);
        tally.expect(others);
        // A value that is yet to come may be that of another variable.
        if !self.plan.layout.pairs.is_empty() && rows.iter().any(|&row| self.of_row(row) != others) {
            tally.expect(PresumablyTrue);
        }
        tally
    }

    /// Finds the bindings of the leading `for each` variables that extend `key` and have a verdict that `is_bad`.
    pub fn each_bad(
        &self,
        level: usize,
        key: &mut Key,
        rows: &[Row],
        is_bad: fn(Verdict) -> bool,
        found: &mut impl FnMut(&Key, &[Row]),
    ) {
        if self.plan.property.quantifiers[level] != Quantifier::Each {
            if is_bad(self.verdict(level, key, rows)) {
                found(key, rows);
            }
        } else if let Some(value) = key.get(level) {
            if self.domains.has(level, value) {
                self.each_bad(level + 1, key, rows, is_bad, found);
            }
        } else {
            let mut special = foldhash::HashSet::default();
            let shared = self.each_special(level, key, rows, |key, value, rows| {
                special.insert(value);
                self.each_bad(level, key, rows, is_bad, found);
            });
            if special.len() < self.domains.of(level).len()
                || special.iter().any(|&value| !self.domains.has(level, value))
            {
                let is_worth_trying = is_bad(self.verdict(level + 1, &mut key.clone(), &shared));
                for value in self.domains.of(level).filter(|value| is_worth_trying && !special.contains(value)) {
                    key.set(level, value);
                    self.each_bad(level + 1, key, &shared, is_bad, found);
                }
                key.set(level, Atom::UNBOUND);
            }
        }
    }

    /// Visits each value of a variable that may differ from the rest, with its rows. Returns the rows of the rest.
    fn each_special(
        &self,
        level: usize,
        key: &mut Key,
        rows: &[Row],
        mut visit: impl FnMut(&mut Key, Atom, &[Row]),
    ) -> Vec<Row> {
        let value_of = |row: &Row| self.table.values(*row)[level];
        let (shared, own): (Vec<_>, Vec<_>) = rows.iter().partition(|row| value_of(row) == Atom::UNBOUND);
        let mut own: Vec<_> = own.into_iter().map(|row| (value_of(&row), Some(row))).collect();
        let pairs = &self.plan.layout.pairs;
        if pairs.iter().any(|&(outer, _)| outer == level) {
            own.extend(self.domains.of(level).map(|value| (value, None)));
        }
        own.extend(pairs.iter().filter(|pair| pair.1 == level).filter_map(|&(outer, _)| Some((key.get(outer)?, None))));
        own.sort_unstable();
        let mut agreeing = shared.clone();
        for group in own.chunk_by(|one, other| one.0 == other.0) {
            agreeing.truncate(shared.len());
            agreeing.extend(group.iter().filter_map(|&(_, row)| row));
            key.set(level, group[0].0);
            visit(key, group[0].0, &agreeing);
        }
        key.set(level, Atom::UNBOUND);
        shared
    }

    fn owner(&self, key: &Key, rows: &[Row]) -> Row {
        let layout = &self.plan.layout;
        let fits = |row: &Row| {
            layout.pairs.iter().zip(&self.table.values(*row)[layout.own_slots()..]).all(|(&(left, right), &said)| {
                said == Atom::UNBOUND || said == Atom::truth(key.get(left).is_some() && key.get(left) == key.get(right))
            })
        };
        let size = |row: &Row| self.table.values(*row).iter().filter(|&&value| value != Atom::UNBOUND).count();
        rows.iter().copied().filter(fits).max_by_key(size).unwrap_or(Row::ROOT)
    }

    pub fn of_row(&self, row: Row) -> Verdict {
        let slice = self.table.entry(row);
        match self.plan.body.verdict(&slice.state) {
            Verdict::OutOfModel => PresumablyTrue,
            // Only a value that is yet to come can still be owed the debt: the row may also own bindings that never were.
            True if slice.debt != 0 => PresumablyTrue,
            verdict => verdict,
        }
    }
}
