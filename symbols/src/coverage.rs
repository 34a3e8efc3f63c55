//! Which unit describes the code at an address.
//!
//! A linker keeps the DWARF of the code that it drops. ld and lld move that to 0 or 1, from where a long function
//! reaches over real ones. gold moves only its section to 0, so a function may seem to start anywhere.

use std::ops::Range;

use gimli::UnitType;

use crate::Address;
use crate::entries::{DEEPEST, Entries, EntryId, LazyUnit, Unit};
use crate::stretches::Stretches;

impl Entries {
    /// Several units describe a function that the linker has merged. The one whose copy it kept comes first.
    pub fn units_around(&self, address: Address) -> impl Iterator<Item = (usize, &LazyUnit)> {
        let indices = self.coverage.get_or_init(|| self.read_coverage()).around(address.0);
        indices.take(DEEPEST).map(|index| (index, &self.units[index]))
    }

    pub fn is_dropped(&self, code: &Range<u64>) -> bool {
        code.start < self.first_code
    }

    /// `.debug_aranges` spares parsing the units that it lists. clang writes none.
    fn read_coverage(&self) -> Stretches<usize> {
        let (mut listed, mut is_listed) = (Vec::new(), vec![false; self.units.len()]);
        let mut headers = self.dwarf.debug_aranges.headers();
        while let Ok(Some(header)) = headers.next() {
            let start = EntryId(header.debug_info_offset().0 as u64);
            let Ok(index) = self.units.binary_search_by_key(&start, |unit| unit.start) else { continue };
            let mut ranges = header.entries();
            // An error is a range that overflows, or else the last that is read.
            for range in std::iter::from_fn(|| ranges.next().transpose()).flatten().map(|it| it.range()) {
                listed.push((range.begin..range.end, index));
                is_listed[index] = true;
            }
        }
        let may_have_code = |unit: &LazyUnit| {
            unit.start.is_in_main_section()
                && matches!(unit.header.type_(), UnitType::Compilation | UnitType::Skeleton(_))
        };
        let others = self.units.iter().enumerate().filter(|&(index, unit)| !is_listed[index] && may_have_code(unit));
        let others = others.flat_map(|(index, unit)| {
            self.unit(unit).map(Unit::code).unwrap_or_default().into_iter().map(move |range| (range, index))
        });
        listed.into_iter().chain(others).filter(|(range, _)| !self.is_dropped(range)).collect()
    }
}

impl Unit<'_> {
    /// Whether the linker has kept the function of this unit that seems to start there.
    pub fn has_kept(self, start: Address) -> bool {
        let read = || self.code().into_iter().filter(|it| !self.entries.is_dropped(it)).map(|it| (it, ())).collect();
        self.lazy.kept.get_or_init(read).covers(start.0)
    }

    /// A unit need not list its code, and then its line table does. One that `dwz` made only borrows that.
    fn code(self) -> Vec<Range<u64>> {
        let Some(root) = self.entry(self.parsed.header.root_offset()) else { return Vec::new() };
        let is_listed = root.has(gimli::DW_AT_ranges) || root.has(gimli::DW_AT_high_pc);
        if is_listed || root.tag() == gimli::DW_TAG_partial_unit { root.code() } else { self.code_with_lines() }
    }
}
