//! Finds the operations on Rust's locks in a module's code, with no more than its symbols.
//!
//! The compiler inlines them, so no pointcut can name one. What is left is an atomic instruction whose memory operand is
//! the lock, and near it a call of the function that deals with contention. In code that is not optimised, the
//! instruction is behind a call too.
//!
//! A false release does nothing, whereas a false acquisition stays held. So releases are taken on less evidence.

mod attempts;
mod calls;
mod candidates;
mod ends;
mod instructions;
mod names;
mod word;

use abi::call::Operation;
use language::spec::RustLock;

use crate::plan::Timing;
use crate::x86_64::flow::Flow;
use crate::x86_64::listing::is_call;
use crate::x86_64::{Disassembly, operand};
use crate::{Fetch, Obstacle, Request, Term};
pub use names::{RustNames, is_wanted};

/// Something that happens before one instruction.
#[derive(Clone, Debug)]
pub struct Finding {
    pub address: u64,
    pub deed: Deed,
    pub condition: Option<Term>,
}

#[derive(Clone, Debug)]
pub enum Deed {
    /// `caller` is to a hold what a return address is to that of a lock function.
    Lock { kind: RustLock, change: Change, lock: Term, caller: Term },
    /// What a run that times locks does beside that. `caller` is as there.
    Time { kind: RustLock, timing: Timing, lock: Term, caller: Term },
    /// The locks in so many bytes from an address end. With no size, glibc's `malloc` has written it before them.
    End { start: Term, bytes: Option<Term> },
    /// The next thread that this one creates is of a scope, which goes by the address of its count of threads.
    SpawnInScope(Term),
    /// The thread does nothing more until those of this scope are done.
    AwaitScope(Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// With the flags of its [`Operation`].
    Take(u32),
    /// The attempt that began the newest hold has failed.
    Abandon,
    Release,
}

/// What one operation does to a lock, in order.
type Recipe = &'static [Part];

#[derive(Clone, Copy)]
enum Part {
    Write,
    Read,
    /// As `Read`, ahead of any writer that waits.
    ReadAgain,
    Release,
    /// An upgradable reader keeps other such readers out. It holds the lock's second byte to show that, as a gate.
    CloseGate,
    OpenGate,
}

const WRITE: Recipe = &[Part::Write];
const READ: Recipe = &[Part::Read];
const READ_AGAIN: Recipe = &[Part::ReadAgain];
const RELEASE: Recipe = &[Part::Release];
const DOWNGRADE: Recipe = &[Part::Release, Part::Read];
const READ_UPGRADABLE: Recipe = &[Part::Read, Part::CloseGate];
const RELEASE_UPGRADABLE: Recipe = &[Part::OpenGate, Part::Release];
/// It counts as no wait, since it waits for no writer.
const UPGRADE: Recipe = &[Part::OpenGate, Part::Release, Part::Write];
const DOWNGRADE_UPGRADABLE: Recipe = &[Part::OpenGate];
const DOWNGRADE_TO_UPGRADABLE: Recipe = &[Part::Release, Part::Read, Part::CloseGate];

/// One operation on one kind of lock.
#[derive(Clone, Copy)]
struct Use {
    kind: RustLock,
    recipe: Recipe,
    waits: bool,
}

impl Use {
    const fn at_once(kind: RustLock, recipe: Recipe) -> Self {
        Self { kind, recipe, waits: false }
    }

    const fn waiting(kind: RustLock, recipe: Recipe) -> Self {
        Self { kind, recipe, waits: true }
    }
}

/// What shows that a use has its effect.
#[derive(Clone, Copy)]
enum Outcome {
    /// It always has, perhaps after a wait in this call.
    Certain(Option<usize>),
    /// The `cmpxchg` before it has succeeded.
    Exchanged,
    /// It is taken back if the lowest bit of a call's result is `failure`.
    Returned { call: usize, failure: u64 },
}

/// The search of one function.
struct Search<'a> {
    code: &'a Disassembly<'a>,
    names: &'a RustNames,
    flow: Flow,
    /// Its path, if it is among the names.
    path: &'a str,
    /// For each instruction, the function or slot among the names that it calls or jumps to.
    callees: Vec<Option<u64>>,
    found: Vec<Finding>,
}

/// All that a Rust module does to locks. It is an error if some could end unseen, and so be taken for later ones.
pub fn find(code: &Disassembly, names: &RustNames, request: &Request) -> Result<Vec<Finding>, Obstacle> {
    if !names.has_locks() {
        return if names.is_stripped { Err(Obstacle::Stripped) } else { Ok(Vec::new()) };
    }
    let mut found = ends::at_entries(code, names, request)?;
    let unoptimised = calls::unoptimised_methods(code, names);
    let called = names.addresses(|path| calls::is_always_a_site(path) || ends::is_a_site(path));
    for listing in candidates::functions(code, names, &called.chain(unoptimised.iter().copied()).collect())? {
        let mut search = Search::new(code, names, Flow::new(listing));
        if !names::is_contended_path(search.path) {
            search.atomic_instructions();
            search.calls(&unoptimised);
        }
        search.ends(request);
        found.append(&mut search.found);
    }
    Ok(found)
}

impl<'a> Search<'a> {
    fn new(code: &'a Disassembly<'a>, names: &'a RustNames, flow: Flow) -> Self {
        let is_named = |callee: &u64| !names.path(*callee).is_empty();
        let callees = (0..flow.listing.instructions.len()).map(|index| flow.callee(index).filter(is_named)).collect();
        Self { code, names, path: names.path(flow.listing.region.start), flow, callees, found: Vec::new() }
    }

    fn indices(&self) -> std::ops::Range<usize> {
        0..self.flow.listing.instructions.len()
    }

    /// Empty for an instruction that leads to none of the names.
    fn callee_path(&self, index: usize) -> &'a str {
        self.callees[index].map_or("", |callee| self.names.path(callee))
    }

    /// A library's own function is the same for all its callers, so there the one that counts is its caller. Elsewhere
    /// it is the return address of the call that may wait, by which a thread is known to be waiting still.
    fn caller(&self, index: usize, call: Option<usize>) -> Term {
        let address = self.flow.at(index).ip();
        let slot = names::is_wrapper(self.path).then(|| self.code.text.return_address_slot(address)).flatten();
        let own = Term::Address(call.map_or(address + 1, |call| self.flow.at(call).next_ip()));
        slot.map_or(own, |(register, offset)| Fetch::Word(register, offset).into())
    }

    fn add(&mut self, index: usize, deed: Deed, condition: Option<Term>) {
        self.found.push(Finding { address: self.flow.at(index).ip(), deed, condition });
    }

    /// `slow` is the call in which the thread waits, if it has to.
    fn add_use(&mut self, index: usize, found: Use, lock: &Term, outcome: Outcome, slow: Option<usize>) {
        let Use { kind, recipe, waits } = found;
        let end_of_wait = slow.filter(|&slow| waits && is_call(self.flow.at(slow))).and_then(|it| self.flow.next(it));
        let (call, failure, condition) = match outcome {
            Outcome::Certain(call) => (call, None, None),
            Outcome::Exchanged => (None, None, Some(operand::has_zero_flag(true))),
            Outcome::Returned { call, failure } => (Some(call), Some(failure), None),
        };
        let flag = |flag, is_set| if is_set { flag } else { 0 };
        let waiting = flag(Operation::WAITS | flag(Operation::GIVES_UP, failure.is_some()), waits);
        let queues = flag(Operation::QUEUES, waits && matches!(kind, RustLock::StdRwlock | RustLock::ParkingLotRwlock));
        for part in recipe {
            let (change, offset) = match part {
                Part::Write => (Change::Take(waiting | queues), 0),
                Part::Read => (Change::Take(Operation::SHARED | waiting | queues), 0),
                Part::ReadAgain => (Change::Take(Operation::SHARED | waiting), 0),
                Part::Release => (Change::Release, 0),
                Part::CloseGate => (Change::Take(0), 1),
                Part::OpenGate => (Change::Release, 1),
            };
            let (lock, caller) = (operand::plus(lock.clone(), offset), self.caller(index, call));
            let timer = |timing| Deed::Time { kind, timing, lock: lock.clone(), caller: caller.clone() };
            let deed = Deed::Lock { kind, change, lock: lock.clone(), caller: caller.clone() };
            let deeds = match change {
                _ if offset != 0 => vec![deed],
                Change::Release => vec![timer(Timing::Release), deed],
                _ => vec![deed, timer(if end_of_wait.is_some() { Timing::Ask } else { Timing::Take })],
            };
            deeds.into_iter().for_each(|deed| self.add(index, deed, condition.clone()));
            if let (Change::Take(_), Some(failure), Some(back)) =
                (change, failure, call.and_then(|it| self.flow.next(it)))
            {
                let (lock, caller) = (Term::Constant(0), self.caller(back, call));
                let has_failed = operand::has_bit(Fetch::Result, 0, failure);
                self.add(back, Deed::Lock { kind, change: Change::Abandon, lock, caller }, Some(has_failed));
            }
            if let (Change::Take(_), 0, Some(back)) = (change, offset, end_of_wait) {
                let caller = if let Term::Address(_) = caller { caller } else { self.caller(back, call) };
                self.add(back, Deed::Time { kind, timing: Timing::Got, lock: Term::Constant(0), caller }, None);
            }
        }
    }
}
