//! Decides whether the slices of a property can be judged apart, and by which variable.

use language::aggregate::{Aggregate, Derived};
use language::property::{Property, VariableId};
use language::spec::{EventId, Spec};
use language::value::Type;

use super::Shard;
use crate::alphabet::{ByEvent, Matcher};
use crate::atom::{Atom, Atoms};
use crate::slicer::Plan;

/// A quantified variable whose value says which shard has a slice.
pub struct SplitKey {
    /// By event, the argument that has the value. An event with none concerns the slices of every shard.
    positions: ByEvent<Option<usize>>,
}

/// The slices of one shard.
pub struct Portion {
    pub key: SplitKey,
    pub shard: Shard,
}

impl SplitKey {
    /// Of the variables that will do, the one that most events have.
    pub(crate) fn of<B>(plan: &Plan<B>, spec: &Spec) -> Option<Self> {
        let property = &plan.property;
        // A broken assumption outweighs the other slices' verdicts, and the order of answers and emitted events counts.
        let is_alone = plan.has_independent_slices()
            && property.assumption.is_none()
            && !property.is_query()
            && property.emitted().is_empty();
        let variables = (0..property.quantifiers.len()).filter(|_| is_alone).map(VariableId);
        let keys = variables.filter_map(|variable| Self::by(variable, plan, spec));
        keys.max_by_key(|key| key.positions.items().iter().flatten().count())
    }

    fn by<B>(variable: VariableId, plan: &Plan<B>, spec: &Spec) -> Option<Self> {
        let position = |matcher: &Matcher| matcher.variables.iter().find(|it| it.1 == variable).map(|it| it.0);
        let positions = plan.alphabet.table(|event| plan.alphabet.of_event(event).first().and_then(position));
        // Patterns that disagree would let one record concern two shards, and be foreign to each in part.
        let do_agree = plan.alphabet.matchers.iter().all(|own| position(own) == *positions.get(own.event));
        let is_apart = plan.property.lets.iter().all(|own| match &own.value {
            Derived::Aggregate(aggregate) => is_tallied_apart(aggregate, variable, &plan.property, spec),
            Derived::Term(_) => true,
        });
        (do_agree && is_apart).then_some(Self { positions })
    }
}

/// Whether it takes only events of one key, and only numbers. Anything else fails the whole process, and only once.
fn is_tallied_apart(aggregate: &Aggregate, key: VariableId, property: &Property, spec: &Spec) -> bool {
    aggregate.sources.iter().all(|source| {
        let pattern = &property.alphabet[source.pattern.0];
        let is_number = |&(position, _): &(usize, VariableId)| {
            let parameter = spec.events[pattern.event.0].parameters.get(position);
            parameter.and_then(|it| it.ty).is_some_and(|ty| !matches!(ty, Type::Text | Type::Bool))
        };
        let is_given_a_number = |input| source.binds.iter().find(|bind| bind.1 == input).is_some_and(is_number);
        pattern.variables().any(|variable| variable == key)
            && aggregate.sample.variables().into_iter().all(is_given_a_number)
    })
}

impl Portion {
    /// Whether a record concerns only the slices of another shard.
    #[inline(always)]
    pub fn lacks(&self, event: EventId, arguments: &[Atom], atoms: &Atoms) -> bool {
        self.key
            .positions
            .get(event)
            .is_some_and(|position| !self.shard.has_hash(atoms.stable_hash(arguments[position])))
    }
}
