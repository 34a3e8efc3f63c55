//! What rvtrace itself uses, and what it has given up to use less, at each scrape.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Unit;

use crate::allocator::PAGE;

/// The unit of the times in `/proc/PID/stat` on x86-64.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Debug)]
pub struct Usage;

impl Collector for Usage {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let (times, help) =
            (ConstCounter::new(crate::memory::sheddings()), "Times that --max-memory has shed something.");
        times.encode(encoder.encode_descriptor("memory_sheddings", help, None, times.metric_type())?)?;
        let stat = std::fs::read("/proc/self/stat").unwrap_or_default();
        let Some([user, system, pages]) = agent::numbers_in_stat(&stat, [11, 12, 21]) else { return Ok(()) };
        let seconds = ConstCounter::new((user + system) as f64 / TICKS_PER_SECOND);
        let help = "Processor time of rvtrace, without that of the probes.";
        seconds.encode(encoder.encode_descriptor("cpu", help, Some(&Unit::Seconds), seconds.metric_type())?)?;
        let (bytes, help) = (ConstGauge::new(pages * PAGE as u64), "Resident memory of rvtrace.");
        bytes.encode(encoder.encode_descriptor("resident_memory", help, Some(&Unit::Bytes), bytes.metric_type())?)
    }
}
