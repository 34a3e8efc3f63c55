//! Finds where Rust's locks end, which no call says: where memory is freed, a scope ends, and a stack is used again.

use iced_x86::{Code, Instruction, Mnemonic, OpKind};

use super::names::{self, RustNames, last_part};
use super::{Deed, Finding, Search};
use crate::bpf::registers::RSP;
use crate::x86_64::{Disassembly, operand};
use crate::{CLibrary, Fetch, Obstacle, Request, Term};

/// How much of a stack is taken to have the locks of a thread or of a scope.
const STACK_BYTES: u64 = 128 << 10;

fn is_of_c_allocator(path: &str) -> bool {
    matches!(path, "free" | "realloc")
}

fn is_park(path: &str) -> bool {
    path.starts_with("std::thread::") && path.ends_with("::Thread::park")
}

fn is_overflow_of_scope(path: &str) -> bool {
    path.starts_with("std::thread::") && path.ends_with("::ScopeData::overflow")
}

fn is_short_decrement(instruction: &Instruction) -> bool {
    instruction.code() == Code::Dec_rm32 && instruction.has_lock_prefix()
}

/// Whether calls of a function are of interest.
pub fn is_a_site(path: &str) -> bool {
    is_of_c_allocator(path) || is_park(path) || is_overflow_of_scope(path)
}

impl RustNames {
    /// Whether all memory is freed through Rust's own functions. Optimising the whole program inlines them, or drops their
    /// arguments, and does away with the mutex's tiny `wake`.
    fn has_own_deallocation(&self) -> bool {
        self.has_of_mutex("wake") && self.addresses(|path| last_part(path) == "__rust_dealloc").next().is_some()
    }
}

pub fn at_entries(code: &Disassembly, names: &RustNames, request: &Request) -> Result<Vec<Finding>, Obstacle> {
    let (has_own, is_glibc) = (names.has_own_deallocation(), request.c_library == Some(CLibrary::Glibc));
    let has = |name| names.addresses(|path| path.ends_with(name)).next().is_some();
    // Any program has a `free`, and only one that grows its vectors with the C library has a `realloc`. mimalloc
    // is told no sizes, and keeps none where a probe could find them.
    if !(has_own || is_glibc && has("realloc") && !has("mi_free") || has("sdallocx")) {
        return Err(Obstacle::UnseenDeallocation);
    }
    let [first, second] = [0, 1].map(|index| Term::from(Fetch::Argument(index)));
    let at_entry = |(&address, path): (&u64, &String)| {
        let end = |start: &Term, bytes| Deed::End { start: start.clone(), bytes };
        let deed = match last_part(path) {
            "__rust_dealloc" | "__rust_realloc" if has_own => end(&first, Some(second.clone())),
            "_rjem_sdallocx" | "_rjem_rallocx" | "sdallocx" => end(&first, Some(second.clone())),
            _ if is_of_c_allocator(path) && is_glibc && request.is_static && !has_own => end(&first, None),
            "thread_start" if path.starts_with("std::sys::") => {
                end(&operand::plus(Fetch::Register(RSP).into(), STACK_BYTES.wrapping_neg()), Some(stack_bytes()))
            }
            _ => return None,
        };
        Some(Finding { address, deed, condition: None })
    };
    Ok(names.paths.iter().filter(|&(&address, _)| code.has_code_at(address)).filter_map(at_entry).collect())
}

fn stack_bytes() -> Term {
    Term::Constant(STACK_BYTES)
}

impl Search<'_> {
    pub(super) fn ends(&mut self, request: &Request) {
        // A static program has the probes in the C library's functions themselves.
        let has_chunks = request.c_library == Some(CLibrary::Glibc) && !request.is_static;
        let is_seen = last_part(self.path).starts_with("__r") && self.names.has_own_deallocation();
        for index in self.indices() {
            match self.callee_path(index) {
                path if is_of_c_allocator(path) && has_chunks && !is_seen => {
                    self.add(index, Deed::End { start: Fetch::Argument(0).into(), bytes: None }, None);
                }
                path if is_overflow_of_scope(path) => self.counting_of_thread(index),
                path if is_park(path) => self.parking(index, self.flow.next(index)),
                // Where that is inlined, it begins by taking one from a word, and is over if that leaves zero.
                _ if is_short_decrement(self.flow.at(index)) => {
                    let outcomes = self.flow.next(index).and_then(|branch| self.flow.outcomes(branch));
                    self.parking(index, outcomes.map(|[zero, _]| zero));
                }
                _ => {}
            }
        }
    }

    /// A scope counts each thread before it is created, and calls a function if there are too many.
    fn counting_of_thread(&mut self, call: usize) {
        let is_count =
            |it: &Instruction| it.has_lock_prefix() && matches!(it.mnemonic(), Mnemonic::Inc | Mnemonic::Xadd);
        let is_checked = |at: usize| {
            let branch = self.flow.straight(Some(at)).last().unwrap_or(at);
            let mut ways = [self.flow.target(branch), self.flow.next(branch)].into_iter();
            ways.any(|way| self.flow.straight(way).any(|at| at == call))
        };
        for index in Vec::from_iter(self.indices().filter(|&at| is_count(self.flow.at(at)) && is_checked(at))) {
            operand::address(self.flow.at(index))
                .into_iter()
                .for_each(|it| self.add(index, Deed::SpawnInScope(it), None));
        }
    }

    /// A thread parks at one instruction, and goes on at another.
    fn parking(&mut self, index: usize, after: Option<usize>) {
        let leads_there = |[_, other]: [usize; 2]| self.flow.straight(Some(other)).any(|at| at == index);
        let tests =
            Vec::from_iter(self.indices().skip(1).filter(|&it| self.flow.outcomes(it).is_some_and(leads_there)));
        if self.path.ends_with("::scoped::scope") || self.flow.straight(after).any(|at| tests.contains(&at)) {
            tests.into_iter().for_each(|test| self.end_of_scope(test));
        }
    }

    /// `thread::scope` is inlined, and ends by parking for as long as its count of threads is not zero.
    fn end_of_scope(&mut self, test: usize) {
        let (comparison, Some([over, _])) = (*self.flow.at(test - 1), self.flow.outcomes(test)) else { return };
        let is_word = |it: &Instruction| it.op1_kind() == OpKind::Memory && it.memory_size().size() == 8;
        let load = |index| names::atomic_operation(self.callee_path(index)).is_some_and(|name| name.ends_with("load"));
        let counts: Vec<_> = match (comparison.mnemonic(), comparison.op0_kind()) {
            _ if self.path.ends_with("::scoped::scope") && self.indices().any(load) => {
                Vec::from_iter(self.indices().find(|&it| load(it)).map(|call| (call, Some(Fetch::Argument(0).into()))))
            }
            (Mnemonic::Cmp, OpKind::Memory) if comparison.try_immediate(1).is_ok_and(|it| it == 0) => {
                vec![(test - 1, operand::address(&comparison))]
            }
            (Mnemonic::Test, OpKind::Register) if comparison.op0_register().is_gpr64() => {
                let loads = self.flow.sources(comparison.op0_register(), test - 1).into_iter();
                loads
                    .filter(|&at| is_word(self.flow.at(at)))
                    .map(|at| (at, operand::address(self.flow.at(at))))
                    .collect()
            }
            _ => return,
        };
        for (index, count) in counts.into_iter().filter_map(|(index, count)| Some((index, count?))) {
            self.add(index, Deed::AwaitScope(count), None);
            // The locks that its threads borrowed are in the frames above, which may soon be others.
            self.add(over, Deed::End { start: Fetch::Register(RSP).into(), bytes: Some(stack_bytes()) }, None);
        }
    }
}
