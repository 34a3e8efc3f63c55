//! Finds what each file declares, and which declaration a name in a file means.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::imports::Unit;
use crate::source::{SourceId, Sources, Span};
use crate::spec::EventId;
use crate::syntax::{Def, Event, Name};

/// In the order of their ids.
pub const BUILT_IN_EVENTS: [&str; 2] = ["startup", "shutdown"];

/// What all files declare. Events belong to the whole run, and constants and `def`s to a file and its importers.
pub struct Declarations<'a> {
    /// Constants and `def`s, each known by the span of its name.
    declared: HashMap<(SourceId, &'a str), Span>,
    defs: HashMap<Span, &'a Def>,
    events: HashMap<&'a str, (EventId, Option<&'a Event>)>,
    /// Each with its index and number of arguments.
    functions: HashMap<&'a str, (usize, usize)>,
    /// What each file imports, directly or not.
    imported: HashMap<SourceId, BTreeSet<SourceId>>,
    /// The bundled files that declare only `def`s. Their names give way to all others.
    libraries: BTreeSet<SourceId>,
}

pub enum Declared<'a> {
    /// By the span of its name.
    Constant(Span),
    Def(&'a Def),
}

/// Collects the declarations, and refuses names that are declared twice.
pub fn declarations<'a>(
    units: &'a [Unit],
    sources: &Sources,
    signatures: &[(&'a str, usize)],
    diagnostics: &mut Diagnostics,
) -> Declarations<'a> {
    let files = || units.iter().map(|unit| &unit.syntax);
    // Traces and reports tell these apart by name, so they are unique across files.
    distinct(files().flat_map(|file| &file.locks).map(|block| &block.name), diagnostics);
    distinct(files().flat_map(|file| &file.events).map(|event| &event.name), diagnostics);
    distinct(files().flat_map(|file| &file.properties).map(|property| &property.name), diagnostics);
    files().for_each(|file| distinct(file.orderings.iter().map(|block| &block.name), diagnostics));
    let defs: HashMap<_, _> = files().flat_map(|file| &file.defs).map(|def| (def.name.span, def)).collect();
    let constants = files().flat_map(|file| &file.constants).map(|constant| &constant.name.name);
    let mut names: Vec<_> = constants.chain(defs.values().map(|def| &def.name)).collect();
    names.sort_by_key(|name| name.span);
    let declared = unique(names, |name| (name.span.source, name.text.as_str()), diagnostics);

    let mut functions = HashMap::new();
    for (index, &(name, arity)) in signatures.iter().enumerate() {
        if functions.insert(name, (index, arity)).is_some() {
            diagnostics.report(Diagnostic::new(None, format!("the program has two functions called `{name}`")));
        }
    }
    let mut events: HashMap<_, _> = BUILT_IN_EVENTS.into_iter().zip((0..).map(|id| (EventId(id), None))).collect();
    for (event, id) in files().flat_map(|file| &file.events).zip(BUILT_IN_EVENTS.len()..) {
        events.entry(event.name.text.as_str()).or_insert((EventId(id), Some(event)));
        if let Some(&def) =
            declared.get(&(event.name.span.source, &event.name.text)).filter(|span| defs.contains_key(span))
        {
            diagnostics.report(declared_twice(&event.name, def));
        }
    }
    let callable =
        files().flat_map(|file| file.events.iter().map(|it| &it.name).chain(file.defs.iter().map(|it| &it.name)));
    for name in callable {
        if BUILT_IN_EVENTS.contains(&name.text.as_str()) {
            let diagnostic = Diagnostic::new(name.span, format!("`{}` is a built-in event", name.text));
            diagnostics.report(diagnostic.help("every property can use it with no declaration"));
        } else if functions.contains_key(name.text.as_str()) {
            diagnostics
                .report(Diagnostic::new(name.span, format!("`{}` is already a function of the program", name.text)));
        }
    }

    let direct: BTreeMap<_, BTreeSet<_>> =
        units.iter().map(|unit| (unit.source, unit.imports.iter().copied().collect())).collect();
    let imported = units.iter().map(|unit| (unit.source, reachable(unit.source, &direct))).collect();
    let is_library = |Unit { source, syntax, .. }: &&Unit| {
        let declares_more =
            syntax.events.len() + syntax.properties.len() + syntax.locks.len() + syntax.constants.len() > 0;
        sources[*source].bundled && !declares_more
    };
    let libraries = units.iter().filter(is_library).map(|unit| unit.source).collect();
    Declarations { declared, defs, events, functions, imported, libraries }
}

/// Refuses each name that is the same as an earlier one.
pub fn distinct<'a>(names: impl IntoIterator<Item = &'a Name>, diagnostics: &mut Diagnostics) {
    unique(names, |name| &name.text, diagnostics);
}

pub fn declared_twice(name: &Name, other: Span) -> Diagnostic {
    Diagnostic::new(name.span.max(other), format!("`{}` is declared twice", name.text))
        .related(name.span.min(other), "first declared here")
}

fn unique<'a, Key: Eq + Hash>(
    names: impl IntoIterator<Item = &'a Name>,
    key: impl Fn(&'a Name) -> Key,
    diagnostics: &mut Diagnostics,
) -> HashMap<Key, Span> {
    let mut declared = HashMap::new();
    for name in names {
        let first = *declared.entry(key(name)).or_insert(name.span);
        if first != name.span {
            diagnostics.report(declared_twice(name, first));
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

impl<'a> Declarations<'a> {
    /// The constant or `def` that `name` means at `span`, if any. A file's own hides those that it imports.
    pub fn find(&self, name: &str, span: Span) -> Result<Option<Declared<'a>>, Diagnostic> {
        let declared_in = |source| self.declared.get(&(source, name)).copied();
        let meaning = |span| self.defs.get(&span).map_or(Declared::Constant(span), |def| Declared::Def(def));
        if let Some(own) = declared_in(span.source) {
            return Ok(Some(meaning(own)));
        }
        let imported = || self.imported[&span.source].iter().copied().filter_map(declared_in);
        let is_of_library = |span: &Span| self.libraries.contains(&span.source);
        let is_taken = self.events.contains_key(name) || !imported().all(|span| is_of_library(&span));
        let mut imported = imported().filter(|span| !(is_taken && is_of_library(span)));
        match (imported.next(), imported.next()) {
            (Some(one), Some(other)) => Err(Diagnostic::new(span, format!("two imported specs declare `{name}`"))
                .related(one, "one is here")
                .related(other, "the other is here")
                .help("declare it in this file, which hides both")),
            (only, _) => Ok(only.map(meaning)),
        }
    }

    /// The `def` that a name means, if it clearly means one.
    pub fn def(&self, name: &Name) -> Option<&'a Def> {
        if let Ok(Some(Declared::Def(def))) = self.find(&name.text, name.span) { Some(def) } else { None }
    }

    /// With its declaration, unless it is built in.
    pub fn event(&self, name: &str) -> Option<(EventId, Option<&'a Event>)> {
        self.events.get(name).copied()
    }

    /// Its index and number of arguments.
    pub fn function(&self, name: &str) -> Option<(usize, usize)> {
        self.functions.get(name).copied()
    }

    /// The constants and `def`s that a file can use.
    pub fn visible_in(&self, file: SourceId) -> impl Iterator<Item = &str> {
        let visible = move |source| source == file || self.imported[&file].contains(&source);
        self.declared.keys().filter(move |(source, _)| visible(*source)).map(|&(_, name)| name)
    }

    /// The events, functions and `def`s that a file can use.
    pub fn callable_in(&self, file: SourceId) -> impl Iterator<Item = &str> {
        let span = Span { source: file, start: 0, end: 0 };
        let defs =
            self.visible_in(file).filter(move |name| matches!(self.find(name, span), Ok(Some(Declared::Def(_)))));
        defs.chain(self.events.keys().chain(self.functions.keys()).map(|name| &**name))
    }
}
