//! The slices of a property in one process. Each begins with the first event that has all of its values.

use foldhash::HashMap;
use indexmap::IndexMap;
use language::property::PatternId;
use smallvec::{SmallVec, smallvec};

use super::contexts::Contexts;
use crate::atom::Atom;
use crate::body::Moment;
use crate::shedding::hashed;

/// Below this many, no slice is forgotten.
const FEWEST_SWEPT: usize = 1 << 15;

/// A value for each variable, which may be [`Atom::UNBOUND`].
pub type Key = SmallVec<[Atom; 2]>;

pub struct Population<S> {
    pub slices: IndexMap<Key, S, foldhash::fast::RandomState>,
    /// The slices that each partial binding of a pattern that spreads is a part of.
    by_part: HashMap<Key, Vec<usize>>,
    next_sweep: usize,
}

impl<S> Default for Population<S> {
    fn default() -> Self {
        Self { slices: IndexMap::default(), by_part: HashMap::default(), next_sweep: FEWEST_SWEPT }
    }
}

impl<S> Population<S> {
    /// Gives `step` each slice that an event is in, and its symbol there.
    #[inline]
    pub fn step(
        &mut self,
        contexts: &Contexts,
        moment: &Moment<'_>,
        mut begin: impl FnMut() -> S,
        mut step: impl FnMut(&mut S, usize),
    ) {
        let (mut matches, mut touched) = (SmallVec::<[(PatternId, Key); 2]>::new(), SmallVec::<[usize; 4]>::new());
        for matcher in contexts.alphabet.of_event(moment.event).iter().filter(|it| it.admits(moment.arguments)) {
            let mut key: Key = smallvec![Atom::UNBOUND; contexts.variables];
            matcher.variables.iter().for_each(|&(position, variable)| key[variable.0] = moment.arguments[position]);
            if !key.contains(&Atom::UNBOUND) {
                touched
                    .push(self.slices.get_index_of(&key).unwrap_or_else(|| self.add(contexts, key.clone(), begin())));
            } else if contexts.spreads[matcher.id.0] {
                touched.extend(self.by_part.get(&key).into_iter().flatten().copied());
            }
            matches.push((matcher.id, key));
        }
        if matches.len() > 1 {
            touched.sort_unstable();
            touched.dedup();
        }
        for index in touched {
            let Some((key, slice)) = self.slices.get_index_mut(index) else { continue };
            let is_in = |part: &Key| part.iter().zip(key).all(|(own, its)| own == its || *own == Atom::UNBOUND);
            let patterns: SmallVec<[_; 4]> = matches.iter().filter(|(_, part)| is_in(part)).map(|it| it.0).collect();
            contexts.symbol(&patterns).into_iter().for_each(|symbol| step(slice, symbol));
        }
    }

    fn add(&mut self, contexts: &Contexts, key: Key, slice: S) -> usize {
        let index = self.slices.len();
        for matcher in contexts.alphabet.matchers.iter().filter(|matcher| contexts.spreads[matcher.id.0]) {
            let value = |(slot, &value)| if matcher.mask >> slot & 1 == 1 { value } else { Atom::UNBOUND };
            let slices = self.by_part.entry(key.iter().enumerate().map(value).collect()).or_default();
            slices.extend((slices.last() != Some(&index)).then_some(index));
        }
        self.slices.insert(key, slice);
        index
    }

    /// Now and then, forgets the slices that are over. `is_over` also gets how many events count as a long silence.
    #[inline]
    pub fn sweep(&mut self, contexts: &Contexts, mut is_over: impl FnMut(&Key, &mut S, u64) -> bool) {
        if self.slices.len() < self.next_sweep {
            return;
        }
        let Self { slices, next_sweep, .. } = std::mem::take(self);
        for (key, mut slice) in slices {
            if !is_over(&key, &mut slice, next_sweep as u64) {
                self.add(contexts, key, slice);
            }
        }
        self.next_sweep = FEWEST_SWEPT.max(2 * self.slices.len());
    }

    pub fn bytes(&self, of_slice: impl Fn(&S) -> usize) -> usize {
        let tables = hashed::<usize>(self.slices.capacity()) + hashed::<(Key, [usize; 7])>(self.by_part.capacity());
        tables + self.slices.values().map(|slice| size_of::<(u64, Key, S)>() + of_slice(slice)).sum::<usize>()
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.slices.keys().flatten().copied().for_each(hold);
    }
}
