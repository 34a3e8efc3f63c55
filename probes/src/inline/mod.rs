//! The inline back end's code: a jump at each site, to a trampoline that runs the probe and the displaced instructions.
//!
//! A module is [`compile`]d once, and then [linked](Compiled::link) for each process that loads it.

mod image;
mod sites;
mod x86_64;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub use image::Image;
pub use x86_64::{Linked, REACH};

use crate::{Plan, TargetId};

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
    /// The entry of each function that a target matches.
    pub functions: BTreeSet<(TargetId, u64)>,
    /// The targets that a user's spec expects in this module or in none.
    pub expected: BTreeSet<TargetId>,
    /// The entries of functions that have calls which a probe would miss.
    pub bypassed: BTreeMap<u64, Obstacle>,
    /// The C library whose types the module uses.
    pub c_library: Option<CLibrary>,
    /// The function that a loader calls when it has mapped or unmapped a library.
    pub loader_hook: Option<u64>,
    /// Whether to follow the threads and processes that the module's own system calls start and end.
    pub follows_system_calls: bool,
    /// A function that makes any system call that it is asked to.
    pub any_system_call: Option<u64>,
}

/// Why a function or system call cannot be probed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    /// Decoding failed, or does not arrive at the address.
    #[error("its code cannot be decoded")]
    Undecodable,
    /// No five bytes around the site can be moved.
    #[error("there is no room for a jump at {0:#x}")]
    NoRoom(u64),
    /// A tail call through a pointer returns from somewhere unknown.
    #[error("it leaves through a pointer at {0:#x}, so its return cannot be found")]
    IndirectExit(u64),
    /// Its symbol is a resolver (an IFUNC).
    #[error("the loader picks one of several versions of it")]
    Indirect,
    /// It is a copy, such as `f.constprop.0`.
    #[error("the compiler made a copy of it with other arguments")]
    Cloned,
    /// Some of its callers have a copy of it.
    #[error("the compiler inlined some of its calls")]
    Inlined,
    /// Its block's locks could be taken and never released, or the reverse.
    #[error("the other half of its block, which takes or releases the lock, matches no function there")]
    Unpaired,
    /// Several targets match it, and together they need too much.
    #[error("its `return` pointcuts use too many arguments")]
    TooManyArguments,
}

/// Something that was asked for and is not probed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The entry of the function, or the address of the system call.
    pub address: u64,
    /// Why.
    pub obstacle: Obstacle,
}

/// The probes of one module.
pub struct Compiled {
    /// The part of [`Request::functions`] that has probes.
    pub probed: BTreeSet<(TargetId, u64)>,
    /// What could not be probed. The rest of its `lock` block is left out too: half a story gives false verdicts.
    pub refusals: Vec<Refusal>,
    trampolines: x86_64::Trampolines,
}

/// Generates the probes of a module.
pub fn compile(plan: &Plan, text: &dyn Text, request: &Request) -> Compiled {
    let code = x86_64::Disassembly::new(text);
    let (mut left_out, mut refusals) = (BTreeSet::new(), Vec::new());
    loop {
        let attempt = sites::find(plan, &code, request, &left_out)
            .and_then(|sites| Ok((x86_64::Trampolines::new(&code, &sites)?, sites.probed)));
        match attempt {
            Ok((trampolines, probed)) => return Compiled { probed, refusals, trampolines },
            Err(blocked) => {
                refusals.extend(blocked.iter().map(|&(_, refusal)| refusal));
                refusals.dedup();
                left_out.extend(blocked.iter().map(|&(group, _)| group));
            }
        }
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
}
