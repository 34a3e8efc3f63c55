//! Finds, reads and parses the root specs and all that they import, once each.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::editing::{Buffers, identity};
use crate::source::{SourceId, Sources, Span};
use crate::syntax::{self, Import};
use crate::{lex, limits, parse, qtl};

/// A parsed file.
pub struct Unit {
    pub source: SourceId,
    pub imports: Vec<SourceId>,
    pub syntax: syntax::File,
}

/// Where texts come from, beside files.
#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub bundled: &'a [(&'a str, &'a str)],
    /// Only in an editor.
    pub buffers: Option<&'a Buffers>,
}

/// Every file of the run. Each comes after those that it imports, unless they import it in turn.
pub fn gather(
    roots: &[impl AsRef<Path>],
    Shelf { bundled, buffers }: Shelf<'_>,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Vec<Unit> {
    let mut gatherer = Gatherer { bundled, buffers, sources, diagnostics, seen: HashMap::new(), units: Vec::new() };
    for root in roots {
        let location = gatherer.locate(Path::new(""), root.as_ref());
        gatherer.visit(location, None);
    }
    gatherer.units
}

/// A spec that is no file, and so can import none.
pub fn alone(name: &str, text: &str, sources: &mut Sources, diagnostics: &mut Diagnostics) -> Vec<Unit> {
    if text.len() > limits::FILE_BYTES {
        diagnostics.report(Diagnostic::new(None, format!("cannot read the spec `{name}`: {}", too_large())));
        return Vec::new();
    }
    let source = sources.add(name.to_owned(), text, false);
    let syntax = parsed(source, sources, diagnostics);
    for Import::Bundled(name) | Import::File(name) in &syntax.imports {
        let diagnostic = Diagnostic::new(name.span, "a spec that is given as text cannot import another");
        diagnostics.report(diagnostic.help("join the two texts, or load the spec from a file"));
    }
    vec![Unit { source, imports: Vec::new(), syntax }]
}

fn parsed(source: SourceId, sources: &Sources, diagnostics: &mut Diagnostics) -> syntax::File {
    let text = &sources[source].text;
    if qtl::is_name_of_one(&sources[source].name) {
        return qtl::file(source, text, diagnostics);
    }
    parse::file(&lex::tokens(source, text, diagnostics), diagnostics)
}

#[derive(PartialEq, Eq, Hash)]
enum Location<'a> {
    Bundled { name: &'a str, text: &'a str },
    File(PathBuf),
}

struct Gatherer<'a> {
    bundled: &'a [(&'a str, &'a str)],
    buffers: Option<&'a Buffers>,
    sources: &'a mut Sources,
    diagnostics: &'a mut Diagnostics,
    seen: HashMap<Location<'a>, SourceId>,
    units: Vec<Unit>,
}

impl<'a> Gatherer<'a> {
    fn find_bundled(&self, wanted: &str) -> Option<Location<'a>> {
        self.bundled.iter().find(|(name, _)| *name == wanted).map(|&(name, text)| Location::Bundled { name, text })
    }

    /// A bare bundled name is never a file, so that a program called `locks` does not hide the default spec.
    fn locate(&self, folder: &Path, written: &Path) -> Location<'a> {
        let path = folder.join(written);
        let exists = || path.exists() || self.buffer(&path).is_some();
        let name = written.to_str().map(|name| name.strip_suffix(".rv").filter(|_| !exists()).unwrap_or(name));
        name.and_then(|name| self.find_bundled(name)).unwrap_or(Location::File(path))
    }

    fn visit(&mut self, location: Location<'a>, import: Option<Span>) -> Option<SourceId> {
        let identity = match &location {
            // A pipe has no canonical path, and a missing file is reported when it is read.
            Location::File(path) => Location::File(identity(path)),
            &Location::Bundled { name, text } => Location::Bundled { name, text },
        };
        if let Some(&source) = self.seen.get(&identity) {
            return Some(source);
        }
        let source = self.add(&location, import).map_err(|error| self.diagnostics.report(error)).ok()?;
        self.seen.insert(identity, source);

        let syntax = parsed(source, self.sources, self.diagnostics);
        let folder = match &location {
            Location::File(path) => path.parent().unwrap_or(path),
            Location::Bundled { .. } => Path::new(""),
        };
        let imports = syntax.imports.iter().filter_map(|import| self.follow(import, folder)).collect();
        self.units.push(Unit { source, imports, syntax });
        Some(source)
    }

    fn follow(&mut self, import: &Import, folder: &Path) -> Option<SourceId> {
        match import {
            // An editor suggests what is imported, however many errors there are.
            _ if self.diagnostics.is_full() && self.buffers.is_none() => None,
            Import::File(path) => self.visit(self.locate(folder, Path::new(&path.text)), Some(path.span)),
            Import::Bundled(name) => {
                let Some(location) = self.find_bundled(&name.text) else {
                    let diagnostic = Diagnostic::new(name.span, format!("there is no bundled spec `{}`", name.text));
                    self.diagnostics.report(diagnostic.choices(&name.text, "bundled specs", &self.bundled_names()));
                    return None;
                };
                self.visit(location, Some(name.span))
            }
        }
    }

    fn bundled_names(&self) -> Vec<&'a str> {
        self.bundled.iter().map(|&(name, _)| name).collect()
    }

    fn add(&mut self, location: &Location<'_>, import: Option<Span>) -> Result<SourceId, Diagnostic> {
        if self.seen.len() == limits::FILES {
            return Err(Diagnostic::new(import, format!("a run may load at most {} specs", limits::FILES)));
        }
        let path = match location {
            Location::Bundled { name, text } => {
                return Ok(self.sources.add_imported(format!("{name}.rv"), text, true, import));
            }
            Location::File(path) => path,
        };
        let text = self.read(path).map_err(|error| {
            let refusal =
                |cause| Diagnostic::new(import, format!("cannot read the spec `{}`: {cause}", path.display()));
            match error.kind() {
                io::ErrorKind::NotFound if import.is_some() => refusal("there is no such file".to_owned())
                    .help("the path of an import starts at the folder of the spec that has it"),
                io::ErrorKind::NotFound => {
                    let (stem, names) = (path.with_extension(""), self.bundled_names());
                    refusal("there is no such file or bundled spec".to_owned()).choices(
                        &stem.to_string_lossy(),
                        "bundled specs",
                        &names,
                    )
                }
                io::ErrorKind::InvalidData => refusal(error.to_string()).help("a spec is text, saved as UTF-8"),
                _ => refusal(error.to_string()),
            }
        })?;
        Ok(self.sources.add_imported(path.display().to_string(), &text, false, import))
    }

    fn buffer(&self, path: &Path) -> Option<&'a str> {
        self.buffers?.get(&identity(path)).map(|text| &**text)
    }

    fn read(&self, path: &Path) -> io::Result<String> {
        match self.buffer(path) {
            Some(text) if text.len() > limits::FILE_BYTES => Err(too_large()),
            Some(text) => Ok(text.into()),
            None if self.buffers.is_some() && !path.metadata()?.is_file() => {
                Err(io::Error::other("it is no regular file"))
            }
            None => read(path),
        }
    }
}

fn too_large() -> io::Error {
    io::Error::other(format!("it is over the limit of {} MiB", limits::FILE_BYTES >> 20))
}

fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    let file = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(File::open(path)?);
    file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        io::Error::new(io::ErrorKind::InvalidData, format!("line {line} is not UTF-8"))
    })
}
