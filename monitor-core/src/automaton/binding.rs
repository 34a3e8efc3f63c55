//! Which variables a slice is sure to have by the time that it fails.
//!
//! A slice that fails without one stands for each of its values, so only then must those values be remembered.

use crate::table::Mask;

/// A way to leave a state.
pub struct Exit {
    /// The slots that its event has values for.
    pub binds: Mask,
    pub target: usize,
    pub can_fail: bool,
}

/// The slots that some path from `start` to a failure leaves unbound. Ending is an exit that binds nothing.
pub fn unbound_at_failure(start: usize, exits: &[Vec<Exit>]) -> Mask {
    let (mut bound, mut pending, mut unbound) = (vec![None; exits.len()], vec![(start, 0)], 0);
    while let Some((state, by_this_path)) = pending.pop() {
        let by_all_paths: Mask = bound[state].unwrap_or(Mask::MAX) & by_this_path;
        if bound[state].replace(by_all_paths) != Some(by_all_paths) {
            for exit in &exits[state] {
                unbound |= if exit.can_fail { !(by_all_paths | exit.binds) } else { 0 };
                pending.push((exit.target, by_all_paths | exit.binds));
            }
        }
    }
    unbound
}
