//! Decides what each event must carry, so that a run pays only for what its properties need.

use abi::event::Tag;
use language::property::{Property, Quantifier, Role};
use language::spec::{EventId, Spec};
use language::value::Type;

use super::Options;
use super::holds::Hold;

#[derive(Debug)]
pub struct Planned {
    /// Those of its parameters.
    pub types: Vec<Option<Type>>,
    /// Those of its [`Tag`].
    pub flags: u64,
    pub hold: Hold,
}

pub fn plan(spec: &Spec, options: Options) -> Vec<Planned> {
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    let flags = flag(options.times, Tag::TIMED | Tag::ORDERED) | flag(options.stacks, Tag::STACKED);
    let types = spec.events.iter().map(|event| event.parameters.iter().map(|parameter| parameter.ty).collect());
    let mut events: Vec<_> = types.map(|types| Planned { types, flags, hold: Hold::default() }).collect();
    for property in spec.consumers() {
        let flags = Tag::STACKED | flag(!keeps_threads_apart(property), Tag::ORDERED);
        let flags = flags | flag(property.is_of_races(), Tag::WITH_HOLDS);
        property.alphabet.iter().for_each(|pattern| events[pattern.event.0].flags |= flags);
    }
    events
}

pub fn needs_times(property: &Property) -> bool {
    property.across_processes || property.is_timed() || property.reads_time()
}

/// Whether no event of one thread bears on a slice of another.
fn keeps_threads_apart(property: &Property) -> bool {
    property.alphabet.iter().all(|pattern| pattern.thread.is_some() || pattern.event <= EventId::SHUTDOWN)
        && property.emitted().is_empty()
        && property.quantifiers.iter().all(|&quantifier| quantifier == Quantifier::Each)
        && !property.variables.iter().any(|variable| matches!(variable.role, Role::Global(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_carries_only_what_its_properties_need() {
        let text = "event unseen() event own() event shared()
                    property p { for each thread  match own(); shared() }  property q { match shared() }";
        let spec = language::load_text("spec", text, &[]).unwrap();
        let flags: Vec<_> = plan(&spec, Options::default())[2..].iter().map(|event| event.flags).collect();
        assert_eq!(flags, [0, Tag::STACKED, Tag::STACKED | Tag::ORDERED]);
    }
}
