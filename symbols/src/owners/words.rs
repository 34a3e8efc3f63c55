//! Tells from a name whether it is that of a lock. DWARF does not mark them, and programs wrap them in their own types.

use crate::names::without_arguments;
use crate::{demangle, path_of};

const LOCKS: [&str; 6] = ["lock", "mutex", "mtx", "latch", "spin", "futex"];
const LOOKALIKES: [&str; 3] = ["block", "clock", "deadlock"];
const GUARDS: [&str; 3] = ["guard", "locker", "holder"];

/// Whether a type or field is a lock, as `pthread_mutex_t`, `RwLock<T>` and `lock_` are.
pub(super) fn is_lock(name: &str) -> bool {
    let stem = stem(name);
    LOCKS.iter().any(|word| stem.ends_with(word)) && !LOOKALIKES.iter().any(|word| stem.ends_with(word))
}

/// Whether a type only stands for a lock that belongs to another.
pub(super) fn is_lock_or_guard(name: &str) -> bool {
    is_lock(name) || GUARDS.iter().any(|word| stem(name).ends_with(word))
}

/// Whether a function is about locks as such, as `new_mutex` and `Lock::acquire` are.
pub fn mentions_lock(function: &str) -> bool {
    let name = LOOKALIKES.iter().fold(function.to_ascii_lowercase(), |name, word| name.replace(word, " "));
    LOCKS.iter().any(|word| name.contains(word))
}

/// Whether a symbol may be that of a function which takes, releases or waits with a lock.
pub(super) fn may_concern_locks(symbol: &[u8]) -> bool {
    let symbol = String::from_utf8_lossy(symbol).to_ascii_lowercase();
    LOCKS.iter().chain(&GUARDS).chain(&["pthread_", "cond", "cnd_"]).any(|word| symbol.contains(word))
}

/// What a call does to the locks that its caller holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Takes,
    Releases,
    /// It releases the newest.
    EndsGuard,
}

pub(super) fn effect(symbol: &[u8], is_given_lock: impl FnOnce() -> bool) -> Option<Effect> {
    let path = path_of(symbol);
    let (owner, name) = path.rsplit_once("::").unwrap_or(("", &path));
    let (lower, is_of_lock) = (name.to_ascii_lowercase(), mentions_lock(&path));
    let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    if let Some(ty) = name.strip_prefix('~') {
        (is_lock_or_guard(ty) && !has(&["mutex"]) || has(&["mutexlock", "guard"])).then_some(Effect::EndsGuard)
    } else if name.starts_with("drop_in_place") {
        demangle(symbol).contains("Guard<").then_some(Effect::EndsGuard)
    } else if owner.rsplit("::").next() == Some(name) {
        (is_lock_or_guard(name) && is_given_lock()).then_some(Effect::Takes)
    } else if has(&["unlock"]) || is_of_lock && has(&["release", "leave"]) {
        Some(Effect::Releases)
    } else {
        let is_verb = is_lock(name) && lower.ends_with("lock") || lower.starts_with("lock_shared");
        let is_method = is_lock(owner) && matches!(name, "read" | "write");
        (is_verb || is_method || is_of_lock && has(&["acquire", "enter"])).then_some(Effect::Takes)
    }
}

fn stem(name: &str) -> String {
    let name = without_arguments(name).to_ascii_lowercase();
    let bare = ["_t", "_s", "_"].iter().find_map(|ending| name.strip_suffix(ending));
    bare.unwrap_or(&name).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_is_named_by_its_last_word() {
        for name in ["pthread_spinlock_t", "mtx_t", "shared_mutex", "RwLock<Vec<u8>>", "LWLock", "mutex_"] {
            assert!(is_lock(name), "{name}");
        }
        for name in ["LockTable", "pthread_cond_t", "Block", "clock_t", "Vec<Mutex<u8>>"] {
            assert!(!is_lock(name), "{name}");
        }
        assert!(mentions_lock("Mutex::new") && mentions_lock("block_lock") && !mentions_lock("block_new"));
    }
}
