//! Development tasks of rvtrace.

mod bench;
mod build;
mod compare;
mod demo;
mod dist;
mod fuzz;
mod soak;
mod vm;

use clap::Parser;

/// Development tasks of rvtrace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build rvtrace and let it find the bug in examples/bank.c
    Demo,
    /// Pack rvtrace as a tarball and a Debian package, in target/dist
    Dist(dist::Options),
    /// Measure what rvtrace costs, beside ThreadSanitizer, Helgrind, uftrace, awk and Reelay
    Bench(bench::Options),
    /// Keep memcached loaded under rvtrace for 20 minutes, and show its throughput and the memory in use
    Soak(soak::Options),
    /// Run rvtrace, ThreadSanitizer and Helgrind on the lock cases, and write the tables of docs/comparison.md
    Compare(compare::Options),
    /// Give rvtrace damaged files, and keep those that make it crash, hang or run out of memory
    Fuzz(fuzz::Options),
    /// Boot Debian's kernel under QEMU, and run the tests of tests/vm there
    Vm(vm::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(),
        Task::Dist(options) => dist::run(options),
        Task::Bench(options) => bench::run(options),
        Task::Soak(options) => soak::run(options),
        Task::Compare(options) => compare::run(options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Vm(options) => vm::run(&options),
    }
}
