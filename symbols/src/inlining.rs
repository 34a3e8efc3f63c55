//! Finds where the compiler copied a function into others.

use gimli::{DW_AT_abstract_origin, DW_TAG_inlined_subroutine, DW_TAG_subprogram, UnitOffset, UnitRef};

use crate::Address;
use crate::dwarf::Reader;

/// The entries of the functions in `unit` that hold a copy of `function`.
pub(crate) fn hosts(unit: UnitRef<'_, Reader>, function: UnitOffset) -> gimli::Result<Vec<Address>> {
    // A function that was ever inlined shares an abstract entry with its copies.
    let Some(origin) = unit.entry(function)?.attr_value(DW_AT_abstract_origin) else { return Ok(Vec::new()) };
    let (mut hosts, mut enclosing, mut entries) = (Vec::new(), Vec::new(), unit.entries());
    while let Some(entry) = entries.next_dfs()? {
        enclosing.retain(|&(depth, _)| depth < entry.depth());
        if entry.tag() == DW_TAG_subprogram {
            enclosing.push((entry.depth(), unit.die_ranges(entry)?.next()?.map(|range| Address(range.begin))));
        } else if entry.tag() == DW_TAG_inlined_subroutine
            && entry.attr_value(DW_AT_abstract_origin).as_ref() == Some(&origin)
        {
            hosts.extend(enclosing.last().and_then(|&(_, start)| start).filter(|start| start.0 != 0));
        }
    }
    hosts.dedup();
    Ok(hosts)
}
