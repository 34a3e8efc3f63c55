//! Finds a module's branches by their bytes, without decoding all its code.

use std::collections::BTreeSet;
use std::ops::Range;

use super::listing::{Disassembly, Listing};

/// How far a two-byte jump reaches.
const SHORT_REACH: u64 = 130;

/// Takes any bytes that look like a jump or call for one: a wrong guess hardly ever lands in a listing.
pub fn for_each_long_branch(start: u64, bytes: &[u8], mut found: impl FnMut(u64, u64)) {
    const BLOCK: usize = 64;
    let is_opcode = |before: u8, byte: u8| (byte & 0xfe == 0xe8) | ((before == 0x0f) & (byte & 0xf0 == 0x80));
    let mut check = |opcode: usize| {
        if let Some((source, target)) = long_branch(start, bytes, opcode) {
            found(source, target);
        }
    };
    let mut first = 1;
    while let Some(block) = bytes.get(first - 1..).and_then(<[u8]>::first_chunk::<{ BLOCK + 1 }>) {
        let words = block.as_chunks().0.iter().zip(block[1..].as_chunks().0).rev();
        let mut mask = words.fold(0, |mask, (&before, &own)| mask << 8 | opcodes_among(before, own));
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

/// A bit for each of eight bytes that ends the opcode of a long branch, given the byte before each.
#[inline]
fn opcodes_among(before: [u8; 8], own: [u8; 8]) -> u64 {
    let ([before, own], each) = ([before, own].map(u64::from_le_bytes), |byte| u64::from_le_bytes([byte; 8]));
    let nonzero = |word: u64| ((word & each(0x7f)) + each(0x7f)) | word;
    let (plain, conditional) =
        ((own ^ each(0xe8)) & each(0xfe), (before ^ each(0x0f)) | (own ^ each(0x80)) & each(0xf0));
    ((!(nonzero(plain) & nonzero(conditional)) & each(0x80)) >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
}

/// The address of an opcode's last byte, and where the displacement after it leads.
#[inline]
pub fn long_branch(start: u64, bytes: &[u8], opcode: usize) -> Option<(u64, u64)> {
    let displacement = i32::from_le_bytes(*bytes.get(opcode + 1..)?.first_chunk()?);
    let source = start.wrapping_add(opcode as u64);
    Some((source, source.wrapping_add(5).wrapping_add_signed(displacement.into())))
}

/// A byte of each instruction that seems to branch to one of some addresses, or to use a slot at one.
pub fn mentions(code: &Disassembly, targets: &BTreeSet<u64>) -> Vec<u64> {
    let mut sources = Vec::new();
    for segment in code.segments.iter().filter(|_| !targets.is_empty()) {
        let (start, bytes) = (segment.start, code.text.bytes_from(segment.start));
        let mut note = |source, target| sources.extend(targets.contains(&target).then_some(source));
        for_each_long_branch(start, bytes, &mut note);
        // A call, jump or load whose operand is relative to `rip`.
        let operands = memchr::memchr2_iter(0xff, 0x8b, bytes).map(|opcode| opcode + 1);
        for operand in operands.filter(|&operand| bytes.get(operand).is_some_and(|modrm| modrm & 0xc7 == 5)) {
            long_branch(start, bytes, operand).into_iter().for_each(|(source, target)| note(source, target));
        }
    }
    sources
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

/// A bit for each byte of a module's code that a long branch may lead to.
pub struct BranchTargets(Vec<(u64, Vec<u8>)>);

impl BranchTargets {
    pub fn new(code: &Disassembly) -> Self {
        let bits = |segment: &Range<u64>| vec![0; code.text.bytes_from(segment.start).len().div_ceil(8)];
        let mut all: Vec<_> = code.segments.iter().map(|segment| (segment.start, bits(segment))).collect();
        for segment in &code.segments {
            for_each_long_branch(segment.start, code.text.bytes_from(segment.start), |_, target| {
                for (start, bits) in &mut all {
                    let offset = target.wrapping_sub(*start) as usize;
                    bits.get_mut(offset / 8).into_iter().for_each(|byte| *byte |= 1 << (offset % 8));
                }
            });
        }
        Self(all)
    }

    pub fn has(&self, address: u64) -> bool {
        self.0.iter().any(|(start, bits)| {
            let offset = address.wrapping_sub(*start) as usize;
            bits.get(offset / 8).is_some_and(|byte| byte >> (offset % 8) & 1 != 0)
        })
    }
}

/// Quickly rules out most addresses.
pub struct PageFilter([bool; 4096]);

impl Default for PageFilter {
    fn default() -> Self {
        Self([false; _])
    }
}

impl PageFilter {
    const PAGE: u64 = 512;

    pub fn add(&mut self, range: &Range<u64>) {
        (range.start / Self::PAGE..=range.end / Self::PAGE).for_each(|page| self.0[page as usize % 4096] = true);
    }

    pub fn may_contain(&self, address: u64) -> bool {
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
