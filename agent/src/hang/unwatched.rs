//! Names the functions in which threads wait on futexes that nothing accounts for. Such a futex is likely to be a lock
//! that no `lock` block describes.

use foldhash::{HashMap, HashSet};
use symbols::{CLibrary, Symbolizer};

use super::sighting::Sighting;
use super::survey::View;
use super::wait::Futex;
use crate::Layout;
use crate::procfs::{self, SystemCall};

const MOST_NAMED: usize = 16;
const MOST_REMEMBERED: usize = 4096;
/// What a wait is for shows within this many frames.
const NAMED_FRAMES: usize = 5;
/// Parts of the names of functions that wait for a condition, a thread, a semaphore, a barrier or a message.
const NOT_LOCKS: &str = "_cond_ cnd_ Condvar CondVar condition_variable sem_wait sem_timedwait sem_clockwait emaphore arrier \
                         _join _timedjoin _clockjoin thread::park Thread::park functions::park futex_wait_until atomic_wait \
                         __platform_wait sync::mpmc scoped::scope";
/// Parts of the last names of functions that only make the system call.
const WRAPPERS: &str = "syscall futex lll_ __wait __timedwait";

#[derive(Default)]
pub struct UnwatchedWaits {
    /// The waits that have been dealt with, by their code, stack and futex.
    seen: HashSet<[u64; 3]>,
    functions: HashMap<u64, Option<String>>,
    named: HashSet<String>,
}

impl UnwatchedWaits {
    /// The function that a thread waits in, if it is such a wait and the name is new.
    pub fn sample(&mut self, thread: &Sighting, call: &SystemCall, view: &View) -> Option<String> {
        let futex = Futex::of(call).filter(|_| thread.wait().is_none() && thread.barrier.is_none())?;
        if self.seen.len().max(self.functions.len()) >= MOST_REMEMBERED {
            (self.seen, self.functions) = Default::default();
        }
        let (wait, layout) = ([call.return_address, call.stack_pointer, futex.word], &view.process.layout);
        if self.named.len() >= MOST_NAMED || self.seen.contains(&wait) {
            return None;
        }
        if !self.may_be_lock(futex, call.return_address.wrapping_sub(1), layout) {
            return None;
        }
        let before = procfs::switches_if_asleep(thread.tid)?;
        let (stack, holds) = (view.stack(call), view.holdings([thread.tid, thread.own_id])?.holds);
        let has_moved = SystemCall::of(thread.tid) != Some(*call) || procfs::switches_if_asleep(thread.tid)? != before;
        if has_moved || !self.seen.insert(wait) || !view.pending(&holds, call, &stack).is_empty() {
            return None;
        }
        let names = Vec::from_iter(stack.iter().take(NAMED_FRAMES).map(|&pc| (pc, self.function(pc, layout))));
        let has_any = |name: &str, parts: &str| parts.split(' ').any(|part| name.contains(part));
        if names.iter().any(|(_, name)| name.as_ref().is_some_and(|name| has_any(name, NOT_LOCKS))) {
            return None;
        }
        let name = names.into_iter().find_map(|(pc, name)| match (name, layout.locate(pc)?) {
            (Some(name), _) => Some(name).filter(|name| !has_any(name.rsplit("::").next().unwrap_or(name), WRAPPERS)),
            (None, (loaded, _)) if loaded.module.c_library().is_some() => None,
            (None, (loaded, address)) => Some(format!("{}+{:#x}", loaded.module.name(), address.0)),
        })?;
        self.named.insert(name.clone()).then_some(name)
    }

    /// The functions in which a C library waits for itself often have no symbols. glibc's own locks wait in one way.
    fn may_be_lock(&mut self, futex: Futex, pc: u64, layout: &Layout) -> bool {
        let Some((loaded, _)) = layout.locate(pc) else { return false };
        let is_inner_lock = futex.operation == libc::FUTEX_WAIT && futex.expected == 2;
        match loaded.module.c_library() {
            Some(CLibrary::Glibc) if is_inner_lock => true,
            Some(_) if loaded.module.soname().is_some() => self.function(pc, layout).is_some_and(|it| it == "syscall"),
            _ => true,
        }
    }

    fn function(&mut self, pc: u64, layout: &Layout) -> Option<String> {
        let look_up = || {
            let (loaded, address) = layout.locate(pc)?;
            Some(Symbolizer::new(loaded.module.clone()).symbol_frame(address).function?.path)
        };
        self.functions.entry(pc).or_insert_with(look_up).clone()
    }
}
