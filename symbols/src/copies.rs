//! Finds the copies that a compiler made of functions: inlined ones, and clones with other parameters.

use std::cell::{LazyCell, OnceCell};
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::entries::{Entry, EntryId, Unit};
use crate::index::Index;
use crate::instances::{Call, each_instance, is_checking_wrapper, is_second_half};
use crate::joins::Joins;
use crate::locations::{LocationLists, Point, Start};
use crate::name_filter::NameFilter;
use crate::names::is_whole_clone;
use crate::repeats::{self, Repeat};
use crate::signature::Places;
use crate::structors::is_structor;
use crate::{Address, Module, Role, Signature, Whereabouts};

/// Code that stands for calls of a function, though it does not get its arguments as the function would.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Copied {
    /// The function, as [`path_of`](crate::path_of) gives it.
    pub path: String,
    /// Where the copy begins.
    pub entry: Address,
    /// Otherwise it is a function of its own, which is called and returns.
    pub is_inlined: bool,
    /// Whether one call may pass `entry` more than once, as when a loop of the copy begins there.
    pub is_in_doubt: bool,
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
        let (module, entries) = (self.module, &self.index.entries);
        let (mut copies, mut paths) = (Vec::new(), HashMap::default());
        let imports = LazyCell::new(|| HashSet::from_iter(module.imported()));
        let is_imported = |name: &str| imports.contains(name.as_bytes());
        let mut wanted_path = |origin| {
            let read = || {
                let function = entries.get(origin)?;
                function.path().filter(|path| is_wanted(path) && !is_checking_wrapper(&function, is_imported))
            };
            let path = paths.entry(origin).or_insert_with(|| filter.admits(origin).then(read)?).as_ref()?;
            entries.budget.spend(path.len()).map(|()| path.clone())
        };
        for unit in entries.units.iter().filter(|unit| filter.admits_unit(unit)).filter_map(|unit| entries.unit(unit)) {
            let calls = self.calls(unit, &mut wanted_path);
            copies.extend(self.entry_points(unit, &calls));
        }
        copies
    }

    fn entry_points(&mut self, unit: Unit<'a>, calls: &[Call<'a>]) -> Vec<Copied> {
        let first = |(copy, call): (_, &Call<'_>)| Some(Repeat { copy, start: call.copy.start()?, is_certain: true });
        let mut all: Vec<_> = calls.iter().enumerate().filter_map(first).collect();
        all.extend(repeats::find(unit, calls).into_iter().filter(|it| calls[it.copy].copy.start().is_some()));
        let mut starts = vec![Vec::new(); calls.len()];
        all.iter().for_each(|it| starts[it.copy].push(it.start));
        let (module, budget, mut joins) = (self.module, &unit.entries.budget, HashMap::default());
        let is_in_doubt = |(call, starts): (&Call<'_>, &Vec<_>)| {
            let read = || unit.entry(call.host).map(|host| Joins::of(module, &host.code(), budget)).unwrap_or_default();
            call.host != call.copy.data.offset()
                && joins.entry(call.host).or_insert_with(read).may_pass_again(&call.copy.code(), starts, budget)
        };
        let doubts: Vec<_> = calls.iter().zip(&starts).map(is_in_doubt).collect();
        let describe = |Repeat { copy, start, is_certain }| {
            let mut copied = Copied { is_in_doubt: doubts[copy], ..self.describe(&calls[copy], start)? };
            if !is_certain {
                copied.integers.fill(None);
                copied.floats.fill(None);
            }
            Some(copied)
        };
        all.into_iter().filter_map(describe).collect()
    }

    fn calls(&self, unit: Unit<'a>, mut wanted_path: impl FnMut(EntryId) -> Option<String>) -> Vec<Call<'a>> {
        let (mut calls, mut seen) = (Vec::new(), HashSet::default());
        each_instance(unit, |origin, nesting| {
            let (path, copy) = (wanted_path(origin)?, unit.entry(nesting.own)?);
            let is_call = match nesting.parent {
                Some(parent) if is_second_half(&copy, &unit.entry(parent)?) => false,
                Some(parent) if is_structor(&path) => {
                    !self.module.is_inner_variant(&copy, &unit.entry(parent)?)
                        && !self.module.copy_hands_on(self.index, &copy)
                }
                Some(_) => true,
                None => self.clones.get_or_init(|| clones_of(self.module)).contains(&copy.start()?.address),
            };
            let source = [gimli::DW_AT_call_line, gimli::DW_AT_call_column].map(|it| copy.number(it));
            let is_new = is_call && seen.insert((copy.start().or(copy.marked_start()), origin, nesting.depth, source));
            is_new.then(|| calls.push(Call { path, copy, host: nesting.host }))
        });
        calls
    }

    pub fn describe(&mut self, call: &Call<'a>, start: Start) -> Option<Copied> {
        let (path, copy, host) = (call.path.clone(), &call.copy, call.copy.unit.entry(call.host)?);
        let budget = &self.index.entries.budget;
        let (id, address) = (host.id(), host.start()?.address);
        self.module.code_section(address).filter(|_| host.unit.has_kept(address))?;
        let host = self.hosts.entry(address).or_insert_with(|| Host::new(host));
        budget.spend(path.len() + host.code.len())?;
        if host.entry.id() != id || !host.code.iter().any(|range| range.contains(&start.address.0)) {
            return None;
        }
        let is_optimised = host.has_location_lists || copy.has(gimli::DW_AT_entry_pc);
        let (point, arguments) = (Point::new(self.module, &host.entry, copy, start, is_optimised), copy.arguments());
        let find = |place: &Option<Entry<'a>>| {
            let (parameter, lists) =
                (place.as_ref()?, self.lists.get_or_init(|| LocationLists::load(self.module, budget)));
            arguments.iter().filter(|it| it.is_argument_for(parameter)).find_map(|it| point.whereabouts(lists, it))
        };
        let places = Places::of(self.index, copy);
        budget.spend((places.integers.len() + places.floats.len()) * (1 + arguments.len()))?;
        let (integers, floats) = (places.integers.iter().map(find).collect(), places.floats.iter().map(find).collect());
        let (is_inlined, signature) = (copy.id() != id, places.signature(copy));
        let (entry, is_in_doubt) = (start.address, false);
        Some(Copied { path, entry, is_inlined, is_in_doubt, host: address, signature, integers, floats })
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

fn clones_of(module: &Module) -> HashSet<Address> {
    let clones = module.functions().filter(|it| is_whole_clone(it.name) && module.role(it) == Role::Call);
    clones.map(|function| function.address).collect()
}
