//! Finds the further entry points of inlined copies.
//!
//! gcc may duplicate the start of a copy, as it unrolls a loop or threads a jump, and `DW_AT_entry_pc` names only one
//! of the duplicates. The line table marks each, with a statement at the function's name.

use foldhash::{HashMap, HashSet};
use gimli::{ColumnType, RawRngListEntry};

use crate::Address;
use crate::entries::{DEEPEST, Entry, Unit};
use crate::instances::Call;
use crate::locations::Start;

/// Another place at which a copy begins.
pub(crate) struct Repeat {
    /// An index into the calls.
    pub copy: usize,
    pub start: Start,
    /// Otherwise several copies of the function lie there, and it is not known whose arguments apply.
    pub is_certain: bool,
}

/// File, line and column.
type Position = (u64, u64, ColumnType);

struct Statement {
    start: Start,
    position: Position,
    /// That of the next statement. After an entry it is the function's first.
    next: Option<Position>,
}

/// `calls` are all of a unit's copies of some functions.
pub(crate) fn find(unit: Unit<'_>, calls: &[Call<'_>]) -> Vec<Repeat> {
    let copies: Vec<_> = calls.iter().map(|call| &call.copy).collect();
    let marked = copies.iter().enumerate().filter(|(_, copy)| copy.has(gimli::DW_AT_GNU_entry_view));
    let known: HashMap<_, _> = marked.filter_map(|(index, copy)| Some((copy.marked_start()?, index))).collect();
    let line_of = |&index: &usize| copies[index].inherited(|it| it.number(gimli::DW_AT_decl_line));
    let statements = statements(unit, &known.values().filter_map(line_of).collect());
    let key = |it: &Statement| it.next.filter(|&next| next != it.position).map(|next| (it.position, next));
    // In a function that a macro defines all statements have one position, so it has no key.
    let mut keys = vec![None; copies.len()];
    let mut others = Vec::new();
    for statement in &statements {
        match known.get(&statement.start) {
            Some(&index) => keys[index] = key(statement),
            None => others.extend(key(statement).map(|key| (key, statement.start))),
        }
    }
    let mut stretches = Vec::new();
    for (index, key) in keys.iter().enumerate().filter(|_| !others.is_empty()) {
        stretches.extend(
            key.iter().flat_map(|&key| ranges(copies[index]).into_iter().map(move |range| (key, range, index))),
        );
    }
    stretches.sort_unstable();
    let repeat = |(key, start): (_, Start)| {
        let address = start.address.0;
        let before = &stretches[..stretches.partition_point(|&(its, (begin, _), _)| (its, begin) <= (key, address))];
        let near = before.iter().rev().take(DEEPEST).take_while(|&&(its, ..)| its == key);
        let mut around =
            near.filter(|&&(_, (begin, end), _)| begin == address || address < end).map(|&(.., copy)| copy);
        let copy = around.next()?;
        Some(Repeat { copy, start, is_certain: around.all(|other| other == copy) })
    };
    others.into_iter().filter_map(repeat).collect()
}

/// The statements that begin on these lines.
fn statements(unit: Unit<'_>, lines: &HashSet<u64>) -> Vec<Statement> {
    let Some(mut rows) = (!lines.is_empty()).then(|| unit.line_rows()).flatten() else { return Vec::new() };
    let (mut statements, mut previous, mut view) = (Vec::<Statement>::new(), None, 0);
    while let Ok(Some((_, row))) = rows.next_row() {
        view = if previous == Some(row.address()) { view + 1 } else { 0 };
        previous = (!row.end_sequence()).then_some(row.address());
        let Some(line) = row.line().filter(|_| row.is_stmt() && !row.end_sequence()) else { continue };
        let position = (row.file_index(), line.get(), row.column());
        if let Some(last) = statements.last_mut() {
            last.next.get_or_insert(position);
        }
        if lines.contains(&line.get()) {
            let start = Start { address: Address(row.address()), view: Some(view) };
            statements.push(Statement { start, position, next: None });
        }
    }
    statements
}

/// The ranges that gcc wrote for a copy. An entry point may have only an empty one, which gimli's iterator drops.
fn ranges(copy: &Entry<'_>) -> Vec<(u64, u64)> {
    let unit = copy.unit.parsed;
    let list = copy.data.attr_value(gimli::DW_AT_ranges).and_then(|list| unit.attr_ranges_offset(list).ok()?);
    let Some(mut list) = list.and_then(|offset| unit.raw_ranges(offset).ok()) else {
        return copy.code().into_iter().map(|range| (range.start, range.end)).collect();
    };
    let (mut ranges, mut base) = (Vec::new(), unit.low_pc);
    while let Ok(Some(entry)) = list.next() {
        match entry {
            RawRngListEntry::BaseAddress { addr } => base = addr,
            RawRngListEntry::AddressOrOffsetPair { begin, end } | RawRngListEntry::OffsetPair { begin, end } => {
                ranges.push((base.wrapping_add(begin), base.wrapping_add(end)));
            }
            RawRngListEntry::StartEnd { begin, end } => ranges.push((begin, end)),
            RawRngListEntry::StartLength { begin, length } => ranges.push((begin, begin.wrapping_add(length))),
            _ => {}
        }
    }
    ranges
}
