//! The groups of benchmarks. A new one is a file with a `GROUP`, listed here.

mod attach;
mod ebpf;
mod events;
mod graphs;
mod library;
mod memory;
mod overhead;
mod programs;
mod reports;
mod shapes;
mod startup;
mod timing;
mod traces;
mod tree;

use anyhow::Result;

use super::Bench;

pub const ALL: &[Group] = &[
    shapes::GROUP,
    timing::GROUP,
    events::GROUP,
    overhead::GROUP,
    programs::GROUP,
    startup::GROUP,
    tree::GROUP,
    attach::GROUP,
    ebpf::GROUP,
    memory::GROUP,
    graphs::GROUP,
    reports::GROUP,
    library::GROUP,
    traces::GROUP,
    traces::first_order::GROUP,
    traces::grammars::GROUP,
    traces::cores::GROUP,
];

pub struct Group {
    pub name: &'static str,
    pub title: &'static str,
    /// The names of its benchmarks.
    pub benchmarks: fn() -> Result<Vec<String>>,
    /// Runs the named benchmarks and prints their tables.
    pub run: fn(&Bench, &[String]) -> Result<()>,
}
