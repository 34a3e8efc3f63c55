//! Walks the instances of functions in a unit, and tells which of them stand for a call.

use std::ops::Range;

use gimli::UnitOffset;

use crate::Address;
use crate::entries::{Entry, EntryId, MOST_INLINED, Unit};
use crate::locations::Start;

/// A copy that stands for a call in the source.
pub(crate) struct Call<'a> {
    pub path: String,
    pub copy: Entry<'a>,
    pub host: UnitOffset,
}

/// Where an instance of a function lies among others.
pub(crate) struct Nesting {
    pub own: UnitOffset,
    /// The function, inlined or not, that it was inlined into.
    pub parent: Option<UnitOffset>,
    pub host: UnitOffset,
    pub depth: usize,
}

/// Visits each function that is an instance of another entry, with that entry.
pub(crate) fn each_instance(unit: Unit<'_>, mut visit: impl FnMut(EntryId, Nesting) -> Option<()>) {
    // The depth, offset and host of each function around the current entry.
    let mut around: Vec<(isize, UnitOffset, UnitOffset)> = Vec::new();
    unit.walk(None, |entry| {
        while around.pop_if(|(depth, ..)| *depth >= entry.depth).is_some() {}
        let (parent, host) = match (entry.abbreviation.tag(), around.last()) {
            _ if around.len() > MOST_INLINED => return Some(()),
            (gimli::DW_TAG_subprogram, _) => (None, entry.offset),
            (gimli::DW_TAG_inlined_subroutine, Some(&(_, parent, host))) => (Some(parent), host),
            _ => return Some(()),
        };
        around.push((entry.depth, entry.offset, host));
        if let Some(origin) = entry.find(&[gimli::DW_AT_abstract_origin]).and_then(|link| unit.target(link.raw_value()))
        {
            visit(origin, Nesting { own: entry.offset, parent, host, depth: around.len() });
        }
        Some(())
    });
}

/// gcc may split a function, and inline the `.part` back. That looks like a recursive call, but one that is made from
/// the function's own name and has no entry point.
pub(crate) fn is_second_half(copy: &Entry<'_>, parent: &Entry<'_>) -> bool {
    let is_same = |call, declared| copy.number(call) == copy.inherited(|it| it.number(declared));
    !copy.has(gimli::DW_AT_entry_pc)
        && is_same(gimli::DW_AT_call_line, gimli::DW_AT_decl_line)
        && is_same(gimli::DW_AT_call_column, gimli::DW_AT_decl_column)
        && copy.declaration() == parent.declaration()
}

/// `_FORTIFY_SOURCE` puts an inline function of the same name before a library's, which is then still called.
pub(crate) fn is_checking_wrapper(function: &Entry<'_>, imports: impl Fn(&str) -> bool) -> bool {
    let is_imported = |name: String| imports(&name) || imports(&format!("__{name}_chk"));
    // With LTO, gcc marks it neither as artificial nor as inline.
    let is_unmarked = || !function.inherits(gimli::DW_AT_inline) && function.name().is_some_and(is_imported);
    function.inherits(gimli::DW_AT_external)
        && function.mangled_name().is_none()
        && (function.inherits(gimli::DW_AT_artificial) || is_unmarked())
}

impl Entry<'_> {
    /// The entry that first declares its function.
    pub fn declaration(&self) -> EntryId {
        self.ancestors().last().map_or(self.id(), |it| it.id())
    }

    /// Its ranges, without empty ones.
    pub fn code(&self) -> Vec<Range<u64>> {
        let Ok(mut ranges) = self.unit.parsed.die_ranges(&self.data) else { return Vec::new() };
        std::iter::from_fn(|| ranges.next().ok()?).map(|it| it.begin..it.end).filter(|it| !it.is_empty()).collect()
    }

    /// `None` if it has no code.
    pub fn start(&self) -> Option<Start> {
        let first = self.code().first()?.start;
        let offset = self.number(gimli::DW_AT_entry_pc).unwrap_or(0);
        self.marked_start().or(Some(Start { address: Address(first.checked_add(offset)?), view: None }))
    }

    /// The entry point, if it is given as an address.
    pub fn marked_start(&self) -> Option<Start> {
        let address = self.unit.parsed.attr_address(self.data.attr_value(gimli::DW_AT_entry_pc)?).ok()??;
        Some(Start { address: Address(address), view: self.number(gimli::DW_AT_GNU_entry_view) })
    }
}
