//! A report as one page that needs no other file.

use crate::report::saved::Saved;

/// What a page shows beyond the records of its report.
#[derive(Default)]
pub struct Background {}

pub fn write(_report: &Saved, _background: &Background) -> String {
    todo!()
}
