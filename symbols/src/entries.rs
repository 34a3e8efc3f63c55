//! Reads DWARF entries and follows the links between them, across units and into a supplementary file.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::{
    Abbreviation, Abbreviations, AttributeValue, DebugTypeSignature, DebuggingInformationEntry, DwAt, DwTag,
    Reader as _, UnitHeader, UnitOffset, UnitRef, UnitType,
};

use crate::Module;
use crate::budget::Budget;
use crate::dwarf::{self, Dwarf};
use crate::inlining::Functions;
use crate::lines::LineTable;
use crate::reader::Reader;
use crate::scopes::Scope;
use crate::stretches::Stretches;
use crate::unit_root::Root;

/// Damaged entries may refer to themselves, so every walk ends after this many steps.
pub(crate) const DEEPEST: usize = 64;
/// Calls that are inlined deeper than this count as part of their callers.
pub(crate) const MOST_INLINED: usize = 256;
/// An entry with more levels inside it hides its later siblings, or each level would walk all those below it. Each
/// `else if` or `let` may add one.
const MOST_LEVELS: isize = 4096;

/// An attribute may have no bytes to read, and still takes time and memory.
const STEPS_PER_ATTRIBUTE: usize = 4;

const IN_TYPES: u64 = 1 << 62;
const IN_SUPPLEMENT: u64 = 1 << 63;

/// An entry's offset in `.debug_info`. The top bits tell DWARF 4's `.debug_types`, and the supplementary file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EntryId(pub u64);

/// The entries of a module. A unit is parsed when it is first needed.
pub(crate) struct Entries {
    pub dwarf: Dwarf,
    pub budget: Budget,
    /// In the order of their ids.
    pub units: Vec<LazyUnit>,
    /// The module has no code below this address.
    pub first_code: u64,
    /// The code of each unit, by its index.
    pub coverage: OnceCell<Stretches<usize>>,
    /// The type that each type unit is for.
    signatures: HashMap<DebugTypeSignature, EntryId>,
    /// By their offset, with the top bit as in an id. Thousands of type units may share one table.
    abbreviations: RefCell<HashMap<u64, Option<Arc<Abbreviations>>>>,
    /// Likewise.
    pub line_tables: RefCell<HashMap<u64, Rc<LineTable>>>,
}

pub(crate) struct LazyUnit {
    pub start: EntryId,
    pub header: UnitHeader<Reader>,
    pub scopes: OnceCell<Vec<Scope>>,
    pub language: OnceCell<Option<gimli::DwLang>>,
    /// Its code, without what the linker dropped.
    pub kept: OnceCell<Stretches<()>>,
    pub lines: OnceCell<Rc<LineTable>>,
    pub functions: OnceCell<Box<Functions>>,
    /// Those outside types and functions, by the type that they name.
    pub typedefs: OnceCell<Vec<(EntryId, UnitOffset)>>,
    root: OnceCell<Option<Box<Root>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Unit<'a> {
    pub entries: &'a Entries,
    pub lazy: &'a LazyUnit,
    pub parsed: UnitRef<'a, Reader>,
}

#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub unit: Unit<'a>,
    pub data: DebuggingInformationEntry<Reader>,
}

impl EntryId {
    pub fn is_in_main_section(self) -> bool {
        self.0 < IN_TYPES
    }
}

impl LazyUnit {
    fn new(base: u64, header: UnitHeader<Reader>) -> Self {
        let (scopes, language, kept, lines, functions, typedefs, root) = Default::default();
        let start = EntryId(base | header.offset().0 as u64);
        Self { start, header, scopes, language, kept, lines, functions, typedefs, root }
    }

    /// An offset into one of its file's sections, with the top bit as in an id.
    pub fn table_key(&self, offset: usize) -> u64 {
        self.start.0 & IN_SUPPLEMENT | offset as u64
    }

    /// That of a unit which has been parsed.
    pub fn line_table_offset(&self) -> Option<gimli::DebugLineOffset> {
        self.root.get()?.as_ref()?.line_table
    }

    /// That of a type unit, with its type.
    pub fn signature(&self) -> Option<(DebugTypeSignature, EntryId)> {
        let UnitType::Type { type_signature, type_offset } = self.header.type_() else { return None };
        Some((type_signature, EntryId(self.start.0.wrapping_add(type_offset.0 as u64))))
    }
}

impl Entries {
    /// `None` if the module has no DWARF.
    pub fn of(module: &Module, budget: &Budget) -> Option<Self> {
        let (dwarf, mut units) = (dwarf::load(module, budget)?, Vec::new());
        for (file, base) in [(&dwarf, 0)].into_iter().chain(dwarf.sup().map(|file| (file, IN_SUPPLEMENT))) {
            units.extend(file.units().map_while(Result::ok).map(|header| LazyUnit::new(base, header)));
            units.extend(file.type_units().map_while(Result::ok).map(|header| LazyUnit::new(base | IN_TYPES, header)));
        }
        let first_code = module.file_with(".debug_info")?.first_code().unwrap_or(1);
        let signatures = units.iter().filter_map(LazyUnit::signature).collect();
        Some(Self {
            dwarf,
            budget: budget.clone(),
            line_tables: RefCell::default(),
            units,
            first_code,
            coverage: OnceCell::new(),
            signatures,
            abbreviations: RefCell::default(),
        })
    }

    pub fn file_of(&self, unit: &LazyUnit) -> &Dwarf {
        self.dwarf.sup().filter(|_| unit.start.0 & IN_SUPPLEMENT != 0).unwrap_or(&self.dwarf)
    }

    pub fn unit<'a>(&'a self, lazy: &'a LazyUnit) -> Option<Unit<'a>> {
        let file = self.file_of(lazy);
        let parse = || {
            let key = lazy.table_key(lazy.header.debug_abbrev_offset().0);
            let mut tables = self.abbreviations.borrow_mut();
            let table = tables.entry(key).or_insert_with(|| file.abbreviations(&lazy.header).ok()).clone()?;
            Root::read(file, lazy.header.clone(), table, &self.budget).map(Box::new)
        };
        Some(Unit { entries: self, lazy, parsed: lazy.root.get_or_init(parse).as_ref()?.unit.unit_ref(file) })
    }

    pub fn locate(&self, id: EntryId) -> Option<(Unit<'_>, UnitOffset)> {
        let lazy = self.units[..self.units.partition_point(|unit| unit.start <= id)].last()?;
        Some((self.unit(lazy)?, UnitOffset((id.0 - lazy.start.0) as usize)))
    }

    pub fn get(&self, id: EntryId) -> Option<Entry<'_>> {
        self.locate(id).and_then(|(unit, offset)| unit.entry(offset))
    }
}

impl<'a> Unit<'a> {
    pub fn entry(self, offset: UnitOffset) -> Option<Entry<'a>> {
        let data = read_entry(&self.parsed.header, &self.parsed.abbreviations, offset, &self.entries.budget)?;
        Some(Entry { unit: self, data })
    }

    pub fn id(self, offset: UnitOffset) -> EntryId {
        EntryId(self.lazy.start.0.wrapping_add(offset.0 as u64))
    }

    /// What an attribute of this unit refers to.
    pub fn target(self, link: AttributeValue<Reader>) -> Option<EntryId> {
        match link {
            AttributeValue::UnitRef(offset) => Some(self.id(offset)),
            AttributeValue::DebugInfoRef(offset) => Some(EntryId(self.lazy.start.0 & IN_SUPPLEMENT | offset.0 as u64)),
            AttributeValue::DebugInfoRefSup(offset) => Some(EntryId(IN_SUPPLEMENT | offset.0 as u64)),
            AttributeValue::DebugTypesRef(signature) => self.entries.signatures.get(&signature).copied(),
            _ => None,
        }
    }

    /// Shows `visit` each entry's offset, depth and abbreviation, and a way to read its attributes. That is many times
    /// quicker than reading them all. Damage ends the walk, and so does `None` from `visit`.
    pub fn walk(
        self,
        from: Option<UnitOffset>,
        mut visit: impl FnMut(&mut Glimpse<'a, '_>) -> Option<()>,
    ) -> Option<()> {
        let mut raw = self.parsed.unit.entries_raw(from).ok()?;
        while !raw.is_empty() {
            let (offset, depth) = (raw.next_offset(), raw.next_depth());
            let Some(abbreviation) = raw.read_abbreviation().ok()? else { continue };
            self.entries.budget.spend(abbreviation.attributes().len())?;
            let mut glimpse = Glimpse { offset, depth, abbreviation, unread: abbreviation.attributes(), raw: &mut raw };
            visit(&mut glimpse)?;
            glimpse.raw.skip_attributes(glimpse.unread).ok()?;
        }
        Some(())
    }
}

/// An entry whose attributes are yet to be read.
pub(crate) struct Glimpse<'a, 'walk> {
    pub offset: UnitOffset,
    pub depth: isize,
    pub abbreviation: &'a Abbreviation,
    unread: &'a [gimli::AttributeSpecification],
    raw: &'walk mut gimli::EntriesRaw<'a, Reader>,
}

impl Glimpse<'_, '_> {
    /// Reads on to the next attribute that has one of these names.
    pub fn find(&mut self, names: &[DwAt]) -> Option<gimli::Attribute<Reader>> {
        let index = self.unread.iter().position(|attribute| names.contains(&attribute.name()))?;
        let (skipped, found) = (&self.unread[..index], self.unread[index]);
        self.unread = &self.unread[index + 1..];
        self.raw.skip_attributes(skipped).ok()?;
        self.raw.read_attribute(found).ok()
    }
}

impl<'a> Entry<'a> {
    pub fn id(&self) -> EntryId {
        self.unit.id(self.data.offset())
    }

    pub fn tag(&self) -> DwTag {
        self.data.tag()
    }

    /// A flag that is written as 0 counts as absent.
    pub fn has(&self, name: DwAt) -> bool {
        self.data.attr(name).is_some_and(|it| !matches!(it.raw_value(), AttributeValue::Flag(false)))
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        self.data.attr(name)?.udata_value()
    }

    pub fn text(&self, name: DwAt) -> Option<String> {
        let text = self.unit.parsed.attr_string(self.data.attr_value(name)?).ok()?;
        Some(text.to_string_lossy().ok()?.into_owned())
    }

    pub fn follow(&self, link: DwAt) -> Option<Self> {
        self.linked(link).map(Self::in_full)
    }

    /// The type in a type unit, if this entry only stands for that.
    pub fn in_full(self) -> Self {
        self.linked(gimli::DW_AT_signature).unwrap_or(self)
    }

    fn linked(&self, link: DwAt) -> Option<Self> {
        self.unit.entries.get(self.unit.target(self.data.attr_value(link)?)?)
    }

    pub fn children(&self) -> Vec<Self> {
        let first = self.data.has_children().then(|| self.next_at_depth(1)).flatten();
        let sibling = |child: &Self| match child.data.attr_value(gimli::DW_AT_sibling) {
            Some(AttributeValue::UnitRef(next)) if next > child.data.offset() => self.unit.entry(next),
            _ => child.next_at_depth(0),
        };
        std::iter::successors(first, sibling).collect()
    }

    /// The depth counts from its own. `None` if a list of children ends there.
    fn next_at_depth(&self, depth: isize) -> Option<Self> {
        let mut raw = self.unit.parsed.unit.entries_raw(Some(self.data.offset())).ok()?;
        while raw.next_depth() < MOST_LEVELS {
            if let Some(abbreviation) = raw.read_abbreviation().ok()? {
                self.unit.entries.budget.spend(abbreviation.attributes().len())?;
                raw.skip_attributes(abbreviation.attributes()).ok()?;
            }
            if raw.next_depth() == depth {
                return self.unit.entry(raw.next_offset());
            }
        }
        None
    }

    /// The entries that this one is an instance or the definition of, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<'a> {
        let next = |entry: &Self| {
            entry.linked(gimli::DW_AT_abstract_origin).or_else(|| entry.linked(gimli::DW_AT_specification))
        };
        std::iter::successors(next(self), next).take(DEEPEST)
    }

    /// What `read` finds here, or else in the nearest ancestor.
    pub fn inherited<T>(&self, read: impl Fn(&Self) -> Option<T>) -> Option<T> {
        read(self).or_else(|| self.ancestors().find_map(|ancestor| read(&ancestor)))
    }

    /// The entry that all instances of a function or parameter share.
    pub fn origin(&self) -> Self {
        let next = |entry: &Self| entry.follow(gimli::DW_AT_abstract_origin);
        std::iter::successors(next(self), next).take(DEEPEST).last().unwrap_or_else(|| self.clone())
    }

    /// An empty one is none.
    pub fn name(&self) -> Option<String> {
        self.inherited(|entry| entry.text(gimli::DW_AT_name)).filter(|name| !name.is_empty())
    }

    /// `None` is `void`.
    pub fn declared_type(&self) -> Option<Self> {
        self.inherited(|entry| entry.follow(gimli::DW_AT_type))
    }
}

pub(crate) fn read_entry(
    unit: &UnitHeader<Reader>,
    abbreviations: &Abbreviations,
    offset: UnitOffset,
    budget: &Budget,
) -> Option<DebuggingInformationEntry<Reader>> {
    let mut entry = DebuggingInformationEntry::null();
    let found = unit.entries_raw(abbreviations, Some(offset)).ok()?.read_entry(&mut entry);
    budget.spend(STEPS_PER_ATTRIBUTE * entry.attrs().len())?;
    found.ok()?.then_some(entry)
}

/// Compilers number their abbreviations from 1, without gaps.
pub(crate) fn each_abbreviation(table: &Abbreviations) -> impl Iterator<Item = &Abbreviation> {
    (1..).map_while(|code| table.get(code))
}
