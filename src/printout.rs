//! What a command prints when it runs no program and checks no trace.

use std::io::{self, Write};
use std::path::Path;

use agent::Exit;
use annotate_snippets::{Group, Level, Renderer};
use serde::Serialize;

use crate::destination::{Destination, Readers, buffered};
use crate::failure::Failure;
use crate::report::{Caveat, for_terminal, json_line};

/// One long cell does not push the rest of its column further than this.
const WIDEST_COLUMN: usize = 56;

/// Writes to a private file, or else to standard output, whose reader may leave early.
pub fn print(output: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Exit, Failure> {
    print_for(Readers::Owner, output, write)
}

/// As [`print`], for a spec or what only describes one.
pub fn publish(output: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Exit, Failure> {
    print_for(Readers::Anyone, output, write)
}

fn print_for(
    readers: Readers,
    output: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Exit, Failure> {
    let written = match output {
        Some(path) => Destination::open_for(path, readers).and_then(|file| file.write_whole(write)),
        None => buffered(&mut io::stdout().lock(), write),
    };
    match written {
        Err(cause) if output.is_some() || cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::unwritable(output, "standard output", cause))
        }
        _ => Ok(Exit::Status(0)),
    }
}

/// Writes rows whose columns line up.
pub fn columns<const N: usize>(
    out: &mut dyn Write,
    indent: &str,
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| for_terminal(&cell))).collect();
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    for row in &rows {
        let cells = row.iter().zip(widths).filter(|&(cell, width)| width > 0 || !cell.is_empty());
        let line: String = cells.map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(out, "{indent}{}", line.trim_end())?;
    }
    Ok(())
}

/// Writes an object of JSON Lines.
pub fn json(out: &mut dyn Write, kind: &str, fields: &impl Serialize) -> io::Result<()> {
    out.write_all(json_line(kind, fields).as_bytes())
}

/// Says on standard error why the printout may lack something.
pub fn warn(caveat: &Caveat) {
    let help = caveat.help.iter().map(|help| Level::HELP.message(for_terminal(help)));
    let warning = Level::WARNING.primary_title(for_terminal(&caveat.message)).elements(help);
    // There is nowhere else to say that this failed.
    _ = writeln!(anstream::stderr(), "{}", Renderer::styled().render(&[warning]));
}

/// Says something on standard error that is no part of a report.
pub fn note(message: &str) {
    let note = Group::with_title(Level::NOTE.primary_title(for_terminal(message)));
    _ = writeln!(anstream::stderr(), "{}", Renderer::styled().render(&[note]));
}
