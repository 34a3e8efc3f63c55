//! The `touch` lines of the C library, such as that of `printf`. They can be part of a cycle only if something holds
//! their lock for longer, so a program that has no use for such a function runs without their probes.

use language::spec::LockRole;

use super::{Effect, Plan, Probe, Reach, Target, TargetId};

impl Plan {
    /// Whether a target gets probes only in a program that uses one of the [wakers](Self::wakers).
    pub fn is_dormant(&self, target: TargetId) -> bool {
        !self.needs(target).extents
            && self.probes.iter().filter(|probe| probe.target == target).all(|probe| self.is_dormant_line(probe))
    }

    /// The functions that take the locks of dormant targets and keep them. The probes of a run that reaches beyond one
    /// tree of processes are the same for all programs, and so it has none.
    pub fn wakers(&self) -> Vec<&Target> {
        let dormant = self.probes.iter().filter(|probe| self.is_dormant_line(probe) && self.reach() == Reach::Process);
        let kinds: Vec<_> = dormant.filter_map(|probe| probe.effect.lock_kind()).collect();
        let wakes = |probe: &&Probe| crate::sites::kind_taken(probe).is_some_and(|kind| kinds.contains(&kind));
        self.probes.iter().filter(wakes).map(|probe| &self.targets[probe.target.0]).collect()
    }

    fn is_dormant_line(&self, probe: &Probe) -> bool {
        matches!(probe.effect, Effect::Lock(_, _, LockRole::Touch)) && self.targets[probe.target.0].is_in_c_library()
    }
}
