//! Turns records into events, and refuses those that the runtime would not have written.

use abi::call::Operation;
use abi::record::{HOLD_WORDS, Kind, MAX_FRAMES};
use abi::unwind::Cursor;
use probes::{LockKind, Period};

use super::unwind::Unwinder;
use crate::{Event, Held, Holding, Lock, Misuse, Pid, ThreadId, Tid};

/// Room for the parts of one event at a time.
pub struct Decoder {
    lock_kinds: usize,
    held: Vec<Held>,
    stack: Vec<u64>,
    name: [[u8; 8]; 2],
    path: Vec<u8>,
}

impl Decoder {
    pub fn new(lock_kinds: usize) -> Self {
        Self { lock_kinds, held: Vec::new(), stack: Vec::new(), name: Default::default(), path: Vec::new() }
    }

    /// An error if the record is malformed, and `None` if it has turned out to say nothing.
    pub fn event(&mut self, kind: Kind, words: &[u64], unwinder: &Unwinder) -> Result<Option<Event<'_>>, Malformed> {
        let thread = |word: u64| ThreadId(word as u32);
        Ok(Some(match (kind, words) {
            (Kind::Spawned, &[child]) => Event::Spawned { child: thread(child) },
            (Kind::ThreadStarted, &[tid, _, _]) => Event::ThreadStarted { tid: Tid(tid as i32) },
            (Kind::ThreadNamed, &[first, second]) => {
                self.name = [first, second].map(u64::to_ne_bytes);
                Event::ThreadNamed(self.name.as_flattened().split(|&byte| byte == 0).next().unwrap_or_default())
            }
            (Kind::ThreadEnded, &[handle, ref holds @ ..]) => {
                self.read_holds(holds);
                Event::ThreadEnded { handle, held: &self.held }
            }
            (Kind::Unwind, &[pc, sp, bp, ref copy @ ..]) => {
                self.stack.clear();
                unwinder.finish(Cursor { pc, sp, bp }, copy, &mut self.stack);
                return Ok(None);
            }
            (Kind::LockGap, _) => Event::Gap,
            (Kind::HeldFromBefore, _) => Event::HeldFromBefore,
            (Kind::Joined, &[handle]) => Event::Joined { handle },
            (Kind::Arrived, &[barrier]) => Event::Arrived { barrier },
            (Kind::Departed, &[barrier]) => Event::Departed { barrier },
            (Kind::Forking, &[ticket]) => Event::Forking { ticket },
            (Kind::Awaited, &[child]) => Event::Awaited { child: Pid(child as i32) },
            (Kind::FileNamed, &[file, length, ref words @ ..]) => {
                self.path = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                Event::FileNamed { file: file as u32, path: self.path.get(..length as usize).unwrap_or_default() }
            }
            (Kind::Dependency, &[count, ref rest @ ..]) => {
                let (holds, stack) =
                    rest.split_at_checked((count as usize).saturating_mul(HOLD_WORDS)).ok_or(Malformed)?;
                let (holds, wanted) = holds.split_last_chunk().ok_or(Malformed)?;
                let queues = Operation((wanted[2] >> 32) as u32).is(Operation::QUEUES);
                let wanted = hold(wanted, self.lock_kinds).ok_or(Malformed)?;
                self.read_holds(holds);
                self.read_stack(stack, unwinder)?;
                if queues {
                    return Ok(Some(Event::Queued { wanted, held: &self.held, stack: &self.stack }));
                }
                self.held.retain(|held| (held.lock.address, held.lock.kind) != (wanted.lock.address, wanted.lock.kind));
                if self.held.is_empty() {
                    return Ok(None);
                }
                Event::Dependency { wanted, held: &self.held, stack: &self.stack }
            }
            (Kind::LockCreated | Kind::LockDestroyed, &[lock, caller, operation]) => {
                let Held { lock: Lock { address, kind: lock_kind, .. }, site, .. } =
                    hold(&[lock, caller, operation], self.lock_kinds).ok_or(Malformed)?;
                match kind {
                    Kind::LockCreated => Event::LockCreated { address, kind: lock_kind, site },
                    _ => Event::LockDestroyed { address, kind: lock_kind },
                }
            }
            (Kind::UnlockUnowned | Kind::DestroyLocked, &[holder, lock, caller, operation, ref stack @ ..]) => {
                let Held { lock, site, .. } = hold(&[lock, caller, operation], self.lock_kinds).ok_or(Malformed)?;
                let misuse = if kind == Kind::UnlockUnowned { Misuse::UnlockUnowned } else { Misuse::DestroyLocked };
                self.read_stack(stack, unwinder)?;
                Event::Misuse {
                    misuse,
                    lock,
                    holder: (holder != 0).then(|| (thread(holder), site)),
                    stack: &self.stack,
                }
            }
            (Kind::LongWait | Kind::LongHold, &[nanoseconds, lock, caller, operation, ref stack @ ..]) => {
                let held = hold(&[lock, caller, operation], self.lock_kinds).ok_or(Malformed)?;
                self.read_stack(stack, unwinder)?;
                let period = if kind == Kind::LongWait { Period::Wait } else { Period::Hold };
                Event::Timed { period, nanoseconds, held, stack: &self.stack }
            }
            _ => return Err(Malformed),
        }))
    }

    /// A hold that another thread took away while the record was written is blank, and is left out.
    fn read_holds(&mut self, words: &[u64]) {
        self.held.clear();
        self.held.extend(words.as_chunks().0.iter().filter_map(|words| hold(words, self.lock_kinds)));
    }

    fn read_stack(&mut self, words: &[u64], unwinder: &Unwinder) -> Result<(), Malformed> {
        let (&count, rest) = words.split_first().filter(|&(&count, _)| count <= MAX_FRAMES as u64).ok_or(Malformed)?;
        let (frames, rest) = rest.split_at_checked(count as usize).ok_or(Malformed)?;
        self.stack.clear();
        self.stack.extend(frames);
        if let &[pc, sp, bp, ref copy @ ..] = rest {
            unwinder.finish(Cursor { pc, sp, bp }, copy, &mut self.stack);
        }
        if self.stack.is_empty() { Err(Malformed) } else { Ok(()) }
    }
}

/// A record that the program has written over.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed;

/// Those of an event. A blank one is left out.
pub fn holdings(words: &[u64], lock_kinds: usize) -> impl Iterator<Item = Holding> {
    words.as_chunks().0.iter().filter_map(move |words @ &[_, _, packed]| {
        let is_continued = Operation((packed >> 32) as u32).is(Operation::TOLD);
        Some(Holding { held: hold(words, lock_kinds)?, is_continued })
    })
}

fn hold(&[address, caller, packed]: &[u64; HOLD_WORDS], lock_kinds: usize) -> Option<Held> {
    let operation = Operation((packed >> 32) as u32);
    let lock = Lock { address, stamp: packed as u32, kind: LockKind(operation.kind().into()) };
    let held = Held { lock, shared: operation.is(Operation::SHARED), site: caller.wrapping_sub(1) };
    (usize::from(operation.kind()) < lock_kinds).then_some(held)
}

#[cfg(test)]
mod tests {
    use abi::call::Layout;

    use super::*;

    fn decode(kind: Kind, words: &[u64]) -> Result<Option<String>, Malformed> {
        let arena = crate::inline::arena::Arena::for_test();
        let unwinder = Unwinder { layout: &crate::Layout::default(), layout_number: 0, rules: &arena.header().rules };
        Decoder::new(1).event(kind, words, &unwinder).map(|event| event.map(|event| format!("{event:x?}")))
    }

    #[test]
    fn a_dependency_is_refused_if_any_count_or_kind_is_wrong() {
        let [known, unknown] = [0, 1].map(|kind| u64::from(Operation::new(kind, Layout::Opaque, 0, 0).0) << 32);
        let whole = [2, 0xa0, 0x11, known, 0xb0, 0x21, known, 1, 0x20];
        let event = decode(Kind::Dependency, &whole).unwrap().unwrap();
        assert!(event.contains("address: a0") && event.contains("address: b0"), "{event}");
        for length in 0..whole.len() {
            assert_eq!(decode(Kind::Dependency, &whole[..length]), Err(Malformed));
        }
        for (index, word) in [(0, 0), (0, u64::MAX), (6, unknown), (7, 0), (7, u64::MAX)] {
            let mut damaged = whole;
            damaged[index] = word;
            assert_eq!(decode(Kind::Dependency, &damaged), Err(Malformed), "word {index}");
        }
    }
}
