//! An executable or library, as the loader sees it.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io};

use object::LittleEndian as LE;
use object::elf::{self, DynamicTag};
use object::read::elf::{Dyn, ProgramHeader};

use crate::call_frames::FrameIndex;
use crate::elf::{Elf, split_string};
use crate::slots::Relocation;
use crate::spans::Spans;
use crate::structors::Structors;
use crate::{Address, CLibrary, debug_file};

/// Linux runs no program with more. Each address is looked up among them.
const MOST_PROGRAM_HEADERS: usize = 1170;
/// No file with a longer name can be opened, and any number of entries may share one.
const LONGEST_NEEDED: usize = 4096;

/// Why a file is no [`Module`]. Each reads as a clause about the file.
#[derive(Debug, thiserror::Error)]
pub enum ModuleError {
    /// It cannot be read.
    #[error("it cannot be read: {0}")]
    Io(#[from] io::Error),
    /// It is something else, such as a script.
    #[error("it is not an ELF file")]
    NotElf,
    /// It is 32-bit, or for another processor.
    #[error("it is not 64-bit x86 code")]
    Foreign,
    /// Its headers make no sense.
    #[error("it is damaged: {0}")]
    Damaged(String),
}

/// A part of a file that the loader maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Where it starts. Adding either size to this does not overflow.
    pub address: Address,
    /// Its size in memory, with the zeros that follow the file's bytes.
    pub memory_size: u64,
    /// Where its bytes are in the file.
    pub file_offset: u64,
    /// How many bytes come from the file.
    pub file_size: u64,
    /// Whether it can be run.
    pub executable: bool,
    /// Whether it can be written.
    pub writable: bool,
}

/// An executable or library.
pub struct Module {
    pub(crate) elf: Elf,
    path: PathBuf,
    name: String,
    segments: Vec<Segment>,
    debug_file: OnceLock<Option<Elf>>,
    /// What `dwz` took out of the debug file, if that is not where the file says.
    pub(crate) supplement: Option<Elf>,
    pub(crate) c_library: OnceLock<Option<CLibrary>>,
    pub(crate) code: OnceLock<Vec<Range<u64>>>,
    pub(crate) boundaries: OnceLock<Vec<u64>>,
    /// Those of `.dynsym` and of `.symtab`.
    pub(crate) spans: [Spans; 2],
    /// Whether the names in each of those are short enough in all.
    pub(crate) has_sound_names: [OnceLock<bool>; 2],
    /// Where the loader finds its symbols and their names.
    pub(crate) dynamic_symbols: OnceLock<Option<(u64, u64)>>,
    pub(crate) frame_index: FrameIndex,
    pub(crate) relocations: OnceLock<Vec<Relocation>>,
    pub(crate) structors: OnceLock<Structors>,
    pub(crate) has_lost_declarations: AtomicBool,
}

impl Module {
    /// Maps `file` and reads its headers. `path` names it, and says where to look for its debug file.
    pub fn open(file: &File, path: &Path) -> Result<Self, ModuleError> {
        Self::of(Elf::map(file, path)?)
    }

    pub(crate) fn of(elf: Elf) -> Result<Self, ModuleError> {
        let headers = elf.program_headers().map_err(|error| ModuleError::Damaged(error.to_string()))?;
        if headers.len() > MOST_PROGRAM_HEADERS {
            return Err(ModuleError::Damaged("it has too many program headers".into()));
        }
        let loaded = headers.iter().filter(|header| header.p_type(LE) == elf::PT_LOAD);
        let segments = loaded.map(Segment::new).collect::<Result<_, _>>()?;
        Ok(Self {
            path: elf.path.clone(),
            name: name_of(&elf.path),
            elf,
            segments,
            debug_file: OnceLock::new(),
            supplement: None,
            c_library: OnceLock::new(),
            spans: Default::default(),
            has_sound_names: Default::default(),
            dynamic_symbols: OnceLock::new(),
            code: OnceLock::new(),
            boundaries: OnceLock::new(),
            frame_index: FrameIndex::default(),
            relocations: OnceLock::new(),
            structors: OnceLock::new(),
            has_lost_declarations: AtomicBool::new(false),
        })
    }

    /// The module that ran at `path`, from files of its build that may be anywhere.
    pub(crate) fn assembled(
        path: &Path,
        code: Option<Elf>,
        debug: Elf,
        supplement: Option<Elf>,
    ) -> Result<Self, ModuleError> {
        let has_code = code.is_some();
        let mut module = Self::of(code.unwrap_or_else(|| debug.clone()))?;
        // The segments of a debug file may claim the bytes that they had.
        module.segments.iter_mut().filter(|_| !has_code).for_each(|segment| segment.file_size = 0);
        Ok(Self { path: path.into(), name: name_of(path), debug_file: Some(debug).into(), supplement, ..module })
    }

    /// The path that it was opened with.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its file name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name that other modules ask for it by.
    pub fn soname(&self) -> Option<&str> {
        self.dynamic_names(elf::DT_SONAME).next()
    }

    /// The hash by which the linker tells this build from others.
    pub fn build_id(&self) -> Option<&[u8]> {
        self.elf.build_id()
    }

    /// What the loader maps, in the file's order.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The file's bytes from `address` to the end of its segment; empty if it has none there.
    pub fn bytes_from(&self, address: Address) -> &[u8] {
        let within = |segment: &Segment| {
            let skipped = address.0.checked_sub(segment.address.0).filter(|&skipped| skipped < segment.file_size)?;
            let end = ((segment.file_offset + segment.file_size) as usize).min(self.elf.bytes().len());
            self.elf.bytes().get((segment.file_offset + skipped) as usize..end)
        };
        self.segments.iter().find_map(within).unwrap_or_default()
    }

    /// Whether it names libraries for the loader to bring in.
    pub fn needs_libraries(&self) -> bool {
        self.dynamic_value(elf::DT_NEEDED).is_some()
    }

    /// Whether it has a section of this name.
    pub fn has_section(&self, name: &str) -> bool {
        self.elf.section(name).is_some()
    }

    /// Whether there is DWARF, here or in a debug file.
    pub fn has_debug_info(&self) -> bool {
        self.file_with(".debug_info").is_some()
    }

    /// Whether [`Declarations`](crate::Declarations) has given up on that DWARF, as too slow to read for its size.
    pub fn has_lost_declarations(&self) -> bool {
        self.has_lost_declarations.load(Ordering::Relaxed)
    }

    /// Whether rustc has compiled some of it, as each compiler notes in a section that `strip` keeps.
    pub fn has_rust_code(&self) -> bool {
        self.elf.section_bytes(".comment").is_some_and(|notes| memchr::memmem::find(notes, b"rustc version").is_some())
    }

    pub(crate) fn program_header(&self, kind: elf::ProgramType) -> Option<&elf::ProgramHeader64<LE>> {
        self.elf.program_headers().ok()?.iter().find(|header| header.p_type(LE) == kind)
    }

    pub(crate) fn dynamic_value(&self, tag: DynamicTag) -> Option<u64> {
        self.dynamic_values(tag).next()
    }

    fn dynamic_values(&self, tag: DynamicTag) -> impl Iterator<Item = u64> {
        let entries =
            self.program_header(elf::PT_DYNAMIC).and_then(|header| header.dynamic(LE, self.elf.bytes()).ok()?);
        let entries = entries.unwrap_or_default().iter().take_while(|entry| entry.d_tag(LE) != elf::DT_NULL);
        entries.filter(move |entry| entry.d_tag(LE) == tag).map(|entry| entry.d_val(LE))
    }

    pub(crate) fn dynamic_names(&self, tag: DynamicTag) -> impl Iterator<Item = &str> {
        let strings = self.dynamic_table(elf::DT_STRTAB).unwrap_or_default();
        let longest = if tag == elf::DT_NEEDED { LONGEST_NEEDED } else { usize::MAX };
        self.dynamic_values(tag).filter_map(move |offset| {
            let text = strings.get(offset as usize..)?;
            str::from_utf8(split_string(text.get(..longest).unwrap_or(text))?.0).ok()
        })
    }

    /// The bytes from the start of the table that a dynamic entry points at.
    pub(crate) fn dynamic_table(&self, tag: DynamicTag) -> Option<&[u8]> {
        Some(self.bytes_from(Address(self.dynamic_value(tag)?)))
    }

    /// The first of the module's own file and its separate debug file that has this section.
    pub(crate) fn file_with(&self, section: &str) -> Option<&Elf> {
        let has_it = |file: &&Elf| file.has_debug_section(section);
        let separate = || self.debug_file.get_or_init(|| debug_file::of_module(&self.elf)).as_ref().filter(has_it);
        Some(&self.elf).filter(has_it).or_else(separate)
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

impl fmt::Debug for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Module").field(&self.path()).finish()
    }
}

impl Segment {
    fn new(header: &elf::ProgramHeader64<LE>) -> Result<Self, ModuleError> {
        let (address, memory_size) = (header.p_vaddr(LE), header.p_memsz(LE));
        let (file_offset, file_size) = header.file_range(LE);
        if file_size > memory_size || address.max(file_offset).checked_add(memory_size).is_none() {
            return Err(ModuleError::Damaged("a segment has an impossible size".into()));
        }
        let (executable, writable) = (header.p_flags(LE).contains(elf::PF_X), header.p_flags(LE).contains(elf::PF_W));
        Ok(Self { address: Address(address), memory_size, file_offset, file_size, executable, writable })
    }
}
