//! Made-up events through the observer, to the JSON that it reports.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use agent::{
    Event, Held, Layout, LoadedModule, Lock, Misuse, Notice, Observer, Pid, Process, ProcessObserver, ThreadId, Tid,
    Totals,
};
use monitor_core::Monitor;
use probes::{LockKind, Plan, TargetId};
use serde_json::{Value, json};
use symbols::Module;
use tempfile::TempDir;

use super::*;
use crate::observer::{RunObserver, Setup};
use crate::report::Format;

const MUTEX: LockKind = LockKind(0);
const BIAS: u64 = 1 << 32;

struct Story {
    folder: TempDir,
    observer: RunObserver,
    process: Process,
    locks: Box<dyn ProcessObserver>,
}

impl Story {
    fn new(spec: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("mine.rv"), spec).unwrap();
        let spec = language::load(&[folder.path().join("mine.rv")], specs::BUNDLED).unwrap();
        let reporter = Reporter::to_file(Format::Json, &folder.path().join("report")).unwrap();
        let plan = Plan::new(&spec, Default::default()).unwrap();
        let observer = RunObserver::new(&spec, Setup::of(&spec, &plan, false), Monitor::new(&spec).unwrap(), reporter);
        let process = Process {
            pid: Pid(0),
            program: "app".into(),
            invocation: Default::default(),
            layout: Arc::default(),
            was_running: false,
        };
        let locks = observer.process_started(&process);
        Self { folder, observer, process, locks }
    }

    /// A library that has the function `latch_take`, and where the first target matched.
    fn probe(&self) -> Arc<Module> {
        let script = "echo 'void latch_take(void) {}' | cc -shared -xc - -o liblatch.so";
        assert!(Command::new("sh").args(["-c", script]).current_dir(&self.folder).status().unwrap().success());
        let path = self.folder.path().join("liblatch.so");
        let module = Arc::new(Module::open(&File::open(&path).unwrap(), &path).unwrap());
        self.observer.notice(Notice::Probed {
            module: Arc::clone(&module),
            functions: vec![(TargetId(0), 1)],
            with_rust_locks: 0,
            events: vec![],
        });
        module
    }

    fn tell(&mut self, thread: u32, event: Event) {
        self.locks.event(&self.process, ThreadId(thread), event);
    }

    fn spawn(&mut self, child: u32) {
        self.tell(0, Event::Spawned { child: ThreadId(child) });
        self.tell(child, Event::ThreadStarted { tid: Tid(100 + child as i32) });
    }

    fn nest(&mut self, thread: u32, outer: u64, inner: u64, site: u64) {
        self.tell(thread, Event::Dependency { wanted: held(inner, site), held: &[held(outer, site)], stack: &[site] });
    }

    fn end_and_join(&mut self, thread: u32) {
        self.tell(thread, Event::ThreadEnded { handle: 9, held: &[] });
        self.tell(0, Event::Joined { handle: 9 });
    }

    /// The records before the summary, and the summary.
    fn report(self, lost: u64) -> (Vec<Value>, Value) {
        self.locks.ended(&self.process, Totals::new(vec![4], lost));
        self.observer.finish();
        let text = fs::read_to_string(self.folder.path().join("report")).unwrap();
        let mut records: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let summary = records.pop().unwrap();
        (records, summary)
    }
}

fn watched() -> Story {
    let story = Story::new("import locks");
    story.probe();
    story
}

fn held(address: u64, site: u64) -> Held {
    Held { lock: Lock { address, stamp: 0, kind: MUTEX }, shared: false, site }
}

fn each(records: &[Value], field: &str) -> Value {
    records.iter().map(|record| record[field].clone()).collect()
}

#[test]
fn a_witness_keeps_its_name_long_after_its_thread_has_ended() {
    let mut story = watched();
    [1, 2].into_iter().for_each(|thread| story.spawn(thread));
    story.tell(1, Event::ThreadNamed(b"teller"));
    story.nest(1, 16, 32, 1);
    story.end_and_join(1);
    for thread in 3..10_000 {
        story.spawn(thread);
        story.end_and_join(thread);
    }
    story.nest(2, 32, 16, 2);
    let (records, summary) = story.report(0);
    assert_eq!(each(&records, "property"), json!(["lock_order"]));
    let witness = records[0]["witness"].as_array().unwrap();
    assert_eq!(each(witness, "thread_name"), json!(["teller", "teller", null, null]));
    assert_eq!([each(witness, "thread"), each(witness, "tid")], [json!([2, 2, 3, 3]), json!([101, 101, 102, 102])]);
    assert_eq!(records[0]["event_index"], 9 + 4 * 9997);
    assert_eq!([&summary["verdicts"]["lock_order"], &summary["verdicts"]["exit_locked"]], ["false", "true"]);
}

#[test]
fn joins_and_barriers_make_a_cycle_latent() {
    let mut story = watched();
    [1, 2].into_iter().for_each(|thread| story.spawn(thread));
    story.nest(1, 16, 32, 1);
    story.end_and_join(1);
    story.nest(0, 32, 16, 2);
    story.nest(0, 48, 64, 3);
    for event in [Event::Arrived { barrier: 5 }, Event::Departed { barrier: 5 }] {
        [0, 2].into_iter().for_each(|thread| story.tell(thread, event));
    }
    story.nest(2, 64, 48, 4);
    assert_eq!(each(&story.report(0).0, "reason"), json!(["ordered", "ordered"]));
}

#[test]
fn a_long_cycle_is_found_at_a_pause_or_else_at_the_end() {
    for (pauses, index) in [(true, json!([3])), (false, json!([null]))] {
        let mut story = watched();
        (0..3).for_each(|seat| story.nest(seat as u32, seat, (seat + 1) % 3, 1));
        if pauses {
            story.locks.caught_up(&story.process);
        }
        assert_eq!(each(&story.report(0).0, "event_index"), index);
    }
}

#[test]
fn misuses_name_the_holder_and_where_the_lock_was_made() {
    let mut story = watched();
    story.spawn(1);
    story.tell(0, Event::LockCreated { address: 16, kind: MUTEX, site: 0x77 });
    story.tell(1, Event::ThreadEnded { handle: 9, held: &[held(16, 1)] });
    for misuse in [Misuse::UnlockUnowned, Misuse::DestroyLocked] {
        story.tell(0, Event::Misuse { misuse, lock: held(16, 1).lock, holder: Some((ThreadId(1), 1)), stack: &[2] });
    }
    let records = story.report(0).0;
    assert_eq!(each(&records, "property"), json!(["exit_locked", "unlock_unowned", "destroy_locked"]));
    assert_eq!(each(records[1]["witness"].as_array().unwrap(), "thread"), json!([2, 1]));
    assert_eq!(records[2]["notes"], json!(["the mutex at 0x10 was created in 0x77"]));
}

#[test]
fn the_code_of_an_unloaded_library_still_has_names() {
    let mut story = Story::new("import locks");
    let module = story.probe();
    let site = BIAS + module.functions().find(|function| function.name == b"latch_take").unwrap().address.0;
    story.process.layout =
        Arc::new(Layout { modules: vec![LoadedModule { module, bias: BIAS, range: BIAS..2 * BIAS }] });
    story.nest(1, 16, 32, site);
    story.process.layout = Arc::default();
    story.nest(2, 32, 16, 2);
    assert_eq!(story.report(0).0[0]["witness"][0]["stack"][0]["function"], "latch_take");
}

#[test]
fn a_run_that_saw_nothing_or_lost_events_has_a_caveat_and_no_verdict() {
    for (story, lost, caveats, verdict) in
        [(watched(), 0, 0, "true"), (watched(), 1, 1, "unknown"), (Story::new("import locks"), 0, 1, "unknown")]
    {
        let summary = story.report(lost).1;
        assert_eq!((&summary["caveats"], &summary["verdicts"]["lock_order"]), (&json!(caveats), &json!(verdict)));
    }
}

#[test]
fn a_program_that_is_never_watched_is_told_once() {
    let story = Story::new("import locks");
    for _ in 0..3 {
        let (program, reason, help) = (Path::new("su").into(), "it is set-id".into(), "be root".into());
        story.observer.notice(Notice::Unwatched { program, is_partial: false, reason, help });
    }
    assert_eq!(each(&story.report(0).0, "message"), json!(["`su` is not watched: it is set-id"]));
}

#[test]
fn a_users_pointcut_that_matches_nothing_is_told_with_near_names() {
    let story = Story::new(
        "lock latch(l) {
            acquire = call latch_take(l) | call latch_tkae(l) | call libother:grab(l)
            release = call quite_unlike_any(l)
        }",
    );
    story.probe();
    let records = story.report(0).0;
    let message = records[0]["message"].as_str().unwrap();
    assert!(message.starts_with("`latch_tkae` at ") && message.ends_with("mine.rv:2 matched no function"), "{message}");
    let helps = [
        "did you mean `latch_take` in liblatch.so?",
        "the program loaded no file whose name starts with `libother`",
        "look for it with `rvtrace list`; if it was inlined, build with -g",
    ];
    assert_eq!(each(&records, "help"), json!(helps));
}
