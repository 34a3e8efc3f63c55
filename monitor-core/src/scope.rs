//! The values of a property's variables while one slice steps.

use language::property::VariableId;

use crate::aggregate::Tally;
use crate::atom::Atom;
use crate::table::{Key, Layout, MOST_SLOTS};
use crate::{Refused, Time};

/// A variable may have its generic value, which is unlike any other. An answer that rests on that is recorded as a
/// *split*: the value for which the question must be asked again.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    values: Vec<Atom>,
    /// Each has a variable, after the property's own, for whether the two are equal.
    pairs: Vec<(VariableId, VariableId)>,
    /// One bit for each variable whose `forall` was last false.
    pub refuting: u64,
    pub splits: Vec<(VariableId, Atom)>,
    /// The time of the first record that its slices have had.
    pub begun: Time,
    /// Those of the aggregates that are the same in all of its slices.
    pub tallies: Box<[Tally]>,
    /// Whether the present event has given an aggregate something that is no number.
    pub has_no_number: bool,
}

impl Scope {
    pub fn new(variables: usize) -> Self {
        Self { values: vec![Atom::UNBOUND; variables], ..Self::default() }
    }

    /// A layout for keys of these variables, of which those that `are_compared` may be compared with each other.
    pub fn layout(
        &mut self,
        variables: &[VariableId],
        are_compared: impl Fn(VariableId, VariableId) -> bool,
    ) -> Result<Layout, Refused> {
        let every_pair = (0..variables.len()).flat_map(|right| (0..right).map(move |left| (left, right)));
        let pairs: Vec<_> =
            every_pair.filter(|&(left, right)| are_compared(variables[left], variables[right])).collect();
        if variables.len() + pairs.len() > MOST_SLOTS {
            return Err(Refused::ComparedVariables);
        }
        let of_pairs = pairs.iter().map(|&(left, right)| {
            self.pair(variables[left], variables[right]).unwrap_or_else(|| {
                self.pairs.push((variables[left], variables[right]));
                self.values.push(Atom::UNBOUND);
                VariableId(self.values.len() - 1)
            })
        });
        Ok(Layout { variables: variables.iter().copied().chain(of_pairs).collect(), pairs: pairs.into() })
    }

    fn pair(&self, left: VariableId, right: VariableId) -> Option<VariableId> {
        let position = self.pairs.iter().position(|&pair| pair == (left, right) || pair == (right, left))?;
        Some(VariableId(self.values.len() - self.pairs.len() + position))
    }

    #[inline]
    pub fn get(&self, variable: VariableId) -> Atom {
        self.values[variable.0]
    }

    #[inline]
    pub fn set(&mut self, variable: VariableId, value: Atom) {
        self.values[variable.0] = value;
    }

    /// Sets a value that was stored earlier. If it was another variable's generic one, it is now that variable's.
    #[inline]
    pub fn restore(&mut self, variable: VariableId, stored: Atom) {
        self.set(variable, self.resolve(stored));
    }

    #[inline]
    pub fn resolve(&self, stored: Atom) -> Atom {
        stored.generic_of().map_or(stored, |other| self.get(other))
    }

    #[inline]
    pub fn load(&mut self, layout: &Layout, key: &Key) {
        for (slot, &variable) in layout.variables.iter().enumerate() {
            self.set(variable, key.get(slot).unwrap_or(Atom::generic(variable)));
        }
    }

    pub fn values(&self) -> &[Atom] {
        &self.values
    }

    #[inline]
    pub fn equal(&mut self, left: Atom, right: Atom) -> bool {
        if left == right {
            return true;
        }
        // Generic values sort last, and those of inner variables after those of outer ones.
        let (outer, inner) = (left.min(right), left.max(right));
        let Some(variable) = inner.generic_of() else { return false };
        let pair = outer.generic_of().and_then(|other| self.pair(other, variable));
        match pair.map(|pair| (pair, self.get(pair))) {
            Some((_, Atom::TRUE)) => return true,
            Some((pair, value)) if value != Atom::UNBOUND => self.splits.push((pair, Atom::TRUE)),
            _ => self.splits.push((variable, outer)),
        }
        false
    }

    /// Hands over the splits from position `start` on that `take` accepts, and leaves the others to outer variables.
    #[inline]
    pub fn take_splits(&mut self, start: usize, mut take: impl FnMut(VariableId, Atom) -> bool) {
        let mut kept = start;
        for index in start..self.splits.len() {
            let (variable, value) = self.splits[index];
            if !take(variable, value) {
                self.splits[kept] = (variable, value);
                kept += 1;
            }
        }
        self.splits.truncate(kept);
    }

    /// Hands over the splits of a layout's variables, by slot.
    #[inline]
    pub fn take_splits_of(&mut self, start: usize, layout: &Layout, splits: &mut Vec<(usize, Atom)>) {
        self.take_splits(start, |variable, value| {
            layout.slot_of(variable).map(|slot| splits.push((slot, value))).is_some()
        });
    }
}
