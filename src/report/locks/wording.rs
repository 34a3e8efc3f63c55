//! What is said of a cycle, wherever it was found.

use crate::locks::LockProperty;
use crate::report::finding::Finding;

pub const ONE_PIECE: &str = "one piece of code takes them in either order";

/// A `lock_order` error, or with a reason and its excuse a `lock_order_latent` note. `locks` lists `count` of them.
pub fn of_cycle(locks: &str, count: usize, latent: Option<(&'static str, String)>) -> Finding {
    let fault = match count {
        1 => format!("{locks} is read again by a thread that is reading it"),
        2 => format!("{locks} are taken in opposite orders"),
        _ => format!("{locks} are taken in a cycle"),
    };
    let Some((reason, excuse)) = latent else {
        return Finding::of_locks(LockProperty::Order, format!("{fault}, which can deadlock"));
    };
    let mut finding = Finding::of_locks(LockProperty::LatentOrder, format!("{fault}, but {excuse}"));
    finding.extra.reason = Some(reason);
    finding
}

/// For the steps that a witness leaves out, if there are any.
pub fn more_steps(more: usize) -> Option<String> {
    (more > 0).then(|| format!("{more} more steps of the cycle are at these same places"))
}

pub fn gate(lock: Option<impl std::fmt::Display>) -> (&'static str, String) {
    ("gate", format!("so far only while {} is held", lock.map_or("a common lock".into(), |lock| lock.to_string())))
}

pub fn same_thread() -> (&'static str, String) {
    ("same_thread", "so far by too few threads to deadlock".into())
}

pub fn ordered() -> (&'static str, String) {
    ("ordered", "so far kept apart by thread creation, a join or a barrier".into())
}

pub fn class() -> (&'static str, String) {
    ("class", "so far on different locks of these classes".into())
}

pub fn either_order(key: &str) -> String {
    format!("{ONE_PIECE}; have it take the lock with the lower {key} first")
}

pub fn one_order(first: impl std::fmt::Display, second: impl std::fmt::Display) -> String {
    format!("take them in one order everywhere, such as {first} before {second}")
}
