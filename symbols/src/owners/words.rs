//! Tells from a name whether it is that of a lock. DWARF does not mark them, and programs wrap them in their own types.

use crate::names::without_arguments;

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
