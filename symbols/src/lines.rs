//! A unit's line table.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::rc::Rc;

use gimli::{ColumnType, IncompleteLineProgram, LineRows};

use crate::entries::Unit;
use crate::reader::Reader;
use crate::stretches::Stretches;
use crate::{Address, Location};

type Program = IncompleteLineProgram<Reader>;

/// Many units may share one.
#[derive(Default)]
pub(crate) struct LineTable {
    /// `None` if its header is damaged.
    program: Option<Program>,
    lines: OnceCell<Lines>,
}

pub(crate) struct Lines {
    rows: Vec<Row>,
    /// The code and the rows of each sequence.
    sequences: Vec<(Range<u64>, Range<usize>)>,
    by_address: Stretches<usize>,
    pub is_damaged: bool,
}

struct Row {
    address: u64,
    file: u32,
    line: u32,
    column: u32,
}

impl Lines {
    fn read(unit: Unit<'_>) -> Self {
        let (mut rows, mut sequences, mut first) = (Vec::<Row>::new(), Vec::new(), 0);
        let mut program = unit.line_rows();
        let is_damaged = loop {
            let row = match program.as_mut().map(|program| program.next_row()) {
                Some(Ok(Some((_, row)))) => row,
                Some(end) => break end.is_err(),
                None => break unit.lazy.line_table_offset().is_some(),
            };
            if row.end_sequence() {
                let code = rows.get(first).map(|start| start.address..row.address());
                match code.filter(|code| !unit.entries.is_dropped(code)) {
                    Some(code) => sequences.push((code, first..rows.len())),
                    None => rows.truncate(first),
                }
                first = rows.len();
                continue;
            }
            // Of the rows at one address, the last is about its instruction.
            if rows[first..].last().is_some_and(|last| last.address == row.address()) {
                rows.pop();
            }
            let column = if let ColumnType::Column(column) = row.column() { column.get() } else { 0 };
            let numbers = [row.file_index(), row.line().map_or(0, u64::from), column];
            let [file, line, column] = numbers.map(|number| number.try_into().unwrap_or(0));
            rows.push(Row { address: row.address(), file, line, column });
        };
        rows.shrink_to_fit();
        let by_address = sequences.iter().map(|(code, _)| code.clone()).zip(0..).collect();
        Self { rows, sequences, by_address, is_damaged }
    }
}

impl<'a> Unit<'a> {
    fn line_table(self) -> &'a LineTable {
        self.lazy.lines.get_or_init(|| {
            let Some(offset) = self.lazy.line_table_offset() else { return Rc::default() };
            let read = || {
                let program = self.parsed.dwarf.debug_line.program(offset, self.parsed.address_size(), None, None);
                Rc::new(LineTable { program: program.ok(), lines: OnceCell::new() })
            };
            self.entries.line_tables.borrow_mut().entry(self.lazy.table_key(offset.0)).or_insert_with(read).clone()
        })
    }

    pub fn line_rows(self) -> Option<LineRows<Reader, Program>> {
        let program = self.line_table().program.as_ref()?;
        let header = program.header();
        self.entries.budget.tables.spend(header.file_names().len() + header.include_directories().len())?;
        Some(program.clone().rows())
    }

    pub fn lines(self) -> &'a Lines {
        self.line_table().lines.get_or_init(|| Lines::read(self))
    }

    pub fn code_with_lines(self) -> Vec<Range<u64>> {
        let sequences = &self.lines().sequences;
        let code = || sequences.iter().map(|(code, _)| code.clone()).collect();
        self.entries.budget.tables.spend(sequences.len()).map_or_else(Vec::new, |()| code())
    }

    pub fn location_of(self, address: Address) -> Option<Location> {
        let lines = self.lines();
        let rows = &lines.rows[lines.sequences[lines.by_address.around(address.0).next()?].1.clone()];
        let row = rows[..rows.partition_point(|row| row.address <= address.0)].last()?;
        self.location(row.file.into(), row.line.into(), row.column.into())
    }

    /// Line 0 is code that belongs to no line, and column 0 is all of a line.
    pub fn location(self, file: u64, line: u64, column: u64) -> Option<Location> {
        let [line, column] = [line, column].map(|number| u32::try_from(number).ok().filter(|&number| number > 0));
        // Reports are UTF-8.
        Some(Location { line: line?, column, file: self.file(file)?.to_string_lossy().into_owned().into() })
    }

    /// File 0 is the unit's own since DWARF 5, and none before. Folder 0 is the one that the compiler ran in.
    pub fn file(self, index: u64) -> Option<PathBuf> {
        let (unit, header) = (self.parsed, self.line_table().program.as_ref()?.header());
        let file = header.file(index).filter(|_| index > 0 || header.version() >= 5)?;
        let folder = |index| unit.attr_string(header.directory(index)?).ok();
        let inner = Some(file.directory_index()).filter(|&index| index > 0).and_then(folder);
        let parts =
            [unit.comp_dir.clone().or_else(|| folder(0)), inner, Some(unit.attr_string(file.path_name()).ok()?)];
        Some(parts.iter().flatten().map(|part| OsStr::from_bytes(part)).collect())
    }
}
