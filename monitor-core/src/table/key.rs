//! Partial bindings, and which variables their slots stand for.

use std::sync::Arc;

use language::property::VariableId;

use crate::atom::Atom;

/// One bit for each slot.
pub type Mask = u16;

pub const MOST_SLOTS: usize = Mask::BITS as usize;

/// Values for some slots. It stands for every total binding that has them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    mask: Mask,
    values: [Atom; MOST_SLOTS],
}

impl Default for Key {
    fn default() -> Self {
        Self { mask: 0, values: [Atom::UNBOUND; MOST_SLOTS] }
    }
}

impl Key {
    pub fn of_values(values: &[Atom]) -> Self {
        let mut key = Self::default();
        key.overwrite(values.iter().copied());
        key
    }

    /// As [`Self::overwrite`], with a value from each source, where the mask that they make is known.
    #[inline(always)]
    pub fn replace(&mut self, mask: Mask, sources: &[usize], value: impl Fn(usize) -> Atom) {
        match *sources {
            [first] => self.values[0] = value(first),
            [first, second] => (self.values[0], self.values[1]) = (value(first), value(second)),
            _ => self.values.iter_mut().zip(sources).for_each(|(own, &source)| *own = value(source)),
        }
        self.mask = mask;
    }

    /// Replaces its first values, which must be all that it has.
    #[inline]
    pub fn overwrite(&mut self, values: impl Iterator<Item = Atom>) {
        let mut mask = 0;
        for (slot, (own, value)) in self.values.iter_mut().zip(values).enumerate() {
            *own = value;
            mask |= Mask::from(value != Atom::UNBOUND) << slot;
        }
        self.mask = mask;
    }

    #[inline]
    pub fn mask(&self) -> Mask {
        self.mask
    }

    #[inline]
    pub fn values(&self) -> &[Atom; MOST_SLOTS] {
        &self.values
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Option<Atom> {
        Some(self.values[slot]).filter(|&value| value != Atom::UNBOUND)
    }

    #[inline]
    pub fn set(&mut self, slot: usize, value: Atom) {
        self.values[slot] = value;
        self.mask = self.mask & !(1 << slot) | Mask::from(value != Atom::UNBOUND) << slot;
    }

    /// Gives a slot a value, unless it has another.
    #[inline]
    pub fn bind(&mut self, slot: usize, value: Atom) -> bool {
        let agrees = self.get(slot).is_none_or(|known| known == value);
        if agrees {
            self.set(slot, value);
        }
        agrees
    }

    /// Drops the values outside a mask.
    #[inline]
    pub fn keep(&mut self, mask: Mask) {
        slots(self.mask & !mask).for_each(|slot| self.values[slot] = Atom::UNBOUND);
        self.mask &= mask;
    }

    /// Whether it has all the values of `other`.
    pub fn extends(&self, other: &Self) -> bool {
        slots(other.mask).all(|slot| self.values[slot] == other.values[slot])
    }
}

/// The slots of a mask.
#[inline]
pub fn slots(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let slot = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        slot
    })
}

/// What the slots of a table's keys stand for.
///
/// A key cannot say that two variables are equal without giving their value. So each pair that is ever compared has a
/// slot too, after those of the variables, for whether they are equal.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The variable of each slot.
    pub variables: Arc<[VariableId]>,
    /// For each of the last slots, the two that it compares.
    pub pairs: Arc<[(usize, usize)]>,
}

impl Layout {
    /// How many slots are not those of pairs.
    pub fn own_slots(&self) -> usize {
        self.variables.len() - self.pairs.len()
    }

    pub fn total(&self) -> Mask {
        ((1_u32 << self.variables.len()) - 1) as Mask
    }

    pub fn slot_of(&self, variable: VariableId) -> Option<usize> {
        self.variables.iter().position(|&own| own == variable)
    }

    /// Fills in each pair whose values are both there. False if the key says otherwise of one.
    #[inline]
    pub fn complete(&self, key: &mut Key) -> bool {
        self.pairs.iter().enumerate().all(|(index, &(left, right))| match key.get(left).zip(key.get(right)) {
            Some((left, right)) => key.bind(self.own_slots() + index, Atom::truth(left == right)),
            None => true,
        })
    }

    /// A key with more values, unless they contradict it.
    pub fn extend(&self, key: &Key, values: impl IntoIterator<Item = (usize, Atom)>) -> Option<Key> {
        let mut key = key.clone();
        (values.into_iter().all(|(slot, value)| key.bind(slot, value)) && self.complete(&mut key)).then_some(key)
    }

    /// The key with the values of both.
    pub fn join(&self, one: &Key, other: &Key) -> Option<Key> {
        self.extend(one, slots(other.mask).map(|slot| (slot, other.values[slot])))
    }
}
