//! The probes of a program that a run is not about, but whose children it may be.

use language::spec::OrderingRole;

use super::{Effect, Options, Plan, Probe};

impl Plan {
    /// One with only what orders threads and processes, without which children that ran in turn would seem concurrent.
    pub fn following(&self) -> Self {
        use OrderingRole::{Arrive, Await, Depart, Join};
        let options = Options { profiled: None, ..self.options };
        let mut plan = Self { lock_kinds: self.lock_kinds, traits: self.traits.clone(), options, ..Self::default() };
        for probe in self.probes.iter().filter(|probe| probe.is_bundled) {
            let target = &self.targets[probe.target.0];
            if matches!(probe.effect, Effect::Ordering(Await | Join | Arrive | Depart)) && target.is_in_c_library() {
                let target = plan.probed(target, false);
                plan.probes.push(Probe { target, ..probe.clone() });
            }
        }
        plan
    }
}
