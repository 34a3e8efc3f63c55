//! Turns an event into the accesses that it stands for.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use agent::{Batch, CodeAddress, Holding, StackId, Stacks, ThreadId, Tid};
use language::spec::{EventId, Spec};
use lock_graph::{Access, Hold};
use monitor_core::{Time, Value};
use symbols::Address;

use super::occurrence::{Detail, Occurrence};
use super::process::Member;
use super::rules::{self, Role};
use super::views::Use;
use crate::locks::hold;
use crate::properties::arguments;
use crate::report::{fingerprint, is_runtime, literal};

/// An event, with its values in a batch.
pub struct Raised<'a> {
    pub event: EventId,
    pub thread: (ThreadId, Tid),
    pub time: Option<Time>,
    pub stack: StackId,
    pub batch: &'a Batch,
    pub values: &'a Range<u32>,
}

pub struct Intake {
    /// The locks of the next event.
    pub holding: Vec<Holding>,
    /// By event.
    roles: Vec<Vec<Role>>,
    watched: Option<EventId>,
    /// By stack.
    sites: Vec<Option<u64>>,
    /// Scratch space for one access.
    slice: Vec<u8>,
    holds: Vec<Hold>,
}

impl Intake {
    pub fn new(spec: &Spec) -> Self {
        let (holding, sites, slice, holds) = Default::default();
        let watched = spec.events.iter().position(|event| event.is_of_watch()).map(EventId);
        Self { holding, roles: rules::roles(spec), watched, sites, slice, holds }
    }

    pub fn wants(&self, event: EventId) -> bool {
        !self.roles[event.0].is_empty()
    }

    pub fn add(&mut self, member: &mut Member, raised: Raised<'_>, stacks: &Stacks) {
        let (Raised { event, thread, time, stack, batch, values }, holding) = (raised, &self.holding);
        let layout = Arc::clone(&member.layout);
        let occurrence = LazyCell::new(|| {
            let arguments = arguments(batch, values).map(literal).collect();
            let held = holding.iter().map(|it| it.held).collect();
            Arc::new(Occurrence { event, arguments, thread, time, stack, held, layout })
        });
        let argument = |place| arguments(batch, values).nth(place).unwrap_or(Value::Null);
        let mut site = site_of(&mut self.sites, stack, stacks, Some(event) == self.watched);
        if Some(event) == self.watched
            && let (Value::Unsigned(address), Value::Text(access)) = (argument(1), argument(2))
        {
            // One instruction may use several variables, and each gets its report.
            site = fingerprint((site, address));
            if access != "wider" && !holding.is_empty() {
                let used = Use { address, writes: access != "read", site, occurrence: Arc::clone(&occurrence) };
                member.uses(thread.0, holding, &used);
            }
        }
        self.holds.clear();
        self.holds.extend(holding.iter().map(|it| hold(&it.held)));
        for role in &self.roles[event.0] {
            if role.matches(argument, &mut self.slice) {
                let (slice, held, thread) = (&self.slice[..], &self.holds[..], lock_graph::ThreadId(thread.0.0));
                let access = Access { rule: role.property, slice, side: role.side, site, thread, held };
                member.engine.add(access, || Detail::Event(role.pattern, Arc::clone(&occurrence)));
            }
        }
    }
}

/// Innermost first. A call through a watched variable traps at the start of the function that it calls, so the frame
/// before that address is of no instruction that ran.
pub fn frames(stack: StackId, stacks: &Stacks, is_of_variable: bool) -> Vec<CodeAddress> {
    let mut frames = stacks.get(stack);
    let precedes_function = |CodeAddress { module, address }: &CodeAddress| {
        let next = Address(address + 1);
        module.as_ref().and_then(|module| module.code_region(next)).is_some_and(|region| region.start == next)
    };
    if is_of_variable && frames.len() > 1 && precedes_function(&frames[0]) {
        frames.remove(0);
    }
    frames
}

/// The innermost frame that is outside the C library and its like.
fn site_of(sites: &mut Vec<Option<u64>>, stack: StackId, stacks: &Stacks, is_of_variable: bool) -> u64 {
    sites.resize(sites.len().max(stack.0 as usize + 1), None);
    *sites[stack.0 as usize].get_or_insert_with(|| {
        let frames = frames(stack, stacks, is_of_variable);
        let own = frames.iter().find(|frame| !frame.module.as_deref().is_some_and(is_runtime)).or(frames.first());
        fingerprint(own.map(|frame| (frame.module.as_ref().map(|module| module.path()), frame.address)))
    })
}
