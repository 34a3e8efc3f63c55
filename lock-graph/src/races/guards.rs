//! Sets of held locks, and when some of them make another redundant.

use crate::Hold;

/// Dropping redundant sets loses no race with an access that holds up to this many locks.
pub const MOST_HELD: usize = 16;

/// A lock that is held. A set of them is sorted, and has each lock once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guard {
    lock: (u64, u16, u32),
    shared: bool,
}

/// Why a set need not be kept beside others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redundancy {
    /// Whatever it fails to exclude, one of them fails to.
    Implied,
    /// The same, for up to [`MOST_HELD`] locks.
    Outnumbered,
}

pub fn collect(held: &[Hold], guards: &mut Vec<Guard>) {
    guards.clear();
    guards.extend(held.iter().map(|it| Guard { lock: (it.place.address, it.place.kind, it.stamp), shared: it.shared }));
    guards.sort_unstable();
    guards.dedup_by_key(|guard| guard.lock);
}

fn find(guards: &[Guard], like: Guard) -> Option<Guard> {
    guards.binary_search_by_key(&like.lock, |guard| guard.lock).ok().map(|index| guards[index])
}

/// Whether two threads cannot hold them at once.
pub fn exclude(first: &[Guard], second: &[Guard]) -> bool {
    first.iter().any(|&own| find(second, own).is_some_and(|other| !(own.shared && other.shared)))
}

/// Leaves what both have, in the weaker mode.
pub fn intersect(own: &mut Vec<Guard>, other: &[Guard]) {
    own.retain_mut(|guard| find(other, *guard).inspect(|other| guard.shared |= other.shared).is_some());
}

/// The locks by which `own` excludes something that `other` does not.
fn surplus(own: &[Guard], other: &[Guard]) -> impl Iterator<Item = Guard> + Clone {
    own.iter().copied().filter(|&guard| find(other, guard).is_none_or(|other| other.shared && !guard.shared))
}

/// Whether `other` excludes all that `own` does.
pub fn is_within(own: &[Guard], other: &[Guard]) -> bool {
    surplus(own, other).next().is_none()
}

/// To be excluded by all of `kept` and not by `new`, an access needs a lock of each one's surplus. So a few sets whose
/// surpluses share nothing stand for any number, such as those of one global lock with each of a million objects' own.
pub fn redundancy<'a>(new: &[Guard], kept: impl Iterator<Item = &'a [Guard]>) -> Option<Redundancy> {
    let (mut needed, mut disjoint) = (Vec::new(), 0);
    for own in kept {
        let locks = surplus(own, new).map(|guard| guard.lock);
        if is_within(own, new) {
            return Some(Redundancy::Implied);
        } else if disjoint <= MOST_HELD && !locks.clone().any(|lock| needed.contains(&lock)) {
            needed.extend(locks);
            disjoint += 1;
        }
    }
    (disjoint > MOST_HELD).then_some(Redundancy::Outnumbered)
}
