//! Matches the events and locks of a recording to those of the spec that checks it.

use std::collections::BTreeSet;

use language::pointcut::Origin;
use language::spec::{Event, EventId, LockType, Spec};
use probes::LockKind;

use super::items::{Declaration, Header};
use crate::failure::Failure;
use crate::report::{Caveat, for_terminal, list};

pub struct Fit {
    /// By recorded number.
    pub events: Vec<Recorded>,
    pub kinds: Vec<Option<LockKind>>,
    /// The spec's events that the recording lacks.
    pub missing: Vec<EventId>,
    /// For the `lock` blocks that it lacks.
    pub caveat: Option<Caveat>,
}

pub struct Recorded {
    pub parameters: usize,
    /// The spec's event, and for each of its parameters the place of the recorded value.
    pub target: Option<(EventId, Vec<usize>)>,
}

impl Fit {
    /// Refuses a property that needs more than there is, unless it is of an optional spec. Drops such a spec's locks.
    pub fn new(header: &Header, spec: &mut Spec, optional_specs: &BTreeSet<String>) -> Result<Self, Failure> {
        let is_optional = |origin: &Origin| origin.bundled && optional_specs.contains(&origin.file);
        let target = |recorded: &Declaration| {
            let id = spec.event_id(&recorded.name).filter(|&id| id > EventId::SHUTDOWN && recorded.is_captured)?;
            Some((id, places(&spec.events[id.0], recorded).filter(|_| !spec.is_derived(id))?))
        };
        let events = header.events.iter().map(|it| Recorded { parameters: it.parameters.len(), target: target(it) });
        let events: Vec<_> = events.collect();
        let is_there = |id: EventId| events.iter().any(|it| it.target.as_ref().is_some_and(|(own, _)| *own == id));
        // To a `.qtl` property every event is a step, but it cannot miss one that no program raises.
        let is_named = |id| spec.consumers().any(|property| property.events().any(|own| own == id));
        let is_only_a_step =
            |id: EventId| spec.other_event().is_some() && spec.events[id.0].pointcut.is_none() && !is_named(id);
        let missing: Vec<_> = (EventId::SHUTDOWN.0 + 1..spec.events.len())
            .map(EventId)
            .filter(|&id| !is_there(id) && !spec.is_derived(id) && !is_only_a_step(id))
            .collect();
        for property in spec.consumers().filter(|property| !is_optional(&property.origin)) {
            if let Some(pattern) = property.named_patterns().iter().find(|pattern| missing.contains(&pattern.event)) {
                let event = &spec.events[pattern.event.0];
                let (message, help) = misfit(&property.name, event, header);
                return Err(Failure::in_spec(spec, event.origin.as_ref().unwrap_or(&property.origin), &message, &help));
            }
        }

        let (kept, lacking): (Vec<_>, Vec<_>) =
            spec.locks.drain(..).partition(|lock| header.locks.contains(&lock.name));
        spec.locks = kept;
        let origin = |lock: &LockType| Some(lock.operations.first()?.pointcut.alternatives.first()?.origin.clone());
        // A bundled spec gains blocks from one version to the next.
        let recorded: BTreeSet<_> = spec.locks.iter().filter_map(origin).map(|origin| origin.file).collect();
        let is_wanted = |lock: &&LockType| {
            !origin(lock)
                .is_some_and(|origin| is_optional(&origin) || origin.bundled && recorded.contains(&origin.file))
        };
        let lacking: Vec<_> = lacking.iter().filter(is_wanted).map(|lock| &lock.name).collect();
        let caveat = (!lacking.is_empty()).then(|| Caveat {
            message: format!("the recording has no locks of the kinds {}", list(lacking)),
            help: Some("record the run again with this spec".into()),
        });
        let kind = |name| spec.locks.iter().position(|lock| lock.name == name).map(|index| LockKind(index as u16));
        Ok(Self { events, kinds: header.locks.iter().map(|name| kind(name.as_str())).collect(), missing, caveat })
    }

    /// The spec's own for some recorded events.
    pub fn known(&self, events: &[u32]) -> Vec<EventId> {
        let known = events.iter().filter_map(|&number| Some(self.events.get(number as usize)?.target.as_ref()?.0));
        BTreeSet::from_iter(known).into_iter().collect()
    }
}

/// A parameter fits the recorded one of its name, if it has that one's type or none.
fn places(event: &Event, recorded: &Declaration) -> Option<Vec<usize>> {
    let places = event.parameters.iter().map(|parameter| {
        let wanted = parameter.ty.map(|ty| ty.to_string());
        recorded.parameters.iter().position(|(name, ty)| *name == parameter.name && (wanted.is_none() || wanted == *ty))
    });
    places.collect()
}

fn misfit(property: &str, event: &Event, header: &Header) -> (String, String) {
    let captured = || header.events.iter().filter(|recorded| recorded.is_captured);
    let Some(recorded) = captured().find(|recorded| recorded.name == event.name) else {
        let names = captured().next().map_or_else(|| "no events".into(), |_| list(captured().map(|it| &it.name)));
        let message = format!("`{property}` needs the event `{}`, which was not recorded", event.name);
        return (message, for_terminal(&format!("the recording has {names}; record the run again with this spec")));
    };
    let parameter =
        |(name, ty): &(String, Option<String>)| ty.as_ref().map_or(name.clone(), |ty| format!("{name}: {ty}"));
    let parameters: Vec<_> = recorded.parameters.iter().map(parameter).collect();
    let message = format!("the event was recorded as `{}({})`", event.name, parameters.join(", "));
    (for_terminal(&message), "declare any of those parameters, each with its type or with none".into())
}
