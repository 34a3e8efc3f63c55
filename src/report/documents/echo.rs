//! Tells standard error the gist of a document that goes to a file, so that a CI log shows why its job failed.
//!
//! It does so as things happen, since a job that hangs is killed before there is a document.

use std::io::Write;
use std::path::{Path, PathBuf};

use annotate_snippets::Renderer;

use crate::inputs::same_file;
use crate::report::finding::Finding;
use crate::report::sources::Sources;
use crate::report::{Caveat, for_terminal, text};

/// It tells this many findings, and this many caveats.
const MOST_TOLD: usize = 10;

pub struct Echo {
    document: PathBuf,
    findings: usize,
    caveats: usize,
}

impl Echo {
    /// `None` if the document goes to the log itself.
    pub fn of(document: &Path) -> Option<Self> {
        let streams = ["/dev/stdout", "/dev/stderr"].map(Path::new);
        let is_stream =
            document.metadata().is_ok_and(|it| !it.is_file()) || same_file(document, streams.into_iter()).is_some();
        (!is_stream).then(|| Self { document: document.into(), findings: 0, caveats: 0 })
    }

    pub fn finding(&mut self, finding: &Finding) {
        self.findings += 1;
        if self.findings <= MOST_TOLD {
            tell(&text::finding(finding, &Renderer::styled(), &mut Sources::default()));
        }
    }

    pub fn caveat(&mut self, caveat: &Caveat) {
        self.caveats += 1;
        if self.caveats <= MOST_TOLD {
            tell(&text::caveat(caveat, &Renderer::styled()));
        }
    }

    /// For one that cannot wait for the document.
    pub fn remark(&self, remark: &Caveat) {
        tell(&text::remark(remark, &Renderer::styled()));
    }

    /// The document has been written.
    pub fn finish(self, summary: &str) {
        let is_abridged = self.findings.max(self.caveats) > MOST_TOLD;
        let what = if is_abridged { format!("only the first {MOST_TOLD} are above; the whole") } else { "the".into() };
        let document = for_terminal(&self.document.to_string_lossy());
        tell(&format!("rvtrace: {what} report is in {document}\n{summary}"));
    }
}

fn tell(text: &str) {
    // The document has it all, whatever becomes of this.
    _ = anstream::stderr().write_all(text.as_bytes());
}
