//! Loads a module's DWARF sections, without copying those that are not compressed.
#![allow(unsafe_code)] // gimli needs a promise that a section's bytes stay where they are.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::{Deref, Range};
use std::rc::Rc;
use std::sync::Arc;

use gimli::{EndianReader, LittleEndian, SectionId};
use memmap2::Mmap;

use crate::debug_file;
use crate::elf::Elf;

pub(crate) type Reader = EndianReader<LittleEndian, Section>;
pub(crate) type Dwarf = gimli::Dwarf<Reader>;

/// The bytes of one section.
#[derive(Clone, Debug)]
pub(crate) struct Section(Rc<Storage>);

#[derive(Debug)]
enum Storage {
    Mapped(Arc<Mmap>, Range<usize>),
    Decompressed(Vec<u8>),
}

impl Deref for Section {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &*self.0 {
            Storage::Mapped(map, range) => &map[range.clone()],
            Storage::Decompressed(bytes) => bytes,
        }
    }
}

// SAFETY: The bytes are in a map or on the heap, behind an `Rc` that gives no mutable access.
unsafe impl gimli::StableDeref for Section {}
// SAFETY: Clones share the `Rc`.
unsafe impl gimli::CloneStableDeref for Section {}

/// The DWARF of `file`, with that of its supplementary file.
pub(crate) fn load(file: &Elf) -> Dwarf {
    let mut dwarf = load_one(file);
    if let Some(supplement) = debug_file::supplement_of(file) {
        dwarf.set_sup(load_one(&supplement));
    }
    dwarf
}

fn load_one(file: &Elf) -> Dwarf {
    let read = |id| Ok::<_, Infallible>(Reader::new(Section(Rc::new(storage(file, id))), LittleEndian));
    let Ok(dwarf) = Dwarf::load(read);
    dwarf
}

fn storage(file: &Elf, id: SectionId) -> Storage {
    use SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugNames, DebugTypes};
    let needed = !matches!(id, DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes);
    match needed.then(|| file.debug_section(id.name())).flatten() {
        Some(Cow::Borrowed(bytes)) if !bytes.is_empty() => {
            let start = bytes.as_ptr().addr() - file.bytes().as_ptr().addr();
            Storage::Mapped(Arc::clone(&file.map), start..start + bytes.len())
        }
        bytes => Storage::Decompressed(bytes.unwrap_or_default().into_owned()),
    }
}
