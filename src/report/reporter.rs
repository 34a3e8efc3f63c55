//! Takes findings from the threads that drain events, and reports them on a thread of its own.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use agent::{Invocation, Layout};
use foldhash::HashSet;
use monitor_core::Sites;

use super::finding::Finding;
use super::locks::LockFindings;
use super::printer::Printer;
use super::profile::{Profile, Sample};
use super::properties::{self, LiveViolation, Shown};
use super::repeats::RawRepeats;
use super::resolver::{Resolver, STACK_SIZE};
use super::{Caveat, Deed, Format, LockFinding, Outcome, RaceFinding, Showing, Summary, Suspect, Trial};
use crate::locks::classes::{Judge, Said, Settings, Task};
use crate::memory;
use crate::mutex::lock;
use crate::spool::Backlog;

/// A sender waits when this many are queued, so memory is bounded and nothing is lost.
const QUEUE_LENGTH: usize = 256;
/// With this many bytes unread, a report is backed up. Findings are few, since repeats are only counted.
const MOST_UNREAD: usize = 4 << 20;

/// Owns the output. Its thread starts with the first finding or caveat, so it can be made before a launch.
pub struct Reporter {
    format: Format,
    intake: Mutex<Intake>,
    printer: Arc<Mutex<Printer>>,
    backlog: Option<Backlog>,
    class_settings: Mutex<Settings>,
}

#[derive(Default)]
struct Intake {
    findings: RawRepeats,
    caveats: HashSet<Caveat>,
    worker: Worker,
}

#[derive(Default)]
enum Worker {
    #[default]
    Unstarted,
    Running(SyncSender<Message>, JoinHandle<()>),
    Finished,
}

enum Message {
    Lock(LockFinding),
    Classes(Task),
    Violation(Box<LiveViolation>),
    Race(Box<RaceFinding>),
    Repeats(Vec<(Sites, u64)>),
    Lines(String),
    Caveat(Caveat),
    Remark(Caveat),
    Deed(Box<Deed>),
    /// It is dropped once all before it has been written.
    Marker(SyncSender<()>),
    Suspects(SyncSender<Vec<Suspect>>),
    Trial(Box<(Suspect, Trial)>),
    BeginProfile(Duration),
    Samples(Arc<Layout>, Vec<Sample>),
}

impl Reporter {
    pub fn new(mut printer: Printer) -> Self {
        let (format, intake) = (printer.format(), Mutex::default());
        let class_settings = Mutex::new(Settings { graph: printer.background.graph_of_run(), ..Settings::default() });
        Self { format, intake, class_settings, backlog: printer.backlog(), printer: Arc::new(Mutex::new(printer)) }
    }

    #[cfg(test)]
    pub fn to_file(format: Format, path: &std::path::Path) -> io::Result<Self> {
        Ok(Self::new(Printer::new(format, super::Output::open(Some(path), io::stderr())?)))
    }

    /// Whether the reader of a spooled report is so far behind that it must be sent no more [`Self::lines`].
    pub fn is_backed_up(&self) -> bool {
        self.backlog.as_ref().is_some_and(|backlog| backlog.bytes() >= memory::share(16, MOST_UNREAD))
    }

    /// Queues a finding, which is dropped if it repeats an earlier one.
    pub fn lock_finding(&self, finding: LockFinding) {
        let mut intake = lock(&self.intake);
        if intake.findings.is_new(&finding) {
            self.send(&mut intake.worker, Message::Lock(finding));
        }
    }

    /// They are read as its thread starts.
    pub fn class_settings(&self) -> MutexGuard<'_, Settings> {
        lock(&self.class_settings)
    }

    /// Queues work on lock classes, which needs the names that only its thread has.
    pub fn classes(&self, task: Task) {
        self.queue(Message::Classes(task));
    }

    /// Queues a violation, which is only counted if it repeats an earlier one.
    pub fn violation(&self, violation: LiveViolation) {
        self.queue(Message::Violation(Box::new(violation)));
    }

    /// Queues a race, which is dropped if it repeats an earlier one.
    pub fn race(&self, finding: RaceFinding) {
        self.queue(Message::Race(Box::new(finding)));
    }

    /// Queues the monitor's counts for the violations that were queued since the last call.
    pub fn repeats(&self, repeats: Vec<(Sites, u64)>) {
        self.queue(Message::Repeats(repeats));
    }

    /// Queues whole lines that are in the report's format.
    pub fn lines(&self, lines: String) {
        self.queue(Message::Lines(lines));
    }

    /// Queues something that takes nothing from the verdicts.
    pub fn remark(&self, remark: Caveat) {
        self.queue(Message::Remark(remark));
    }

    /// Queues what has come of a reaction.
    pub fn deed(&self, deed: Deed) {
        self.queue(Message::Deed(Box::new(deed)));
    }

    /// Waits until all that is queued has been written.
    pub fn catch_up(&self) {
        let (marker, dropped) = mpsc::sync_channel(0);
        self.queue(Message::Marker(marker));
        _ = dropped.recv();
    }

    /// Has the report end with a profile of the waits and holds that are longer than this.
    pub fn begin_profile(&self, least: Duration) {
        self.queue(Message::BeginProfile(least));
    }

    /// Queues a part of the profile, with what resolves its addresses.
    pub fn samples(&self, layout: Arc<Layout>, samples: Vec<Sample>) {
        self.queue(Message::Samples(layout, samples));
    }

    /// The cycles that have been reported as errors, once all that is queued has been written.
    pub fn suspects(&self) -> Vec<Suspect> {
        let (sender, answer) = mpsc::sync_channel(1);
        self.queue(Message::Suspects(sender));
        answer.recv().unwrap_or_default()
    }

    /// Queues what came of trying to make one of those deadlock.
    pub fn trial(&self, suspect: Suspect, trial: Trial) {
        self.queue(Message::Trial(Box::new((suspect, trial))));
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Queues a caveat.
    pub fn caveat(&self, caveat: Caveat) {
        let mut intake = lock(&self.intake);
        if intake.caveats.insert(caveat.clone()) {
            self.send(&mut intake.worker, Message::Caveat(caveat));
        }
    }

    /// Writes all that is queued, then the summary. Anything sent later is ignored.
    pub fn finish(&self, summary: &Summary) -> Outcome {
        self.drain();
        lock(&self.printer).finish(summary)
    }

    /// As [`Self::finish`], with no summary.
    pub fn abandon(&self) {
        self.drain();
        lock(&self.printer).abandon();
    }

    /// Ends the report of a run that could not begin.
    pub fn withdraw(&self) {
        self.drain();
        lock(&self.printer).withdraw();
    }

    fn drain(&self) {
        let worker = std::mem::replace(&mut lock(&self.intake).worker, Worker::Finished);
        if let Worker::Running(queue, thread) = worker {
            drop(queue);
            if thread.join().is_err() {
                lock(&self.printer).fail(io::Error::other("the thread that writes it crashed"));
            }
        }
    }

    fn queue(&self, message: Message) {
        self.send(&mut lock(&self.intake).worker, message);
    }

    fn send(&self, worker: &mut Worker, message: Message) {
        if let Worker::Unstarted = worker {
            *worker = self.start().unwrap_or_else(|error| {
                lock(&self.printer).fail(error);
                Worker::Finished
            });
        }
        if let Worker::Running(queue, _) = worker {
            // This fails only if the thread has crashed, which `finish` tells.
            _ = queue.send(message);
        }
    }

    fn start(&self) -> io::Result<Worker> {
        let (queue, messages) = mpsc::sync_channel(QUEUE_LENGTH);
        let (printer, settings) = (Arc::clone(&self.printer), self.class_settings().clone());
        let builder = thread::Builder::new().name("report".into()).stack_size(STACK_SIZE);
        Ok(Worker::Running(queue, builder.spawn(move || report(messages, &printer, settings))?))
    }
}

fn report(messages: Receiver<Message>, printer: &Mutex<Printer>, settings: Settings) {
    let (mut locks, mut shown, mut resolver) = (LockFindings::default(), Shown::default(), Resolver::default());
    let print = |showing: Showing, invocations: &[Invocation]| lock(printer).showing(showing, invocations);
    let mut profile = Profile::default();
    let mut classes = Judge::new(settings);
    let mut suspects = Vec::new();
    for message in messages {
        match message {
            Message::Lock(raw) => {
                let showing = locks.explain(&raw, &mut resolver);
                let suspect = Suspect::of(&raw, &showing.finding);
                let is_new = print(showing, &raw.invocations);
                // A rerun of a cycle that is not new would fail the run with its deadlock.
                suspects.extend(suspect.filter(|_| is_new));
            }
            Message::Suspects(answer) => _ = answer.send(std::mem::take(&mut suspects)),
            Message::Trial(tried) => {
                if let Trial::Confirmed { deadlock, .. } = &tried.1 {
                    let notes = vec!["this was a rerun, in which rvtrace delayed the threads".into()];
                    // It is shown even if the first run had it too.
                    let showing = LockFindings::default().explain(deadlock, &mut resolver);
                    print(showing.map(|finding| Finding { notes, ..finding }), &deadlock.invocations);
                }
                lock(printer).trial(&tried.0, &tried.1);
            }
            Message::Classes(task) => classes.work(task, &mut resolver).into_iter().for_each(|said| match said {
                Said::Finding(showing, invocation) => _ = print(*showing, &[invocation]),
                Said::Caveat(caveat) => lock(printer).caveat(&caveat),
                Said::Remark(remark) => lock(printer).remark(&remark),
            }),
            Message::Violation(mut live) => {
                let invocations = std::mem::take(&mut live.invocations);
                print(properties::explain(*live, &mut resolver, &mut shown), &invocations);
            }
            Message::Race(raw) => {
                let invocation = raw.invocation.clone();
                print(locks.explain_race(*raw, &mut resolver), &[invocation]);
            }
            Message::Repeats(repeats) => shown.add(repeats),
            Message::Lines(lines) => lock(printer).write(&lines),
            Message::Remark(remark) => lock(printer).remark(&remark),
            Message::Deed(deed) => lock(printer).deed(&deed),
            Message::Marker(marker) => drop(marker),
            Message::Caveat(caveat) => lock(printer).caveat(&caveat),
            Message::BeginProfile(least) => profile.least = Some(least),
            Message::Samples(layout, samples) => profile.add(&layout, samples, &mut resolver),
        }
        memory::tell(|caveat| lock(printer).caveat(&caveat));
        lock(printer).flush();
    }
    lock(printer).list_commands();
    lock(printer).profile(profile);
    lock(printer).set_repeated(shown.repeated());
}
