//! Tells other systems of a run: Prometheus scrapes its counts, and an OpenTelemetry collector gets its violations.
//!
//! The threads of a run only add to counters and to a queue that never makes them wait. One thread does the rest.

mod endpoint;
mod metrics;
mod otlp;
mod usage;

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use clap::Args;
use language::spec::Spec;
use monitor_core::Kind;

use crate::cli::Reporting;
use crate::failure::Failure;
use crate::mutex::lock;
use crate::report::{Caveat, Finding, Form, Format, Output, Printer, Reporter};
use crate::triage::{Identity, Standing};
use endpoint::{Address, Endpoint};
pub use metrics::{Metrics, Running};
use otlp::{Courier, Outbox, Url};

/// Whom else a run tells.
#[derive(Debug, Args)]
pub struct Monitoring {
    /// Serve Prometheus metrics at /metrics; a bare port is on 127.0.0.1, and 0 is any free one
    #[arg(long, value_name = "[HOST:]PORT")]
    metrics: Option<Address>,
    /// Send each new violation to this OpenTelemetry collector over OTLP/HTTP, as in http://localhost:4318
    #[arg(long, value_name = "URL", value_hint = clap::ValueHint::Url)]
    otlp: Option<Url>,
    /// Send the collector the program's data too: arguments, bindings, thread names and command lines
    #[arg(long, requires = "otlp")]
    otlp_values: bool,
}

pub struct Telemetry {
    pub metrics: Metrics,
    outbox: Option<Outbox>,
    /// Until the thread takes it.
    work: Mutex<Option<(Option<Endpoint>, Option<Courier>)>>,
}

impl Monitoring {
    /// `None` if nothing is asked for. It starts no thread, and its socket is closed on `exec`.
    pub fn open(
        &self,
        spec: &Spec,
        program: Option<&Path>,
        reporting: &Reporting,
        is_for_service: bool,
    ) -> Result<Option<Arc<Telemetry>>, Failure> {
        if self.metrics.is_none() && self.otlp.is_none() {
            return Ok(None);
        }
        let metrics = Metrics::new(spec);
        let otlp = self.otlp.as_ref().map(|url| otlp::open(url, program, self.otlp_values, &metrics.deliveries));
        let (outbox, courier) = otlp.transpose()?.unzip();
        let endpoint = self
            .metrics
            .as_ref()
            .map(|address| Endpoint::bind(address, metrics.registry(), is_for_service))
            .transpose()?;
        if let Some(message) = endpoint.as_ref().and_then(Endpoint::news) {
            announce(&Caveat { message, help: None }, reporting)
                .map_err(|cause| reporting.unwritable("standard error", cause))?;
        }
        Ok(Some(Arc::new(Telemetry { metrics, outbox, work: Mutex::new(Some((endpoint, courier))) })))
    }
}

/// It goes to standard error, since a report may be written only at the end.
fn announce(remark: &Caveat, reporting: &Reporting) -> io::Result<()> {
    let is_json = reporting.format == Form::Json && reporting.output.is_none();
    let mut printer =
        Printer::new(if is_json { Format::Json } else { Format::Text }, Output::open(None, io::stderr())?);
    printer.remark(remark);
    printer.flush();
    Ok(())
}

impl Telemetry {
    /// Starts the thread, once. Call it on a thread of the agent's, so that it inherits the blocked signals.
    pub fn start(&self, reporter: &Arc<Reporter>) {
        let Some((endpoint, courier)) = lock(&self.work).take() else { return };
        let own_reporter = Arc::clone(reporter);
        let run = move |runtime: tokio::runtime::Runtime| {
            runtime.block_on(async {
                let _serving = endpoint.map(|endpoint| tokio::spawn(endpoint.serve()));
                let _delivering = courier.map(|courier| tokio::spawn(courier.deliver(own_reporter)));
                // Nothing waits for it, so no peer can hold up the end.
                std::future::pending::<()>().await;
            });
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let builder = std::thread::Builder::new().name("telemetry".into());
        if let Err(cause) = runtime.and_then(|runtime| builder.spawn(move || run(runtime))) {
            reporter.remark(Caveat { message: format!("cannot start --metrics or --otlp: {cause}"), help: None });
        }
    }

    pub fn finding(&self, finding: &Finding, identity: &Identity) {
        if finding.extra.kind == Kind::Matched {
            return;
        }
        self.metrics.finding(finding, &identity.standing);
        if let (Some(outbox), Standing::New) = (&self.outbox, &identity.standing) {
            outbox.post(finding, &identity.fingerprint);
        }
    }

    /// Gives the collector a moment to take the last violations, and says so if it has missed any.
    pub fn finish(&self) -> Option<Caveat> {
        self.outbox.as_ref()?.close()
    }
}
