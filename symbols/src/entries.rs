//! Reads DWARF entries and follows the links between them, across units and into a supplementary file.

use std::cell::OnceCell;
use std::sync::Arc;

use gimli::{
    Abbreviation, AttributeValue, DebuggingInformationEntry, DwAt, DwTag, Reader as _, UnitHeader, UnitOffset, UnitRef,
};

use crate::dwarf::{Dwarf, Reader};
use crate::scopes::Scope;

/// Damaged entries may refer to themselves, so every walk ends after this many steps.
pub(crate) const DEEPEST: usize = 64;

const IN_SUPPLEMENT: u64 = 1 << 63;

/// An entry's offset in `.debug_info`, with the top bit set in the supplementary file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EntryId(pub u64);

/// The entries of a module. A unit is parsed when it is first needed.
pub(crate) struct Entries {
    pub dwarf: Arc<Dwarf>,
    /// In the order of their ids.
    pub units: Vec<LazyUnit>,
}

pub(crate) struct LazyUnit {
    pub start: EntryId,
    pub header: UnitHeader<Reader>,
    pub scopes: OnceCell<Vec<Scope>>,
    pub language: OnceCell<Option<gimli::DwLang>>,
    parsed: OnceCell<Option<Box<gimli::Unit<Reader>>>>,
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

impl Entries {
    pub fn new(dwarf: Arc<Dwarf>) -> Self {
        let files = [(Some(&*dwarf), 0), (dwarf.sup(), IN_SUPPLEMENT)];
        let units = files.into_iter().flat_map(|(file, base)| {
            file.into_iter().flat_map(|file| file.units().map_while(Result::ok)).map(move |header| {
                let start = EntryId(base | header.offset().0 as u64);
                LazyUnit { start, header, scopes: OnceCell::new(), language: OnceCell::new(), parsed: OnceCell::new() }
            })
        });
        Self { units: units.collect(), dwarf }
    }

    pub fn file_of(&self, unit: &LazyUnit) -> &Dwarf {
        self.dwarf.sup().filter(|_| unit.start.0 & IN_SUPPLEMENT != 0).unwrap_or(&self.dwarf)
    }

    pub fn unit<'a>(&'a self, lazy: &'a LazyUnit) -> Option<Unit<'a>> {
        let file = self.file_of(lazy);
        let parsed = lazy.parsed.get_or_init(|| file.unit(lazy.header.clone()).ok().map(Box::new)).as_ref()?;
        Some(Unit { entries: self, lazy, parsed: parsed.unit_ref(file) })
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
        Some(Entry { unit: self, data: self.parsed.entry(offset).ok()? })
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

    pub fn has(&self, name: DwAt) -> bool {
        self.data.has_attr(name)
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        self.data.attr(name)?.udata_value()
    }

    pub fn text(&self, name: DwAt) -> Option<String> {
        let text = self.unit.parsed.attr_string(self.data.attr_value(name)?).ok()?;
        Some(text.to_string_lossy().ok()?.into_owned())
    }

    pub fn follow(&self, link: DwAt) -> Option<Self> {
        self.unit.entries.get(self.unit.target(self.data.attr_value(link)?)?)
    }

    pub fn children(&self) -> Vec<Self> {
        let Ok(mut tree) = self.unit.parsed.entries_tree(Some(self.data.offset())) else { return Vec::new() };
        let Ok(mut children) = tree.root().map(|root| root.children()) else { return Vec::new() };
        std::iter::from_fn(|| Some(Self { unit: self.unit, data: children.next().ok()??.entry().clone() })).collect()
    }

    /// The entries that this one is an instance or the definition of, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<'a> {
        let next = |entry: &Self| {
            entry.follow(gimli::DW_AT_abstract_origin).or_else(|| entry.follow(gimli::DW_AT_specification))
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

    pub fn name(&self) -> Option<String> {
        self.inherited(|entry| entry.text(gimli::DW_AT_name))
    }

    /// `None` is `void`.
    pub fn declared_type(&self) -> Option<Self> {
        self.inherited(|entry| entry.follow(gimli::DW_AT_type))
    }
}

/// Compilers number their abbreviations from 1, without gaps.
pub(crate) fn each_abbreviation(table: &gimli::Abbreviations) -> impl Iterator<Item = &Abbreviation> {
    (1..).map_while(|code| table.get(code))
}
