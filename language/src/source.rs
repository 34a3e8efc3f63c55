//! The texts of specs, and places in them.

use std::ops::{Index, Range};
use std::path::PathBuf;

use crate::pointcut::Origin;

/// An index into [`Sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(usize);

/// Some bytes of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub source: SourceId,
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// One spec file.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    bundled: bool,
    line_breaks: Vec<usize>,
}

/// Every file read so far.
#[derive(Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    pub fn add(&mut self, name: String, text: &str, bundled: bool) -> SourceId {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).to_owned();
        let line_breaks = text.match_indices('\n').map(|(offset, _)| offset).collect();
        self.0.push(Source { name, text, bundled, line_breaks });
        SourceId(self.0.len() - 1)
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.0.iter().filter(|source| !source.bundled).map(|source| source.name.clone().into()).collect()
    }

    pub fn origin(&self, span: Span) -> Origin {
        let source = &self[span.source];
        let line = 1 + source.line_breaks.partition_point(|&offset| offset < span.start);
        Origin { file: source.name.clone(), line, bundled: source.bundled }
    }
}

impl Index<SourceId> for Sources {
    type Output = Source;

    fn index(&self, id: SourceId) -> &Source {
        &self.0[id.0]
    }
}
