//! Chooses the frames to show once stacks have names, and mends the words that depend on that choice.

use std::rc::Rc;

use crate::locks::LockProperty;
use crate::report::call_site::{self, CallSite};
use crate::report::finding::{Finding, Frame, Scene, Step};
use crate::report::locks::{mode, through_wrapper, wording};

/// `frames` has the new ones of each step.
pub fn again(finding: &mut Finding, mut frames: impl Iterator<Item = Vec<Rc<Frame>>>) {
    let has_edges = finding.lock_property().is_some_and(LockProperty::is_of_edges);
    for Scene { steps, .. } in &mut finding.witness {
        for step in steps.iter_mut().filter(|step| names_wrapper(step)) {
            let suffix = through_wrapper(String::new(), &step.stack);
            step.label = step.label.strip_suffix(&suffix).unwrap_or(&step.label).into();
        }
        let mut next = || frames.next().unwrap_or_default();
        match &mut steps[..] {
            [held, wanted] if has_edges && wanted.recorded.is_none() => {
                (held.stack, wanted.stack) = call_site::focus_pair(next(), next());
            }
            steps => steps.iter_mut().for_each(|step| {
                step.stack = if is_of_lock(step) { call_site::focus(next()) } else { call_site::innermost_own(next()) };
            }),
        }
    }
    finding.help = help(finding).or(finding.help.take());
    for step in finding.witness.iter_mut().flat_map(|scene| &mut scene.steps).filter(|step| names_wrapper(step)) {
        step.label = through_wrapper(std::mem::take(&mut step.label), &step.stack);
    }
}

/// A lock operation, or a `lock:held` or `lock:waited` event.
fn is_of_lock(step: &Step) -> bool {
    step.recorded.is_none() || ["waits for ", "releases "].iter().any(|verb| step.label.starts_with(verb))
}

fn names_wrapper(step: &Step) -> bool {
    step.recorded.is_none() && step.thread.is_some() && step.args.contains_key("l")
}

/// For a cycle of single locks, whose edges may turn out to be at the same lines, or not to be.
fn help(finding: &Finding) -> Option<String> {
    let edges = finding.witness.iter().filter_map(|scene| <&[Step; 2]>::try_from(&scene.steps[..]).ok());
    let sites = Vec::from_iter(edges.clone().map(|edge| edge.each_ref().map(|step| CallSite::of(&step.stack))));
    let is_of_cycle = matches!(finding.lock_property(), Some(LockProperty::Order | LockProperty::LatentOrder))
        && finding.extra.reason != Some("class");
    let [first, _, ..] = &sites[..] else { return None };
    let was_one_piece = finding.help.as_ref().filter(|_| is_of_cycle)?.starts_with(wording::ONE_PIECE);
    let [held, wanted] = { edges }.next()?.each_ref().map(|step| {
        let lock = step.label.split_once(' ').map_or("", |(_, lock)| lock);
        lock.strip_suffix(mode(true)).unwrap_or(lock)
    });
    match (was_one_piece, sites.iter().all(|other| other == first)) {
        (false, true) => Some(wording::either_order("address")),
        (true, false) => Some(wording::one_order(held, wanted)),
        _ => None,
    }
}
