//! Names the addresses of one module: code by function and line, data by variable and part.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use object::elf;

use crate::budget::Budget;
use crate::entries::{Entries, Entry, Unit};
use crate::index::Index;
use crate::names::without_suffix;
use crate::owners::Readings;
use crate::{Address, Module, Selector, demangle, path_of};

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
    pub(crate) budget: Budget,
    entries: OnceCell<Result<Rc<Entries>, NoLocation>>,
    /// The size and name of each variable found so far, by its start.
    objects: BTreeMap<u64, (u64, String)>,
    pub(crate) index: Option<Index>,
    pub(crate) readings: Readings,
}

impl Symbolizer {
    /// Reads nothing yet.
    pub fn new(module: Arc<Module>) -> Self {
        let (budget, entries, objects, readings) = Default::default();
        Self { module, budget, entries, objects, index: None, readings }
    }

    /// One that never reads DWARF, as if the module had none.
    pub fn without_dwarf(module: Arc<Module>) -> Self {
        Self { entries: Err(NoLocation::NotRead).into(), ..Self::new(module) }
    }

    /// The functions at `address`: the inlined ones from the innermost, then the one that holds them. Never empty.
    pub fn frames(&self, address: Address) -> Vec<Frame> {
        let described = self.budget.answer(|| self.described_frames(address));
        let mut frames = described.unwrap_or_else(|why| vec![Frame { function: None, location: Err(why) }]);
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

    fn entries(&self) -> Result<&Rc<Entries>, NoLocation> {
        if self.budget.is_spent() {
            return Err(NoLocation::Damaged);
        }
        let load = || Entries::of(&self.module, &self.budget).map(Rc::new).ok_or(NoLocation::NoDebugInfo);
        self.entries.get_or_init(load).as_ref().map_err(|why| *why)
    }

    fn described_frames(&self, address: Address) -> Result<Vec<Frame>, NoLocation> {
        let entries = self.entries()?;
        let mut is_damaged = entries.units.first().is_none_or(|first| !first.start.is_in_main_section());
        for (_, unit) in entries.units_around(address) {
            let unit = entries.unit(unit);
            match unit.map(|unit| frames_in(unit, address)) {
                Some(frames) if !frames.is_empty() => return Ok(frames),
                _ => is_damaged |= unit.is_none_or(|unit| unit.lines().is_damaged),
            }
        }
        Err(if is_damaged { NoLocation::Damaged } else { NoLocation::NotCovered })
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
        self.answer(|this| this.index()?.variable(variable)?.selectors(offset))
    }

    pub(crate) fn index(&mut self) -> Option<&Index> {
        let entries = Rc::clone(self.entries().ok()?);
        Some(self.index.get_or_insert_with(|| Index::new(entries)))
    }

    /// Reads nothing.
    pub(crate) fn loaded_index(&self) -> Option<&Index> {
        self.index.as_ref().filter(|_| !self.budget.is_spent())
    }

    /// See [`Budget::answer`].
    pub(crate) fn answer<T>(&mut self, question: impl Fn(&mut Self) -> T) -> T {
        self.budget.clone().answer(|| question(self))
    }
}

/// Empty if the unit says nothing of the address.
fn frames_in(unit: Unit<'_>, address: Address) -> Vec<Frame> {
    let why = if unit.lines().is_damaged { NoLocation::Damaged } else { NoLocation::NotCovered };
    let (mut frames, mut location) = (Vec::new(), unit.location_of(address));
    for call in unit.calls_at(address).iter().rev() {
        frames.push(Frame { function: FunctionName::of(call), location: location.ok_or(why) });
        let [line, column] = [gimli::DW_AT_call_line, gimli::DW_AT_call_column].map(|it| call.number(it).unwrap_or(0));
        location = call.number(gimli::DW_AT_call_file).and_then(|file| unit.location(file, line, column));
    }
    if frames.is_empty() {
        frames.extend(location.map(|location| Frame { function: None, location: Ok(location) }));
    }
    frames
}

impl FunctionName {
    fn of(function: &Entry<'_>) -> Option<Self> {
        let name = function.linkage_name().or_else(|| function.name())?;
        // gcc gives an inlined lambda or static C++ function only its bare name, and it has no symbol.
        let is_bare = !name.starts_with("_Z") && function.unit.is_cpp();
        let path = (is_bare && function.tag() == gimli::DW_TAG_inlined_subroutine).then(|| function.path()).flatten();
        Some(path.map_or_else(|| Self::new(name.as_bytes()), |path| Self { full: path.clone(), path }))
    }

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
