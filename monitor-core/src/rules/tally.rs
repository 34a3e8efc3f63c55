//! Judges `for some` and `for at least` at the end, from the values that were seen and the bindings that failed.

use std::collections::BTreeSet;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use language::property::Quantifier;

use crate::alphabet::Matcher;
use crate::atom::Atom;
use crate::shedding::{hashed, sorted};
use crate::slicer::is_enough;

#[derive(Clone)]
pub struct Tally {
    quantifiers: Vec<Quantifier>,
    /// By variable.
    seen: Vec<IndexSet<Atom, RandomState>>,
    failed: BTreeSet<Vec<Atom>>,
}

/// A binding of the leading `for each` variables that fails, with how many values of the next succeed, of how many.
pub type Shortfall = (Vec<Atom>, u64, u64);

impl Tally {
    /// `None` if every failure is a violation by itself.
    pub fn new(quantifiers: &[Quantifier]) -> Option<Self> {
        quantifiers.iter().any(|&quantifier| quantifier != Quantifier::Each).then(|| Self {
            quantifiers: quantifiers.into(),
            seen: vec![IndexSet::default(); quantifiers.len()],
            failed: BTreeSet::new(),
        })
    }

    pub fn bytes(&self) -> usize {
        let seen = self.seen.iter().map(|seen| seen.len() * size_of::<[u64; 2]>() + hashed::<usize>(seen.capacity()));
        seen.sum::<usize>() + sorted::<[Atom; 5]>(self.failed.len())
    }

    pub fn see(&mut self, matchers: &[Matcher], arguments: &[Atom]) {
        let places = matchers.iter().filter(|matcher| matcher.admits(arguments)).flat_map(|it| &it.variables);
        for &(position, variable) in places {
            self.seen.get_mut(variable.0).into_iter().for_each(|seen| _ = seen.insert(arguments[position]));
        }
    }

    /// The values start with a binding.
    pub fn fail(&mut self, values: &[Atom]) {
        self.failed.insert(values[..self.seen.len()].into());
    }

    pub fn shortfalls(&self) -> Vec<Shortfall> {
        let mut found = Vec::new();
        self.search(&mut Vec::new(), &Vec::from_iter(self.failed.iter().map(Vec::as_slice)), &mut found);
        found
    }

    /// `failed` are those that start with `binding`, in order.
    fn search(&self, binding: &mut Vec<Atom>, failed: &[&[Atom]], found: &mut Vec<Shortfall>) {
        let level = binding.len();
        if self.holds(level, failed) {
            return;
        } else if self.quantifiers[level] != Quantifier::Each {
            return found.push((binding.clone(), self.holding(level, failed), self.seen[level].len() as u64));
        }
        for &value in &self.seen[level] {
            let [start, end] = [false, true]
                .map(|is_end| failed.partition_point(|other| other[level] < value || is_end && other[level] == value));
            binding.push(value);
            self.search(binding, &failed[start..end], found);
            binding.pop();
        }
    }

    fn holds(&self, level: usize, failed: &[&[Atom]]) -> bool {
        let Some(&quantifier) = self.quantifiers.get(level) else { return failed.is_empty() };
        is_enough(quantifier, self.holding(level, failed), self.seen[level].len() as u64)
    }

    fn holding(&self, level: usize, failed: &[&[Atom]]) -> u64 {
        let groups = || failed.chunk_by(|one, other| one[level] == other[level]);
        let others = if self.holds(level + 1, &[]) { self.seen[level].len() - groups().count() } else { 0 };
        (others + groups().filter(|group| self.holds(level + 1, group)).count()) as u64
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.seen.iter().flatten().copied().for_each(hold);
    }
}
