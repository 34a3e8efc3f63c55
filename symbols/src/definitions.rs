//! What a function or variable is known by in every program that it is linked into.

use std::path::{Component, Path, PathBuf};

use object::elf;

use crate::entries::Entry;
use crate::symbol_table::Symbol;
use crate::{Address, DataName, Module, Symbolizer};

/// It is equal for all that the linker made of one definition, and tells namesakes apart as far as the file can.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// By debug information.
    Declared {
        /// Its name.
        name: String,
        /// The source file.
        file: PathBuf,
        /// The line there.
        line: Option<u64>,
    },
    /// By the symbol table.
    Linked {
        /// Its symbol.
        name: Vec<u8>,
        /// In bytes.
        size: u64,
        /// The name of its source file, if it is local to that.
        file: Option<Vec<u8>>,
    },
}

impl Module {
    /// The function that has an address, by its symbol, and how far into it that is.
    pub fn function_definition(&self, address: Address) -> Option<(Definition, u64)> {
        let symbol = self.symbol_around(address, elf::STT_FUNC)?;
        Some((self.linked(symbol), address.0 - symbol.start))
    }

    fn linked(&self, symbol: Symbol) -> Definition {
        Definition::Linked { name: symbol.name.into(), size: symbol.size, file: self.file_of(symbol).map(Vec::from) }
    }
}

impl Symbolizer {
    /// That of a variable which this has named. Debug information counts if it was read for that.
    pub fn variable_definition(&self, data: &DataName) -> Option<Definition> {
        let declared = || {
            let variable = self.loaded_index()?.variable(data.start)?;
            let line = variable.inherited(|entry| entry.number(gimli::DW_AT_decl_line));
            Some(Definition::Declared { name: data.variable.clone(), file: variable.inherited(source_file)?, line })
        };
        self.budget
            .answer(declared)
            .or_else(|| Some(self.module.linked(self.module.symbol_around(data.start, elf::STT_OBJECT)?)))
    }
}

fn source_file(entry: &Entry) -> Option<PathBuf> {
    Some(without_dots(&entry.unit.file(entry.number(gimli::DW_AT_decl_file)?)?))
}

/// A path in which each `..` has taken the folder before it away, whatever links there are.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|&part| part != Component::CurDir) {
        match part == Component::ParentDir && plain.file_name().is_some() {
            true => _ = plain.pop(),
            false => plain.push(part),
        }
    }
    plain
}
