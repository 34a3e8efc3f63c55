//! Changes the entries of all bindings that an event concerns, at a cost that depends only on how many rows change.
//!
//! A step is tried on a partial key as if its missing values were unlike any other. Where that decides something, the
//! step names the value that would have made a difference, and the key with that value is tried too.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{EVERYTHING, Group, Judge, Key, LIKENESSES, Mask, Row, Table, Topics, UNLIKE_ANY};
use crate::atom::Atom;
use crate::shedding::claim;

/// About what a key takes while it is tried: in the queue, among those that have been tried, and as a row.
const TRIAL_BYTES: usize = 4 * size_of::<Key>();

/// Only bindings that extend a seed's key can change, and only if their entry cares about one of its topics.
#[derive(Clone, Debug, Default)]
pub struct Seed {
    pub key: Key,
    pub topics: Topics,
}

/// What an event does to an entry.
pub trait Change<E>: Judge<E> {
    /// Adds to `splits` each slot and value that would have changed the result. Returns whether the key must have a row
    /// until the next [`Table::prune`] even if its entry stays the same.
    fn step(&mut self, key: &Key, entry: &mut E, splits: &mut Vec<(usize, Atom)>) -> bool;

    /// Puts the keys of total rows in the order in which they must step, by a rank. `None` if any will do.
    fn rank(&self, _values: &[Atom]) -> Option<Vec<u64>> {
        None
    }
}

/// Keys to try, each with whether it needs a row in any case.
type Queue = Vec<(Key, bool)>;

impl<E: Clone + Default> Table<E> {
    /// Steps every binding that the seeds concern. Rows that have become needless may stay until [`Self::prune`].
    #[inline(always)]
    pub fn update(&mut self, seeds: &[Seed], change: &mut impl Change<E>) {
        match seeds {
            [seed] if seed.key.mask() == self.total => self.update_total(&seed.key, change),
            _ => self.update_many(seeds, change),
        }
    }

    /// The usual case, in which the key is hashed and looked for once.
    #[inline(always)]
    pub fn update_total(&mut self, key: &Key, change: &mut impl Change<E>) {
        let Self { keys, entries, groups, touched, .. } = self;
        let [Group { mask, rows, indexes }] = &mut groups[..] else { return self.update_among_partial(key, change) };
        if *mask != key.mask() {
            return self.update_among_partial(key, change);
        }
        let hash = keys.hash(key.values(), *mask);
        let (root, others) = entries.split_first_mut().expect("there is a root");
        let Ok(found) = rows.find_entry(hash, |&row| keys.agrees(row, key.values(), *mask)) else {
            let mut entry = root.clone();
            change.step(key, &mut entry, &mut Vec::new());
            if !change.same(key, &entry, root) {
                self.insert_into(0, hash, key, entry, change);
            }
            return;
        };
        let (row, entry) = (*found.get(), &mut others[found.get().index() - 1]);
        let interests =
            |change: &_, entry: &E| if indexes.is_empty() { 0 } else { Judge::interests(change, entry) | EVERYTHING };
        let before = interests(&*change, entry);
        change.step(key, entry, &mut Vec::new());
        let is_needless = change.same(key, entry, root);
        let after = if is_needless { 0 } else { interests(&*change, entry) };
        indexes.iter_mut().for_each(|index| index.follow(keys, row, before, after));
        if is_needless {
            found.remove();
            keys.remove(row);
            *entry = E::default();
        } else {
            touched.push(row);
        }
    }

    #[inline(never)]
    fn update_among_partial(&mut self, key: &Key, change: &mut impl Change<E>) {
        if let Some(row) = self.find(key) {
            return self.step_total(row, key, change);
        }
        let parent = self.entry(self.ancestors(key).next().map_or(Row::ROOT, |(_, row)| row));
        let mut entry = parent.clone();
        change.step(key, &mut entry, &mut Vec::new());
        if !change.same(key, &entry, parent) {
            self.insert(key, entry, change);
        }
    }

    /// No key inherits from a total one, and none of its values is missing, so it can change in place.
    #[inline]
    fn step_total(&mut self, row: Row, key: &Key, change: &mut impl Change<E>) {
        let entry = &mut self.entries[row.index()];
        let before = change.interests(entry) | EVERYTHING;
        change.step(key, entry, &mut Vec::new());
        if self.is_needless(row, key, change) {
            self.remove(row, key, before);
        } else {
            self.changed(row, key, before, change);
        }
    }

    fn update_many(&mut self, seeds: &[Seed], change: &mut impl Change<E>) {
        let (total, mut totals, mut partials) = (self.total, SmallVec::<[Row; 8]>::new(), Vec::new());
        for (index, Seed { key, topics }) in seeds.iter().enumerate() {
            let visit =
                |mask, row, _: &[Atom]| if mask == total { totals.push(row) } else { partials.push((row, index)) };
            self.agreeing(key, *topics, change, |_| true, visit);
        }
        if totals.is_empty() && partials.is_empty() {
            return;
        } else if seeds.len() > 1 {
            totals.sort_unstable();
            totals.dedup();
        }
        if totals.len() > 1 && change.rank(self.values(totals[0])).is_some() {
            totals.sort_by_cached_key(|&row| change.rank(self.values(row)));
        }
        if self.is_large() {
            self.warm_rows(&totals, |entry| change.interests(entry));
        }
        let mut key = Key::default();
        for row in totals {
            key.overwrite(self.values(row).iter().copied());
            if partials.is_empty() {
                self.step_total(row, &key, change);
            } else {
                // Its parent has yet to change, so it is too early to say whether it is needed.
                self.rewrite(row, change, |change, entry| _ = change.step(&key, entry, &mut Vec::new()));
            }
        }
        if !partials.is_empty() {
            claim(partials.len() * TRIAL_BYTES);
            let joined =
                partials.into_iter().filter_map(|(row, seed)| self.layout.join(&self.key(row), &seeds[seed].key));
            self.explore(joined.map(|key| (key, false)).collect(), seeds, change);
        }
    }

    /// Gives keys rows of their own, with the entries that they have now.
    pub fn separate(&mut self, keys: impl Iterator<Item = Key>, judge: &impl Judge<E>) {
        let keys = keys.inspect(|_| claim(TRIAL_BYTES));
        self.explore(keys.map(|key| (key, true)).collect(), &[], &mut Unchanged(judge));
    }

    fn explore(&mut self, mut queue: Queue, seeds: &[Seed], change: &mut impl Change<E>) {
        // For each row that has been written, its old entry; `None` if it is new.
        let (mut tried, mut written) = (HashMap::default(), HashMap::<Row, Option<E>>::default());
        let (layout, mut splits) = (self.layout.clone(), Vec::new());
        self.is_untidy = true;
        while let Some((key, is_needed)) = queue.pop() {
            claim(TRIAL_BYTES * if tried.len() == tried.capacity() { tried.len() } else { 1 });
            let own = self.find(&key);
            let is_done = |&was_kept: &bool| was_kept || !is_needed || own.is_some();
            if own.is_some() && key.mask() == self.total || tried.get(&key).is_some_and(is_done) {
                continue;
            }
            let old_entry = |row| written.get(&row).map_or(Some(self.entry(row)), Option::as_ref);
            let rows = own.into_iter().chain(self.ancestors(&key).map(|(_, row)| row)).chain([Row::ROOT]);
            let old = { rows }.find_map(old_entry).expect("the root is never new");
            let mut entry = old.clone();
            let is_kept = change.step(&key, &mut entry, &mut splits)
                || is_needed && own.is_none()
                || !change.same(&key, &entry, old);
            // What differs from a key that has changed must not inherit the change.
            let by_split = splits.drain(..).filter_map(|split| layout.extend(&key, [split]));
            let by_seed =
                seeds.iter().filter(|seed| !key.extends(&seed.key)).filter_map(|seed| layout.join(&key, &seed.key));
            queue.extend(by_split.chain(by_seed).map(|larger| (larger, is_kept)));
            if is_kept {
                let (row, old) = match own {
                    Some(row) => (row, Some(self.rewrite(row, change, |_, old| std::mem::replace(old, entry)))),
                    None => (self.insert(&key, entry, change), None),
                };
                written.insert(row, old);
                self.join_with_unlike(row, &key, change, &mut queue);
            }
            tried.insert(key, is_kept);
        }
    }

    /// A binding that extends both a row and one with another entry needs a row of its own.
    fn join_with_unlike(&mut self, row: Row, key: &Key, judge: &impl Judge<E>, queue: &mut Queue) {
        let (own, mut others) = (key.mask(), Vec::new());
        let unlike = LIKENESSES & !judge.interests(self.entry(row)) | UNLIKE_ANY;
        self.agreeing(
            key,
            unlike,
            judge,
            |mask| mask & own != mask && mask & own != own,
            |_, other, _| others.push(other),
        );
        others.retain(|&other| !judge.same(key, self.entry(row), self.entry(other)));
        claim(others.len() * TRIAL_BYTES);
        queue.extend(others.into_iter().filter_map(|other| Some((self.layout.join(key, &self.key(other))?, true))));
    }

    /// Changes the entry of one row, and so of all the bindings that it owns.
    pub fn rewrite<J: Judge<E>, T>(&mut self, row: Row, judge: &mut J, change: impl FnOnce(&mut J, &mut E) -> T) -> T {
        let entry = &mut self.entries[row.index()];
        let before = judge.interests(entry) | EVERYTHING;
        let result = change(judge, entry);
        self.is_untidy = true;
        self.changed(row, &self.key(row), before, judge);
        result
    }

    #[inline]
    fn changed(&mut self, row: Row, key: &Key, before: Topics, judge: &impl Judge<E>) {
        let after = judge.interests(self.entry(row)) | EVERYTHING;
        if after != before {
            self.reindex(row, key.mask(), before, after);
        }
        self.touched.push(row);
    }

    /// Removes the touched rows that say nothing new.
    #[inline]
    pub fn prune(&mut self, judge: &impl Judge<E>) {
        if std::mem::take(&mut self.is_untidy) {
            self.remove_needless(judge);
        }
    }

    fn remove_needless(&mut self, judge: &impl Judge<E>) {
        let mut touched = std::mem::take(&mut self.touched);
        touched.sort_unstable_by_key(|&row| {
            (self.values(row).iter().filter(|&&value| value != Atom::UNBOUND).count(), row)
        });
        touched.dedup();
        touched.retain(|&row| {
            let key = self.key(row);
            if self.has(row) && self.is_needless(row, &key, judge) {
                self.remove(row, &key, judge.interests(self.entry(row)));
            }
            self.has(row)
        });
        self.touched = touched;
    }

    #[inline]
    fn is_needless(&self, row: Row, key: &Key, judge: &impl Judge<E>) -> bool {
        let (mut parents, is_like) =
            (SmallVec::<[Mask; 4]>::new(), |other| judge.same(key, self.entry(row), self.entry(other)));
        row != Row::ROOT
            && self.ancestors(key).chain([(0, Row::ROOT)]).all(|(mask, ancestor)| {
                let is_hidden = parents.iter().any(|parent| mask & !parent == 0);
                parents.extend((!is_hidden).then_some(mask));
                is_hidden || is_like(ancestor)
            })
    }
}

struct Unchanged<'a, J>(&'a J);

impl<E, J: Judge<E>> Judge<E> for Unchanged<'_, J> {
    fn same(&self, key: &Key, own: &E, inherited: &E) -> bool {
        self.0.same(key, own, inherited)
    }

    fn interests(&self, entry: &E) -> Topics {
        self.0.interests(entry)
    }
}

impl<E, J: Judge<E>> Change<E> for Unchanged<'_, J> {
    fn step(&mut self, _: &Key, _: &mut E, _: &mut Vec<(usize, Atom)>) -> bool {
        false
    }
}
