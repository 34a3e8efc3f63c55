//! Foresees the private memory that naming a module's addresses takes. Sections that are only mapped take none.

use std::ffi::CStr;

use object::{CompressionFormat, LittleEndian as LE, Object, ObjectSection};

use crate::Module;

/// All abbreviations are parsed at once, to this many times their size.
const ABBREVIATION_GROWTH: usize = 24;
/// Entries and lines are parsed only for the units that are asked about. They are taken to need one part in so many.
const PARSED_PART: usize = 2;
/// That of any section of DWARF is shorter.
const LONGEST_NAME: usize = 64;

impl Module {
    /// About how many bytes a [`Symbolizer`](crate::Symbolizer) allocates once it reads the DWARF.
    pub fn dwarf_footprint(&self) -> usize {
        let Some(elf) = self.file_with(".debug_info") else { return 0 };
        let Ok(file) = object::read::elf::ElfFile64::<LE>::parse(elf.bytes()) else { return 0 };
        let names = elf.section_names().unwrap_or_default();
        let of_section = |section: object::read::elf::ElfSection64<'_, '_, LE>| {
            let name = names.get(section.elf_section_header().sh_name.get(LE) as usize..)?;
            let (_, name) = CStr::from_bytes_until_nul(name.get(..LONGEST_NAME).unwrap_or(name))
                .ok()?
                .to_str()
                .ok()?
                .split_once("debug_")?;
            let stored = section.compressed_data().ok()?;
            let size = usize::try_from(stored.uncompressed_size).ok()?;
            let parsed = match name {
                "abbrev" => size.saturating_mul(ABBREVIATION_GROWTH),
                "info" | "line" | "aranges" => size / PARSED_PART,
                _ => 0,
            };
            Some(parsed.saturating_add(if stored.format == CompressionFormat::None { 0 } else { size }))
        };
        file.sections().filter_map(of_section).fold(0, usize::saturating_add)
    }
}
