//! Follows a function from its entry, through the parts that the compiler split off and its tail calls.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashSet, HashSetExt};
use iced_x86::{FlowControl, InstructionInfoFactory, OpAccess, Register};

use super::listing::{Disassembly, Listing, destination, ends_flow, is_call};
use crate::inline::Obstacle;

/// The code that can run in a function's own frame.
#[derive(Default)]
pub struct Body {
    pub regions: Vec<Range<u64>>,
    /// Where its direct jumps and calls go.
    pub destinations: BTreeSet<u64>,
    returns: Vec<u64>,
    obstacle: Option<Obstacle>,
}

impl Body {
    /// Every instruction at which the function can return.
    pub fn exits(&self) -> Result<&[u64], Obstacle> {
        self.obstacle.map_or(Ok(&self.returns), Err)
    }
}

impl Disassembly<'_> {
    pub fn body(&self, entry: u64) -> Body {
        let (mut body, mut pending, mut visited) = (Body::default(), vec![entry], HashSet::new());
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
                match instruction.flow_control() {
                    _ if instruction.is_invalid() => body.obstacle = Some(Obstacle::Undecodable),
                    FlowControl::Return => body.returns.push(instruction.ip()),
                    FlowControl::IndirectBranch if !listing.is_switch(index) => {
                        body.obstacle = Some(Obstacle::IndirectExit(instruction.ip()));
                    }
                    _ if is_call(instruction) => {}
                    _ => pending.extend(destination(instruction)),
                }
                if ends_flow(instruction) {
                    break;
                }
            }
        }
        body
    }
}

impl Listing {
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
