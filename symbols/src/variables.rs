//! Finds the DWARF entry of the variable at an address.

use std::collections::HashMap;

use gimli::{DebugInfoOffset, DebugInfoUnitHeadersIter, Operation, UnitHeader, UnitRef};

use crate::Address;
use crate::dwarf::{Dwarf, Reader};

/// DWARF has no index of data addresses, so this builds one, reading only as many units as it must.
pub(crate) struct Variables {
    unread: DebugInfoUnitHeadersIter<Reader>,
    entries: HashMap<Address, DebugInfoOffset>,
}

impl Variables {
    pub fn new(dwarf: &Dwarf) -> Self {
        Self { unread: dwarf.units(), entries: HashMap::new() }
    }

    /// The entry of the variable that starts at `address`.
    pub fn at(&mut self, dwarf: &Dwarf, address: Address) -> Option<DebugInfoOffset> {
        while !self.entries.contains_key(&address) {
            let header = self.unread.next().ok()??;
            // A damaged unit does not spoil the next.
            _ = self.read_unit(dwarf, header);
        }
        self.entries.get(&address).copied()
    }

    fn read_unit(&mut self, dwarf: &Dwarf, header: UnitHeader<Reader>) -> gimli::Result<()> {
        let unit = dwarf.unit(header)?;
        let mut entries = unit.entries_raw(None)?;
        while !entries.is_empty() {
            let offset = entries.next_offset();
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            if abbreviation.tag() != gimli::DW_TAG_variable {
                entries.skip_attributes(abbreviation.attributes())?;
                continue;
            }
            for &specification in abbreviation.attributes() {
                let attribute = entries.read_attribute(specification)?;
                if attribute.name() == gimli::DW_AT_location
                    && let Some(address) = fixed_address(unit.unit_ref(dwarf), &attribute)
                {
                    self.entries.extend(offset.to_debug_info_offset(&unit.header).map(|entry| (address, entry)));
                }
            }
        }
        Ok(())
    }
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
