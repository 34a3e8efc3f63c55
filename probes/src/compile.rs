//! Makes the probes of one module. That is done once, whichever processes load it.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::inline::{LateProbe, Linked, Moved, Trampolines};
use crate::x86_64::Disassembly;
use crate::{
    Backend, BarrierNames, Deallocators, EventId, Found, Moment, Obstacle, Plan, RustNames, TargetId, Types, bpf, sites,
};

/// The code of a module. Addresses are as its file has them.
pub trait Text {
    /// The bytes from an address to the end of its segment.
    fn bytes_from(&self, address: u64) -> &[u8];
    /// The executable segments.
    fn segments(&self) -> Vec<Range<u64>>;
    /// Code around an address that can be decoded from its first byte on; usually a function.
    fn region(&self, address: u64) -> Option<Range<u64>>;
    /// Where the unwinder may jump into the region around an address.
    fn landing_pads(&self, address: u64) -> Vec<u64>;
    /// Whether call frame information or a symbol says that there is a function at an address.
    fn is_described(&self, address: u64) -> bool;
    /// Whether the function is known to have more than its return address on the stack at an instruction.
    fn has_frame(&self, address: u64) -> bool;
    /// The register, by its number in DWARF, and the offset from it at which an instruction finds its return address.
    fn return_address_slot(&self, address: u64) -> Option<(u16, i32)>;
    /// The module's own code that the loader makes a word of its data point at.
    fn code_behind(&self, slot: u64) -> Option<u64>;
}

/// A C library whose locks the runtime can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CLibrary {
    /// The GNU C library.
    Glibc,
    /// musl.
    Musl,
}

/// What to probe in a module.
#[derive(Debug, Default)]
pub struct Request {
    /// The functions and variables that the targets match.
    pub found: Vec<Found>,
    /// The targets that a user's spec expects in this module or in none.
    pub expected: BTreeSet<TargetId>,
    /// The C library whose types the module uses.
    pub c_library: Option<CLibrary>,
    /// Whether it is a program that has its libraries linked in, and so calls them from outside.
    pub is_static: bool,
    /// Whether it is the kernel, which probes functions, returns and system calls by name.
    pub is_kernel: bool,
    /// The function that a loader calls when it has mapped or unmapped a library.
    pub loader_hook: Option<u64>,
    /// Whether a probe may run before the module's own system calls.
    pub has_room_on_stacks: bool,
    /// Whether to follow the threads and processes that those start and end.
    pub follows_system_calls: bool,
    /// A function that makes any system call that it is asked to.
    pub any_system_call: Option<u64>,
    /// For a module that has Rust code, if the plan has Rust's locks.
    pub rust: Option<RustNames>,
    /// For a module that may use C++'s barriers, if the plan has barriers.
    pub barriers: Option<BarrierNames>,
    /// For a module that defines `operator delete`, if [that ends locks](Plan::follows_deletes).
    pub deallocators: Option<Deallocators>,
}

/// Something that was asked for and is not probed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    /// The function, variable or system call.
    pub name: String,
    /// Why.
    pub obstacle: Obstacle,
    /// The events that miss something. A block has none.
    pub events: BTreeSet<EventId>,
}

/// A place at which a probe runs.
#[derive(Clone, Debug)]
pub struct Probed {
    /// What it serves, as an index into [`Compiled::found`].
    pub found: usize,
    /// When.
    pub moment: Moment,
    /// The instruction, or the variable.
    pub address: u64,
    /// How the probe gets control.
    pub way: Way,
}

/// How a probe gets control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// By a jump in the place of some instructions.
    Jump,
    /// By a trap in the place of one.
    Breakpoint,
    /// By a debug register.
    Watchpoint,
    /// By one of the kernel's own means, to an eBPF program.
    Ebpf,
}

/// The probes of one module.
pub struct Compiled {
    /// What was found, with the versions of each IFUNC in its place, and the system calls.
    pub found: Vec<Found>,
    /// Where the probes are.
    pub probed: Vec<Probed>,
    /// The variables that take two debug registers, and not one.
    pub doubly_watched: BTreeSet<u64>,
    /// How many functions have probes on the instructions of Rust's locks.
    pub with_rust_locks: usize,
    /// The events that they can raise.
    pub events: BTreeSet<EventId>,
    /// What could not be probed. The rest of a `lock` block is left out too: half a story gives false verdicts.
    pub refusals: Vec<Refusal>,
    /// Whether the runtime hears of each of its system calls that can make a page unreadable.
    pub sees_unmapping: bool,
    /// What the eBPF back end makes its programs of. The others have trampolines.
    pub bpf: bpf::Probes,
    trampolines: Trampolines,
}

/// Generates the probes of a module.
pub fn compile(plan: &Plan, text: &dyn Text, types: &dyn Types, request: &Request) -> Compiled {
    let mut code = Disassembly::new(text);
    let found = sites::expand(plan, &code, request);
    // Only C libraries have lock functions that were written in assembly.
    let is_compiled =
        |found: &&Found| plan.is_bundled(found.target) && !plan.targets()[found.target.0].is_in_c_library();
    code.compiled = found.iter().filter(is_compiled).map(|found| found.address).collect();
    let finder = sites::Finder::new(plan, &code, types, request, &found);
    let (mut left_out, mut refusals) = (BTreeSet::new(), Vec::new());
    let is_ebpf = plan.backend() == Backend::Ebpf;
    let lower = |sites| match is_ebpf {
        true => Ok((Trampolines::default(), bpf::Probes::new(&code, request, &found, &sites)?, sites)),
        false => Ok((Trampolines::new(plan, &code, &sites)?, bpf::Probes::default(), sites)),
    };
    let (trampolines, bpf, sites) = loop {
        match finder.sites(&left_out).and_then(lower) {
            Ok(done) => break done,
            Err(mut blocked) => {
                // The rest may fit without the probes that time locks.
                let is_timing = |(need, _): &(sites::Need, _)| matches!(need.group, sites::Group::Timing(_));
                if blocked.iter().any(is_timing) {
                    blocked.retain(is_timing);
                }
                refusals.extend(
                    blocked
                        .iter()
                        .filter(|(need, obstacle)| finder.is_news(need, obstacle))
                        .map(|(need, obstacle)| finder.refusal(need, obstacle)),
                );
                left_out.extend(blocked.iter().map(|(need, _)| need.group));
            }
        }
    };
    refusals.sort();
    refusals.dedup_by(|later, earlier| {
        let is_same = (&later.name, &later.obstacle) == (&earlier.name, &earlier.obstacle)
            && later.events.is_empty() == earlier.events.is_empty();
        if is_same {
            earlier.events.append(&mut later.events);
        }
        is_same
    });
    let probed = sites.places().filter_map(|(found, moment, address)| {
        let way = match moment {
            Moment::Get | Moment::Set => Way::Watchpoint,
            _ if is_ebpf => Way::Ebpf,
            _ => trampolines.way_to(address)?,
        };
        Some(Probed { found, moment, address, way })
    });
    let doubly_watched = sites.variables.iter().filter(|(_, it)| it.tells_reads_apart()).map(|(&at, _)| at).collect();
    let (probed, events) = (probed.collect(), sites.events);
    drop(finder);
    Compiled {
        found,
        probed,
        with_rust_locks: sites.with_rust_locks.len(),
        doubly_watched,
        events,
        refusals,
        sees_unmapping: sites.sees_unmapping,
        bpf,
        trampolines,
    }
}

impl Compiled {
    /// How many bytes the trampolines take; 0 if there is nothing to install.
    pub fn size(&self) -> u64 {
        self.trampolines.size()
    }

    /// The bytes to write to a process, given where the trampolines go, the module's bias and the runtime's address.
    /// `None` if `area` is too far from the module.
    pub fn link(&self, area: u64, bias: u64, runtime: u64) -> Option<Linked<'_>> {
        self.trampolines.link(area, bias, runtime)
    }

    /// What matched the variable that has a watchpoint at an address, once for each target.
    pub fn watched_at(&self, address: u64) -> impl Iterator<Item = &Found> {
        let watched = self.probed.iter().filter(|probed| (probed.way, probed.address) == (Way::Watchpoint, address));
        BTreeSet::from_iter(watched.map(|probed| probed.found)).into_iter().map(|found| &self.found[found])
    }

    /// The semaphores of the markers that have probes, as the module's file has them.
    pub fn semaphores(&self) -> BTreeSet<u64> {
        let forms = self.probed.iter().map(|probed| &self.found[probed.found].form);
        forms.filter_map(|form| if let crate::Form::Marker(marker) = form { marker.semaphore } else { None }).collect()
    }

    /// The instructions that the trampolines take over, in order of address.
    pub fn moved(&self, area: u64, bias: u64) -> impl Iterator<Item = Moved> {
        self.trampolines.moved(area, bias)
    }

    /// A probe for a return address in this module, to which calls come back that left their function by a pointer.
    /// `area` is where the module's trampolines are, less its bias.
    pub fn late_probe(&self, plan: &Plan, text: &dyn Text, address: u64, area: u64) -> Result<LateProbe, Obstacle> {
        self.trampolines.late_probe(plan, &Disassembly::new(text), address, area)
    }
}
