//! Keeps rvtrace's private resident memory within `--max-memory`.
//!
//! The limit is the process's, as its allocator is. Each holder of memory looks after itself, on its own thread, by one
//! rule: it sheds once what is left would not let it double. So the costliest sheds first, with nobody to tell it.

mod dwarf;
mod gauge;
mod graph;
mod ledger;
mod monitor;
mod size;

use std::sync::OnceLock;

pub use dwarf::DwarfAllowance;
pub use gauge::{Meter, sample, spare};
pub use graph::{CYCLE_IS_MISSED, GraphKeeper};
pub use ledger::{Part, add_to, caveats_beside_locks, last_look, lines, note, sheddings, tell};
pub use monitor::MonitorKeeper;
use size::Size;

use crate::allocator;
use crate::failure::Failure;

/// What any run needs for its threads, queues and reports, with some room to check in.
const LEAST: usize = 16 << 20;
/// Finding the sites of events reads the code and the debug information of each library.
const LEAST_WITH_POINTCUTS: usize = 24 << 20;
/// Less is not worth what would be lost with it.
pub const LEAST_SHED: usize = 128 << 10;

static BUDGET: OnceLock<Budget> = OnceLock::new();

struct Budget {
    limit: usize,
    gauge: gauge::Gauge,
    ledger: std::sync::Mutex<ledger::Ledger>,
}

/// How much memory rvtrace may use.
#[derive(Debug, Default, clap::Args)]
pub struct MemoryLimit {
    /// Keep rvtrace's own memory under this size, such as 64M, by forgetting what costs most
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true)]
    max_memory: Option<Size>,
}

impl MemoryLimit {
    /// It comes once the spec has been compiled, since that stays in memory.
    pub fn impose(&self, has_pointcuts: bool) -> Result<(), Failure> {
        let Some(Size(limit)) = self.max_memory else { return Ok(()) };
        allocator::be_frugal();
        let gauge = gauge::Gauge::open().map_err(|cause| Failure::Refused {
            message: format!("--max-memory cannot measure rvtrace's memory in /proc/self/statm: {cause}"),
            help: "mount /proc, or leave out --max-memory".into(),
        })?;
        // A property that is shed is compiled again, and its late form beside it.
        let needed = 3 * gauge.read();
        let floor = if has_pointcuts { LEAST_WITH_POINTCUTS } else { LEAST };
        if limit < floor.max(needed) {
            // The next run may start with a few more pages.
            let least = Size(floor.max((needed + needed / 16).next_multiple_of(1 << 20)));
            return Err(Failure::Refused {
                message: format!("a limit of {} is too small to check this spec in", Size(limit)),
                help: format!("the least that will do is --max-memory {}M", least.0 >> 20),
            });
        }
        BUDGET.get_or_init(|| Budget { limit, gauge, ledger: Default::default() });
        Ok(())
    }
}

/// One part in so many of the limit, or the `usual` size if that is less or there is no limit.
pub fn share(parts: usize, usual: usize) -> usize {
    BUDGET.get().map_or(usual, |budget| usual.min(budget.limit / parts))
}

pub fn is_limited() -> bool {
    BUDGET.get().is_some()
}
