//! Weighs the monitor's verdicts against what the run could see.

use std::collections::BTreeSet;

use language::property::Property;
use language::spec::{EventId, Spec};

use crate::coverage::Coverage;
use crate::properties::Judged;
use crate::races::VIEW_CONSISTENCY;
use crate::report::EventSummary;

pub fn summary(spec: &Spec, judged: Judged, coverage: &Coverage, optional_specs: &BTreeSet<String>) -> EventSummary {
    let mut summary = EventSummary { events: judged.events, unprobed: coverage.unprobed(), ..EventSummary::default() };
    let (mut picked, mut estimates) = (BTreeSet::new(), judged.estimates.into_iter());
    for ((property, verdict), needs_start) in spec.properties.iter().zip(judged.verdicts).zip(judged.needs_start) {
        let (origin, applies) = (&property.origin, applies(spec, property, coverage));
        let estimate = estimates.next();
        let is_optional = origin.bundled && optional_specs.contains(&origin.file);
        if applies && origin.bundled {
            picked.insert(&origin.file);
        } else if is_optional {
            continue;
        } else if origin.bundled {
            summary.inapplicable.push(property.name.clone());
        }
        summary.estimates.extend(estimate.filter(|_| applies).map(|own| (property.name.clone(), own)));
        summary.need_start.extend((applies && needs_start).then(|| property.name.clone()));
        summary.queries.extend(property.is_query().then(|| property.name.clone()));
        let verdict = verdict.filter(|_| applies && !coverage.is_partial());
        summary.verdicts.push((property.name.clone(), verdict));
        if applies && origin.bundled && property.alphabet.iter().any(|it| spec.events[it.event.0].is_of_watch()) {
            summary.verdicts.push((VIEW_CONSISTENCY.into(), verdict));
        }
    }
    let operations = spec.locks.iter().flat_map(|lock| &lock.operations);
    let origins = operations.flat_map(|operation| &operation.pointcut.alternatives).map(|written| &written.origin);
    picked.extend(origins.filter(|origin| origin.bundled).map(|origin| &origin.file));
    let names = picked.into_iter().map(|file| file.trim_end_matches(".rv").into());
    summary.picked = (!optional_specs.is_empty()).then(|| names.collect());
    summary
}

/// Whether the program has code for any of its events.
fn applies(spec: &Spec, property: &Property, coverage: &Coverage) -> bool {
    let mut declared = spec.sources(property).into_iter().filter(|&event| event > EventId::SHUTDOWN);
    declared.clone().next().is_none() || declared.any(|event| coverage.has_matched(event))
}
