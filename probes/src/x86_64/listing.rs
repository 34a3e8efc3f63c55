//! Decoded stretches of a module's code.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use iced_x86::{Code, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};

use crate::Text;

/// Far above any compiled function. A larger region is data, or code without symbols.
const LARGEST_REGION: u64 = 4 << 20;
const LARGEST_JUMP_TABLE: usize = 1 << 14;
const FUNCTION_ALIGNMENT: u64 = 16;

/// Decodes a module on demand.
pub struct Disassembly<'a> {
    pub text: &'a dyn Text,
    pub segments: Vec<Range<u64>>,
    pub(super) system_calls: OnceCell<Vec<(u64, Option<u32>)>>,
    /// Functions that a compiler wrote. Nothing branches into the middle of one but its own parts.
    pub compiled: Vec<u64>,
    listings: RefCell<BTreeMap<u64, Rc<Listing>>>,
}

/// One region, usually a function.
pub struct Listing {
    pub region: Range<u64>,
    /// Those of the region, and then any padding.
    pub instructions: Vec<Instruction>,
    /// Where its `switch` statements go.
    pub table_targets: Vec<u64>,
    pub landing_pads: Vec<u64>,
}

impl<'a> Disassembly<'a> {
    pub fn new(text: &'a dyn Text) -> Self {
        let (system_calls, compiled, listings) = Default::default();
        Self { text, segments: text.segments(), system_calls, compiled, listings }
    }

    /// From the start of its code to the end.
    pub fn extent(&self) -> Range<u64> {
        let all = self.segments.iter().cloned().reduce(|all, one| all.start.min(one.start)..all.end.max(one.end));
        all.unwrap_or_default()
    }

    pub fn has_code_at(&self, address: u64) -> bool {
        self.segments.iter().any(|segment| segment.contains(&address))
    }

    /// The listing in which an instruction starts at this address, with that instruction's index.
    pub fn find(&self, address: u64) -> Option<(Rc<Listing>, usize)> {
        let listing = self.around(address)?;
        listing.index_of(address).map(|index| (listing, index))
    }

    pub fn around(&self, address: u64) -> Option<Rc<Listing>> {
        let mut listings = self.listings.borrow_mut();
        let known = listings.range(..=address).next_back().filter(|(_, listing)| listing.region.contains(&address));
        if let Some((_, listing)) = known {
            return Some(listing.clone());
        }
        let listing = Rc::new(self.decode(self.text.region(address).filter(|region| region.contains(&address))?)?);
        listings.insert(listing.region.start, listing.clone());
        Some(listing)
    }

    /// Each region that has one of some addresses, in order. None is decoded.
    pub fn regions_around(&self, mut addresses: Vec<u64>) -> Vec<Range<u64>> {
        addresses.sort_unstable();
        let mut regions: Vec<Range<u64>> = Vec::new();
        for address in addresses.into_iter().filter(|&address| self.has_code_at(address)) {
            if regions.last().is_none_or(|last| !last.contains(&address)) {
                regions.extend(self.text.region(address));
            }
        }
        regions
    }

    fn decode(&self, region: Range<u64>) -> Option<Listing> {
        let padded_end = region.end.checked_next_multiple_of(FUNCTION_ALIGNMENT)?;
        let length = Some(padded_end - region.start).filter(|&length| length <= LARGEST_REGION)?;
        let bytes = self.text.bytes_from(region.start);
        let decoder =
            Decoder::with_ip(64, &bytes[..bytes.len().min(length as usize)], region.start, DecoderOptions::NONE);
        let mut instructions: Vec<_> = decoder.into_iter().collect();
        // Where the next function is aligned further, a long `nop` crosses the boundary.
        if let Some(cut) = instructions.last_mut().filter(|last| last.is_invalid() && last.ip() >= region.end) {
            let rest = &bytes[(cut.ip() - region.start) as usize..];
            *cut = Decoder::with_ip(64, rest, cut.ip(), DecoderOptions::NONE).decode();
        }
        let own = instructions.partition_point(|instruction| instruction.ip() < region.end);
        if !(instructions[..own].last().is_some_and(ends_flow) && instructions[own..].iter().all(is_padding)) {
            instructions.truncate(own);
        }
        let landing_pads = self.text.landing_pads(region.start);
        let mut listing = Listing { region, instructions, table_targets: Vec::new(), landing_pads };
        listing.table_targets = self.table_targets(&listing);
        Some(listing)
    }

    /// Nothing says how long a table is, so this reads on while its entries point at code.
    fn table_targets(&self, listing: &Listing) -> Vec<u64> {
        let mut targets = Vec::new();
        if !(0..listing.instructions.len()).any(|index| listing.is_switch(index)) {
            return targets;
        }
        let is_code = |target: &u64| self.has_code_at(*target);
        for instruction in &listing.instructions {
            let table = instruction.memory_displacement64();
            let bytes = || self.text.bytes_from(table);
            if instruction.mnemonic() == Mnemonic::Lea && instruction.is_ip_rel_memory_operand() {
                let offsets = bytes().as_chunks().0.iter().map(|&entry| i32::from_le_bytes(entry));
                let entries = offsets.map(|offset| table.wrapping_add_signed(offset.into()));
                targets.extend(entries.take(LARGEST_JUMP_TABLE).take_while(is_code));
            } else if indexes_absolute_table(instruction) {
                let entries = bytes().as_chunks().0.iter().map(|&entry| u64::from_le_bytes(entry));
                targets.extend(entries.take(LARGEST_JUMP_TABLE).take_while(is_code));
            }
        }
        let own = listing.region.start..listing.end();
        targets.retain(|target| own.contains(target) && listing.index_of(*target).is_some());
        targets
    }
}

impl Listing {
    pub fn index_of(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, Instruction::ip).ok()
    }

    /// Whether all of it decodes, as data seldom does.
    pub fn is_sound(&self) -> bool {
        !self.instructions.iter().any(Instruction::is_invalid)
    }

    /// The end of its last instruction, which may be padding.
    pub fn end(&self) -> u64 {
        self.instructions.last().map_or(self.region.start, Instruction::next_ip)
    }

    /// Whether an instruction jumps through a table, and not to another function.
    pub fn is_switch(&self, index: usize) -> bool {
        let jump = &self.instructions[index];
        let computes_target = |earlier: &Instruction| {
            let adds = earlier.mnemonic() == Mnemonic::Add && earlier.op1_kind() == OpKind::Register;
            earlier.op0_register() == jump.op0_register() && (adds || indexes_absolute_table(earlier))
        };
        let is_computed = || self.instructions[..index].iter().rev().take(6).any(computes_target);
        jump.code() == Code::Jmp_rm64
            && if jump.op0_kind() == OpKind::Register { is_computed() } else { indexes_absolute_table(jump) }
    }
}

fn indexes_absolute_table(instruction: &Instruction) -> bool {
    instruction.memory_base() == Register::None && instruction.memory_index_scale() == 8
}

/// Where a direct jump or call goes.
pub fn destination(instruction: &Instruction) -> Option<u64> {
    (instruction.op0_kind() == OpKind::NearBranch64).then(|| instruction.near_branch64())
}

pub fn is_call(instruction: &Instruction) -> bool {
    instruction.mnemonic() == Mnemonic::Call
}

/// Whether the next instruction cannot follow from this one.
pub fn ends_flow(instruction: &Instruction) -> bool {
    use FlowControl::{Exception, IndirectBranch, Return, UnconditionalBranch};
    matches!(instruction.flow_control(), UnconditionalBranch | IndirectBranch | Return | Exception)
        || instruction.mnemonic() == Mnemonic::Hlt
}

pub fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
}
