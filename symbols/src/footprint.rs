//! Foresees the private memory that naming a module's addresses takes. Sections that are only mapped take none.

use object::{CompressionFormat, LittleEndian as LE, Object, ObjectSection};

use crate::Module;

/// All abbreviations are parsed at once, to this many times their size.
const ABBREVIATION_GROWTH: usize = 24;
/// Entries and lines are parsed only for the units that are asked about. They are taken to need one part in so many.
const PARSED_PART: usize = 2;

impl Module {
    /// About how many bytes a [`Symbolizer`](crate::Symbolizer) allocates once it reads the DWARF.
    pub fn dwarf_footprint(&self) -> usize {
        let file = self.file_with(".debug_info").map(|file| object::read::elf::ElfFile64::<LE>::parse(file.bytes()));
        let Some(Ok(file)) = file else { return 0 };
        let of_section = |section: object::read::elf::ElfSection64<'_, '_, LE>| {
            let (_, name) = section.name().ok()?.split_once("debug_")?;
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
