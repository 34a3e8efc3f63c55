//! Checks documents on a thread of its own. Of the changes that come meanwhile, only the outcome is checked.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::{io, thread};

use language::editing::{Outline, identity};
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{PublishDiagnosticsParams, Uri};

use super::document::Documents;
use super::{diagnostics, transport};
use crate::lint;

/// That of a main thread, for which the limits on a spec are set, and as much again.
const STACK_SIZE: usize = 16 << 20;

pub enum Change {
    /// The document with this URI was opened or edited.
    Edited(String),
    Closed(Uri),
    OnDisk,
}

pub struct Checker(Sender<(Change, Documents)>);

struct Work {
    documents: Documents,
    /// The URIs of those to check, in order.
    stale: VecDeque<String>,
    /// By URI, the files that it read at its last check. One that missed a file has no entry.
    imports: HashMap<String, Vec<PathBuf>>,
}

impl Checker {
    /// Nothing waits for its thread, so a costly spec does not hold up the end.
    pub fn start() -> io::Result<Self> {
        let (sender, changes) = mpsc::channel();
        let work = Work { documents: Documents(HashMap::new()), stale: VecDeque::new(), imports: HashMap::new() };
        thread::Builder::new().name("checker".into()).stack_size(STACK_SIZE).spawn(move || work.run(&changes))?;
        Ok(Self(sender))
    }

    /// `documents` are as the change has left them.
    pub fn tell(&self, change: Change, documents: Documents) {
        _ = self.0.send((change, documents));
    }
}

impl Work {
    fn run(mut self, changes: &Receiver<(Change, Documents)>) {
        while let Ok(change) = changes.recv() {
            self.take(change);
            changes.try_iter().for_each(|change| self.take(change));
            while let Some(uri) = self.stale.pop_front() {
                let found = self.check(&uri);
                changes.try_iter().for_each(|change| self.take(change));
                if let Some(found) = found.filter(|_| self.documents.0.contains_key(&uri) && !self.stale.contains(&uri))
                {
                    transport::notify::<PublishDiagnostics>(found);
                }
            }
        }
    }

    fn take(&mut self, (change, documents): (Change, Documents)) {
        self.documents = documents;
        let edited = match change {
            Change::Edited(uri) => Some(uri),
            Change::Closed(uri) => {
                self.imports.remove(uri.as_str());
                transport::notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None));
                None
            }
            Change::OnDisk => None,
        };
        let file = edited.as_ref().and_then(|uri| self.documents.0.get(uri)).map(|document| identity(&document.path));
        for uri in self.documents.0.keys() {
            let is_touched = self.imports.get(uri).zip(file.as_ref()).is_none_or(|(read, file)| read.contains(file));
            if is_touched && !self.stale.contains(uri) {
                self.stale.push_back(uri.clone());
            }
        }
        if let Some(uri) = edited {
            self.stale.retain(|other| *other != uri);
            self.stale.push_front(uri);
        }
    }

    fn check(&mut self, uri: &str) -> Option<PublishDiagnosticsParams> {
        let (document, buffers) = (self.documents.0.get(uri)?, self.documents.buffers());
        let found = catch_unwind(AssertUnwindSafe(|| {
            match Outline::of(&document.path, specs::BUNDLED, &buffers).files() {
                Some(files) => self.imports.insert(uri.into(), files),
                None => self.imports.remove(uri),
            };
            diagnostics::all(lint::problems(&document.path, &buffers), &self.documents)
        }));
        let found = found.unwrap_or_else(|_| vec![diagnostics::crash()]);
        Some(PublishDiagnosticsParams::new(document.uri.clone(), found, Some(document.version)))
    }
}
