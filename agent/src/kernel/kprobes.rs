//! Which functions the kernel lets a kprobe be on.

use std::fs;
use std::ops::Range;

use foldhash::HashSet;

use super::kallsyms::{Symbol, Symbols};

/// The sections that the kernel keeps kprobes out of (`populate_kprobe_blacklist`).
const SECTIONS: [&str; 4] = ["entry", "noinstr", "kprobes", "cpuidle"];
/// `NOKPROBE_SYMBOL(f)` makes a variable of this prefix.
const MARKED: &str = "_kbl_addr_";
/// The kernel refuses a kprobe on a `notrace` function too, and only this tells which those are.
const TRACEABLE: [&str; 2] =
    ["/sys/kernel/tracing/available_filter_functions", "/sys/kernel/debug/tracing/available_filter_functions"];

pub struct Kprobes<'a> {
    /// The kernel's own code, without that which it frees after booting.
    text: Range<u64>,
    forbidden: Vec<Range<u64>>,
    marked: HashSet<&'a str>,
    traceable: Option<HashSet<&'a str>>,
}

/// The list of the functions that ftrace knows, if this user may read it. That takes the kernel a while.
pub fn traceable() -> Option<String> {
    TRACEABLE.iter().find_map(|path| fs::read_to_string(path).ok())
}

impl<'a> Kprobes<'a> {
    pub fn new(symbols: &Symbols<'a>, traceable: Option<&'a str>) -> Self {
        let between = |start: &str, end: &str| Some(symbols.address_of(start)?..symbols.address_of(end)?);
        let section = |name| between(&format!("__{name}_text_start"), &format!("__{name}_text_end"));
        Self {
            text: between("_stext", "_etext").unwrap_or(0..u64::MAX),
            forbidden: SECTIONS.into_iter().filter_map(section).collect(),
            marked: symbols.all.iter().filter_map(|symbol| symbol.name.strip_prefix(MARKED)).collect(),
            traceable: traceable.map(|list| list.lines().filter_map(|line| line.split(' ').next()).collect()),
        }
    }

    pub fn allow(&self, function: &Symbol) -> bool {
        let start = function.extent.start;
        (function.owner.is_some() || self.text.contains(&start))
            && !self.forbidden.iter().any(|section| section.contains(&start))
            && !self.marked.contains(function.name)
            && self.traceable.as_ref().is_none_or(|traceable| traceable.contains(function.name))
    }
}
