//! A mapped x86-64 ELF file: a module, or a file of its debug information.
#![allow(unsafe_code)] // Mapping a file is unsafe.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable};
use object::{LittleEndian as LE, ReadRef, SectionIndex};

use crate::ModuleError;

pub(crate) type Header = FileHeader64<LE>;

/// A build id is among the first notes of its section, and other sections have thousands.
const MOST_NOTES: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Elf {
    pub path: PathBuf,
    pub map: Arc<Mmap>,
    header: Header,
}

impl Elf {
    pub fn map(file: &File, path: &Path) -> Result<Self, ModuleError> {
        if !file.metadata()?.is_file() {
            return Err(ModuleError::NotElf);
        }
        // SAFETY: The map is only read, with bounds checks. Like the loader, we rely on nobody truncating the file.
        Self::of(unsafe { Mmap::map(file) }?, path)
    }

    pub fn of(map: Mmap, path: &Path) -> Result<Self, ModuleError> {
        if !map.starts_with(&elf::ELFMAG) {
            return Err(ModuleError::NotElf);
        }
        let header: &Header = (*map).read_at(0).map_err(|()| ModuleError::Damaged("its header is cut short".into()))?;
        let ident = header.e_ident();
        if (ident.class, ident.data, header.e_machine(LE)) != (elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EM_X86_64) {
            return Err(ModuleError::Foreign);
        }
        Ok(Self { path: path.to_owned(), header: *header, map: Arc::new(map) })
    }

    /// Opens a file that another one names. That could be a pipe or a device, where opening alone may block.
    pub fn open_named(path: &Path) -> Option<Self> {
        path.is_file().then(|| Self::map(&File::open(path).ok()?, path).ok())?
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    pub fn is_position_independent(&self) -> bool {
        self.header.e_type(LE) != elf::ET_EXEC
    }

    pub fn program_headers(&self) -> object::Result<&[ProgramHeader64<LE>]> {
        self.header.program_headers(LE, self.bytes())
    }

    /// The loader ignores sections, so a program runs even if they are missing or damaged.
    pub fn sections(&self) -> SectionTable<'_, Header> {
        self.header.sections(LE, self.bytes()).unwrap_or_default()
    }

    pub fn section(&self, name: &str) -> Option<&SectionHeader64<LE>> {
        self.find_section(name).map(|(_, section)| section)
    }

    /// It does not look for the end of each name, which all may share far away.
    fn find_section(&self, name: &str) -> Option<(SectionIndex, &SectionHeader64<LE>)> {
        let (sections, names) = (self.sections(), self.section_names()?);
        sections.enumerate().find(|(_, section)| {
            let rest = names.get(section.sh_name(LE) as usize..).and_then(|its| its.strip_prefix(name.as_bytes()));
            matches!(rest, Some([0, ..]))
        })
    }

    pub fn section_names(&self) -> Option<&[u8]> {
        let index = self.header.section_strings_index(LE, self.bytes()).ok()?;
        self.sections().section(index).ok()?.data(LE, self.bytes()).ok()
    }

    /// The bytes of a section as they are stored.
    pub fn section_bytes(&self, name: &str) -> Option<&[u8]> {
        self.section(name)?.data(LE, self.bytes()).ok().filter(|bytes| !bytes.is_empty())
    }

    /// Whether it has bytes in a section, which may be compressed as `.zdebug_*`.
    pub fn has_debug_section(&self, name: &str) -> bool {
        self.section_bytes(name).or_else(|| self.section_bytes(&name.replacen('.', ".z", 1))).is_some()
    }

    /// The bytes of a debug section, which may be compressed, in today's way or as `.zdebug_*`.
    pub fn debug_section(&self, name: &str) -> Option<std::borrow::Cow<'_, [u8]>> {
        use object::{Object, ObjectSection};
        let file = object::read::elf::ElfFile64::<LE>::parse(self.bytes()).ok()?;
        let (index, _) = self.find_section(name).or_else(|| self.find_section(&name.replacen('.', ".z", 1)))?;
        let stored = file.section_by_index(index).ok()?.compressed_data().ok()?;
        // Real DWARF shrinks about fivefold, and zlib cannot pass this ratio.
        let plausible = stored.uncompressed_size / 1032 <= stored.data.len() as u64;
        plausible.then(|| stored.decompress().ok())?
    }

    /// Where its first section of code starts. A debug file has the addresses of those too.
    pub fn first_code(&self) -> Option<u64> {
        let sections = self.sections();
        sections.iter().filter(|it| it.sh_flags(LE).contains(elf::SHF_EXECINSTR)).map(|it| it.sh_addr(LE)).min()
    }

    /// A note is known by its owner and type, whatever its section is called. Without sections, a segment has it.
    pub fn build_id(&self) -> Option<&[u8]> {
        let (sections, segments) = (self.sections(), self.program_headers().unwrap_or_default());
        let in_sections = sections.iter().filter_map(|section| section.notes(LE, self.bytes()).ok()?);
        let in_segments = segments.iter().filter_map(|segment| segment.notes(LE, self.bytes()).ok()?);
        let mut notes = in_sections.chain(in_segments).flat_map(|notes| notes.map_while(Result::ok).take(MOST_NOTES));
        let note = notes.find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(LE) == elf::NT_GNU_BUILD_ID)?;
        Some(note.desc()).filter(|id| !id.is_empty())
    }
}

/// Splits a NUL-terminated string off the front.
pub(crate) fn split_string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memchr(0, bytes).map(|end| (&bytes[..end], &bytes[end + 1..]))
}
