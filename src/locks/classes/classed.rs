//! Gives the locks of a nesting their classes.

use std::sync::Arc;

use agent::Layout;
use foldhash::HashSet;

use super::naming::open_calls;
use super::nestings::{Hold, Nesting};
use super::{Class, classify};
use crate::report::{ClassEdge, ClassEnd, Resolver, focus_pair};

type WithClass = (Hold, Option<Arc<Class>>);

/// A nesting with the classes of its locks.
pub struct Classed {
    pub raw: Nesting,
    pub layout: Arc<Layout>,
    /// The newest hold of each class in each mode.
    pub held: Vec<WithClass>,
    pub wanted: Arc<Class>,
}

impl Classed {
    /// If the lock that is wanted has no class, the error is where that is.
    pub fn new(raw: Nesting, layout: &Arc<Layout>, resolver: &mut Resolver) -> Result<Self, Vec<u64>> {
        let Some(wanted) = classify(resolver, layout, raw.wanted.at(&raw.stack)) else { return Err(raw.stack) };
        let mut held = Vec::from_iter(raw.held.iter().map(|it| (*it, classify(resolver, layout, it.at(&[it.site])))));
        if held.iter().any(|(_, class)| !is_sure(class)) {
            held = by_open_calls(&held, &raw.stack, layout, resolver).unwrap_or(held);
        }
        let mut seen = HashSet::default();
        held.reverse();
        held.retain(|(hold, class)| seen.insert((class.as_ref().map(Arc::as_ptr), hold.shared)));
        held.reverse();
        Ok(Self { raw, layout: Arc::clone(layout), held, wanted })
    }

    /// The edge that leaves one of its holds.
    pub fn edge(&self, (hold, class): (&Hold, &Class), resolver: &mut Resolver) -> ClassEdge {
        let Nesting { thread, wanted, stack, .. } = &self.raw;
        let [held_at, wanted_at] = [&[hold.site], &stack[..]].map(|stack| resolver.frames(&self.layout, stack));
        let (held_at, wanted_at) = focus_pair(held_at, wanted_at);
        let end = |&Hold { address, shared, .. }: &Hold, class: &Class, stack| ClassEnd {
            class: class.name.clone(),
            address: Some(address),
            shared,
            stack,
        };
        let (held, wanted) = (end(hold, class, held_at), end(wanted, &self.wanted, wanted_at));
        ClassEdge { who: thread.to_string(), thread: Some(thread.clone()), graph: None, held, wanted }
    }
}

pub fn is_sure(class: &Option<Arc<Class>>) -> bool {
    class.as_ref().is_some_and(|class| !class.is_vague())
}

/// A lock that is held has a site but no stack, and a site in a wrapper tells nothing. But the functions that are
/// running now have mostly taken those locks themselves. That is believed if their calls match the holds one for one.
fn by_open_calls(
    held: &[WithClass],
    stack: &[u64],
    layout: &Layout,
    resolver: &mut Resolver,
) -> Option<Vec<WithClass>> {
    let mut calls = Vec::new();
    for (depth, &frame) in stack.iter().enumerate().rev() {
        calls.extend(open_calls(resolver, layout, frame)?.into_iter().map(|call| (call, &stack[depth + 1..])));
    }
    let matched = |((hold, known), (call, callers)): (&WithClass, (u64, &[u64]))| {
        let found = classify(resolver, layout, hold.at(&[&[call], callers].concat()));
        match (known, &found) {
            (Some(known), Some(found)) if !known.is_vague() && !found.is_vague() && known.name != found.name => None,
            _ if is_sure(known) || !is_sure(&found) => Some((*hold, known.clone())),
            _ => Some((Hold { site: call, ..*hold }, found)),
        }
    };
    (calls.len() == held.len()).then(|| held.iter().zip(calls).map(matched).collect())?
}
