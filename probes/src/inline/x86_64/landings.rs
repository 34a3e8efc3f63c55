//! Finds where control can enter a listing other than from the instruction before.

use std::collections::BTreeMap;
use std::rc::Rc;

use iced_x86::{Code, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::listing::{Disassembly, Listing, destination, ends_flow, is_call, is_padding};

/// How far a two-byte jump reaches.
const SHORT_REACH: u64 = 130;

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

impl Landings {
    /// Looks through the whole module once, for all the listings, which are keyed by their start.
    pub fn of_all(code: &Disassembly, listings: impl Iterator<Item = Rc<Listing>>) -> BTreeMap<u64, Self> {
        let mut all = BTreeMap::new();
        for listing in listings {
            all.entry(listing.region.start).or_insert_with(|| Self::new(code, listing));
        }
        let ranges: Vec<_> =
            all.values().map(|landings| landings.listing.region.start..landings.listing.end()).collect();
        let mut pages = PageFilter::default();
        ranges.iter().for_each(|range| pages.add(range));
        for segment in code.segments.iter().filter(|_| !ranges.is_empty()) {
            for_each_long_branch(segment.start, code.text.bytes_from(segment.start), |source, target| {
                if pages.may_contain(target)
                    && let Some((_, landings)) = all.range_mut(..=target).next_back()
                    && !landings.listing.region.contains(&source)
                {
                    landings.pin(target);
                }
            });
        }
        all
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
            Some(instruction) if instruction.ip() + 1 == address && instruction.has_lock_prefix() => {
                self.pinned.iter_mut().skip(index).take(2).for_each(|pinned| *pinned = true);
                self.entered_midway.push(index);
            }
            _ => {}
        }
    }

    pub fn is_pinned(&self, index: usize) -> bool {
        self.pinned[index] || self.starts_block[index]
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

pub fn address_taken(instruction: &Instruction) -> Option<u64> {
    match instruction.mnemonic() {
        Mnemonic::Lea if instruction.is_ip_rel_memory_operand() => Some(instruction.ip_rel_memory_address()),
        Mnemonic::Mov if matches!(instruction.op1_kind(), OpKind::Immediate32 | OpKind::Immediate32to64) => {
            Some(instruction.immediate(1))
        }
        _ => None,
    }
}

/// Takes any bytes that look like a jump or call for one: a wrong guess hardly ever lands in a listing.
pub fn for_each_long_branch(start: u64, bytes: &[u8], mut found: impl FnMut(u64, u64)) {
    const BLOCK: usize = 32;
    let is_opcode = |before: u8, byte: u8| (byte & 0xfe == 0xe8) | ((before == 0x0f) & (byte & 0xf0 == 0x80));
    let mut check = |opcode: usize| {
        if let Some(&displacement) = bytes.get(opcode + 1..).and_then(<[u8]>::first_chunk) {
            let source = start.wrapping_add(opcode as u64);
            found(source, source.wrapping_add(5).wrapping_add_signed(i32::from_le_bytes(displacement).into()));
        }
    };
    let mut first = 1;
    while let Some(block) = bytes.get(first - 1..).and_then(<[u8]>::first_chunk::<{ BLOCK + 1 }>) {
        // In this form the compiler tests a block with a few vector instructions.
        let hits: [u8; BLOCK] = std::array::from_fn(|index| u8::from(is_opcode(block[index], block[index + 1])));
        let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mut mask = hits.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight));
        while mask != 0 {
            check(first + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
        first += BLOCK;
    }
    let before = |index: usize| index.checked_sub(1).map_or(0, |index| bytes[index]);
    let rest = (0..bytes.len().min(1)).chain(first..bytes.len());
    rest.filter(|&index| is_opcode(before(index), bytes[index])).for_each(check);
}

/// Each source and target. Two bytes often look like a short jump, so each is checked by decoding its neighbour.
pub fn short_jumps_into(code: &Disassembly, listing: &Listing, is_wanted: impl Fn(u64) -> bool) -> Vec<(u64, u64)> {
    let (start, end) = (listing.region.start, listing.end());
    let near = [start.saturating_sub(SHORT_REACH)..start, end..end.saturating_add(SHORT_REACH)];
    let mut jumps = Vec::new();
    for range in near.into_iter().flat_map(|near| code.segments.iter().map(move |s| near.start.max(s.start)..near.end))
    {
        for (source, pair) in range.clone().zip(code.text.bytes_from(range.start).windows(2)) {
            let target = source.wrapping_add(2).wrapping_add_signed((pair[1] as i8).into());
            let is_jump = matches!(pair[0], 0x70..=0x7f | 0xe0..=0xe3 | 0xeb);
            if is_jump && is_wanted(target) && listing.index_of(target).is_some() && code.find(source).is_some() {
                jumps.push((source, target));
            }
        }
    }
    jumps
}

/// Quickly rules out most addresses.
struct PageFilter([bool; 4096]);

impl Default for PageFilter {
    fn default() -> Self {
        Self([false; _])
    }
}

impl PageFilter {
    const PAGE: u64 = 512;

    fn add(&mut self, range: &std::ops::Range<u64>) {
        (range.start / Self::PAGE..=range.end / Self::PAGE).for_each(|page| self.0[page as usize % 4096] = true);
    }

    fn may_contain(&self, address: u64) -> bool {
        self.0[(address / Self::PAGE) as usize % 4096]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_branch_is_found_at_every_offset() {
        for branch in [&b"\xe8\x10\0\0\0"[..], b"\xe9\x10\0\0\0", b"\x0f\x84\x10\0\0\0"] {
            for offset in 0..=100 - branch.len() {
                let mut bytes = [0x90; 100];
                bytes[offset..][..branch.len()].copy_from_slice(branch);
                let mut targets = Vec::new();
                for_each_long_branch(0x1000, &bytes, |_, target| targets.push(target));
                assert_eq!(targets, [0x1010 + (offset + branch.len()) as u64]);
            }
        }
    }
}
