//! Finds where a parameter is as a copy of its function begins.

use std::ops::Range;

use gimli::{AttributeValue, Expression, RawLocListEntry, Reader as _, SectionId, X86_64};

use crate::budget::Budget;
use crate::dwarf;
use crate::entries::Entry;
use crate::reader::Reader;
use crate::whereabouts::{Context, Found};
use crate::{Address, Module, UnwindRule, Whereabouts};

/// `.debug_loc` and `.debug_loclists`.
pub(crate) struct LocationLists {
    before_version_5: Reader,
    since_version_5: Reader,
}

/// An entry of a location list.
pub(crate) struct Place {
    /// `None` for the default, which comes last and holds wherever no other does.
    pub code: Option<Range<u64>>,
    pub expression: Expression<Reader>,
}

/// Where a copy begins.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Start {
    pub address: Address,
    /// gcc numbers the steps of the source that share an address, and calls them views.
    pub view: Option<u64>,
}

/// What holds as a copy begins.
pub(crate) struct Point<'a> {
    context: Context<'a>,
    start: Start,
    /// Whether parameters are stored in their stack slots by then. Only unoptimised code promises that.
    has_filled_slots: bool,
}

impl<'a> Point<'a> {
    pub fn new(module: &Module, host: &Entry<'a>, copy: &Entry<'a>, start: Start, is_optimised: bool) -> Self {
        let from = |register: gimli::Register, offset: i32| Whereabouts::Register(register.0).plus(offset.into());
        let canonical_frame = module.unwind_rule(start.address).and_then(|rule| match rule {
            UnwindRule::FromSp { cfa_offset, .. } => Some(from(X86_64::RSP, cfa_offset)),
            UnwindRule::FromBp { cfa_offset, .. } => Some(from(X86_64::RBP, cfa_offset)),
            UnwindRule::Realigned { cfa_slot } => from(X86_64::RBP, cfa_slot).load(8),
            UnwindRule::Signal | UnwindRule::Outermost => None,
        });
        let is_call = host.id() == copy.id();
        let mut context = Context { unit: host.unit, canonical_frame, frame_base: None, is_call };
        let base = host.data.attr(gimli::DW_AT_frame_base).and_then(|base| context.evaluate(base.exprloc_value()?, 8));
        context.frame_base = base.and_then(|base| match base {
            // A register becomes the base only in the prologue.
            Found::Value(register) => (!is_call).then_some(register),
            Found::InMemoryAt(address) => Some(address),
        });
        Self { context, start, has_filled_slots: !is_call && !is_optimised }
    }

    pub fn whereabouts(&self, lists: &LocationLists, parameter: &Entry<'_>) -> Option<Whereabouts> {
        let bytes = u8::try_from(parameter.declared_type()?.bare()?.size()?).ok().filter(|&bytes| bytes <= 8)?;
        if let Some(constant) = parameter.data.attr(gimli::DW_AT_const_value) {
            return match constant.raw_value() {
                AttributeValue::Block(bytes) => Whereabouts::literal(&bytes),
                AttributeValue::Sdata(value) => Some(Whereabouts::Constant(value as u64)),
                _ => constant.udata_value().map(Whereabouts::Constant),
            };
        }
        let place = match parameter.data.attr(gimli::DW_AT_location)?.exprloc_value() {
            Some(expression) => Place { code: None, expression },
            None => lists.at(parameter, self.start)?,
        };
        // Only a place with a range is sure to hold in a prologue.
        let is_listed = place.code.is_some();
        match self.context.evaluate(place.expression, bytes)? {
            Found::Value(value) => Some(value),
            Found::InMemoryAt(slot) if is_listed || self.has_filled_slots || self.is_argument(&slot) => {
                slot.load(bytes)
            }
            Found::InMemoryAt(_) => None,
        }
    }

    /// Whether the caller has filled this slot.
    fn is_argument(&self, slot: &Whereabouts) -> bool {
        let Whereabouts::Binary(crate::Arithmetic::Add, base, offset) = slot else { return false };
        let is_above = matches!(**offset, Whereabouts::Constant(offset) if offset as i64 >= 8);
        self.context.is_call && **base == Whereabouts::Register(X86_64::RSP.0) && is_above
    }
}

impl LocationLists {
    pub fn load(module: &Module, budget: &Budget) -> Self {
        let section = |id| dwarf::section(module.file_with(".debug_info"), id, budget);
        Self { before_version_5: section(SectionId::DebugLoc), since_version_5: section(SectionId::DebugLocLists) }
    }

    fn at(&self, parameter: &Entry<'_>, start: Start) -> Option<Place> {
        let mut views = self.views(parameter).filter(|_| start.view.is_some());
        for place in self.entries(parameter)? {
            let Some(Range { start: begin, end }) = place.code else { return Some(place) };
            let covers = match (&mut views, start.view) {
                (Some(views), Some(view)) => ((begin, views.read_uleb128().ok()?)..(end, views.read_uleb128().ok()?))
                    .contains(&(start.address.0, view)),
                _ => begin == start.address.0 || (begin..end).contains(&start.address.0),
            };
            if covers {
                return Some(place);
            }
        }
        None
    }

    /// gimli's own iterator drops empty ranges, which matter with views.
    pub fn entries(&self, parameter: &Entry<'_>) -> Option<impl Iterator<Item = Place>> {
        let (unit, encoding) = (parameter.unit.parsed, parameter.unit.parsed.encoding());
        let lists =
            gimli::LocationLists::new(self.before_version_5.clone().into(), self.since_version_5.clone().into());
        let offset = match parameter.data.attr_value(gimli::DW_AT_location)? {
            AttributeValue::LocationListsRef(offset) => offset,
            AttributeValue::DebugLocListsIndex(index) if index.0 <= u32::MAX as usize => {
                lists.get_offset(encoding, unit.loclists_base, index).ok()?
            }
            _ => return None,
        };
        let (mut base, mut entries) = (unit.low_pc, lists.raw_locations(offset, encoding).ok()?);
        let indexed = move |index| unit.address(index).ok();
        Some(std::iter::from_fn(move || {
            loop {
                let (begin, end, expression) = match entries.next().ok()?? {
                    RawLocListEntry::BaseAddress { addr } => {
                        base = addr;
                        continue;
                    }
                    RawLocListEntry::BaseAddressx { addr } => {
                        base = indexed(addr)?;
                        continue;
                    }
                    RawLocListEntry::AddressOrOffsetPair { begin, end, data }
                    | RawLocListEntry::OffsetPair { begin, end, data } => {
                        (base.wrapping_add(begin), base.wrapping_add(end), data)
                    }
                    RawLocListEntry::StartEnd { begin, end, data } => (begin, end, data),
                    RawLocListEntry::StartxEndx { begin, end, data } => (indexed(begin)?, indexed(end)?, data),
                    RawLocListEntry::StartLength { begin, length, data } => (begin, begin.wrapping_add(length), data),
                    RawLocListEntry::StartxLength { begin, length, data } => {
                        (indexed(begin)?, indexed(begin)?.wrapping_add(length), data)
                    }
                    RawLocListEntry::DefaultLocation { data } => return Some(Place { code: None, expression: data }),
                };
                return Some(Place { code: Some(begin..end), expression });
            }
        }))
    }

    /// The first and last view of each entry in a parameter's list.
    fn views(&self, parameter: &Entry<'_>) -> Option<Reader> {
        let is_old = parameter.unit.parsed.encoding().version < 5;
        let mut views = if is_old { &self.before_version_5 } else { &self.since_version_5 }.clone();
        views.skip(parameter.data.attr(gimli::DW_AT_GNU_locviews)?.offset_value()?).ok()?;
        Some(views)
    }
}
