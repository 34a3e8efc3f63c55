//! What an editor needs: the errors of texts that are not saved, and the names and words that fit a place in one.
//!
//! A text is seldom whole while it is typed, so `outline` and `context` read its tokens and not its syntax tree.

mod context;
mod outline;
mod suggest;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use outline::Outline;
pub use suggest::{Meaning, Sort, Suggestion};
pub use vocabulary::{Word, types, words};

use crate::property::Severity;
use crate::source::{Source, Sources, Span};
use crate::spec::Spec;
use crate::{LoadError, imports};

/// Texts that stand in for files, each under its [`identity`].
pub type Buffers = HashMap<PathBuf, Arc<str>>;

/// The same for all paths that lead to a file, even if it has yet to be saved.
pub fn identity(path: &Path) -> PathBuf {
    let unsaved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.into())
}

/// As [`crate::load`]. It reads only regular files, since any other could make it wait, or be the editor's own pipe.
pub fn load(root: &Path, bundled: &[(&str, &str)], buffers: &Buffers) -> Result<Spec, LoadError> {
    crate::load_from(&[root], imports::Shelf { bundled, buffers: Some(buffers) })
}

/// Some bytes of a spec.
#[derive(Clone, Debug)]
pub struct Place {
    source: Arc<Source>,
    /// In [`Self::text`].
    pub range: Range<usize>,
}

impl Place {
    pub(crate) fn new(sources: &Sources, span: Span) -> Self {
        Self { source: sources.shared(span.source), range: span.range() }
    }

    /// The path of its file, or the file name of a bundled spec.
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// Whether that ships with rvtrace.
    pub fn is_bundled(&self) -> bool {
        self.source.bundled
    }

    /// The whole text of the file, with no byte order mark and with `\n` for each line break.
    pub fn text(&self) -> &str {
        &self.source.text
    }
}

/// A diagnostic, in parts.
#[derive(Clone, Debug)]
pub struct Problem {
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What would cure it.
    pub help: Option<String>,
    /// Where it is, unless it is of the whole spec.
    pub place: Option<Place>,
    /// If that is in another file than the root, the root's `import` that leads there.
    pub import: Option<Place>,
    /// Other places that bear on it.
    pub related: Vec<(Place, &'static str)>,
}

impl Problem {
    /// One that has no related places.
    pub fn new(sources: &Sources, span: Option<Span>, severity: Severity, message: &str, help: Option<&str>) -> Self {
        let place = |span| Place::new(sources, span);
        let importers = std::iter::successors(span, |span| sources[span.source].importer).skip(1);
        let (message, help) = (message.into(), help.map(String::from));
        Self {
            severity,
            message,
            help,
            place: span.map(place),
            import: importers.last().map(place),
            related: Vec::new(),
        }
    }
}
