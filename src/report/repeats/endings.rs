//! The rule for the violations of a spec's properties. docs/json.md states it, under Repeats.
//!
//! A witness may have more or fewer of the events that led to it, as the monitor still has them. So a repeat is a
//! violation that ends at the same call site as one that was shown, and brings no call site that this one lacked.

use std::collections::BTreeSet;

use foldhash::HashMap;

/// By the keys of their last sites, the violations that were shown: a `T` for each, and its other sites.
pub struct Endings<T>(HashMap<u64, Vec<(T, BTreeSet<u64>)>>);

impl<T> Default for Endings<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T: Copy> Endings<T> {
    /// The earlier violation that one repeats, of those that it `may_repeat`. If there is none, it is kept as `own`.
    ///
    /// Each of its `others` comes with whether it is left out if a violation has ended there. Such an event is in the
    /// witness only because it came shortly before.
    pub fn admit(
        &mut self,
        (last, others): (u64, impl Iterator<Item = (u64, bool)>),
        own: T,
        may_repeat: impl Fn(T) -> bool,
    ) -> Option<T> {
        let counts =
            |&(site, may_be_culprit): &(u64, bool)| !may_be_culprit || site != last && !self.0.contains_key(&site);
        let others = BTreeSet::from_iter(others.filter(counts).map(|(site, _)| site));
        let alike = self.0.entry(last).or_default();
        let earlier = alike.iter().find(|(earlier, its)| may_repeat(*earlier) && others.is_subset(its)).map(|it| it.0);
        alike.extend(earlier.is_none().then_some((own, others)));
        earlier
    }
}
