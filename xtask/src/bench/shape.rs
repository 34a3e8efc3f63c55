//! The sizes of the programs in `xtask/shapes`, each of which loads a detector in one way.

use std::process::Command;

use super::Bench;
use super::detector::Subject;

pub struct Shape {
    pub name: &'static str,
    /// Enough to keep ThreadSanitizer busy for a second or so.
    pub operations: u64,
    /// The same for Helgrind.
    pub helgrind_operations: u64,
    /// The source says what this counts.
    pub width: u64,
    /// The most that are alive at once.
    pub threads: u64,
}

pub const ONE_LOCK: Shape =
    Shape { name: "one_lock", operations: 30_000_000, helgrind_operations: 250_000, width: 1, threads: 3 };

pub const SHORT_LIVED: Shape =
    Shape { name: "short_lived", operations: 2_000_000, helgrind_operations: 60_000, width: 100, threads: 4 };

pub const TIMED: [Shape; 5] = [
    ONE_LOCK,
    Shape { name: "nested", operations: 24_000_000, helgrind_operations: 200_000, width: 3, threads: 3 },
    Shape { name: "contention", operations: 10_000_000, helgrind_operations: 250_000, width: 2, threads: 4 },
    Shape { name: "many_locks", operations: 10_000_000, helgrind_operations: 40_000, width: 100_000, threads: 3 },
    SHORT_LIVED,
];

pub const MANY_THREADS: Shape =
    Shape { name: "many_threads", operations: 1_000_000, helgrind_operations: 0, width: 1000, threads: 1002 };

impl Shape {
    /// With no operations a shape only starts, plants its inversion and ends.
    pub fn command(&self, bench: &Bench, subject: &Subject, operations: u64) -> Command {
        let mut command = subject.command(bench);
        command.args([operations, self.width].map(|size| size.to_string()));
        command
    }
}
