//! Traces whose records mostly match the patterns of the spec.

use language::value::Literal;

use super::{FILLER, Generator};
use crate::trace::{Entry, SECOND, value};

impl Generator {
    pub fn trace(&mut self) -> Vec<Entry> {
        let length = if self.one_in(30) { 0 } else { self.rng.usize(1..=self.family.longest_trace) };
        let mut time = self.pick(&[0, 1_000 * SECOND]);
        let entry = |position| {
            let (name, arguments) = if self.one_in(12) { ("undeclared", Vec::new()) } else { self.event() };
            let has_time = self.family.has_times && (position == 0 || !self.one_in(8));
            if has_time {
                time += self.pick(&[0, 0, 1, 1, 2, 2, 3, 5]) * SECOND / 2;
            }
            let thread = self.has_threads.then(|| self.rng.i64(1..=2));
            let process = self.has_processes.then(|| self.rng.i64(7..=8));
            Entry { name: name.to_owned(), arguments, time: has_time.then_some(time), thread, process }
        };
        let mut trace: Vec<_> = (0..length).map(entry).collect();
        if self.family.gap > 0 {
            let (place, process) = (self.rng.usize(..=length), self.has_processes.then_some(7));
            let filler = Entry { name: FILLER.to_owned(), arguments: Vec::new(), time: None, thread: None, process };
            trace.splice(place..place, vec![filler; self.family.gap]);
        }
        trace
    }

    fn event(&mut self) -> (&'static str, Vec<Literal>) {
        let pattern = self.written[self.rng.usize(..self.written.len())].clone();
        let argument = |(position, written): (usize, &String)| match value(written) {
            _ if pattern.event == "e" && position == 1 => Literal::Bool(self.rng.bool()),
            literal if !matches!(literal, Literal::Text(_)) && !self.one_in(4) => literal,
            _ => self.values[self.rng.usize(..self.values.len())].clone(),
        };
        (pattern.event, pattern.arguments.iter().enumerate().map(argument).collect())
    }
}
