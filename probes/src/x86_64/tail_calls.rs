//! Finds a module's jumps to its own functions, which leave no return address to tell that they come from inside.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{Code, Decoder, DecoderOptions, FlowControl};

use super::branches::{PageFilter, long_branch, short_jumps_into};
use super::listing::{Disassembly, destination, is_call};

impl Disassembly<'_> {
    /// The unconditional jumps to each of these entries from other functions, and from the procedure linkage table.
    pub fn tail_calls_of(&self, entries: &BTreeSet<u64>) -> BTreeMap<u64, BTreeSet<u64>> {
        const JUMP: u8 = 0xe9;
        let (mut candidates, mut pages) = (Vec::new(), PageFilter::default());
        entries.iter().for_each(|&entry| pages.add(&(entry..entry)));
        for segment in self.segments.iter().filter(|_| !entries.is_empty()) {
            let bytes = self.text.bytes_from(segment.start);
            for offset in memchr::memchr_iter(JUMP, bytes) {
                let jump = long_branch(segment.start, bytes, offset).filter(|&(_, target)| pages.may_contain(target));
                candidates.extend(jump.filter(|(_, target)| entries.contains(target)).map(|(source, _)| source));
            }
            // It may have a `bnd` prefix.
            let through_slots =
                memchr::memmem::find_iter(bytes, b"\xff\x25").map(|offset| segment.start + offset as u64);
            candidates.extend(through_slots.flat_map(|at| [at, at.wrapping_sub(1)]));
        }
        for (entry, listing) in entries.iter().filter_map(|&entry| Some((entry, self.around(entry)?))) {
            candidates
                .extend(short_jumps_into(self, &listing, |target| target == entry).iter().map(|&(source, _)| source));
        }
        let mut found = BTreeMap::<_, BTreeSet<_>>::new();
        for (source, entry) in candidates.into_iter().filter_map(|source| Some((source, self.tail_call_at(source)?))) {
            if entries.contains(&entry) {
                found.entry(entry).or_default().insert(source);
            }
        }
        found
    }

    /// The one other function that a function jumps to, if it has no other way to get work done.
    pub fn sole_tail_call(&self, entry: u64) -> Option<u64> {
        let (listing, first) = self.find(entry)?;
        let own = &listing.instructions[first..];
        let others: BTreeSet<_> =
            own.iter().filter_map(destination).filter(|to| !listing.region.contains(to)).collect();
        others.first().copied().filter(|_| others.len() == 1 && !own.iter().any(is_call))
    }

    /// The slot that an entry of the procedure linkage table jumps through.
    pub fn slot_of_stub(&self, stub: u64) -> Option<u64> {
        let decoder = Decoder::with_ip(64, self.text.bytes_from(stub), stub, DecoderOptions::NONE);
        let jump = decoder.into_iter().take(2).find(|it| it.code() != Code::Endbr64)?;
        (jump.code() == Code::Jmp_rm64 && jump.is_ip_rel_memory_operand()).then(|| jump.ip_rel_memory_address())
    }

    fn tail_call_at(&self, address: u64) -> Option<u64> {
        let (listing, index) = self.find(address)?;
        let jump = &listing.instructions[index];
        match jump.flow_control() {
            FlowControl::UnconditionalBranch => destination(jump).filter(|target| !listing.region.contains(target)),
            FlowControl::IndirectBranch if jump.is_ip_rel_memory_operand() => {
                self.text.code_behind(jump.ip_rel_memory_address())
            }
            _ => None,
        }
    }
}
