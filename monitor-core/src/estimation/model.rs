//! What was learned. It names contexts by the events that lead to them, so it outlasts any numbering of states.

use super::contexts::Contexts;

/// What complete traces showed of the properties of a spec.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// Those that can have an estimate.
    pub properties: Vec<Learned>,
}

/// What the slices of one property did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Learned {
    /// The property's name.
    pub name: String,
    /// How many processes had events.
    pub processes: u64,
    /// How many events they had, of the whole spec.
    pub events: u64,
    /// The sets of patterns that one event can match. Counts refer to them by their places.
    pub letters: Vec<String>,
    /// For each state of the automaton and last letter.
    pub contexts: Vec<Counts>,
}

/// What slices did in one context.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    /// Some letters that lead to it.
    pub after: Vec<usize>,
    /// What the property says of those and each next letter, and last of those alone.
    pub fates: Vec<Fate>,
    /// How often each letter came next, and last how often none did.
    pub next: Vec<u64>,
    /// For each power of two, how often the next letter came about that many events later, and the sum of those waits.
    pub waits: Vec<(u64, u64)>,
}

/// What a property says of a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It has no violation, even if it ends here.
    Holds,
    /// It fails if it ends here.
    Pending,
    /// It has had a violation.
    Failed,
}

/// Why a model is not one of this spec.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    /// It lacks the property of this name.
    #[error("it has no property `{0}`")]
    Lacks(String),
    /// Its property of this name has other events, or other verdicts.
    #[error("its `{0}` is another property than the spec's")]
    Differs(String),
}

impl Counts {
    pub(super) fn add(&mut self, other: &Self) {
        self.next.resize(self.next.len().max(other.next.len()), 0);
        self.next.iter_mut().zip(&other.next).for_each(|(own, more)| *own = own.saturating_add(*more));
        self.waits.resize(self.waits.len().max(other.waits.len()), (0, 0));
        for (own, more) in self.waits.iter_mut().zip(&other.waits) {
            *own = (own.0.saturating_add(more.0), own.1.saturating_add(more.1));
        }
    }
}

impl Learned {
    pub(super) fn empty(name: &str, contexts: &Contexts) -> Self {
        let counts = contexts.all.iter().map(|context| Counts {
            after: context.word.clone(),
            fates: context.next.iter().map(|&next| contexts.all[next].fate).chain([context.fate]).collect(),
            next: vec![0; contexts.symbols.len() + 1],
            waits: Vec::new(),
        });
        let letters = contexts.symbols.iter().map(|symbol| symbol.name.clone()).collect();
        Self { name: name.into(), letters, contexts: counts.collect(), ..Self::default() }
    }

    /// The same, in the order of these contexts and their symbols. `None` if they are of another property.
    pub(super) fn fitted(&self, contexts: &Contexts) -> Option<Self> {
        let mut fitted = Self { processes: self.processes, events: self.events, ..Self::empty(&self.name, contexts) };
        let place = |names: &[String], name: &String| names.iter().position(|own| own == name);
        let symbols = self.letters.iter().map(|name| place(&fitted.letters, name)).collect::<Option<Vec<_>>>()?;
        let mut letters = fitted.letters.iter().map(|name| place(&self.letters, name)).collect::<Option<Vec<_>>>()?;
        letters.push(self.letters.len());
        for Counts { after, fates, next, waits } in &self.contexts {
            let context = after.iter().try_fold(0, |at: usize, &it| Some(contexts.all[at].next[*symbols.get(it)?]))?;
            let own = &mut fitted.contexts[context];
            if letters.iter().zip(&own.fates).any(|(&letter, fate)| fates.get(letter) != Some(fate)) {
                return None;
            }
            let next = letters.iter().map(|&letter| next.get(letter).copied()).collect::<Option<_>>()?;
            own.add(&Counts { next, waits: waits.clone(), ..Counts::default() });
        }
        Some(fitted)
    }
}
