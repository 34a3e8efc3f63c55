//! Tells a `lock:held` or `lock:waited` event of a witness, with the lock's name and the call that took it.

use std::sync::Arc;

use agent::{CodeAddress, Layout, LoadedModule, TimedLock};
use serde_json::Map;

use crate::locks::classes::{Sighting, classify};
use crate::report::call_site;
use crate::report::finding::{ModuleAddress, Step, Unnamed};
use crate::report::resolver::Resolver;

/// `event` is the last of them, and happened at `end`.
pub fn steps(
    lock: &TimedLock,
    end: &[CodeAddress],
    mut event: Step,
    resolver: &mut Resolver,
    unnamed: &mut Vec<Unnamed>,
) -> Vec<Step> {
    let variable = lock.variable.as_ref().and_then(|variable| resolver.variable(variable));
    let name = variable.map(|name| name.to_string()).or_else(|| {
        let mut stacks = lock.taken_at.iter().map(std::slice::from_ref).chain([end]);
        stacks.find_map(|stack| field(stack, resolver))
    });
    let bare = lock.variable.as_ref().filter(|it| it.module.as_ref().is_some_and(|module| !module.has_debug_info()));
    let bare = bare.map(|variable| ModuleAddress::new(variable.module.as_deref(), variable.address));
    let value = name.clone().or(bare.as_ref().map(ToString::to_string)).unwrap_or_default();
    let name = match (name, &bare) {
        (Some(name), _) => format!("`{name}`"),
        (None, Some(address)) => format!("the lock at {address}"),
        (None, None) => "the lock".into(),
    };
    let (phrase, kind) = (name.clone(), "lock".into());
    unnamed.extend(bare.map(|address| Unnamed { phrase, value, kind, address, in_process: 0, created_at: None }));
    let Some(taken_at) = &lock.taken_at else {
        event.label = format!("waits for {name}: {}", event.label);
        return vec![event];
    };
    event.label = format!("releases {name}: {}", event.label);
    let acquisition = Step {
        event: "acquire".into(),
        thread: event.thread.clone(),
        args: Map::new(),
        label: format!("takes {name}"),
        stack: call_site::focus(resolver.code(std::slice::from_ref(taken_at))),
        recorded: None,
    };
    vec![acquisition, event]
}

/// The `Type.field` of the lock that the first frame of a stack uses, as far as that frame's module tells.
fn field(stack: &[CodeAddress], resolver: &mut Resolver) -> Option<String> {
    let module = stack.first()?.module.clone()?;
    let is_in_it = |code: &&CodeAddress| code.module.as_ref().is_some_and(|own| Arc::ptr_eq(own, &module));
    let stack = Vec::from_iter(stack.iter().take_while(is_in_it).map(|code| code.address));
    // It leaves out the address 0, which stands for the lock.
    let layout = Layout { modules: vec![LoadedModule { module, bias: 0, range: 1..u64::MAX }] };
    Some(classify(resolver, &layout, Sighting { address: 0, created_at: None, stack: &stack })?.name.clone())
}
