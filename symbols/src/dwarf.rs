//! Loads a module's DWARF sections, without copying those that are not compressed.
#![allow(unsafe_code)] // gimli needs a promise that a section's bytes stay where they are.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::{Deref, Range};
use std::rc::Rc;
use std::sync::Arc;

use gimli::SectionId;
use memmap2::Mmap;

use crate::budget::Budget;
use crate::elf::Elf;
use crate::reader::Reader;
use crate::{Module, debug_file};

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

/// The DWARF of a module, with that of its supplementary file. Location lists are large, and left to [`section`].
pub(crate) fn load(module: &Module, budget: &Budget) -> Option<Dwarf> {
    let file = module.file_with(".debug_info")?;
    // Some questions decode the code too.
    budget.general.allow_for(module.elf.bytes().len());
    let mut dwarf = load_one(file, budget);
    if let Some(supplement) = module.supplement.clone().or_else(|| debug_file::supplement_of(file)) {
        dwarf.set_sup(load_one(&supplement, budget));
    }
    Some(dwarf)
}

fn load_one(file: &Elf, budget: &Budget) -> Dwarf {
    use SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugNames};
    let is_needed = |id| !matches!(id, DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames);
    let Ok(dwarf) = Dwarf::load(|id| Ok::<_, Infallible>(section(is_needed(id).then_some(file), id, budget)));
    dwarf
}

/// Empty if there is no file, or no such section in it.
pub(crate) fn section(file: Option<&Elf>, id: SectionId, budget: &Budget) -> Reader {
    let storage = match file.and_then(|file| Some((file, file.debug_section(id.name())?))) {
        Some((file, Cow::Borrowed(bytes))) if !bytes.is_empty() => {
            let start = bytes.as_ptr().addr() - file.bytes().as_ptr().addr();
            Storage::Mapped(Arc::clone(&file.map), start..start + bytes.len())
        }
        found => Storage::Decompressed(found.map(|(_, bytes)| bytes.into_owned()).unwrap_or_default()),
    };
    let is_table = matches!(id, SectionId::DebugAbbrev | SectionId::DebugLine);
    Reader::new(Section(Rc::new(storage)), if is_table { &budget.tables } else { &budget.general })
}
