//! Finds what each file declares, and which declaration a name in a file means.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::imports::Unit;
use crate::source::{SourceId, Span};
use crate::syntax::Name;

/// The constants of all files, each known by the span of its name.
pub struct Constants<'a> {
    declared: HashMap<(SourceId, &'a str), Span>,
    /// What each file imports, directly or not.
    imported: HashMap<SourceId, BTreeSet<SourceId>>,
}

/// Collects the constants, and refuses names that are declared twice.
pub fn declarations<'a>(units: &'a [Unit], diagnostics: &mut Diagnostics) -> Constants<'a> {
    let files = || units.iter().map(|unit| &unit.syntax);
    // Reports tell kinds of lock apart by name, so those are unique across files.
    unique(files().flat_map(|file| &file.locks).map(|block| &block.name), |name| &name.text, diagnostics);
    unique(files().flat_map(|file| &file.orderings).map(|block| &block.name), |name| &name.text, diagnostics);
    let constants = files().flat_map(|file| &file.constants).map(|constant| &constant.name.name);
    let declared = unique(constants, |name| (name.span.source, name.text.as_str()), diagnostics);

    let direct: BTreeMap<_, BTreeSet<_>> =
        units.iter().map(|unit| (unit.source, unit.imports.iter().copied().collect())).collect();
    let imported = units.iter().map(|unit| (unit.source, reachable(unit.source, &direct))).collect();
    Constants { declared, imported }
}

fn unique<'a, Key: Eq + Hash>(
    names: impl Iterator<Item = &'a Name>,
    key: impl Fn(&'a Name) -> Key,
    diagnostics: &mut Diagnostics,
) -> HashMap<Key, Span> {
    let mut declared = HashMap::new();
    for name in names {
        let first = *declared.entry(key(name)).or_insert(name.span);
        if first != name.span {
            let diagnostic = Diagnostic::new(name.span, format!("`{}` is declared twice", name.text));
            diagnostics.report(diagnostic.related(first, "first declared here"));
        }
    }
    declared
}

fn reachable(start: SourceId, imports: &BTreeMap<SourceId, BTreeSet<SourceId>>) -> BTreeSet<SourceId> {
    let mut reached = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(source) = pending.pop() {
        pending.extend(imports[&source].iter().filter(|&&import| reached.insert(import)));
    }
    reached
}

impl Constants<'_> {
    /// The constant that `name` means at `span`, if any. A file's own hides those that it imports.
    pub fn find(&self, name: &str, span: Span) -> Result<Option<Span>, Diagnostic> {
        let declared_in = |source| self.declared.get(&(source, name)).copied();
        if let Some(own) = declared_in(span.source) {
            return Ok(Some(own));
        }
        let mut imported = self.imported[&span.source].iter().copied().filter_map(declared_in);
        match (imported.next(), imported.next()) {
            (Some(one), Some(other)) => Err(Diagnostic::new(span, format!("two imported specs declare `{name}`"))
                .related(one, "one is here")
                .related(other, "the other is here")
                .help("declare it in this file, which hides both")),
            (only, _) => Ok(only),
        }
    }

    /// The names that a file can use.
    pub fn visible_in(&self, file: SourceId) -> impl Iterator<Item = &str> {
        let visible = move |source| source == file || self.imported[&file].contains(&source);
        self.declared.keys().filter(move |(source, _)| visible(*source)).map(|&(_, name)| name)
    }
}
