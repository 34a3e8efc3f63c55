//! What the value of each `let` depends on.

use language::aggregate::{Derived, Let};
use language::property::Property;

/// By variable, for how many nanoseconds after an unknown past its value rests on that. `i64::MAX` is for good.
pub fn warm_ups(property: &Property) -> Vec<i64> {
    let mut all = vec![0; property.variables.len()];
    for Let { variable, inputs, value } in &property.lets {
        let own = if let Derived::Aggregate(aggregate) = value { aggregate.window.to } else { 0 };
        all[variable.0] = own.saturating_add(inputs.iter().map(|input| all[input.0]).max().unwrap_or(0));
    }
    all
}

/// By variable, whether it is the same in every slice of several. A slice that is reset or rehearsed needs its own.
pub fn shares(property: &Property) -> Vec<bool> {
    let reactions = &property.reactions;
    let has_own = reactions.resets_on_violation() || reactions.resets_on_match() || reactions.enforcement.is_some();
    let mut all = vec![!has_own && !property.quantifiers.is_empty(); property.variables.len()];
    for Let { variable, inputs, value } in &property.lets {
        let sources = if let Derived::Aggregate(aggregate) = value { &aggregate.sources[..] } else { &[] };
        all[variable.0] &= inputs.iter().all(|input| all[input.0])
            && sources.iter().all(|source| property.alphabet[source.pattern.0].variables().next().is_none());
    }
    all
}
