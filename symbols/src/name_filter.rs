//! Rules out most units and functions by name, before any path is made.

use std::borrow::Cow;
use std::cell::RefCell;

use foldhash::HashMap;
use gimli::{Section as _, UnitOffset};
use memchr::memmem::Finder;
use object::LittleEndian as LE;
use object::elf::SHF_COMPRESSED;
use object::read::elf::SectionHeader;

use crate::entries::{DEEPEST, Entries, EntryId, LazyUnit, Unit, each_abbreviation};
use crate::reader::Reader;
use crate::{Module, debug_file};

/// Searching a unit for more strings than this is slower than walking it.
const MOST_SEARCHES: usize = 12;

const NAME_OR_LINK: [gimli::DwAt; 3] = [gimli::DW_AT_name, gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];

pub(crate) struct NameFilter<'a> {
    entries: &'a Entries,
    /// `None` lets all names pass.
    names: Option<Vec<Finder<'a>>>,
    /// The offsets in `.debug_str` at which one of them stands, as a unit would store them.
    offsets: Vec<[u8; 4]>,
    /// By the table of abbreviations, which many units may share.
    forms: RefCell<HashMap<u64, Forms>>,
}

/// What the functions in a unit can look like.
#[derive(Clone, Copy, Default)]
struct Forms {
    has_copies: bool,
    has_names_elsewhere: bool,
}

impl<'a> NameFilter<'a> {
    /// `None` if no function has one of these names.
    pub fn new(entries: &'a Entries, names: Option<&[&'a str]>) -> Option<Self> {
        let Some(names) = names.filter(|names| names.iter().all(|name| is_plain(name))) else {
            return Some(Self { entries, names: None, offsets: Vec::new(), forms: RefCell::default() });
        };
        let names: Vec<_> = names.iter().map(|&name| Finder::new(name)).collect();
        let offsets = occurrences(&names, entries.dwarf.debug_str.reader()).take(MOST_SEARCHES + 1);
        let offsets: Vec<_> = offsets.map(|offset| (offset as u32).to_le_bytes()).collect();
        // Short names stand in the entries themselves.
        let files = [Some(&entries.dwarf), entries.dwarf.sup()].into_iter().flatten();
        let others =
            files.map(|file| file.debug_info.reader()).chain(entries.dwarf.sup().map(|it| it.debug_str.reader()));
        let occurs = !offsets.is_empty() || others.flat_map(|section| occurrences(&names, section)).next().is_some();
        occurs.then_some(Self { entries, names: Some(names), offsets, forms: RefCell::default() })
    }

    /// Whether a unit may hold a copy of a function with such a name.
    pub fn admits_unit(&self, unit: &LazyUnit) -> bool {
        if unit.signature().is_some() {
            return false;
        }
        let key = unit.table_key(unit.header.debug_abbrev_offset().0);
        let forms = *self.forms.borrow_mut().entry(key).or_insert_with(|| self.read_forms(unit));
        forms.has_copies && (forms.has_names_elsewhere || self.may_be_named_in(unit))
    }

    fn read_forms(&self, unit: &LazyUnit) -> Forms {
        let Ok(table) = self.entries.file_of(unit).abbreviations(&unit.header) else { return Forms::default() };
        let (mut has_copies, mut has_names_elsewhere) = (false, false);
        let is_function =
            |it: &&gimli::Abbreviation| matches!(it.tag(), gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine);
        for attribute in each_abbreviation(&table).filter(is_function).flat_map(|it| it.attributes()) {
            has_copies |= attribute.name() == gimli::DW_AT_abstract_origin;
            has_names_elsewhere |= NAME_OR_LINK.contains(&attribute.name())
                && !matches!(attribute.form(), gimli::DW_FORM_string | gimli::DW_FORM_strp | gimli::DW_FORM_ref4);
        }
        Forms { has_copies, has_names_elsewhere }
    }

    fn may_be_named_in(&self, unit: &LazyUnit) -> bool {
        let Some(names) = self.names.as_ref().filter(|names| names.len() + self.offsets.len() <= MOST_SEARCHES) else {
            return true;
        };
        let Ok(bytes) = unit.header.range_from(unit.header.root_offset()..) else { return false };
        self.offsets.iter().any(|offset| memchr::memmem::find(&bytes, offset).is_some())
            || occurrences(names, &bytes).next().is_some()
    }

    /// Whether the function that this entry describes has such a name.
    pub fn admits(&self, mut function: EntryId) -> bool {
        let Some(names) = &self.names else { return true };
        for _ in 0..DEEPEST {
            let Some((unit, offset)) = self.entries.locate(function) else { break };
            let Some(found) = first_of(unit, offset) else { break };
            if found.name() == gimli::DW_AT_name {
                let Ok(own) = unit.parsed.attr_string(found.raw_value()) else { break };
                return names.iter().any(|name| own.strip_prefix(name.needle()).is_some_and(ends_name));
            }
            let Some(next) = unit.target(found.raw_value()) else { break };
            function = next;
        }
        false
    }
}

/// Whether the module's strings show that no function has one of these names. It spares decompressing the entries, in
/// which compilers leave only names that are shorter than an offset.
pub(crate) fn is_ruled_out(module: &Module, names: &[&str]) -> bool {
    let Some(file) = module.file_with(".debug_info") else { return true };
    let is_compressed = file.section(".debug_info").is_some_and(|it| it.sh_flags(LE).contains(SHF_COMPRESSED));
    let is_absent =
        |strings: Cow<'_, [u8]>| names.iter().all(|name| occurrences(&[Finder::new(name)], &strings).next().is_none());
    is_compressed
        && names.iter().all(|name| is_plain(name) && name.len() >= 4)
        && [Some(file), debug_file::supplement_of(file).as_ref()]
            .into_iter()
            .flatten()
            .all(|it| it.debug_section(".debug_str").is_none_or(is_absent))
}

/// DWARF and the demanglers spell operators and closures differently.
fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_~$".contains(it))
}

fn first_of(unit: Unit<'_>, offset: UnitOffset) -> Option<gimli::Attribute<Reader>> {
    let mut found = None;
    unit.walk(Some(offset), |entry| {
        found = entry.find(&NAME_OR_LINK);
        None
    });
    found
}

/// The linker lets a string be the end of another, so what comes before a name says nothing.
fn occurrences<'a>(names: &'a [Finder<'_>], bytes: &'a [u8]) -> impl Iterator<Item = usize> {
    names.iter().flat_map(move |name| {
        // Unlike `find_iter`, this finds a name that overlaps itself.
        let after = move |start: usize| Some(start + name.find(&bytes[start..])?);
        std::iter::successors(after(0), move |&at| after(at + 1))
            .filter(|at| ends_name(&bytes[at + name.needle().len()..]))
    })
}

fn ends_name(rest: &[u8]) -> bool {
    matches!(rest.first(), None | Some(0 | b'<' | b'['))
}
