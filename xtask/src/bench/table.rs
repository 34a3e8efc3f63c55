//! A Markdown table whose columns also line up in a terminal.

use std::fmt;

pub struct Table<const COLUMNS: usize>(Vec<[String; COLUMNS]>);

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(headings: [&str; COLUMNS]) -> Self {
        Self(vec![headings.map(str::to_owned)])
    }

    pub fn row(&mut self, cells: [&dyn fmt::Display; COLUMNS]) {
        self.0.push(cells.map(|cell| cell.to_string().replace('|', "\\|")));
    }
}

impl<const COLUMNS: usize> fmt::Display for Table<COLUMNS> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let widths: [usize; COLUMNS] =
            std::array::from_fn(|column| self.0.iter().map(|row| row[column].chars().count()).fold(3, usize::max));
        let rule = widths.map(|width| "-".repeat(width));
        for row in [&self.0[0], &rule].into_iter().chain(&self.0[1..]) {
            row.iter().zip(widths).try_for_each(|(cell, width)| write!(out, "| {cell:width$} "))?;
            writeln!(out, "|")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_up_and_escapes() {
        let mut table = Table::new(["Name", "ns"]);
        table.row([&"a|b", &"1 ± 2"]);
        assert_eq!(table.to_string(), "| Name | ns    |\n| ---- | ----- |\n| a\\|b | 1 ± 2 |\n");
    }
}
