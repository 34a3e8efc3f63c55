//! Reports that are one document, and so are written at the end.

mod asides;
mod echo;
mod html;
mod junit;
mod sarif;

use super::saved::Saved;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Document {
    Sarif,
    Junit,
    Html,
}

pub use echo::Echo;
pub use html::{Backdrop, Background};

impl Document {
    pub fn write(self, report: &Saved, background: &Background) -> String {
        match self {
            Self::Sarif => sarif::write(report),
            Self::Junit => junit::write(report),
            Self::Html => html::write(report, background),
        }
    }
}
