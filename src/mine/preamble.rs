//! Where a mined spec gets its events: from the specs that it imports, or from what the recordings declare.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use language::spec::{EventId, Spec};
use monitor_core::mining::{Proposal, spelt};

use crate::corpus::Trace;
use crate::failure::Failure;

pub struct Events {
    pub spec: Spec,
    source: Source,
}

enum Source {
    /// Each is the whole path of a file, or the name of a bundled spec.
    Imports(Vec<PathBuf>),
    /// One for each declared event.
    Declarations(Vec<String>),
}

impl Events {
    pub fn imported(spec: Spec, roots: &[PathBuf]) -> Result<Self, Failure> {
        let import = |root: &PathBuf| match root.canonicalize() {
            _ if !spec.files.contains(root) => Ok(root.with_extension("")),
            Ok(path) if path.is_file() && path.to_str().is_some() => Ok(path),
            _ => Err(Failure::Refused {
                message: format!("the mined spec could not import `{}`", root.display()),
                help: "save the events in a file whose path is UTF-8".into(),
            }),
        };
        let source = Source::Imports(roots.iter().map(import).collect::<Result<_, _>>()?);
        Ok(Self { spec, source })
    }

    /// An event is as the first recording that has it says.
    pub fn recorded(traces: &[Trace]) -> Result<Self, Failure> {
        let mut declarations = IndexMap::new();
        for trace in traces {
            let replay = trace.replay()?.ok_or_else(|| Failure::Refused {
                message: format!("`{}` is no recording, so it does not say what its events are", trace.name),
                help: "declare them in a file, as in `event close(fd)`, and name that with --spec".into(),
            })?;
            let parameter = |(name, ty): &(String, Option<String>)| {
                spelt(name) + &ty.as_ref().map(|ty| format!(": {}", spelt(ty))).unwrap_or_default()
            };
            for (name, parameters) in replay.events() {
                let parameters = Vec::from_iter(parameters.iter().map(parameter)).join(", ");
                declarations.entry(name.to_owned()).or_insert_with(|| format!("event {}({parameters})\n", spelt(name)));
            }
        }
        let declarations = Vec::from_iter(declarations.into_values());
        let spec = language::load_text("<the recorded events>", &declarations.concat(), &[])?;
        Ok(Self { spec, source: Source::Declarations(declarations) })
    }

    /// `place` is where the spec will be kept: in this file, or else in the working folder. With none, it loads anywhere.
    pub fn preamble(&self, proposals: &[Proposal], place: Option<Option<&Path>>) -> String {
        match &self.source {
            Source::Imports(imports) => {
                let folder =
                    place.map(|file| Path::new(".").join(file.and_then(Path::parent).unwrap_or(Path::new(""))));
                let folder = folder.and_then(|folder| folder.canonicalize().ok());
                let import = |path: &PathBuf| match folder.as_ref().and_then(|folder| path.strip_prefix(folder).ok()) {
                    _ if path.is_relative() => format!("import {}\n", path.display()),
                    // A bare name could be that of a bundled spec.
                    Some(near) if near.extension().is_some() => format!("import {:?}\n", near.to_string_lossy()),
                    _ => format!("import {:?}\n", path.to_string_lossy()),
                };
                imports.iter().map(import).collect()
            }
            Source::Declarations(declarations) => {
                let ids = (EventId::SHUTDOWN.0 + 1..).map(EventId);
                let used = ids.zip(declarations).filter(|(id, _)| proposals.iter().any(|it| it.events.contains(id)));
                let note =
                    "// A recording has no pointcuts. To check a program, import its events in place of these.\n";
                used.fold(note.into(), |text, (_, declaration)| text + declaration)
            }
        }
    }
}
