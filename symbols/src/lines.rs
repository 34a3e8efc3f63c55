//! A unit's line table.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use gimli::ColumnType;

use crate::entries::Unit;
use crate::stretches::Stretches;
use crate::{Address, Location};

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
        let mut program = unit.parsed.line_program.clone().map(|program| program.rows());
        let is_damaged = loop {
            let row = match program.as_mut().map_or(Ok(None), |program| program.next_row()) {
                Ok(Some((_, row))) => row,
                end => break end.is_err(),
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

    pub fn code(&self) -> Vec<Range<u64>> {
        self.sequences.iter().map(|(code, _)| code.clone()).collect()
    }
}

impl<'a> Unit<'a> {
    pub fn lines(self) -> &'a Lines {
        self.lazy.lines.get_or_init(|| Box::new(Lines::read(self)))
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
        let (unit, header) = (self.parsed, self.parsed.unit.line_program.as_ref()?.header());
        let file = header.file(index).filter(|_| index > 0 || header.version() >= 5)?;
        let folder = |index| unit.attr_string(header.directory(index)?).ok();
        let inner = Some(file.directory_index()).filter(|&index| index > 0).and_then(folder);
        let parts =
            [unit.comp_dir.clone().or_else(|| folder(0)), inner, Some(unit.attr_string(file.path_name()).ok()?)];
        Some(parts.iter().flatten().map(|part| OsStr::from_bytes(part)).collect())
    }
}
