//! Counts the processes that were killed before they could announce themselves, so that nobody waits for them.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::{Pid, procfs};

#[derive(Default)]
pub struct Births {
    /// 1 if only its parent has told of a process, and -1 if only it has. Either may come first.
    unmatched: HashMap<Pid, i32>,
    stillborn: u32,
}

impl Births {
    pub fn expect(&mut self, child: Pid) {
        self.add(child, 1);
    }

    pub fn announce(&mut self, child: Pid) {
        self.add(child, -1);
    }

    /// Those that have ended unheard of. Their announcements may still be in the rings.
    pub fn ended(&self) -> Vec<Pid> {
        let expected = self.unmatched.iter().filter(|&(_, &balance)| balance > 0).map(|(&pid, _)| pid);
        expected.filter(|pid| procfs::is_ending(pid.leader())).collect()
    }

    /// Takes what [`Self::ended`] gave before the last pass over the rings.
    pub fn give_up(&mut self, ended: Vec<Pid>) {
        for pid in ended {
            if self.unmatched.get(&pid).is_some_and(|&balance| balance > 0) {
                self.add(pid, -1);
                self.stillborn = self.stillborn.saturating_add(1);
            }
        }
    }

    /// None of the processes that have been told of so far will be given up.
    pub fn forget_ids(&mut self) {
        self.unmatched.clear();
    }

    /// Whether one of so many forks may yet announce itself.
    pub fn awaits_any_of(&self, pending: u32) -> bool {
        pending > self.stillborn
    }

    fn add(&mut self, child: Pid, change: i32) {
        /// The kernel has no higher ids, but a program may say anything.
        const MOST_PID: i32 = 1 << 22;
        match self.unmatched.entry(child) {
            Entry::Occupied(entry) if *entry.get() != change => _ = entry.remove(),
            Entry::Vacant(entry) if (1..=MOST_PID).contains(&child.0) => _ = entry.insert(change),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_child_that_has_ended_unheard_of_is_given_up() {
        let mut births = Births::default();
        let [early, late, killed] = [1, 2, 3].map(Pid);
        births.announce(early);
        [early, late, killed, Pid::own()].into_iter().for_each(|child| births.expect(child));
        births.announce(late);
        assert!(!births.ended().contains(&Pid::own()));
        births.give_up(vec![early, late, killed]);
        assert_eq!([1, 2].map(|pending| births.awaits_any_of(pending)), [false, true]);
    }

    #[test]
    fn a_child_whose_id_is_forgotten_is_still_awaited() {
        let mut births = Births::default();
        births.expect(Pid(1));
        births.forget_ids();
        births.give_up(vec![Pid(1)]);
        assert!(births.awaits_any_of(1));
    }
}
