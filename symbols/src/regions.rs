//! Finds stretches of code that can be decoded from their first byte on.

use std::ops::Range;

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::SectionHeader;

use crate::call_frames::Fde;
use crate::{Address, Module};

impl Module {
    /// Code around `address` that starts on an instruction: the function that `.eh_frame` has there, or else what
    /// lies between the nearest starts or ends of symbols, such functions and sections. `None` outside code.
    pub fn code_region(&self, address: Address) -> Option<Range<Address>> {
        let section = self.code_section(address)?;
        let described = self.eh_frame_entry(address).map(|(_, fde)| self.code_of(&fde));
        // Some linkers do not describe the procedure linkage table, which is no reason to sort all symbols.
        let is_table = || self.elf.section(".plt").is_some_and(|table| table.sh_addr(LE) == section.start);
        let described = described.filter(|region| region.contains(&address.0));
        let region = described.or_else(|| is_table().then(|| section.clone())).unwrap_or_else(|| {
            let boundaries = self.boundaries.get_or_init(|| self.find_boundaries());
            let (before, after) = boundaries.split_at(boundaries.partition_point(|&boundary| boundary <= address.0));
            *before.last().unwrap_or(&0)..*after.first().unwrap_or(&u64::MAX)
        });
        Some(Address(region.start.max(section.start))..Address(region.end.min(section.end)))
    }

    /// Whether call frame information or a symbol says that an address is in a function. Hand-written code keeps
    /// tables among its functions too.
    pub fn has_function_at(&self, address: Address) -> bool {
        let has_it = |function: crate::Function| address.0.wrapping_sub(function.address.0) < function.size.max(1);
        self.eh_frame_entry(address).is_some() || self.functions().any(has_it)
    }

    /// The executable section around an address, or the segment if the file has no sections.
    pub(crate) fn code_section(&self, address: Address) -> Option<&Range<u64>> {
        let code = self.code.get_or_init(|| self.find_code());
        code[..code.partition_point(|range| range.start <= address.0)].last().filter(|range| address.0 < range.end)
    }

    fn find_code(&self) -> Vec<Range<u64>> {
        let sections = self.elf.sections();
        let executable = sections.iter().filter(|section| section.sh_flags(LE).contains(elf::SHF_EXECINSTR));
        let mut code: Vec<_> = executable.map(|section| (section.sh_addr(LE), section.sh_size(LE))).collect();
        if code.is_empty() {
            let executable = self.segments().iter().filter(|segment| segment.executable);
            code.extend(executable.map(|segment| (segment.address.0, segment.file_size)));
        }
        code.sort_unstable();
        let in_file = |(start, size): (u64, u64)| start..start + size.min(self.bytes_from(Address(start)).len() as u64);
        code.into_iter().map(in_file).filter(|range| !range.is_empty()).collect()
    }

    fn find_boundaries(&self) -> Vec<u64> {
        let ends = |function: crate::Function| [function.address.0, function.address.0.saturating_add(function.size)];
        let mut boundaries: Vec<u64> = self.functions().flat_map(ends).collect();
        if let Some(frames) = self.eh_frame() {
            boundaries.extend(frames.entries().map(|fde| self.code_of(&fde)).flat_map(|code| [code.start, code.end]));
        }
        boundaries.sort_unstable();
        boundaries.dedup();
        boundaries
    }

    /// The entry of glibc's signal trampoline starts one byte early, inside the padding before it.
    fn code_of(&self, fde: &Fde<'_>) -> Range<u64> {
        let second_byte = fde.initial_address().wrapping_add(1);
        let early = fde.is_signal_trampoline() && self.starts_sigreturn(Address(second_byte));
        (if early { second_byte } else { fde.initial_address() })..fde.end_address()
    }
}
