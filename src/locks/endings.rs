//! Some builds of a library have an empty destructor inline, as Abseil's have with `NDEBUG`. One lock on the heap then
//! cannot be told from the next at its address, and a cycle through it proves nothing.

use agent::Layout;
use foldhash::HashMap;
use language::pointcut::Target;
use language::spec::{LockRole, LockType, Spec};
use lock_graph::Place;

/// The size of a function that only returns, after an `endbr64`.
const EMPTY_BYTES: u64 = 5;

/// By the kind of lock, the functions that end one. A kind has none if the doubt cannot arise.
pub struct Destructors(Vec<Vec<Target>>);

/// Whether a process has a destructor for each kind that has been in a cycle.
#[derive(Default)]
pub struct Endings(HashMap<u16, bool>);

impl Destructors {
    pub fn of(spec: &Spec) -> Self {
        let of_kind = |lock: &LockType| {
            let lines = lock.operations.iter().filter(|it| it.role == LockRole::Destroy && lock.traits.is_lenient);
            let all = lines.flat_map(|operation| &operation.pointcut.alternatives);
            all.filter(|it| it.origin.bundled && !it.target.is_in_c_library()).map(|it| it.target.clone()).collect()
        };
        Self(spec.locks.iter().map(of_kind).collect())
    }
}

impl Endings {
    /// Whether a lock may be several that were at one address in turn.
    pub fn are_unseen(&mut self, place: Place, destructors: &Destructors, layout: &Layout) -> bool {
        let Some(targets) = destructors.0.get(usize::from(place.kind)).filter(|it| !it.is_empty()) else {
            return false;
        };
        layout.locate(place.address).is_none()
            && !*self.0.entry(place.kind).or_insert_with(|| targets.iter().any(|target| is_defined(target, layout)))
    }
}

fn is_defined(target: &Target, layout: &Layout) -> bool {
    let pattern = target.function.text();
    let words = Vec::from_iter(pattern.split(|it: char| !it.is_ascii_alphanumeric() && it != '_'));
    let is_it =
        |symbol| words.iter().all(|it| symbols::may_have_path(symbol, it)) && target.matches(&symbols::path_of(symbol));
    let mut functions = layout.modules.iter().flat_map(|loaded| loaded.module.functions());
    functions.any(|function| function.size > EMPTY_BYTES && is_it(function.name))
}
