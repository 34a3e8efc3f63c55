//! The texts of specs, and places in them.

use std::ops::{Index, Range};
use std::path::PathBuf;
use std::sync::Arc;

use crate::pointcut::Origin;

/// An index into [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(usize);

/// Some bytes of a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub(crate) source: SourceId,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    pub(crate) fn contains(self, inner: Self) -> bool {
        self.source == inner.source && self.start <= inner.start && inner.end <= self.end
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// One spec file.
#[derive(Debug, PartialEq)]
pub struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) bundled: bool,
    /// The first `import` of it.
    pub(crate) importer: Option<Span>,
    line_breaks: Vec<usize>,
}

/// The text of every file read so far, for diagnostics to quote.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sources(Vec<Arc<Source>>);

impl Sources {
    pub(crate) fn add(&mut self, name: String, text: &str, bundled: bool) -> SourceId {
        self.add_imported(name, text, bundled, None)
    }

    pub(crate) fn add_imported(&mut self, name: String, text: &str, bundled: bool, importer: Option<Span>) -> SourceId {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        let line_breaks = text.match_indices('\n').map(|(offset, _)| offset).collect();
        self.0.push(Arc::new(Source { name, text, bundled, importer, line_breaks }));
        SourceId(self.0.len() - 1)
    }

    pub(crate) fn shared(&self, id: SourceId) -> Arc<Source> {
        Arc::clone(&self.0[id.0])
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = SourceId> {
        (0..self.0.len()).map(SourceId)
    }

    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.0.iter().filter(|source| !source.bundled).map(|source| source.name.clone().into()).collect()
    }

    pub(crate) fn origin(&self, span: Span) -> Origin {
        let source = &self[span.source];
        let line = 1 + source.line_breaks.partition_point(|&offset| offset < span.start);
        Origin { file: source.name.clone(), line, bundled: source.bundled, span }
    }

    /// The text of a span, unless it is of another spec.
    pub fn text(&self, span: Span) -> Option<&str> {
        self.0.get(span.source.0)?.text.get(span.range())
    }
}

impl Index<SourceId> for Sources {
    type Output = Source;

    fn index(&self, id: SourceId) -> &Source {
        &self.0[id.0]
    }
}
