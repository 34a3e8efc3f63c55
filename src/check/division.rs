//! The options that divide a check among machines and threads.

use std::fs::File;
use std::thread;

use monitor_core::shard::Shard;

const MOST_SHARDS: u32 = 1_000_000;
/// One thread parses, and cannot keep more busy.
const USUAL_MOST_JOBS: usize = 8;
/// A shorter file is not worth compiling the spec again.
const FEWEST_BYTES: u64 = 256 << 10;

#[derive(Debug, Default, clap::Args)]
pub struct Division {
    /// Judge only the Kth of N parts of the slices, such as 2/8; `rvtrace report` merges the JSON reports of all N
    #[arg(long, value_name = "K/N", value_parser = shard)]
    #[arg(conflicts_with_all = ["events", "model", "sampled", "save_graph", "max_memory"])]
    pub shard: Option<Shard>,
    /// Judge on so many threads, if the spec gains from that; the default is one for each core, up to 8
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    jobs: Option<u32>,
}

impl Division {
    /// How many threads to judge a trace on, if its spec gains from them.
    pub fn jobs(&self, trace: &File) -> u32 {
        let is_short = trace.metadata().is_ok_and(|file| file.is_file() && file.len() < FEWEST_BYTES);
        let cores = || thread::available_parallelism().map_or(1, |cores| cores.get().min(USUAL_MOST_JOBS) as u32);
        self.jobs.unwrap_or_else(|| if is_short { 1 } else { cores() })
    }
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
    match numbers {
        None => Err("write which shard it is and how many there are, such as 2/8".into()),
        Some((_, count)) if !(1..=MOST_SHARDS).contains(&count) => {
            Err(format!("there may be from 1 to {MOST_SHARDS} shards"))
        }
        Some((number, count)) => Shard::new(number, count)
            .ok_or_else(|| format!("the shards are numbered from 1/{count} to {count}/{count}")),
    }
}
