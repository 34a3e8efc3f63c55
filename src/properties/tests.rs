//! Made-up batches through the observer, to the JSON that it reports.

use std::fs::{self, File};
use std::path::Path;

use agent::{Layout, Notice, Observer, Pid, Program, Thread, ThreadId};
use probes::{Obstacle, TargetId};
use serde_json::{Value, json};
use symbols::Module;
use tempfile::TempDir;

use super::*;
use crate::observer::{RunObserver, Setup};
use crate::report::Format;

const EVENTS: &str = "event open(fd: i32) = call open(fd)  event close(fd: i32) = call close(fd)\n";
const CLOSED: &str =
    "property closed { for each fd  state shut { open(fd) -> open }  pending state open { close(fd) -> shut } }";
const OPENS: &str = "property opens { assert eventually open(_) }";

struct Story {
    folder: TempDir,
    spec: Spec,
    observer: RunObserver,
    stacks: Stacks,
    batch: Batch,
    now: u64,
}

impl Story {
    /// The first process has started, and has sites for both events.
    fn new(properties: &str) -> Self {
        let mut story = Self::unstarted(properties);
        story.start(0, 0, true, false);
        story
    }

    fn unstarted(properties: &str) -> Self {
        Self::of(language::load_text("mine.rv", &format!("{EVENTS}{properties}"), &[]).unwrap(), &[])
    }

    fn of(spec: Spec, optional_specs: &[&str]) -> Self {
        let (folder, optional_specs) =
            (tempfile::tempdir().unwrap(), optional_specs.iter().map(|&it| it.into()).collect());
        let reporter = Reporter::to_file(Format::Json, &folder.path().join("report")).unwrap();
        let setup =
            Setup { judging: Options { has_times: true, ..Options::default() }, optional_specs, ..Setup::default() };
        let observer = RunObserver::new(&spec, setup, Monitor::new(&spec).unwrap(), reporter);
        let path = Path::new("/bin/true");
        let module = Arc::new(Module::open(&File::open(path).unwrap(), path).unwrap());
        let (functions, events) = (vec![(TargetId(0), 2)], vec![EventId(2), EventId(3)]);
        observer.notice(Notice::Probed { module, functions, with_rust_locks: 0, events });
        Self { folder, spec, observer, stacks: Stacks::default(), batch: Batch::default(), now: 0 }
    }

    fn start(&mut self, key: u32, pid: i32, has_sites: bool, is_copy: bool) {
        let (pid, path) = (Pid(100 + pid), if has_sites { "app" } else { "sh" }.into());
        let program = Program {
            pid,
            path,
            invocation: Default::default(),
            is_copy,
            was_running: false,
            first_thread: ThreadId(7),
        };
        self.tell(Happening::Started(ProcessKey(key), Box::new(program)));
        if has_sites {
            self.tell(Happening::Sites(ProcessKey(key), [EventId(2), EventId(3)].into()));
        }
        let thread = Thread { tid: Tid(100 + key as i32), id: ThreadId(7), name: "main".into() };
        self.tell(Happening::Thread(ProcessKey(key), Box::new(thread)));
    }

    fn tell(&mut self, what: Happening) {
        self.batch.entries.push(Entry { time: Elapsed(self.now), what });
        if self.batch.entries.len() == 1000 {
            self.deliver();
        }
    }

    fn raise(&mut self, key: u32, name: &str, fd: i64, stack: &[u64]) {
        let (event, start) = (self.spec.event_id(name).unwrap(), self.batch.values.len() as u32);
        self.batch.values.push(agent::Value::Signed(fd));
        let (stack, tid) = (self.stacks.number(&Layout::default(), stack), Tid(100 + key as i32));
        self.tell(Happening::Event { event, process: ProcessKey(key), tid, stack, values: start..start + 1 });
    }

    fn end(&mut self, key: u32) {
        self.tell(Happening::Ended(ProcessKey(key)));
    }

    fn deliver(&mut self) {
        self.observer.events(&std::mem::take(&mut self.batch), &self.stacks);
    }

    /// The records before the summary, and the summary.
    fn report(mut self) -> (Vec<Value>, Value) {
        self.deliver();
        self.observer.finish();
        let text = fs::read_to_string(self.folder.path().join("report")).unwrap();
        let mut records: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let summary = records.pop().unwrap();
        (records, summary)
    }
}

fn each(records: &[Value], pointer: &str) -> Value {
    records.iter().map(|record| record.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn a_witness_keeps_its_stack_however_old_it_is() {
    let mut story = Story::new(CLOSED);
    story.raise(0, "open", 3, &[0x10, 0x11]);
    (0..2000).for_each(|turn| story.raise(0, ["open", "close"][turn % 2], 4, &[0x20]));
    story.raise(0, "open", 5, &[0x30]);
    story.end(0);
    let (records, summary) = story.report();
    assert_eq!(each(&records, "/witness/0/stack/0/offset"), json!(["0x10", "0x30"]));
    assert_eq!(each(&records, "/witness/0/args/fd"), json!([3, 5]));
    assert_eq!(each(&records, "/witness/0/thread"), json!([null, 1]));
    assert_eq!(each(&records, "/pid"), json!([100, 100]));
    assert_eq!((&summary["events"], &summary["verdicts"]), (&json!(2002), &json!({ "closed": "false" })));
}

#[test]
fn repeats_are_counted_by_call_site_whatever_comes_between() {
    let mut story = Story::new("property none { never close(_) }");
    let mut random = fastrand::Rng::with_seed(1);
    (0..90_000).for_each(|turn| story.raise(0, "close", 3, &[0x10 + turn % 3, random.u64(..50)]));
    story.end(0);
    let (records, summary) = story.report();
    assert_eq!((records.len(), &summary["errors"]), (3, &json!(3)));
    assert_eq!(each(summary["repeats"].as_array().unwrap(), "/count"), json!([30_000, 30_000, 30_000]));
}

#[test]
fn another_call_site_anywhere_in_a_witness_is_another_report() {
    let mut story = Story::new(CLOSED);
    for (fd, first) in [(3, 0x10), (4, 0x20), (5, 0x10)] {
        story.raise(0, "open", fd, &[first]);
        story.raise(0, "open", fd, &[0x30]);
    }
    story.end(0);
    assert_eq!(each(&story.report().0, "/bindings/fd"), json!([3, 4]));
}

#[test]
fn a_deadline_fires_at_a_tick() {
    let mut story =
        Story::new("property soon { for each fd  assert always (open(fd) implies eventually[0, 1s] close(fd)) }");
    story.raise(0, "open", 3, &[0x10]);
    story.now = 1_000_000_001;
    story.tell(Happening::Tick);
    assert_eq!(each(&story.report().0, "/event_index"), json!([2]));
}

#[test]
fn a_loss_at_no_known_place_silences_only_its_own_process() {
    for (leaks, pids, verdict) in [(true, json!([101]), "false"), (false, json!([]), "unknown")] {
        let mut story = Story::new(CLOSED);
        story.start(1, 1, true, true);
        story.raise(0, "open", 3, &[0x10]);
        story.tell(Happening::Lost(ProcessKey(0)));
        (0..3).for_each(|_| story.raise(0, "close", 4, &[0x20]));
        leaks.then(|| story.raise(1, "open", 3, &[0x10]));
        [0, 1].into_iter().for_each(|key| story.end(key));
        let (records, summary) = story.report();
        assert_eq!((each(&records, "/pid"), &summary["verdicts"]["closed"]), (pids, &json!(verdict)));
    }
}

#[test]
fn judging_goes_on_after_a_gap() {
    let mut story = Story::new(CLOSED);
    story.raise(0, "open", 3, &[0x10]);
    story.tell(Happening::Gap(ProcessKey(0)));
    [4, 5, 5].into_iter().for_each(|fd| story.raise(0, "close", fd, &[0x20]));
    story.raise(0, "open", 6, &[0x10]);
    story.end(0);
    assert_eq!(each(&story.report().0, "/bindings/fd"), json!([5, 6]));
}

#[test]
fn a_process_that_was_running_has_no_startup_and_owes_nothing_if_it_goes_on() {
    let mut story = Story::unstarted(&format!("{CLOSED} {OPENS} property first {{ never startup; close(_) }}"));
    let program = Program {
        pid: Pid(100),
        path: "app".into(),
        invocation: Default::default(),
        is_copy: false,
        was_running: true,
        first_thread: ThreadId(7),
    };
    story.tell(Happening::Started(ProcessKey(0), Box::new(program)));
    ["close", "open"].into_iter().for_each(|event| story.raise(0, event, 3, &[0x10]));
    story.tell(Happening::Gap(ProcessKey(0)));
    story.end(0);
    let (records, summary) = story.report();
    assert!(records.is_empty(), "{records:?}");
    assert_eq!(summary["verdicts"], json!({ "closed": "unknown", "opens": "unknown", "first": "unknown" }));
}

#[test]
fn an_unprobed_event_silences_only_its_own_properties() {
    let mut story = Story::new(&format!("{CLOSED} {OPENS}"));
    for number in 0..5000 {
        let (module, function, reason) = ("lib.so".into(), format!("f{number}"), Obstacle::NoRoom);
        story.observer.notice(Notice::Unprobed { module, function, reason, events: vec![EventId(3)] });
    }
    story.raise(0, "open", 3, &[0x10]);
    story.end(0);
    let (records, summary) = story.report();
    assert_eq!(each(&records, "/type"), json!(["caveat"]));
    assert!(records[0]["help"].as_str().unwrap().contains("so `closed` cannot be judged"));
    assert_eq!(summary["verdicts"], json!({ "closed": "unknown", "opens": "true" }));
    assert_eq!(summary["unprobed"], json!({ "there is no room for a jump": 5000 }));
}

#[test]
fn only_a_program_with_sites_that_has_ended_owes_anything() {
    let mut story = Story::unstarted(OPENS);
    // A shell, its forked copy, and the program that this becomes.
    story.start(0, 0, false, false);
    story.start(1, 1, false, true);
    story.end(1);
    story.start(2, 1, true, false);
    // A copy of that, and a program that outlives the run.
    story.start(3, 2, true, true);
    story.end(3);
    story.start(4, 2, true, false);
    [2, 0].into_iter().for_each(|key| story.end(key));
    assert_eq!(each(&story.report().0, "/pid"), json!([101]));
}

#[test]
fn a_program_still_owes_an_event_whose_code_it_has_unloaded() {
    let mut story = Story::new(OPENS);
    story.tell(Happening::Sites(ProcessKey(0), [].into()));
    story.end(0);
    assert_eq!(each(&story.report().0, "/pid"), json!([100]));
}

#[test]
fn a_property_across_processes_has_stacks_at_the_end() {
    let mut story = Story::new(&CLOSED.replace("for each fd", "for each fd across processes"));
    story.start(1, 1, true, true);
    [3, 4].into_iter().for_each(|fd| story.raise(0, "open", fd, &[0x10 + fd as u64]));
    story.raise(1, "close", 3, &[0x20]);
    [0, 1].into_iter().for_each(|key| story.end(key));
    assert_eq!(each(&story.report().0, "/witness/0/stack/0/offset"), json!(["0x14"]));
}

#[test]
fn a_bundled_property_without_sites_is_named_unless_it_is_optional() {
    let (files, db) =
        (format!("{EVENTS}{CLOSED}"), "event asks() = call libdb:ask()  property db { assert eventually asks() }");
    for (optional, verdicts, inapplicable, picked) in [
        (&[][..], json!({ "closed": "true", "db": "unknown" }), json!(["db"]), json!(null)),
        (&["files.rv", "db.rv"], json!({ "closed": "true" }), json!([]), json!(["files"])),
    ] {
        let mut story =
            Story::of(language::load(&["files", "db"], &[("files", &files), ("db", db)]).unwrap(), optional);
        story.start(0, 0, true, false);
        story.end(0);
        let (records, summary) = story.report();
        assert!(records.is_empty());
        assert_eq!(
            [&summary["verdicts"], &summary["inapplicable"], &summary["specs"]],
            [&verdicts, &inapplicable, &picked]
        );
    }
}
