//! Proposes properties from the traces of good runs, which it hears three times.
//!
//! `survey` finds the parameters that share values, `roles` the events that begin and end an object, and `lives` then
//! follows every object. `lifecycle`, `orders` and `ties` each turn what never happened into a `draft`.

mod draft;
mod kind;
mod lifecycle;
mod lives;
mod orders;
mod processes;
mod roles;
mod succession;
mod support;
mod survey;
#[cfg(test)]
mod tests;
mod ties;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

pub use draft::{Proposal, spelt};
use language::spec::Spec;
use lives::Lives;
use roles::Roles;
use survey::Survey;

use crate::Monitor;
use crate::listener::{Shared, lock};

/// What came of mining.
#[derive(Clone, Debug)]
pub struct Mined {
    /// The properties that the traces suggest.
    pub proposals: Vec<Proposal>,
    /// Why the commonest kind of object that has no lifecycle has none, as a clause.
    pub setback: Option<String>,
}

/// Proposes properties for the events of a spec. Each holds on what was heard of processes that had no blind spot.
///
/// `play` must feed all traces, the same each time, each to a monitor of its own that it has given to its argument
/// first. No property is proposed for fewer than `least_support` objects. `site_mask` has the bits of a record's
/// origin that say where in a program it happened.
pub fn mine<E>(
    spec: &Spec,
    least_support: u64,
    site_mask: u64,
    mut play: impl FnMut(&dyn Fn(&mut Monitor)) -> Result<(), E>,
) -> Result<Mined, E> {
    let survey: Shared<_> = Arc::new(Mutex::new(Survey::new(spec)));
    play(&|monitor| {
        lock(&survey).begin_trace();
        monitor.listen(survey.clone());
    })?;
    let kinds = lock(&survey).kinds(spec);
    let unseen = lock(&survey).unseen.clone();
    drop(survey);

    let roles: Shared<_> = Arc::new(Mutex::new(Roles::new(spec, kinds)));
    play(&|monitor| {
        lock(&roles).begin_trace();
        monitor.listen(roles.clone());
    })?;
    let kinds = lock(&roles).kinds();
    drop(roles);

    let lives: Shared<_> = Arc::new(Mutex::new(Lives::new(spec, kinds, site_mask)));
    play(&|monitor| {
        lock(&lives).begin_trace();
        monitor.listen(lives.clone());
    })?;

    let lives = lock(&lives);
    let subjects = lives.subjects(spec);
    let (mut drafts, mut setbacks) = (Vec::new(), Vec::new());
    for subject in subjects.iter().flatten() {
        match lifecycle::draft(subject, least_support) {
            Ok(draft) => drafts.push(draft),
            Err(setback) => setbacks.push((subject.tally.support.events, setback)),
        }
        drafts.extend(orders::of_objects(subject, least_support));
    }
    drafts.extend(lives.ties.drafts(&subjects, least_support));
    drafts.extend(orders::of_processes(spec, &lives.of_processes, &subjects, &unseen, least_support));
    let mut names: BTreeSet<_> = spec.properties.iter().map(|property| property.name.clone()).collect();
    let proposals = drafts.into_iter().map(|draft| draft.written(&mut names)).collect();
    Ok(Mined { proposals, setback: setbacks.into_iter().max().map(|(_, setback)| setback) })
}
