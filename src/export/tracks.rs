//! Writes events in Chrome's Trace Event Format, one a line. Its readers sort them by time.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::report::{for_terminal, in_json};

pub const OPENING: &str = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[";
pub const CLOSING: &str = "\n]}\n";

/// A category, and a name.
pub type Title<'a> = (&'a str, &'a str);

#[derive(Clone, Copy)]
pub enum Place {
    Run,
    Process(i32),
    /// A process and a thread.
    Thread(i32, i32),
}

#[derive(Default)]
pub struct Tracks {
    unwritten: String,
    /// How many events there have been.
    count: u64,
    /// The latest time of any, in nanoseconds as all are.
    end: u64,
}

#[derive(Serialize)]
struct Event<'a> {
    ph: char,
    cat: &'a str,
    name: String,
    pid: i32,
    tid: i32,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    /// What a mark goes across.
    #[serde(skip_serializing_if = "Option::is_none")]
    s: Option<char>,
    /// What joins the two ends of a span that is on no thread's track.
    #[serde(skip_serializing_if = "Option::is_none")]
    id2: Option<&'a Value>,
    args: &'a Value,
}

impl Tracks {
    pub fn end(&self) -> u64 {
        self.end
    }

    /// A later name replaces an earlier one.
    pub fn name(&mut self, place: Place, name: &str) {
        let kind = if let Place::Thread(..) = place { "thread_name" } else { "process_name" };
        self.push(Event::new('M', place, 0, ("__metadata", kind), &json!({ "name": for_terminal(name) })));
    }

    pub fn mark(&mut self, place: Place, time: u64, title: Title<'_>, args: &Value) {
        let scope = match place {
            Place::Run => 'g',
            Place::Process(_) => 'p',
            Place::Thread(..) => 't',
        };
        self.end = self.end.max(time);
        self.push(Event { s: Some(scope), ..Event::new('i', place, time, title, args) });
    }

    /// On the track of a thread, where any two must be nested or apart.
    pub fn span(&mut self, place: Place, (start, end): (u64, u64), title: Title<'_>, args: &Value) {
        self.end = self.end.max(end);
        self.push(Event { dur: Some(microseconds(end - start)), ..Event::new('X', place, start, title, args) });
    }

    /// On a track of its process that has its name, where it may overlap others.
    pub fn loose_span(&mut self, place: Place, (start, end): (u64, u64), title: Title<'_>, args: &Value) {
        let id = json!({ "local": format!("{:#x}", self.count) });
        self.end = self.end.max(end);
        self.push(Event { id2: Some(&id), ..Event::new('b', place, start, title, args) });
        self.push(Event { id2: Some(&id), ..Event::new('e', place, end, title, &json!({})) });
    }

    pub fn write_out(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.unwritten.as_bytes())?;
        self.unwritten.clear();
        Ok(())
    }

    fn push(&mut self, event: Event<'_>) {
        self.unwritten += if self.count == 0 { "\n" } else { ",\n" };
        self.unwritten += &in_json(serde_json::to_string(&event).expect("every key is a string"));
        self.count += 1;
    }
}

impl<'a> Event<'a> {
    fn new(ph: char, place: Place, time: u64, (cat, name): Title<'a>, args: &'a Value) -> Self {
        let (pid, tid) = match place {
            Place::Run => (0, 0),
            Place::Process(pid) => (pid, pid),
            Place::Thread(pid, tid) => (pid, tid),
        };
        Self {
            ph,
            cat,
            name: for_terminal(name),
            pid,
            tid,
            ts: microseconds(time),
            dur: None,
            s: None,
            id2: None,
            args,
        }
    }
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}
