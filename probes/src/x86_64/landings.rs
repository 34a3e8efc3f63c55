//! Finds where control can enter a listing other than from the instruction before.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use iced_x86::{Code, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::branches::{BranchTargets, PageFilter, for_each_long_branch, short_jumps_into};
use super::listing::{Disassembly, Listing, destination, ends_flow, is_call, is_padding};

pub struct Landings {
    pub listing: Rc<Listing>,
    /// For each instruction, whether control may come from somewhere that cannot be redirected.
    pinned: Vec<bool>,
    /// Likewise, whether it comes after a call or a break in the flow, where a function with no symbol might start.
    starts_block: Vec<bool>,
    /// The instructions whose `lock` prefix some jump skips.
    entered_midway: Vec<usize>,
    /// The listing's own jumps, as the indices of their destination and of themselves, in order.
    jumps: Vec<(usize, usize)>,
}

/// Whether some bytes that look like a branch may be one. Past a `lock` prefix, a false one would cost a site its probe.
fn may_branch(code: &Disassembly, source: u64, target: u64) -> bool {
    let listing = code.around(source).filter(|listing| source < listing.end());
    listing.is_none_or(|listing| listing.instructions.iter().any(|it| destination(it) == Some(target)))
}

impl Landings {
    /// Looks through the module once, for all the listings, which are keyed by their start.
    pub fn of_all(code: &Disassembly, listings: impl Iterator<Item = Rc<Listing>>) -> BTreeMap<u64, Self> {
        let mut all = BTreeMap::new();
        for listing in listings {
            all.entry(listing.region.start).or_insert_with(|| Self::new(code, listing));
        }
        let ranges: Vec<_> =
            all.values().map(|landings| landings.listing.region.start..landings.listing.end()).collect();
        let mut pages = PageFilter::default();
        ranges.iter().for_each(|range| pages.add(range));
        for Range { start, end } in sources(code, &ranges) {
            let bytes = code.text.bytes_from(start);
            for_each_long_branch(start, &bytes[..bytes.len().min((end - start) as usize)], |source, target| {
                if pages.may_contain(target)
                    && let Some((_, landings)) = all.range_mut(..=target).next_back()
                    && !landings.listing.region.contains(&source)
                    && (!landings.is_past_lock(target) || may_branch(code, source, target))
                {
                    landings.pin(target);
                }
            });
        }
        all
    }

    /// For one more listing of a module whose branches are known. Its own long branches pin their targets too.
    pub fn with(code: &Disassembly, listing: Rc<Listing>, targets: &BranchTargets) -> Self {
        let mut landings = Self::new(code, listing.clone());
        (listing.region.start..listing.end()).filter(|&address| targets.has(address)).for_each(|at| landings.pin(at));
        landings
    }

    fn new(code: &Disassembly, listing: Rc<Listing>) -> Self {
        let pinned = vec![false; listing.instructions.len()];
        let starts_block = pinned.clone();
        let mut landings =
            Self { listing: listing.clone(), pinned, starts_block, entered_midway: Vec::new(), jumps: Vec::new() };
        let mut may_start_function = true;
        for (index, instruction) in listing.instructions.iter().enumerate() {
            if !is_padding(instruction) {
                landings.starts_block[index] = may_start_function;
                may_start_function = is_call(instruction) || ends_flow(instruction);
            }
            match destination(instruction) {
                Some(target) if !is_call(instruction) => match listing.index_of(target) {
                    Some(target) => landings.jumps.push((target, index)),
                    None => landings.pin(target),
                },
                target => target.into_iter().chain(address_taken(instruction)).for_each(|target| landings.pin(target)),
            }
            if is_call(instruction) {
                landings.pin(instruction.next_ip());
            }
        }
        landings.jumps.sort_unstable();
        let from_nearby = short_jumps_into(code, &listing, |target| target != listing.region.start);
        let known = [listing.region.start].into_iter().chain(from_nearby.into_iter().map(|(_, target)| target));
        let tables = listing.table_targets.iter().chain(&listing.landing_pads).copied();
        known.chain(tables).for_each(|target| landings.pin(target));
        landings
    }

    /// A jump past a `lock` prefix lands inside an instruction; then neither that nor the next may be covered.
    pub fn pin(&mut self, address: u64) {
        let instructions = &self.listing.instructions;
        let index = instructions.partition_point(|instruction| instruction.next_ip() <= address);
        match instructions.get(index) {
            Some(instruction) if instruction.ip() == address => self.pinned[index] = true,
            Some(_) if self.is_past_lock(address) => {
                self.pinned.iter_mut().skip(index).take(2).for_each(|pinned| *pinned = true);
                self.entered_midway.push(index);
            }
            _ => {}
        }
    }

    fn is_past_lock(&self, address: u64) -> bool {
        self.listing
            .index_of(address.wrapping_sub(1))
            .is_some_and(|index| self.listing.instructions[index].has_lock_prefix())
    }

    /// Notes that an instruction runs. A marker's `nop` looks like padding, but starts its block or function itself.
    pub fn note_site(&mut self, index: usize) {
        if self.listing.instructions[index].code() == Code::Nopd && self.starts_block.get(index + 1) == Some(&true) {
            self.starts_block.swap(index, index + 1);
        }
    }

    pub fn is_pinned(&self, index: usize) -> bool {
        self.pinned[index] || self.starts_block[index]
    }

    /// Whether something other than the instruction before it and the listing's own jumps is known to lead to it.
    pub fn is_entered_from_elsewhere(&self, index: usize) -> bool {
        self.pinned[index]
    }

    /// Whether it is padding that nothing leads to.
    pub fn is_dead_padding(&self, index: usize) -> bool {
        let instructions = &self.listing.instructions;
        let live = (0..=index).rfind(|&before| !is_padding(&instructions[before]) || self.is_landing(before));
        live.is_some_and(|live| live < index && ends_flow(&instructions[live]))
    }

    /// Whether it is a `ret` that, for all that can be seen, only the listing's own jumps lead to.
    pub fn is_lone_return(&self, index: usize) -> bool {
        let instructions = &self.listing.instructions;
        let before = (0..index).rfind(|&before| !is_padding(&instructions[before]) || self.is_landing(before));
        instructions[index].flow_control() == FlowControl::Return
            && before.is_some_and(|before| ends_flow(&instructions[before]))
            && !self.pinned[index]
            && self.jumps_to(index).next().is_some()
    }

    pub fn is_entered_midway(&self, index: usize) -> bool {
        self.entered_midway.contains(&index)
    }

    /// The listing's own jumps to an instruction.
    pub fn jumps_to(&self, index: usize) -> impl Iterator<Item = usize> {
        let first = self.jumps.partition_point(|&(target, _)| target < index);
        self.jumps[first..].iter().take_while(move |&&(target, _)| target == index).map(|&(_, source)| source)
    }

    pub fn is_landing(&self, index: usize) -> bool {
        self.is_pinned(index) || self.jumps_to(index).next().is_some()
    }

    /// The value of `rax` before an instruction, if the straight run of code that leads there sets it to a constant.
    pub fn constant_rax(&self, before: usize) -> Option<u64> {
        let mut info = InstructionInfoFactory::new();
        let run = (1..=before).rev().take_while(|&index| !self.is_landing(index));
        let setter = run.map(|index| &self.listing.instructions[index - 1]).find(|instruction| {
            let writes_rax = info
                .info(instruction)
                .used_registers()
                .iter()
                .any(|used| used.register().full_register() == Register::RAX && used.access() != OpAccess::Read);
            writes_rax || !matches!(instruction.flow_control(), FlowControl::Next | FlowControl::ConditionalBranch)
        })?;
        match setter.code() {
            Code::Xor_rm32_r32 | Code::Xor_r32_rm32 if setter.op0_register() == setter.op1_register() => Some(0),
            Code::Mov_r32_imm32 | Code::Mov_rm64_imm32 => Some(setter.immediate(1)),
            _ => None,
        }
    }
}

/// The code that may branch into some listings. A large program is spared a search for the sake of a library's locks.
fn sources(code: &Disassembly, listings: &[Range<u64>]) -> Vec<Range<u64>> {
    let parts = Vec::from_iter(code.compiled.iter().flat_map(|&entry| code.body(entry).regions));
    let is_part = |listing: &Range<u64>| parts.iter().any(|part| part.start == listing.start);
    if listings.iter().all(is_part) { parts } else { code.segments.clone() }
}

pub fn address_taken(instruction: &Instruction) -> Option<u64> {
    match instruction.mnemonic() {
        Mnemonic::Lea if instruction.is_ip_rel_memory_operand() => Some(instruction.ip_rel_memory_address()),
        Mnemonic::Mov if matches!(instruction.op1_kind(), OpKind::Immediate32 | OpKind::Immediate32to64) => {
            Some(instruction.immediate(1))
        }
        _ => None,
    }
}
