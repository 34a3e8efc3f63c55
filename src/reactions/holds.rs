//! Tells the plan at which events threads must wait.

use language::reaction::Reaction;
use monitor_core::Monitor;
use probes::{Plan, PlanError};

pub fn hold(plan: &mut Plan, monitor: &Monitor) -> Result<(), PlanError> {
    for (index, property) in monitor.spec().properties.iter().enumerate() {
        let reactions = &property.reactions;
        let touching = reactions.all().find(|reaction| reaction.touches_process()).map(Reaction::to_string);
        let Some(clause) = reactions.enforcement.map(|_| "enforce".into()).or(touching) else { continue };
        let (decisive, mut touching) = (monitor.decisive_events(index), Vec::new());
        for (own, events) in [(&reactions.on_violation, decisive.violating), (&reactions.on_match, decisive.matching)] {
            touching.extend(events.into_iter().filter(|_| own.iter().any(Reaction::touches_process)));
        }
        let refused = if reactions.enforcement.is_some() { &decisive.refusable[..] } else { &[] };
        plan.hold(format!("the `{clause}` of `{}`", property.name), refused, &touching)?;
    }
    Ok(())
}
