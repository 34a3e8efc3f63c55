//! Finds the copies that a compiler made of functions: inlined ones, and clones with other parameters.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use gimli::{AttributeValue, UnitOffset};

use crate::entries::{Entry, EntryId, Unit};
use crate::index::Index;
use crate::locations::{LocationLists, Point};
use crate::name_filter::NameFilter;
use crate::names::is_whole_clone;
use crate::signature::Places;
use crate::{Address, Module, Signature, Whereabouts};

/// Code that stands for calls of a function, though it does not get its arguments as the function would.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Copied {
    /// The function, as [`path_of`](crate::path_of) gives it.
    pub path: String,
    /// Where the copy begins.
    pub entry: Address,
    /// Otherwise it is a function of its own, which is called and returns.
    pub is_inlined: bool,
    /// The entry of the out-of-line function that holds it.
    pub host: Address,
    /// That of the original function.
    pub signature: Signature,
    /// Each of the signature's integers just before the instruction at `entry` runs; `None` if it is not to be had.
    pub integers: Vec<Option<Whereabouts>>,
    /// Likewise for its floats.
    pub floats: Vec<Option<Whereabouts>>,
}

pub(crate) struct Search<'a> {
    module: &'a Module,
    index: &'a Index,
    lists: &'a OnceCell<LocationLists>,
    clones: OnceCell<HashSet<Address>>,
    /// The linker may merge functions, and keep the entries of all. The first one speaks for the code.
    hosts: HashMap<Address, Host<'a>>,
}

struct Host<'a> {
    entry: Entry<'a>,
    code: Vec<Range<u64>>,
    has_location_lists: bool,
}

impl<'a> Search<'a> {
    pub fn new(module: &'a Module, index: &'a Index, lists: &'a OnceCell<LocationLists>) -> Self {
        Self { module, index, lists, clones: OnceCell::new(), hosts: HashMap::default() }
    }

    pub fn run(mut self, filter: &NameFilter<'_>, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Copied> {
        let entries = &self.index.entries;
        let (mut copies, mut paths, mut seen) = (Vec::new(), HashMap::default(), HashSet::default());
        for unit in entries.units.iter().filter(|unit| filter.admits_unit(unit)).filter_map(|unit| entries.unit(unit)) {
            each_instance(unit, |origin, nesting| {
                let wanted =
                    || entries.get(origin).filter(|it| !is_checking_wrapper(it))?.path().filter(|it| is_wanted(it));
                let path = filter.admits(origin).then(|| paths.entry(origin).or_insert_with(wanted))?.as_ref()?;
                let (copy, parent) = (unit.entry(nesting.own)?, nesting.parent.and_then(|it| unit.entry(it)));
                let is_new = match parent {
                    Some(parent) => !is_second_half(&copy, &parent),
                    None => self.clones.get_or_init(|| clones_of(self.module)).contains(&copy.entry_point()?),
                };
                let copied = is_new.then(|| self.describe(path.clone(), &copy, unit.entry(nesting.host)?))??;
                let call = [gimli::DW_AT_GNU_entry_view, gimli::DW_AT_call_line, gimli::DW_AT_call_column]
                    .map(|it| copy.number(it));
                seen.insert((copied.entry, origin, nesting.depth, call)).then(|| copies.push(copied))
            });
        }
        copies
    }

    pub fn describe(&mut self, path: String, copy: &Entry<'a>, host: Entry<'a>) -> Option<Copied> {
        // The linker leaves the entries of dropped functions behind, at addresses near 0.
        let start = host.entry_point().filter(|&start| start.0 != 0 && self.module.code_section(start).is_some())?;
        let (id, entry) = (host.id(), copy.entry_point()?);
        let host = self.hosts.entry(start).or_insert_with(|| Host::new(host));
        if host.entry.id() != id || !host.code.iter().any(|range| range.contains(&entry.0)) {
            return None;
        }
        let is_optimised = host.has_location_lists || copy.has(gimli::DW_AT_entry_pc);
        let point = Point::new(self.module, &host.entry, copy, entry, is_optimised);
        let own: HashMap<_, _> = copy.own_parameters().into_iter().map(|it| (it.origin().id(), it)).collect();
        let find = |place: &Option<Entry<'_>>| {
            let parameter = own.get(&place.as_ref()?.origin().id())?;
            point.whereabouts(self.lists.get_or_init(|| LocationLists::load(self.module)), parameter)
        };
        let places = Places::of(self.index, copy);
        let (integers, floats) = (places.integers.iter().map(find).collect(), places.floats.iter().map(find).collect());
        let (is_inlined, signature) = (copy.id() != id, places.signature(copy));
        Some(Copied { path, entry, is_inlined, host: start, signature, integers, floats })
    }
}

impl<'a> Host<'a> {
    fn new(entry: Entry<'a>) -> Self {
        let (start, mut has_location_lists) = (entry.data.offset(), false);
        entry.unit.walk(Some(start), |inner| {
            (inner.depth > 0 || inner.offset == start).then_some(())?;
            has_location_lists = inner.find(&[gimli::DW_AT_location]).is_some_and(|it| it.exprloc_value().is_none());
            (!has_location_lists).then_some(())
        });
        Self { code: entry.code(), entry, has_location_lists }
    }
}

/// Where an instance of a function lies among others.
struct Nesting {
    own: UnitOffset,
    /// The function, inlined or not, that it was inlined into.
    parent: Option<UnitOffset>,
    host: UnitOffset,
    depth: usize,
}

/// Visits each function that is an instance of another entry, with that entry.
fn each_instance(unit: Unit<'_>, mut visit: impl FnMut(EntryId, Nesting) -> Option<()>) {
    // The depth, offset and host of each function around the current entry.
    let mut around: Vec<(isize, UnitOffset, UnitOffset)> = Vec::new();
    unit.walk(None, |entry| {
        while around.pop_if(|(depth, ..)| *depth >= entry.depth).is_some() {}
        let (parent, host) = match (entry.abbreviation.tag(), around.last()) {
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

fn clones_of(module: &Module) -> HashSet<Address> {
    module.functions().filter(|function| is_whole_clone(function.name)).map(|function| function.address).collect()
}

/// gcc may split a function, and inline the `.part` back. That looks like a recursive call, but one that is made from
/// the function's own name and has no entry point.
fn is_second_half(copy: &Entry<'_>, parent: &Entry<'_>) -> bool {
    let is_same = |call, declared| copy.number(call) == copy.inherited(|it| it.number(declared));
    let declaration = |function: &Entry<'_>| function.ancestors().last().map_or(function.id(), |it| it.id());
    !copy.has(gimli::DW_AT_entry_pc)
        && is_same(gimli::DW_AT_call_line, gimli::DW_AT_decl_line)
        && is_same(gimli::DW_AT_call_column, gimli::DW_AT_decl_column)
        && declaration(copy) == declaration(parent)
}

/// `_FORTIFY_SOURCE` puts an inline function of the same name before a library's, which is then still called.
fn is_checking_wrapper(function: &Entry<'_>) -> bool {
    function.inherits(gimli::DW_AT_artificial)
        && function.inherits(gimli::DW_AT_external)
        && function.mangled_name().is_none()
}

impl Entry<'_> {
    /// Its ranges, without empty ones.
    fn code(&self) -> Vec<Range<u64>> {
        let Ok(mut ranges) = self.unit.parsed.die_ranges(&self.data) else { return Vec::new() };
        std::iter::from_fn(|| ranges.next().ok()?).map(|it| it.begin..it.end).filter(|it| !it.is_empty()).collect()
    }

    /// `None` if it has no code.
    fn entry_point(&self) -> Option<Address> {
        let first = self.code().first()?.start;
        let entry = match self.data.attr(gimli::DW_AT_entry_pc).map(|it| (it.value(), it.udata_value())) {
            None => first,
            Some((address @ (AttributeValue::Addr(_) | AttributeValue::DebugAddrIndex(_)), _)) => {
                self.unit.parsed.attr_address(address).ok()??
            }
            Some((_, offset)) => first.checked_add(offset?)?,
        };
        Some(Address(entry))
    }
}
