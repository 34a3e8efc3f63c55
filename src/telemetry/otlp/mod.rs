//! Queues violations for a collector, delivers them, and accounts for every one.

mod client;
mod record;
mod settings;

use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use futures_util::future::{Either, select};
use opentelemetry::InstrumentationScope;
use opentelemetry::logs::{Logger, LoggerProvider};
use opentelemetry_sdk::logs::{LogBatch, LogExporter, SdkLogRecord, SdkLogger, SdkLoggerProvider};
use tokio::sync::{mpsc, watch};

use super::metrics::Deliveries;
use crate::failure::Failure;
use crate::mutex::lock;
use crate::report::{Caveat, Finding, Reporter, count};
pub use settings::Url;

/// A violation that finds this many waiting is dropped. The first are kept, since they tend to cause the rest.
const QUEUE_LENGTH: usize = 1024;
const MOST_IN_REQUEST: usize = 32;
/// How long the end of a run waits for the collector.
const LAST_CHANCE: Duration = Duration::from_secs(2);

/// The side of the queue that the report's thread has.
pub struct Outbox {
    queue: mpsc::Sender<SdkLogRecord>,
    logger: SdkLogger,
    has_values: bool,
    ledger: Arc<Ledger>,
}

/// The side that tokio has.
pub struct Courier {
    queue: mpsc::Receiver<SdkLogRecord>,
    exporter: opentelemetry_otlp::LogExporter,
    ledger: Arc<Ledger>,
}

/// How delivery has gone.
struct Ledger {
    collector: String,
    counts: Deliveries,
    state: watch::Sender<State>,
    /// It is held while `counts` change, and signals when none is pending.
    settling: (Mutex<()>, Condvar),
}

#[derive(Default)]
struct State {
    /// Why the latest request that failed did, or the latest record was dropped.
    trouble: Option<String>,
    /// Whether the latest request has failed.
    is_failing: bool,
    /// How many records of the latest request the collector has turned down, while it took the others.
    rejected: u64,
    is_closing: bool,
}

pub fn open(
    url: &Url,
    program: Option<&Path>,
    has_values: bool,
    counts: &Deliveries,
) -> Result<(Outbox, Courier), Failure> {
    let (state, settling) = Default::default();
    let ledger = Arc::new(Ledger { collector: url.to_string(), counts: counts.clone(), state, settling });
    let exporter = settings::exporter(url, program, Arc::clone(&ledger))?;
    let (sender, receiver) = mpsc::channel(QUEUE_LENGTH);
    // With no processor, it only makes blank records.
    let logger = SdkLoggerProvider::builder().build().logger("rvtrace");
    let outbox = Outbox { queue: sender, logger, has_values, ledger: Arc::clone(&ledger) };
    Ok((outbox, Courier { queue: receiver, exporter, ledger }))
}

impl Outbox {
    pub fn post(&self, finding: &Finding, fingerprint: &str) {
        self.ledger.counts.pending.inc();
        match self.queue.try_reserve() {
            Ok(room) => room.send(record::of(finding, fingerprint, self.has_values, self.logger.create_log_record())),
            Err(_) => {
                let full = || format!("more than {QUEUE_LENGTH} were waiting");
                self.ledger.state.send_modify(|state| _ = state.trouble.get_or_insert_with(full));
                self.ledger.settle(0, 1);
            }
        }
    }

    /// Returns what to say of those that the collector has not got.
    pub fn close(&self) -> Option<Caveat> {
        let Ledger { collector, counts, state, settling: (mutex, settled) } = &*self.ledger;
        state.send_modify(|state| state.is_closing = true);
        let _held = settled.wait_timeout_while(lock(mutex), LAST_CHANCE, |()| counts.pending.get() > 0);
        let (pending, state) = (counts.pending.get().unsigned_abs(), state.borrow());
        let missed = counts.dropped.get() + pending;
        let cause = state.trouble.as_deref().filter(|_| state.is_failing || pending == 0);
        (missed > 0).then(|| Caveat {
            message: format!(
                "the collector at {collector} has not taken {missed} of {}: {}",
                count(missed + counts.sent.get(), "violation"),
                cause.unwrap_or("it did not answer in time"),
            ),
            help: Some("this report has them all; the URL must be that of OTLP over HTTP, often on port 4318".into()),
        })
    }
}

impl Courier {
    pub async fn deliver(mut self, reporter: Arc<Reporter>) {
        tokio::spawn(Arc::clone(&self.ledger).warn(reporter));
        let scope = InstrumentationScope::builder("rvtrace").with_version(env!("CARGO_PKG_VERSION")).build();
        let (mut records, mut state) = (Vec::new(), self.ledger.state.subscribe());
        while self.queue.recv_many(&mut records, MOST_IN_REQUEST).await > 0 {
            let batch = Vec::from_iter(records.iter().map(|record| (record, &scope)));
            let export = || self.exporter.export(LogBatch::new(&batch));
            // The end cannot wait out a long back-off, so the attempts then begin anew.
            let is_hurried = async { _ = state.wait_for(|state| state.is_closing && state.is_failing).await };
            let finished = match select(Box::pin(export()), Box::pin(is_hurried)).await {
                Either::Left((result, _)) => Some(result),
                Either::Right(_) => None,
            };
            let result = if let Some(result) = finished { result } else { export().await };
            let all = records.len() as u64;
            let dropped = if result.is_ok() { self.ledger.state.borrow().rejected.min(all) } else { all };
            self.ledger.settle(all - dropped, dropped);
            records.clear();
        }
    }
}

impl Ledger {
    fn settle(&self, sent: u64, dropped: u64) {
        let _held = lock(&self.settling.0);
        self.counts.sent.inc_by(sent);
        self.counts.dropped.inc_by(dropped);
        if self.counts.pending.dec_by((sent + dropped).cast_signed()) == (sent + dropped).cast_signed() {
            self.settling.1.notify_all();
        }
    }

    /// A service may run for months, so its first trouble is told at once.
    async fn warn(self: Arc<Self>, reporter: Arc<Reporter>) {
        let mut state = self.state.subscribe();
        let state = state.wait_for(|state| state.trouble.is_some()).await;
        if let Some(cause) = state.ok().filter(|state| !state.is_closing).and_then(|state| state.trouble.clone()) {
            let message = format!("the collector at {} is not taking violations: {cause}", self.collector);
            // The report may have to wait for its reader, and scrapes must not.
            tokio::task::spawn_blocking(move || reporter.remark(Caveat { message, help: None }));
        }
    }
}
