//! Names the addresses of one module: code by function and line, data by variable and part.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use gimli::Reader as _;
use object::elf;

use crate::dwarf::{self, Dwarf, Reader};
use crate::entries::{Entries, EntryId};
use crate::index::Index;
use crate::names::without_suffix;
use crate::owners::Readings;
use crate::{Address, Module, Selector, demangle, path_of};

const CPP: [gimli::DwLang; 5] = [
    gimli::DW_LANG_C_plus_plus,
    gimli::DW_LANG_C_plus_plus_11,
    gimli::DW_LANG_C_plus_plus_14,
    gimli::DW_LANG_C_plus_plus_17,
    gimli::DW_LANG_C_plus_plus_20,
];

/// A function that is running at some address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// `None` if neither DWARF nor a symbol names it.
    pub function: Option<FunctionName>,
    /// Where in the source it is.
    pub location: Result<Location, NoLocation>,
}

/// The demangled name of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionName {
    /// With parameters and template arguments, if its language has them in names.
    pub full: String,
    /// Without them.
    pub path: String,
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The file, as the compiler saw it.
    pub file: PathBuf,
    /// From 1.
    pub line: u32,
    /// In bytes, from 1.
    pub column: Option<u32>,
}

/// Why a frame has no [`Location`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoLocation {
    /// Only the symbol table was asked.
    NotRead,
    /// The module has no DWARF, and no debug file was found.
    NoDebugInfo,
    /// The module has DWARF, but none for this code.
    NotCovered,
    /// The DWARF cannot be read.
    Damaged,
}

/// A global or static variable, or a part of one. It is displayed as in C: `banks[2].mutex`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataName {
    /// The variable, with its namespaces.
    pub variable: String,
    /// Where it starts. This tells apart variables of one name.
    pub start: Address,
    /// The way to the part.
    pub selectors: Vec<Selector>,
}

/// Names the addresses of a module. It reads each kind of information when that is first needed.
pub struct Symbolizer {
    pub(crate) module: Arc<Module>,
    dwarf: OnceCell<Option<Arc<Dwarf>>>,
    lines: OnceCell<Result<addr2line::Context<Reader>, NoLocation>>,
    /// For the scopes of functions that have no mangled names.
    entries: OnceCell<Entries>,
    /// The size and name of each variable found so far, by its start.
    objects: BTreeMap<u64, (u64, String)>,
    pub(crate) index: Option<Index>,
    pub(crate) readings: Readings,
}

impl Symbolizer {
    /// Reads nothing yet.
    pub fn new(module: Arc<Module>) -> Self {
        let (entries, objects, readings) = Default::default();
        Self { module, dwarf: OnceCell::new(), lines: OnceCell::new(), entries, objects, index: None, readings }
    }

    /// One that never reads DWARF, as if the module had none.
    pub fn without_dwarf(module: Arc<Module>) -> Self {
        Self { dwarf: None.into(), lines: Err(NoLocation::NotRead).into(), ..Self::new(module) }
    }

    /// The functions at `address`: the inlined ones from the innermost, then the one that holds them. Never empty.
    pub fn frames(&self, address: Address) -> Vec<Frame> {
        let mut frames =
            self.described_frames(address).unwrap_or_else(|why| vec![Frame { function: None, location: Err(why) }]);
        // gcc gives a lambda or static C++ function only its bare name, such as `operator()`.
        if let Some(outermost) = frames.last_mut()
            && outermost.function.as_ref().is_none_or(|name| name.full == name.path || name.full.contains('<'))
            && let Some(symbol) = self.module.symbol_around(address, elf::STT_FUNC)
            && (outermost.function.is_none() || symbol.name.starts_with(b"_Z"))
        {
            outermost.function = Some(FunctionName::new(symbol.name));
        }
        frames
    }

    /// The function at `address` by its symbol alone, which spares decompressing a large debug file.
    pub fn symbol_frame(&self, address: Address) -> Frame {
        let function = self.module.symbol_around(address, elf::STT_FUNC).map(|symbol| FunctionName::new(symbol.name));
        Frame { function, location: Err(NoLocation::NotRead) }
    }

    /// The variable, element or field at `address`; `None` if no symbol covers it.
    pub fn data_name(&mut self, address: Address) -> Option<DataName> {
        let (start, variable) = self.object_around(address)?;
        let offset = address.0 - start.0;
        let selectors = self.selectors(start, offset).unwrap_or_else(|| Selector::bytes(offset).into_iter().collect());
        Some(DataName { variable, start, selectors })
    }

    /// The variable, and the offset into it, by its symbol alone.
    pub fn symbol_name(&mut self, address: Address) -> Option<DataName> {
        let (start, variable) = self.object_around(address)?;
        Some(DataName { variable, start, selectors: Selector::bytes(address.0 - start.0).into_iter().collect() })
    }

    fn dwarf(&self) -> Option<Arc<Dwarf>> {
        self.dwarf.get_or_init(|| dwarf::load(&self.module)).clone()
    }

    fn lines(&self) -> Result<&addr2line::Context<Reader>, NoLocation> {
        let parse = || {
            let dwarf = self.dwarf().ok_or(NoLocation::NoDebugInfo)?;
            dwarf.units().next().ok().flatten().ok_or(NoLocation::Damaged)?;
            addr2line::Context::from_arc_dwarf(dwarf).map_err(|_| NoLocation::Damaged)
        };
        self.lines.get_or_init(parse).as_ref().map_err(|why| *why)
    }

    fn described_frames(&self, address: Address) -> Result<Vec<Frame>, NoLocation> {
        let lines = self.lines()?;
        // addr2line looks at the range up to the next address.
        address.0.checked_add(1).ok_or(NoLocation::NotCovered)?;
        let mut found = lines.find_frames(address.0).skip_all_loads().map_err(|_| NoLocation::Damaged)?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next().map_err(|_| NoLocation::Damaged)? {
            let function = frame.function.and_then(|function| {
                let name = function.name.to_slice().ok()?;
                let is_bare = !name.starts_with(b"_Z") && function.language.is_some_and(|it| CPP.contains(&it));
                let scoped = frame.dw_die_offset.filter(|_| is_bare).and_then(|entry| self.inlined(address, entry));
                Some(scoped.unwrap_or_else(|| FunctionName::new(&name)))
            });
            let location = frame.location.and_then(|at| {
                let column = at.column.filter(|&column| column > 0);
                Some(Location { file: at.file?.into(), line: at.line.filter(|&line| line > 0)?, column })
            });
            frames.push(Frame { function, location: location.ok_or(NoLocation::NotCovered) });
        }
        if frames.is_empty() { Err(NoLocation::NotCovered) } else { Ok(frames) }
    }

    /// gcc gives an inlined lambda or static C++ function only its bare name, and it has no symbol.
    fn inlined(&self, address: Address, entry: gimli::UnitOffset) -> Option<FunctionName> {
        let (unit, dwarf) = (self.lines().ok()?.find_dwarf_and_unit(address.0).skip_all_loads()?, self.dwarf()?);
        let id = EntryId(unit.header.offset().0.checked_add(entry.0)? as u64);
        let entry = self.entries.get_or_init(|| Entries::new(dwarf)).get(id)?;
        let path = (entry.tag() == gimli::DW_TAG_inlined_subroutine).then(|| entry.path())??;
        Some(FunctionName { full: path.clone(), path })
    }

    fn object_around(&mut self, address: Address) -> Option<(Address, String)> {
        if let Some((&start, (size, name))) = self.objects.range(..=address.0).next_back()
            && address.0 - start < *size
        {
            return Some((Address(start), name.clone()));
        }
        let symbol = self.module.symbol_around(address, elf::STT_OBJECT)?;
        let name = path_of(without_suffix(symbol.name)).replace("(anonymous namespace)::", "");
        self.objects.insert(symbol.start, (symbol.size, name.clone()));
        Some((Address(symbol.start), name))
    }

    fn selectors(&mut self, variable: Address, offset: u64) -> Option<Vec<Selector>> {
        self.index()?.variable(variable)?.selectors(offset)
    }

    pub(crate) fn index(&mut self) -> Option<&Index> {
        let dwarf = self.dwarf()?;
        Some(self.index.get_or_insert_with(|| Index::new(dwarf)))
    }
}

impl FunctionName {
    fn new(name: &[u8]) -> Self {
        let name = without_suffix(name);
        Self { full: demangle(name).into_owned(), path: path_of(name).into_owned() }
    }
}

impl fmt::Display for DataName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.variable)?;
        self.selectors.iter().try_for_each(|selector| match selector {
            Selector::Field(name) => write!(formatter, ".{name}"),
            Selector::Index(index) => write!(formatter, "[{index}]"),
            Selector::Bytes(offset) => write!(formatter, "+{offset:#x}"),
        })
    }
}
