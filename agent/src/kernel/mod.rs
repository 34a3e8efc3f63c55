//! What the running kernel has to probe, and its types. All of it comes from reading files.

mod btf;
mod kallsyms;
mod kprobes;
mod search;
#[cfg(test)]
mod tests;
mod types;

use std::io;
use std::ops::Range;

use probes::{Found, FunctionPattern, Plan, Subject, Target, TargetId, Types};
use symbols::Module;

pub use btf::Btf;
use kallsyms::Symbols;
use types::KernelTypes;

use crate::LoadedModule;

/// What the running kernel has of a plan.
pub struct Kernel {
    /// The kernel with its loaded modules, as one module that has only symbols. Its range is empty if the kernel hides
    /// its addresses from this user.
    pub module: LoadedModule,
    /// Its functions and tracepoints, each with the name to attach by. Their addresses are less the bias.
    pub found: Vec<Found>,
    /// The functions and variables whose places probes must know, likewise.
    pub extents: Vec<(TargetId, Range<u64>)>,
    types: KernelTypes,
}

impl Kernel {
    /// The path and name of its module.
    pub const PATH: &str = "[kernel]";

    /// Finds the plan's `kernel:` and `tracepoint:` targets.
    pub fn search(plan: &Plan, btf: &Btf) -> io::Result<Self> {
        // For a name, the kernel's refusal will say the same sooner.
        let is_glob =
            |it: &Target| it.subject == Subject::KernelFunction && matches!(it.function, FunctionPattern::Glob(_));
        let traceable = plan.targets().iter().any(is_glob).then(kprobes::traceable).flatten();
        search::search(plan, btf, &Symbols::parse(&kallsyms::read()?), traceable.as_deref())
    }

    /// The types of what was found.
    pub fn types(&self) -> &dyn Types {
        &self.types
    }

    /// The parameters and result of what was found at an address.
    pub fn prototype(&self, address: u64) -> Option<String> {
        self.types.prototype(address)
    }

    /// The tracepoint that a function of its module stands for, if any.
    pub fn tracepoint_of(function: &[u8]) -> Option<&[u8]> {
        function.strip_prefix(search::TRACEPOINT.as_bytes())
    }

    /// The module that had this build id in an earlier run, if that kernel is running now. After a reboot, its loadable
    /// modules are elsewhere, and so are left out.
    pub fn module_as_it_was(build_id: &[u8]) -> Option<Module> {
        earlier_module(Symbols::parse(&kallsyms::read().ok()?), build_id)
    }
}

fn earlier_module(mut symbols: Symbols, build_id: &[u8]) -> Option<Module> {
    let [own, of_modules] = symbols.identity();
    if build_id.strip_prefix(&own)? != of_modules {
        symbols.all.retain(|symbol| symbol.owner.is_none());
    }
    symbols.module().ok()
}
