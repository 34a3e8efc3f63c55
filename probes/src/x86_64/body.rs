//! Follows a function from its entry, through the parts that the compiler split off and its tail calls.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashSet, HashSetExt};
use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, Register};

use super::landings::address_taken;
use super::listing::{Disassembly, Listing, destination, ends_flow, is_call};
use crate::Obstacle;

/// The code that can run in a function's own frame.
#[derive(Default)]
pub struct Body {
    pub regions: Vec<Range<u64>>,
    /// Where its direct jumps and calls go.
    pub destinations: BTreeSet<u64>,
    /// The tail calls by which other functions in its frame call it again.
    pub reentries: Vec<u64>,
    returns: Vec<u64>,
    departures: Vec<u64>,
    obstacle: Option<Obstacle>,
}

impl Body {
    /// Every instruction at which the function can return, and every one at which it can leave through a pointer.
    pub fn exits(&self) -> Result<(&[u64], &[u64]), Obstacle> {
        self.obstacle.clone().map_or(Ok((&self.returns, &self.departures)), Err)
    }

    /// Whether it is one region, which is entered at its start and left only by returning.
    pub fn is_self_contained(&self, entry: u64) -> bool {
        matches!(&self.regions[..], [only] if only.start == entry) && self.departures.is_empty()
    }
}

impl Disassembly<'_> {
    pub fn body(&self, entry: u64) -> Body {
        let (mut body, mut pending, mut visited) = (Body::default(), vec![entry], HashSet::new());
        let mut searched = HashSet::new();
        while let Some(start) = pending.pop() {
            let Some((listing, first)) = self.find(start) else {
                body.obstacle = Some(Obstacle::Undecodable);
                continue;
            };
            if !body.regions.contains(&listing.region) {
                body.regions.push(listing.region.clone());
                pending.extend(listing.landing_pads.iter().chain(&listing.table_targets));
            }
            for (index, instruction) in listing.instructions.iter().enumerate().skip(first) {
                if !visited.insert(instruction.ip()) {
                    break;
                }
                body.destinations.extend(destination(instruction));
                let is_frameless = || !self.text.has_frame(instruction.ip());
                match instruction.flow_control() {
                    _ if instruction.is_invalid() => body.obstacle = Some(Obstacle::Undecodable),
                    FlowControl::Return => body.returns.push(instruction.ip()),
                    FlowControl::IndirectBranch if !listing.is_switch(index) => {
                        body.departures.extend(Some(instruction.ip()).filter(|_| is_frameless()));
                        // It may be a computed `goto`.
                        if !instruction.is_ip_rel_memory_operand() && searched.insert(listing.region.start) {
                            let blocks = listing.instructions.windows(2).filter(|pair| ends_flow(&pair[0]));
                            pending.extend(blocks.map(|pair| pair[1].ip()).filter(|at| listing.region.contains(at)));
                        }
                    }
                    _ if is_call(instruction) => match listing.thunk_at(index) {
                        Some(Thunk::Return(next)) => pending.push(next),
                        Some(Thunk::Jump) => body.departures.extend(Some(instruction.ip()).filter(|_| is_frameless())),
                        None => {}
                    },
                    _ if destination(instruction) == Some(entry) && !listing.region.contains(&entry) => {
                        body.reentries.extend(Some(instruction.ip()).filter(|_| is_frameless()));
                    }
                    _ => pending.extend(destination(instruction)),
                }
                if ends_flow(instruction) {
                    break;
                }
                // Hand-written code runs on into the next function. After a last call, nothing runs.
                if index + 1 == listing.instructions.len() && !is_call(instruction) {
                    pending.extend(Some(instruction.next_ip()).filter(|&next| self.find(next).is_some()));
                }
            }
        }
        body
    }

    /// Whether a function does nothing.
    pub fn only_returns(&self, entry: u64) -> bool {
        self.find(entry).is_some_and(|(listing, first)| {
            let work = listing.instructions[first..].iter().find(|it| it.mnemonic() != Mnemonic::Endbr64);
            work.is_some_and(|it| it.flow_control() == FlowControl::Return)
        })
    }

    /// Whether a function only jumps through one of glibc's guarded pointers. Before 2.34, that is how the locks of
    /// `libc.so.6` get to those of `libpthread`.
    pub fn only_forwards(&self, entry: u64) -> bool {
        const LONGEST: usize = 16;
        const POINTER_GUARD: u64 = 0x30;
        let forwards = |[unguard, jump]: &[Instruction; 2]| {
            (unguard.mnemonic(), unguard.memory_segment()) == (Mnemonic::Xor, Register::FS)
                && unguard.memory_displacement64() == POINTER_GUARD
                && (jump.mnemonic(), jump.op0_register()) == (Mnemonic::Jmp, unguard.op0_register())
        };
        self.find(entry).is_some_and(|(listing, first)| {
            let own = &listing.instructions[first..];
            own.len() <= LONGEST && !own.iter().any(is_call) && own.array_windows().any(forwards)
        })
    }

    /// The functions whose addresses an IFUNC's resolver, or a function that it calls, can come up with.
    pub fn versions(&self, resolver: u64) -> BTreeSet<u64> {
        let starts = [resolver].into_iter().chain(self.body(resolver).destinations);
        let listings: Vec<_> = starts.filter_map(|start| self.around(start)).collect();
        let mentioned = listings.iter().flat_map(|listing| &listing.instructions).filter_map(|instruction| {
            let is_load = instruction.mnemonic() != Mnemonic::Lea && instruction.is_ip_rel_memory_operand();
            match instruction.flow_control() {
                FlowControl::Next if is_load => self.text.code_behind(instruction.ip_rel_memory_address()),
                _ => address_taken(instruction),
            }
        });
        mentioned.filter(|&address| self.find(address).is_some()).collect()
    }
}

/// What a call stands for that only keeps the processor from speculating (a retpoline).
enum Thunk {
    /// A return, whose code goes on here.
    Return(u64),
    /// A jump through a pointer.
    Jump,
}

impl Listing {
    fn thunk_at(&self, index: usize) -> Option<Thunk> {
        self.instructions.get(index + 1).filter(|trap| trap.mnemonic() == Mnemonic::Pause)?;
        let first = self.instructions[self.index_of(destination(&self.instructions[index])?)?];
        Some(if first.op0_register() == Register::RSP { Thunk::Return(first.ip()) } else { Thunk::Jump })
    }

    /// Whether every path from an instruction overwrites a register before it could be read. Callers may count on
    /// any register that a function leaves alone, so a call or return reads them all.
    pub fn is_dead(&self, register: Register, from: usize) -> bool {
        const MOST_INSTRUCTIONS: usize = 48;
        let (mut pending, mut info) = (vec![from], InstructionInfoFactory::new());
        for _ in 0..MOST_INSTRUCTIONS {
            let Some(index) = pending.pop() else { return true };
            let Some(instruction) = self.instructions.get(index) else { return false };
            let mut is_overwritten = false;
            for used in info.info(instruction).used_registers() {
                match used.access() {
                    _ if used.register().full_register() != register => {}
                    OpAccess::Write if used.register().size() >= 4 => is_overwritten = true,
                    _ => return false,
                }
            }
            let target = destination(instruction).and_then(|target| self.index_of(target));
            match (instruction.flow_control(), target) {
                (FlowControl::Next, _) if is_overwritten => {}
                (FlowControl::Next, _) => pending.push(index + 1),
                (FlowControl::UnconditionalBranch, Some(target)) => pending.push(target),
                (FlowControl::ConditionalBranch, Some(target)) => pending.extend([target, index + 1]),
                _ => return false,
            }
        }
        false
    }
}
