//! Bounds the work on a module's DWARF by the size of its files.
//!
//! Crafted units and entries can all refer to one long table, list or string, or to each other. Once they have used
//! up the budget, every read fails, and the DWARF counts as damaged from then on.

use std::cell::Cell;
use std::rc::Rc;

/// A step is about one number that is read. Entries, strings and lists are rightly read many times.
const STEPS_PER_BYTE: usize = 64;
/// Tables of abbreviations and lines are kept once they are read, and take far more memory than bytes.
const TABLE_STEPS_PER_BYTE: usize = 4;
const STEPS_FOR_ANY_FILE: usize = 1 << 20;
/// Any number of questions may be asked, so each brings steps of its own.
const STEPS_PER_QUESTION: usize = 1 << 18;

#[derive(Debug)]
pub(crate) struct Account {
    /// Negative for good once it is overdrawn.
    left: Cell<isize>,
    most: Cell<isize>,
    steps_per_byte: usize,
}

#[derive(Clone)]
pub(crate) struct Budget {
    pub general: Rc<Account>,
    pub tables: Rc<Account>,
}

impl Account {
    fn new(steps_per_byte: usize, steps: usize) -> Rc<Self> {
        Rc::new(Self { left: Cell::new(steps as isize), most: Cell::new(steps as isize), steps_per_byte })
    }

    pub fn allow_for(&self, bytes: usize) {
        self.most.update(|most| most.saturating_add_unsigned(bytes * self.steps_per_byte));
        self.refill(bytes * self.steps_per_byte);
    }

    #[inline]
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.left.update(|left| left.saturating_sub_unsigned(steps));
        (!self.is_overdrawn()).then_some(())
    }

    #[inline]
    pub fn is_overdrawn(&self) -> bool {
        self.left.get() < 0
    }

    fn refill(&self, steps: usize) {
        if !self.is_overdrawn() {
            self.left.update(|left| left.saturating_add_unsigned(steps).min(self.most.get()));
        }
    }
}

impl Default for Budget {
    fn default() -> Self {
        let general = Account::new(STEPS_PER_BYTE, STEPS_FOR_ANY_FILE);
        Self { general, tables: Account::new(TABLE_STEPS_PER_BYTE, STEPS_FOR_ANY_FILE / 16) }
    }
}

impl Budget {
    /// For work that reads nothing.
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.general.spend(steps)
    }

    pub fn is_spent(&self) -> bool {
        self.general.is_overdrawn() || self.tables.is_overdrawn()
    }

    /// Before a question about all of a module. Few of those are asked, whatever it holds.
    pub fn renew(&self) {
        self.general.refill(usize::MAX);
        self.tables.refill(usize::MAX);
    }

    /// What is found as the budget ends may be wrong. The question is then put again, and must use no DWARF.
    pub fn answer<T>(&self, mut question: impl FnMut() -> T) -> T {
        self.general.refill(STEPS_PER_QUESTION);
        let was_spent = self.is_spent();
        let answer = question();
        if self.is_spent() == was_spent { answer } else { question() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_questions_never_end_it_and_nothing_revives_it() {
        let budget = Budget::default();
        assert!((0..1000).all(|_| budget.answer(|| budget.spend(STEPS_PER_QUESTION)).is_some()));
        let mut answers = ["in part", "without DWARF"].into_iter();
        assert_eq!(budget.answer(|| (budget.spend(usize::MAX), answers.next())).1, Some("without DWARF"));
        budget.renew();
        budget.general.allow_for(1 << 30);
        assert!(budget.is_spent());
    }
}
