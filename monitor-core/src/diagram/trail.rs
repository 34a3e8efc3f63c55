//! What a slice remembers of its way to a violation.

use language::property::{Body, PatternId, Property, StateId};
use language::spec::Spec;

use super::{state_name, written};

/// The patterns that moved a slice through its automaton, as far as it has kept them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trail<P = PatternId, S = StateId> {
    /// Those that changed it, oldest first. `None` stands for any number that it has forgotten.
    pub changes: Vec<Option<P>>,
    /// How many of the first it has from a slice with fewer values, which came to the same state.
    pub inherited: usize,
    /// The one at which it failed; `None` if it failed at its start or end.
    pub last: Option<P>,
    /// The state of a machine in which it failed.
    pub state: Option<S>,
    /// Whether it failed by entering that state, from which nothing can succeed.
    pub is_doomed: bool,
}

/// A trail with patterns and states as a spec has them, which means something without that spec.
pub type WrittenTrail = Trail<String, String>;

impl Trail {
    /// It must be of this property.
    pub fn written(&self, spec: &Spec, property: &Property) -> WrittenTrail {
        let pattern = |id: &Option<PatternId>| id.map(|id| written(spec, property, id));
        let state = match (&property.body, self.state) {
            (Body::Machine(machine), Some(StateId(id))) => Some(state_name(&machine.states[id])),
            _ => None,
        };
        let changes = self.changes.iter().map(pattern).collect();
        Trail { changes, inherited: self.inherited, last: pattern(&self.last), state, is_doomed: self.is_doomed }
    }
}
