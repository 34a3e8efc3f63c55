//! A finding takes many times the memory of its slice, and a million slices may fail at once.

use std::collections::BTreeMap;

/// Lets only so many findings of each property wait to be taken, and counts the rest.
#[derive(Clone, Default)]
pub struct Ration {
    most: Option<usize>,
    /// By property.
    waiting: BTreeMap<usize, usize>,
    unlisted: BTreeMap<usize, u64>,
}

impl Ration {
    pub fn of(most: usize) -> Self {
        Self { most: Some(most), ..Self::default() }
    }

    /// Whether a finding is only counted, because so many are before it.
    #[inline]
    pub fn turns_away(&mut self, property: usize, before: usize) -> bool {
        let is_full = self.most.is_some_and(|most| before >= most);
        if is_full {
            *self.unlisted.entry(property).or_default() += 1;
        }
        is_full
    }

    /// Likewise, by those that wait.
    #[inline]
    pub fn is_spent(&mut self, property: usize) -> bool {
        self.turns_away(property, self.waiting.get(&property).copied().unwrap_or(0))
    }

    pub fn spend(&mut self, property: usize) {
        if self.most.is_some() {
            *self.waiting.entry(property).or_default() += 1;
        }
    }

    /// Those that waited have been taken.
    pub fn renew(&mut self) {
        self.waiting.clear();
    }

    pub fn take_unlisted(&mut self) -> Vec<(usize, u64)> {
        std::mem::take(&mut self.unlisted).into_iter().collect()
    }
}
