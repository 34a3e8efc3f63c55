//! Finds the DWARF entry of a function or variable by its address, and of a type by its name.
//!
//! DWARF has no such indexes, so these are built, reading only as many units as a question needs.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use gimli::{DwTag, Operation, UnitRef};

use crate::Address;
use crate::entries::{Entries, Entry, EntryId, Glimpse, Unit};
use crate::passing::Parts;
use crate::reader::Reader;
use crate::types::is_record;

/// An entry with one of these is no definition.
const STAND_INS: [gimli::DwAt; 2] = [gimli::DW_AT_declaration, gimli::DW_AT_signature];

pub(crate) struct Index {
    pub entries: Rc<Entries>,
    variables: ByAddress,
    functions: ByAddress,
    /// The definitions of structures, classes and unions, by their unqualified names.
    records: OnceCell<HashMap<Vec<u8>, Vec<EntryId>>>,
    /// What was found among them, by the unqualified and the qualified name.
    definitions: RefCell<HashMap<[String; 2], Option<EntryId>>>,
    /// For the types that functions take and return.
    pub parts: RefCell<HashMap<EntryId, Option<Rc<Parts>>>>,
}

struct ByAddress {
    tag: DwTag,
    address_of: fn(Unit<'_>, &mut Glimpse<'_, '_>) -> Option<Address>,
    found: RefCell<HashMap<Address, EntryId>>,
    is_read: Vec<Cell<bool>>,
    /// All units before this one are read.
    next: Cell<usize>,
}

impl Index {
    pub fn new(entries: Rc<Entries>) -> Self {
        let by_address = |tag, address_of| {
            let is_read = vec![Cell::new(false); entries.units.len()];
            ByAddress { tag, address_of, found: RefCell::default(), is_read, next: Cell::new(0) }
        };
        let variables = by_address(gimli::DW_TAG_variable, |unit, entry| {
            fixed_address(unit.parsed, &entry.find(&[gimli::DW_AT_location])?)
        });
        let functions = by_address(gimli::DW_TAG_subprogram, |unit, entry| {
            first_address(unit.parsed, &entry.find(&[gimli::DW_AT_low_pc, gimli::DW_AT_ranges])?)
                .filter(|&start| unit.has_kept(start))
        });
        let (records, definitions, parts) = Default::default();
        Self { entries, variables, functions, records, definitions, parts }
    }

    pub fn variable(&self, start: Address) -> Option<Entry<'_>> {
        self.variables.search(&self.entries, start)
    }

    pub fn function(&self, entry: Address) -> Option<Entry<'_>> {
        self.entries.units_around(entry).find_map(|(index, _)| {
            self.functions.read(&self.entries, index);
            self.entries.get(*self.functions.found.borrow().get(&entry)?)
        })
    }

    /// A bare type as it is, or its definition if its own unit only declares it.
    pub fn defined<'a>(&'a self, ty: Entry<'a>) -> Option<Entry<'a>> {
        if !ty.has_members() || !ty.has(gimli::DW_AT_declaration) {
            return Some(ty);
        }
        let mut definitions = self.definitions.borrow_mut();
        let known = definitions.entry([ty.name()?, ty.qualified_name()]);
        self.entries.get((*known.or_insert_with_key(|[name, qualified]| self.find_definition(name, qualified)))?)
    }

    fn find_definition(&self, name: &str, qualified: &str) -> Option<EntryId> {
        let namesakes = self.records.get_or_init(|| self.read_records()).get(name.as_bytes())?;
        let mut found =
            namesakes.iter().filter_map(|&id| self.entries.get(id)).filter(|it| it.qualified_name() == qualified);
        // C lets each unit mean its own type by a name.
        let outline = |record: &Entry<'_>| (record.size(), record.number(gimli::DW_AT_decl_line));
        found.next().filter(|first| found.all(|other| outline(&other) == outline(first))).map(|it| it.id())
    }

    fn read_records(&self) -> HashMap<Vec<u8>, Vec<EntryId>> {
        let mut records = HashMap::<_, Vec<_>>::default();
        for unit in self.entries.units.iter().filter_map(|unit| self.entries.unit(unit)) {
            unit.walk(None, |entry| {
                if is_record(entry.abbreviation.tag())
                    && entry.abbreviation.attributes().iter().all(|it| !STAND_INS.contains(&it.name()))
                    && let Some(name) = entry.find(&[gimli::DW_AT_name])
                    && let Ok(name) = unit.parsed.attr_string(name.value())
                {
                    records.entry(name.to_vec()).or_default().push(unit.id(entry.offset));
                }
                Some(())
            });
        }
        records
    }
}

impl ByAddress {
    fn search<'a>(&self, entries: &'a Entries, address: Address) -> Option<Entry<'a>> {
        while !self.found.borrow().contains_key(&address) && self.next.get() < self.is_read.len() {
            self.read(entries, self.next.replace(self.next.get() + 1));
        }
        entries.get(*self.found.borrow().get(&address)?)
    }

    fn read(&self, entries: &Entries, index: usize) -> Option<()> {
        let unit = (!self.is_read[index].replace(true)).then(|| entries.unit(&entries.units[index]))??;
        let mut found = self.found.borrow_mut();
        unit.walk(None, |entry| {
            if entry.abbreviation.tag() == self.tag {
                found.extend((self.address_of)(unit, entry).map(|address| (address, unit.id(entry.offset))));
            }
            Some(())
        })
    }
}

/// An address, or the start of a list of ranges. A function's list starts at its entry.
fn first_address(unit: UnitRef<'_, Reader>, code: &gimli::Attribute<Reader>) -> Option<Address> {
    let first_range = || Some(unit.attr_ranges(code.value()).ok()??.next().ok()??.begin);
    unit.attr_address(code.value()).ok()?.or_else(first_range).map(Address)
}

fn fixed_address(unit: UnitRef<'_, Reader>, location: &gimli::Attribute<Reader>) -> Option<Address> {
    let mut operations = location.exprloc_value()?.operations(unit.encoding());
    let address = match operations.next().ok()?? {
        Operation::Address { address } => address,
        Operation::AddressIndex { index } => unit.address(index).ok()?,
        _ => return None,
    };
    // With more operations it is a pointer to the variable, or a piece of it.
    operations.next().ok()?.is_none().then_some(Address(address))
}
