//! The functions of Rust's libraries that tell where locks are used.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use language::spec::RustLock;
use memchr::memmem::Finder;

/// Either mangling has a function's crate and modules within so many bytes.
const HEAD_BYTES: usize = 64;
const PLAIN_NAMES: [&[u8]; 8] = [
    b"free",
    b"mi_free",
    b"realloc",
    b"__rust_dealloc",
    b"__rust_realloc",
    b"_rjem_sdallocx",
    b"_rjem_rallocx",
    b"sdallocx",
];

/// The paths of the functions that [`is_wanted`] picks in a module that rustc has had a part in.
#[derive(Debug, Default)]
pub struct RustNames {
    pub(super) paths: BTreeMap<u64, String>,
    /// Whether the module has no symbol table.
    pub(super) is_stripped: bool,
    /// A bit for each kind of lock that has methods among them.
    kinds: OnceLock<u8>,
}

/// Whether a symbol may be one that tells something. It demangles nothing.
pub fn is_wanted(symbol: &[u8]) -> bool {
    static FRAGMENTS: LazyLock<[Finder; 9]> = LazyLock::new(|| {
        let std = ["3std4sync", "3std3sys", "3std6thread", "$LT$std..sync", "4core4sync6atomic", "7___rustc"];
        let others = ["8lock_api", "11parking_lot", "$LT$parking_lot.."];
        std::array::from_fn(|index| Finder::new([&std[..], &others].concat()[index]))
    });
    let head = &symbol[..symbol.len().min(HEAD_BYTES)];
    PLAIN_NAMES.contains(&symbol) || FRAGMENTS.iter().any(|fragment| fragment.find(head).is_some())
}

impl RustNames {
    /// `paths` are by the address of their code, and by that of each slot that points at one.
    pub fn new(paths: BTreeMap<u64, String>, is_stripped: bool) -> Self {
        Self { paths, is_stripped, kinds: OnceLock::new() }
    }

    /// Empty for any other address.
    pub(super) fn path(&self, address: u64) -> &str {
        self.paths.get(&address).map_or("", String::as_str)
    }

    pub(super) fn addresses(&self, accept: impl Fn(&str) -> bool) -> impl Iterator<Item = u64> {
        self.paths.iter().filter(move |(_, path)| accept(path)).map(|(&address, _)| address)
    }

    /// Whether std has a method of its mutex as a function.
    pub(super) fn has_of_mutex(&self, wanted: &str) -> bool {
        self.addresses(|path| method_of(path) == Some((RustLock::StdMutex, wanted))).next().is_some()
    }

    /// The standard library itself has mutexes, so one that can be searched at all has this.
    pub(super) fn has_locks(&self) -> bool {
        self.has_of_mutex("lock_contended")
    }

    pub(super) fn has_kind(&self, kind: RustLock) -> bool {
        let kinds = || {
            self.paths.values().filter_map(|path| Some(method_of(path)?.0)).fold(0, |all, kind| all | 1 << kind as u8)
        };
        self.kinds.get_or_init(kinds) >> kind as u8 & 1 != 0
    }
}

pub fn last_part(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

/// The lock that a function is a method of, and the rest of its path. That of std's guards is `drop`.
pub fn method_of(path: &str) -> Option<(RustLock, &str)> {
    const TYPES: [(&str, &str, RustLock); 7] = [
        ("parking_lot::", "::RawMutex", RustLock::ParkingLotMutex),
        ("parking_lot::", "::RawRwLock", RustLock::ParkingLotRwlock),
        ("std::s", "::MutexGuard as ", RustLock::StdMutex),
        ("std::s", "::RwLockReadGuard as ", RustLock::StdRwlock),
        ("std::s", "::RwLockWriteGuard as ", RustLock::StdRwlock),
        ("std::s", "::Mutex::", RustLock::StdMutex),
        ("std::s", "::RwLock::", RustLock::StdRwlock),
    ];
    let path = path.trim_start_matches('<');
    let mut types = TYPES.iter().filter(|(start, ..)| path.starts_with(start));
    let (rest, kind) = types.find_map(|&(_, name, kind)| Some((path.split_once(name)?.1, kind)))?;
    Some((kind, rest.split_once(">::").map_or(rest, |(_, method)| method).trim_start_matches(':')))
}

/// Whether a function only carries on with an operation that its caller began.
pub fn is_contended_path(path: &str) -> bool {
    const WORDS: [&str; 5] = ["_contended", "_slow", "lock_common", "wait_for_readers", "wake_"];
    let is_it = |method: &str| !method.starts_with("bump_") && WORDS.iter().any(|word| method.contains(word));
    method_of(path).is_some_and(|(_, method)| is_it(method))
}

/// Whether a function is of a library of locks.
pub fn is_wrapper(path: &str) -> bool {
    let path = path.trim_start_matches('<');
    ["std::sync::", "std::sys::sync::", "lock_api::", "parking_lot::"].iter().any(|start| path.starts_with(start))
}

/// The name of an operation on an atomic value, which only code that is not optimised calls.
pub fn atomic_operation(path: &str) -> Option<&str> {
    path.starts_with("core::sync::atomic::").then(|| last_part(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn methods_are_known_in_traits_and_with_their_closures() {
        let raw = "<parking_lot::raw_rwlock::RawRwLock as lock_api::rwlock::RawRwLockUpgrade>::upgrade";
        assert_eq!(method_of(raw), Some((RustLock::ParkingLotRwlock, "upgrade")));
        assert_eq!(method_of("std::sys::sync::mutex::futex::Mutex::wake"), Some((RustLock::StdMutex, "wake")));
        assert_eq!(method_of("tokio::sync::mutex::Mutex::lock"), None);
        assert!(is_contended_path("parking_lot::raw_rwlock::RawRwLock::lock_shared_slow::{{closure}}"));
        assert!(!is_contended_path("parking_lot::raw_mutex::RawMutex::bump_slow"));
    }
}
