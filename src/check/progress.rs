//! Shows on a terminal how far a check has come.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::report::Printer;

/// A shorter check shows nothing.
const PATIENCE: Duration = Duration::from_millis(250);
const FOR_FILE: &str = "{wide_bar} {percent:>3}%  {msg}  {eta} left";
const FOR_STREAM: &str = "{spinner} {msg}";

/// It is wiped when it is dropped.
pub struct Progress {
    bar: ProgressBar,
    is_due: bool,
}

impl Progress {
    pub fn new(trace: &File, printer: &Printer) -> Self {
        let length = trace.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        let style = ProgressStyle::with_template(if length.is_some() { FOR_FILE } else { FOR_STREAM });
        let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden());
        // The bar cannot make way for what `| jq` prints, or for what is typed.
        let is_due = io::stderr().is_terminal() && !printer.is_piped() && !trace.is_terminal();
        Self { bar: bar.with_style(style.expect("the templates are valid")), is_due }
    }

    /// The same bytes, which move the bar as they are read.
    pub fn watch(&self, trace: File) -> impl Read + use<> {
        self.bar.wrap_read(trace)
    }

    pub fn show(&mut self, events: u64) {
        if self.is_due && self.bar.elapsed() > PATIENCE {
            self.is_due = false;
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        if !self.bar.is_hidden() {
            self.bar.set_message(format!("{} events", HumanCount(events)));
        }
    }

    /// Takes the bar away while `print` runs.
    pub fn aside(&self, print: impl FnOnce()) {
        if self.bar.is_hidden() { print() } else { self.bar.suspend(print) }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
