//! Tells a `lock:held` or `lock:waited` event of a witness, with the lock's name and the call that took it.

use agent::TimedLock;
use serde_json::Map;

use crate::report::call_site;
use crate::report::finding::Step;
use crate::report::resolver::Resolver;

/// `event` is the last of them.
pub fn steps(lock: &TimedLock, mut event: Step, resolver: &mut Resolver) -> Vec<Step> {
    let name = lock.variable.as_ref().and_then(|variable| resolver.variable(variable));
    let name = name.map_or_else(|| "the lock".into(), |name| format!("`{name}`"));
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
