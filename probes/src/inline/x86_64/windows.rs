//! Chooses the runs of instructions that give way to a jump or a breakpoint.
//!
//! Nothing may land inside a window. Where the function's own jumps do, they are moved into windows too, and then go
//! straight to the trampoline.

use std::ops::Range;

use abi::PAGE;
use iced_x86::{Code, FlowControl, Instruction, Register};

use crate::x86_64::landings::Landings;
use crate::x86_64::listing::is_call;

/// The size of the jump.
pub const JUMP_BYTES: u64 = 5;
pub const SHORT_JUMP_BYTES: u64 = 2;
/// How often making room for one jump may lead to making room for another.
const DEEPEST: usize = 2;

pub struct Windows<'a> {
    pub landings: &'a Landings,
    /// Indices of instructions. They do not overlap.
    pub chosen: Vec<Range<usize>>,
    /// How many bytes a window must have from now on.
    pub least_bytes: u64,
    /// Whether each jump must lie in one page. A write to two can be cut short by the agent's death.
    pub avoids_page_ends: bool,
}

impl<'a> Windows<'a> {
    pub fn new(landings: &'a Landings) -> Self {
        Self { landings, chosen: Vec::new(), least_bytes: JUMP_BYTES, avoids_page_ends: false }
    }

    /// Whether so many bytes of a jump may be written at an address.
    pub fn may_write(&self, address: u64, bytes: u64) -> bool {
        !self.avoids_page_ends || address % PAGE as u64 + bytes <= PAGE as u64
    }

    /// Has an instruction moved, if there is a way.
    pub fn cover(&mut self, index: usize) -> bool {
        self.cover_within(index, usize::MAX, DEEPEST)
    }

    /// Has a window start at an instruction, if no jump leads into it and its addresses are free.
    pub fn cover_alone(&mut self, index: usize, is_free: impl Fn(Range<u64>) -> bool) -> bool {
        let is_alone =
            |window: &Range<usize>| self.jumps_into(window).next().is_none() && is_free(self.addresses(window));
        let window = self.window_from(index, index, self.least_bytes).filter(is_alone);
        window.map(|window| self.chosen.push(window)).is_some()
    }

    /// Has the jumps to a lone `ret` go to a copy of it, so that it needs no room of its own.
    pub fn bypass(&mut self, index: usize) -> bool {
        let (landings, before) = (self.landings, self.chosen.clone());
        let is_bypassed = landings.is_lone_return(index) && landings.jumps_to(index).all(|jump| self.cover(jump));
        match is_bypassed {
            true if !self.is_moved(index) => self.chosen.push(index..index + 1),
            true => {}
            false => self.chosen = before,
        }
        is_bypassed
    }

    /// Has each window start at a return address just before it, where a later probe would find no room of its own.
    pub fn reach_back_to_returns(&mut self) {
        let instructions = &self.landings.listing.instructions;
        for position in 0..self.chosen.len() {
            let window = self.chosen[position].clone();
            let is_near = |&start: &usize| instructions[window.start].ip() - instructions[start].ip() < JUMP_BYTES;
            let mut starts = (1..window.start).rev().take_while(is_near).take_while(|&start| !self.is_moved(start));
            let start = starts.find(|&start| is_call(&instructions[start - 1]));
            let wider = start.and_then(|start| self.window_from(start, window.end - 1, 1));
            if let Some(wider) = wider.filter(|wider| self.jumps_into(wider).all(|jump| self.is_moved(jump))) {
                self.chosen[position] = wider;
            }
        }
    }

    pub fn addresses(&self, window: &Range<usize>) -> Range<u64> {
        let instructions = &self.landings.listing.instructions;
        instructions[window.start].ip()..instructions[window.end - 1].next_ip()
    }

    /// Has control pass through a trampoline just before an instruction, which stays where it is if it can.
    pub fn lead_to(&mut self, index: usize) -> bool {
        (!self.landings.is_landing(index) && self.cover_within(index - 1, index, DEEPEST)) || self.cover(index)
    }

    pub fn is_moved(&self, index: usize) -> bool {
        self.chosen.iter().any(|window| window.contains(&index))
    }

    /// The jumps from outside a window to its later instructions.
    pub fn jumps_into(&self, window: &Range<usize>) -> impl Iterator<Item = usize> {
        let sources = window.clone().skip(1).flat_map(|index| self.landings.jumps_to(index));
        sources.filter(|source| !window.contains(source))
    }

    fn cover_within(&mut self, index: usize, limit: usize, depth: usize) -> bool {
        if self.is_moved(index) {
            return true;
        }
        let instructions = &self.landings.listing.instructions;
        let depth = if self.least_bytes < JUMP_BYTES { 0 } else { depth };
        let starts = (index.saturating_sub(if self.least_bytes == 1 { 0 } else { JUMP_BYTES as usize })..=index).rev();
        let windows = starts
            .filter_map(|start| self.window_from(start, index, self.least_bytes))
            .filter(|window| window.end <= limit);
        let mut candidates: Vec<(_, Vec<_>)> = windows
            .map(|window| (window.clone(), self.jumps_into(&window).filter(|&jump| !self.is_moved(jump)).collect()))
            .collect();
        candidates.sort_by_key(|(window, jumps)| (instructions[window.clone()].iter().any(is_call), jumps.len()));
        for (window, jumps) in candidates.into_iter().filter(|(_, jumps)| depth > 0 || jumps.is_empty()) {
            let before = self.chosen.clone();
            self.chosen.retain(|absorbed| !window.contains(&absorbed.start));
            self.chosen.push(window);
            if jumps.into_iter().all(|jump| self.cover_within(jump, usize::MAX, depth - 1)) {
                return true;
            }
            self.chosen = before;
        }
        false
    }

    /// The shortest window from `start` on that has `index` and so many bytes, joined with those that it overlaps.
    pub fn window_from(&self, start: usize, index: usize, bytes: u64) -> Option<Range<usize>> {
        let instructions = &self.landings.listing.instructions;
        let is_enough = |&last: &usize| instructions[last].next_ip() - instructions[start].ip() >= bytes;
        let own = start..(index..instructions.len()).find(is_enough)? + 1;
        let overlapped = self.chosen.iter().filter(|other| other.start < own.end && own.start < other.end);
        let window = overlapped.fold(own.clone(), |all, other| all.start.min(other.start)..all.end.max(other.end));
        let is_free = !window.clone().skip(1).any(|index| self.landings.is_pinned(index));
        let must_stay =
            |index| self.landings.is_entered_midway(index) || self.landings.listing.cancellation_at(index).is_some();
        let can_move = |index: usize| is_movable(&instructions[index]) && !must_stay(index);
        let Range { start, end } = self.addresses(&window);
        let is_writable = self.may_write(start, if end - start < JUMP_BYTES { SHORT_JUMP_BYTES } else { JUMP_BYTES });
        (is_free && is_writable && window.clone().all(can_move)).then_some(window)
    }
}

fn is_movable(instruction: &Instruction) -> bool {
    match instruction.flow_control() {
        _ if instruction.is_invalid() || instruction.memory_base() == Register::EIP => false,
        // It becomes a push and a jump, and the push changes `rsp`.
        FlowControl::IndirectCall => {
            instruction.code() == Code::Call_rm64
                && instruction.memory_base() != Register::RSP
                && instruction.op0_register() != Register::RSP
        }
        FlowControl::XbeginXabortXend => false,
        _ => true,
    }
}
