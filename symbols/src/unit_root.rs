//! Reads what the first entry of a unit says about the rest.

use std::sync::Arc;

use gimli::{Abbreviations, AttributeValue, DebugLineOffset, UnitHeader};

use crate::budget::Budget;
use crate::dwarf::Dwarf;
use crate::entries::read_entry;
use crate::reader::Reader;

pub(crate) struct Root {
    /// Without its line table. gimli would parse the header of that anew for each of the thousands of type units or
    /// partial units that share it.
    pub unit: gimli::Unit<Reader>,
    pub line_table: Option<DebugLineOffset>,
}

impl Root {
    pub fn read(
        file: &Dwarf,
        header: UnitHeader<Reader>,
        abbreviations: Arc<Abbreviations>,
        budget: &Budget,
    ) -> Option<Self> {
        let root = read_entry(&header, &abbreviations, header.root_offset(), budget)?;
        let (encoding, mut line_table) = (header.encoding(), None);
        let mut unit = gimli::Unit {
            header,
            abbreviations,
            name: None,
            comp_dir: None,
            low_pc: 0,
            str_offsets_base: gimli::DebugStrOffsetsBase::default_for_encoding_and_file(encoding, file.file_type),
            addr_base: gimli::DebugAddrBase(0),
            loclists_base: gimli::DebugLocListsBase::default_for_encoding_and_file(encoding, file.file_type),
            rnglists_base: gimli::DebugRngListsBase::default_for_encoding_and_file(encoding, file.file_type),
            line_program: None,
            dwo_id: None,
        };
        for attribute in root.attrs() {
            match attribute.value() {
                AttributeValue::DebugLineRef(offset) => line_table = Some(offset),
                AttributeValue::DebugStrOffsetsBase(base) => unit.str_offsets_base = base,
                AttributeValue::DebugAddrBase(base) => unit.addr_base = base,
                AttributeValue::DebugLocListsBase(base) => unit.loclists_base = base,
                AttributeValue::DebugRngListsBase(base) => unit.rnglists_base = base,
                _ => {}
            }
        }
        let text = |name| file.attr_string(&unit, root.attr_value(name)?).ok();
        (unit.name, unit.comp_dir) = (text(gimli::DW_AT_name), text(gimli::DW_AT_comp_dir));
        if let Some(start) = root.attr_value(gimli::DW_AT_low_pc) {
            unit.low_pc = file.attr_address(&unit, start).ok()?.unwrap_or(0);
        }
        Some(Self { unit, line_table })
    }
}
