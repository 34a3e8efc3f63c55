//! What rvtrace itself uses, and what it has given up to use less, at each scrape.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Unit;

/// The units of `/proc/PID/stat` on x86-64.
const TICKS_PER_SECOND: f64 = 100.0;
const PAGE: u64 = 4096;

#[derive(Debug)]
pub struct Usage;

impl Collector for Usage {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let (times, help) =
            (ConstCounter::new(crate::memory::sheddings()), "Times that --max-memory has shed something.");
        times.encode(encoder.encode_descriptor("memory_sheddings", help, None, times.metric_type())?)?;
        let Some([user, system, pages]) = read() else { return Ok(()) };
        let seconds = ConstCounter::new((user + system) as f64 / TICKS_PER_SECOND);
        let help = "Processor time of rvtrace, without that of the probes.";
        seconds.encode(encoder.encode_descriptor("cpu", help, Some(&Unit::Seconds), seconds.metric_type())?)?;
        let (bytes, help) = (ConstGauge::new(pages * PAGE), "Resident memory of rvtrace.");
        bytes.encode(encoder.encode_descriptor("resident_memory", help, Some(&Unit::Bytes), bytes.metric_type())?)
    }
}

fn read() -> Option<[u64; 3]> {
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    let fields = Vec::from_iter(stat.rsplit_once(") ")?.1.split(' '));
    // As proc(5) numbers them, where the name is the second.
    let field = |number: usize| fields.get(number - 3)?.parse().ok();
    Some([field(14)?, field(15)?, field(24)?])
}
