//! Which column of a CSV trace holds what.

use language::spec::{Event, Spec};

use crate::trace::Fault;
use crate::trace::error::{Signature, excerpt};
use crate::trace::names::{Names, fold};
use crate::trace::value::Stamp;

const EVENT: &str = "event";

pub struct Header {
    /// The column of the event's name.
    pub event: usize,
    pub stamps: Vec<(Stamp, usize)>,
    /// For each event the column of each parameter, or else why its records cannot be read.
    parameters: Vec<Result<Vec<usize>, Unplaced>>,
    titles: Vec<String>,
}

/// A name that no column has, or several.
struct Unplaced {
    name: String,
    is_repeated: bool,
}

/// Whether a row names the column `event`, and is not just a record that has that word as a value.
pub fn is_header(fields: &[&str], names: &Names) -> bool {
    fields.iter().any(|field| is_event_title(field))
        && (!names.is_declared(fields[0]) || has_only_titles(fields, names))
}

/// Whether a row under a header is another, as when files were joined. `name` is its undeclared event if it is not.
pub fn is_next_header(name: &str, fields: &[&str], names: &Names) -> bool {
    is_event_title(name) || fields.iter().any(|field| is_event_title(field)) && has_only_titles(fields, names)
}

fn has_only_titles(fields: &[&str], names: &Names) -> bool {
    let is_column = |field: &&str| {
        let parameters = names.spec.events.iter().flat_map(|event| &event.parameters).map(|it| it.name.as_str());
        parameters.chain(Stamp::ALL.map(Stamp::name)).chain([EVENT, ""]).any(|name| fold(name) == fold(field))
    };
    fields.len() > 1 && fields.iter().all(is_column)
}

fn is_event_title(field: &str) -> bool {
    // Some tools mark their header as a comment.
    field.trim_start_matches(['#', ' ']).eq_ignore_ascii_case(EVENT)
}

impl Header {
    /// For a row that [`is_header`].
    pub fn new(fields: &[&str], spec: &Spec) -> Result<Self, Fault> {
        let event = fields.iter().position(|field| is_event_title(field)).ok_or(Fault::NoEvent)?;
        let folded: Vec<_> = fields.iter().map(|field| fold(field)).collect();
        let column = |name: &str| {
            let matching = |is_match: &dyn Fn(usize) -> bool| -> Vec<_> {
                (0..fields.len()).filter(|&column| column != event && is_match(column)).collect()
            };
            let (exact, loose) = (matching(&|column| fields[column] == name), fold(name));
            let similar = matching(&|column| !loose.is_empty() && folded[column] == loose);
            match (&exact[..], &similar[..]) {
                ([column], _) | ([], [column]) => Ok(*column),
                _ => Err(Unplaced { name: name.into(), is_repeated: !similar.is_empty() }),
            }
        };
        let mut stamps = Vec::new();
        for stamp in Stamp::ALL {
            match column(stamp.name()) {
                Ok(column) => stamps.push((stamp, column)),
                Err(unplaced) if unplaced.is_repeated => return Err(unplaced.repeated()),
                Err(_) => {}
            }
        }
        let columns = |event: &Event| event.parameters.iter().map(|parameter| column(&parameter.name)).collect();
        let titles = fields.iter().map(|&field| field.into()).collect();
        Ok(Self { event, stamps, parameters: spec.events.iter().map(columns).collect(), titles })
    }

    /// The columns of the parameters of the event with this index.
    #[inline]
    pub fn columns(&self, index: usize, event: &Event) -> Result<&[usize], Fault> {
        self.parameters[index].as_deref().map_err(|unplaced| unplaced.fault(event))
    }

    #[inline]
    pub fn field<'t>(&self, fields: &[&'t str], column: usize) -> Result<&'t str, Fault> {
        fields.get(column).copied().ok_or_else(|| {
            let cause = format!("the row ends before the column `{}`", excerpt(&self.titles[column]));
            Fault::new(cause, "give every row the separators of the header, also around empty fields")
        })
    }

    /// A value beyond the last column means that those before it may have slipped.
    #[inline]
    pub fn check_width(&self, fields: &[&str]) -> Result<(), Fault> {
        let width = self.titles.len();
        if fields.iter().skip(width).all(|field| field.is_empty()) {
            return Ok(());
        }
        let cause = format!("the row has {} fields, but the header has {width}", fields.len());
        Err(Fault::new(cause, "put quotes around a value that has the separator in it"))
    }
}

impl Unplaced {
    #[cold]
    fn fault(&self, event: &Event) -> Fault {
        if self.is_repeated {
            return self.repeated();
        }
        let cause = format!("the header has no column for `{}` of `{}`", self.name, event.name);
        Fault::new(cause, format!("name the columns as in `{}`", Signature(event)))
    }

    fn repeated(&self) -> Fault {
        Fault::new(format!("the header has several columns for `{}`", self.name), "rename all but one of them")
    }
}
