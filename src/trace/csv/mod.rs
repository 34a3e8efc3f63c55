//! Reads CSV: rows of `name,argument,…`, or rows under a header.

mod dejavu;
mod header;
mod row;

use bumpalo::Bump;
use language::spec::{Event, EventId, Spec};
use monitor_core::Value;

use super::batch::{Records, Stamps};
use super::lines::Cursor;
use super::names::{Names, missing};
use super::number::Comma;
use super::{Fault, ROOM, value};
use header::Header;
pub use header::is_header;
use row::SEPARATORS;
pub use row::{first_separator, split};

/// How the rows of a trace are laid out.
pub struct Table {
    /// With no header it may yet change, since rows that have only a name do not show it.
    separator: u8,
    is_settled: bool,
    header: Option<Header>,
    dejavu: Option<dejavu::Log>,
}

/// What a row is that has no known name.
enum Stranger {
    Undeclared,
    NoRecord,
    /// It says that so many events are missing here.
    Missing(u64),
    /// It has to be split again.
    OtherSeparator,
}

impl Table {
    pub fn with_header(separator: u8, fields: &[&str], spec: &Spec) -> Result<Self, Fault> {
        Ok(Self { separator, is_settled: true, header: Some(Header::new(fields, spec)?), dejavu: None })
    }

    pub fn without_header(separator: u8) -> Self {
        Self { separator, is_settled: false, header: None, dejavu: None }
    }

    pub fn of_dejavu(separator: u8, names: &mut Names) -> Result<Self, Fault> {
        names.drop_built_in();
        Ok(Self { separator, is_settled: false, header: None, dejavu: Some(dejavu::Log::new(names.spec)?) })
    }

    /// Stops at a bad row, or at one whose quotes the text does not close.
    pub fn read<'t>(
        &mut self,
        cursor: &mut Cursor<'t>,
        names: &mut Names,
        arena: &'t Bump,
        records: &mut Records<'t>,
    ) -> Result<(), Fault> {
        let (mut row, mut fields) = (*cursor, Vec::with_capacity(ROOM));
        let outcome = loop {
            if row.is_at_end() {
                break Ok(());
            }
            match self.row(row, arena, &mut fields, names, records) {
                Ok(Some(next)) => row = next,
                // With the wrong separator, quotes seem to be in the wrong places.
                Ok(None) | Err(Fault::TextAfterQuote) if self.adopt_separator(row) => {}
                Ok(None) => break Ok(()),
                Err(fault) => break Err(fault),
            }
        };
        *cursor = row;
        outcome
    }

    /// Returns the row to read next.
    #[inline(always)]
    fn row<'t>(
        &mut self,
        row: Cursor<'t>,
        arena: &'t Bump,
        fields: &mut Vec<&'t str>,
        names: &mut Names,
        records: &mut Records<'t>,
    ) -> Result<Option<Cursor<'t>>, Fault> {
        let Some(next) = split(row, self.separator, fields, arena)? else { return Ok(None) };
        let name = fields.get(self.header.as_ref().map_or(0, |header| header.event)).copied().unwrap_or_default();
        let mut event = match names.get(name) {
            Some(event) => event,
            None => match self.stranger(row, name, fields, names)? {
                Stranger::Undeclared => None,
                Stranger::NoRecord => return Ok(Some(next)),
                Stranger::Missing(events) => {
                    self.header.iter().try_for_each(|header| self.by_name(header, None, fields, names, records))?;
                    records.push_missing(events);
                    return Ok(Some(next));
                }
                Stranger::OtherSeparator => return Ok(Some(row)),
            },
        };
        match (&self.header, event) {
            (Some(header), _) => self.by_name(header, event, fields, names, records)?,
            _ if let Some(log) = &mut self.dejavu => match log.row((event, row.line), &fields[1..], names, records) {
                Err(_) if self.adopt_separator(row) => {
                    records.retract();
                    return Ok(Some(row));
                }
                outcome => {
                    event = outcome?;
                    // Any text is a name in a log, so an unknown one proves no separator but the usual.
                    self.is_settled |= fields.len() > 1 && (event.is_some() || self.separator == b',');
                }
            },
            (None, Some(id)) => match self.in_order(names.event(id), &fields[1..], &mut records.arguments) {
                // A name with only tabs after it is found whatever the separator.
                Err(_) if self.adopt_separator(row) => {
                    records.retract();
                    return Ok(Some(row));
                }
                outcome => outcome?,
            },
            (None, None) => {}
        }
        records.push(event, row.line);
        Ok(Some(next))
    }

    #[inline(always)]
    fn in_order<'t>(&self, event: &Event, fields: &[&'t str], arguments: &mut Vec<Value<'t>>) -> Result<(), Fault> {
        let split = fields.split_at_checked(event.parameters.len());
        let Some((given, _)) = split.filter(|(_, padding)| padding.iter().all(|field| field.is_empty())) else {
            let found = fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
            return Err(match split {
                Some(_) => Fault::arity(event, found, "; a time needs a header row, and a separator in a value quotes"),
                None => Fault::arity(event, fields.len(), ""),
            });
        };
        for (index, field) in given.iter().enumerate() {
            arguments.push(self.argument(field, event, index)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn by_name<'t>(
        &self,
        header: &Header,
        event: Option<EventId>,
        fields: &[&'t str],
        names: &Names,
        records: &mut Records<'t>,
    ) -> Result<(), Fault> {
        header.check_width(fields)?;
        if let Some(id @ EventId(index)) = event {
            let event = names.event(id);
            for (index, &column) in header.columns(index, event)?.iter().enumerate() {
                records.arguments.push(self.argument(header.field(fields, column)?, event, index)?);
            }
        }
        let stamps = records.stamps.push_mut(Stamps::default());
        for &(stamp, column) in &header.stamps {
            stamp.read(header.field(fields, column)?, self.comma(), names.spec, stamps)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn argument<'t>(&self, field: &'t str, event: &Event, index: usize) -> Result<Value<'t>, Fault> {
        match event.parameters[index].ty {
            Some(ty) => value::typed(field, ty, self.comma()),
            None => value::untyped(field, self.comma()),
        }
        .map_err(|misfit| misfit.in_argument(field, event, index))
    }

    #[inline(always)]
    fn comma(&self) -> Comma {
        match self.separator {
            b',' => Comma::Unlikely,
            b';' => Comma::Decimal,
            _ => Comma::Either,
        }
    }

    #[cold]
    fn stranger(&mut self, row: Cursor, name: &str, fields: &[&str], names: &mut Names) -> Result<Stranger, Fault> {
        if fields.iter().all(|field| field.is_empty()) {
            Ok(Stranger::NoRecord)
        } else if self.adopt_separator(row) {
            Ok(Stranger::OtherSeparator)
        } else if self.header.is_some() && header::is_next_header(name, fields, names) {
            // Files that were joined each bring their own.
            self.header = Some(Header::new(fields, names.spec)?);
            Ok(Stranger::NoRecord)
        } else if let Some(events) = missing(name)? {
            Ok(Stranger::Missing(events))
        } else {
            names.examine(name, row.line).map(|()| Stranger::Undeclared)
        }
    }

    /// Takes the separator that follows a row's name. Returns whether it is a new one.
    #[cold]
    fn adopt_separator(&mut self, row: Cursor) -> bool {
        let is_open = !self.is_settled && SEPARATORS.contains(&self.separator);
        let other = first_separator(row).filter(|&other| is_open && other != self.separator);
        self.separator = other.unwrap_or(self.separator);
        other.is_some()
    }
}
