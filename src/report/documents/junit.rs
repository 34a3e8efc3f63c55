//! junit.

use crate::report::saved::Saved;

pub fn write(_report: &Saved) -> String {
    todo!()
}
