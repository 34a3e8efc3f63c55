//! A finding as a result, with its witness as a code flow.

use std::path::Path;

use monitor_core::Kind;
use serde_json::{Value, json};

use super::message::{escaped, link, message};
use super::places::Places;
use crate::report::finding::{Finding, Scene, Step};
use crate::report::violation;
use crate::triage::{Identity, Standing};

/// What `check` calls its standard input, which no location can name.
const STDIN: &str = "<stdin>";

pub fn of(finding: &Finding, identity: &Identity, rule: usize, has_baseline: bool, places: &mut Places) -> Value {
    let is_match = finding.extra.kind == Kind::Matched;
    let mut related = Vec::new();
    let mut lines = vec![escaped(&finding.message)];
    for Scene { heading, steps } in &finding.witness {
        let mut id = None;
        for step in steps {
            let Some(mut location) = located(finding, step, places) else { continue };
            (location["id"], id) = ((related.len() + 1).into(), Some(related.len() + 1));
            related.push(location);
        }
        // GitHub shows a related location only if the message links to it.
        let id = id.filter(|_| finding.in_trace.is_none());
        lines.extend((!heading.is_empty()).then(|| id.map_or_else(|| escaped(heading), |id| link(heading, id))));
    }
    lines.extend(finding.notes.iter().map(|note| escaped(&format!("note: {note}"))));
    lines.extend(finding.extra.commands.first().map(|command| escaped(&format!("note: shown by {command}"))));
    lines.extend(finding.help.iter().map(|help| escaped(&format!("help: {help}"))));

    let suppression = match &identity.standing {
        Standing::Suppressed(rule) => Some(json!({ "kind": "external", "status": "accepted", "justification": rule })),
        Standing::New | Standing::Known => None,
    };
    let mut result = json!({
        "ruleId": finding.property,
        "ruleIndex": rule,
        "kind": if is_match { "informational" } else { "fail" },
        "level": if is_match { json!("none") } else { json!(finding.severity) },
        "message": { "text": lines.join("\n") },
        "partialFingerprints": { "rvtrace/v1": identity.fingerprint },
        "suppressions": Vec::from_iter(suppression),
        "properties": properties(finding),
    });
    let lists = [
        ("locations", vec![primary(finding, places).unwrap_or_else(Places::nowhere)]),
        ("relatedLocations", related),
        ("codeFlows", Vec::from_iter(code_flow(finding, places))),
        ("stacks", stacks(finding, places)),
    ];
    lists.into_iter().filter(|(_, list)| !list.is_empty()).for_each(|(name, list)| result[name] = list.into());
    if has_baseline {
        // A suppressed finding never enters a baseline, so it would be new in every run.
        result["baselineState"] = if identity.standing == Standing::New { "new" } else { "unchanged" }.into();
    }
    result
}

fn steps(finding: &Finding) -> impl Iterator<Item = (&Scene, &Step)> {
    finding.witness.iter().flat_map(|scene| scene.steps.iter().map(move |step| (scene, step)))
}

/// The last event that has a place, in the project if one is. A cycle has no last, and gets the same one in every run.
fn primary(finding: &Finding, places: &mut Places) -> Option<Value> {
    if let Some(place) = finding.in_trace.as_ref().filter(|place| &*place.file != STDIN) {
        let line = place.line.or_else(|| steps(finding).filter_map(|(_, step)| step.recorded?.line).last());
        return Some(places.line(Path::new(&*place.file), line));
    }
    let ends = finding.witness.iter().rev().filter_map(|scene| scene.steps.last()?.stack.focused());
    let frame = ends.min_by_key(|frame| {
        let source = frame.location.as_ref().ok().map(|location| (&location.file, location.line));
        let order = finding.extra.cycles.as_ref().map(|_| (source, frame.address.offset));
        (!places.is_in_project(frame), frame.library, source.is_none(), order)
    });
    frame.map(|frame| places.frame(frame)).or_else(|| {
        let declared = violation::declaration(finding).map(|(file, line)| (file, Some(line.into())));
        let (file, line) = declared.or_else(|| finding.in_trace.as_ref().map(|place| (&*place.file, place.line)))?;
        Some(places.line(Path::new(file), line))
    })
}

fn located(finding: &Finding, step: &Step, places: &mut Places) -> Option<Value> {
    let mut location = match finding.in_trace.as_ref().filter(|place| &*place.file != STDIN) {
        Some(place) => places.line(Path::new(&*place.file), Some(step.recorded?.line?)),
        None => places.frame(step.stack.focused()?),
    };
    location["message"] = message(&step.label);
    Some(location)
}

/// A flow for each thread. Only the events of a property are in an order across threads.
fn code_flow(finding: &Finding, places: &mut Places) -> Option<Value> {
    let is_ordered = finding.extra.cycles.is_none() && steps(finding).all(|(_, step)| step.recorded.is_some());
    let mut threads: Vec<(String, Vec<Value>)> = Vec::new();
    for (order, (scene, step)) in steps(finding).enumerate() {
        let location = located(finding, step, places).unwrap_or_else(|| json!({ "message": message(&step.label) }));
        let mut visit = json!({ "location": location });
        if is_ordered {
            visit["executionOrder"] = order.into();
        }
        let thread = thread(scene, step);
        match threads.iter_mut().find(|(other, _)| *other == thread) {
            Some((_, visits)) => visits.push(visit),
            None => threads.push((thread, vec![visit])),
        }
    }
    let flow =
        |(thread, visits): &(String, _)| json!({ "id": thread, "message": message(thread), "locations": visits });
    (!threads.is_empty()).then(|| json!({ "threadFlows": Vec::from_iter(threads.iter().map(flow)) }))
}

/// Threads of two processes may have one number, but not one id.
fn thread(scene: &Scene, step: &Step) -> String {
    let named = step.args.get("thread").and_then(Value::as_str).filter(|_| step.args.contains_key("location"));
    match (&step.thread, step.recorded) {
        (Some(thread), _) => thread.tid.map_or_else(|| thread.to_string(), |tid| format!("{thread} (tid {})", tid.0)),
        (None, Some(recorded)) => (recorded.tid.map(|tid| tid.to_string()).or(named.map(String::from)))
            .map_or_else(|| "events".into(), |thread| format!("thread {thread}")),
        (None, None) => scene.heading.clone(),
    }
}

fn stacks(finding: &Finding, places: &mut Places) -> Vec<Value> {
    let mut stacks = Vec::new();
    for (_, step) in steps(finding).filter(|(_, step)| step.stack.frames.len() > 1) {
        let frames = step.stack.frames.iter().map(|frame| {
            let mut fields = json!({ "location": places.frame(frame) });
            frame.address.module_name().iter().for_each(|module| fields["module"] = json!(module));
            step.thread.iter().filter_map(|thread| thread.tid).for_each(|tid| fields["threadId"] = tid.0.into());
            fields
        });
        let who = step.thread.as_ref().map(|thread| format!("{thread}: ")).unwrap_or_default();
        let stack = json!({ "message": message(&(who + &step.label)), "frames": Vec::from_iter(frames) });
        // The schema wants them distinct.
        if !stacks.contains(&stack) {
            stacks.push(stack);
        }
    }
    stacks
}

fn properties(Finding { bindings, extra, .. }: &Finding) -> Value {
    let mut properties = json!({ "bindings": bindings });
    let optional = [
        ("commands", (!extra.commands.is_empty()).then(|| json!(extra.commands))),
        ("moreCommands", (extra.more_commands > 0).then(|| extra.more_commands.into())),
        ("reason", extra.reason.map(Value::from)),
        ("prevented", (extra.kind == Kind::Prevented).then_some(true.into())),
    ];
    optional.into_iter().filter_map(|(name, it)| Some((name, it?))).for_each(|(name, it)| properties[name] = it);
    properties
}
