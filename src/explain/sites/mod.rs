//! Works out the sites that a run would have, by preparing each module as the run would.

mod uses;
mod write;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;

use agent::{Exit, Kernel, Prepared};
use language::spec::{EventId, Spec};
use probes::{Backend, Compiled, Form, Moment, Obstacle, Options, Plan, Way};
use symbols::Module;

use super::{Explain, Notation};
use crate::coverage::Unmatched;
use crate::failure::Failure;
use crate::inputs;
use crate::printout::publish;
use crate::program::{self, Program};
use crate::report::Caveat;
use uses::Uses;

const DEBUG_REGISTERS: usize = 4;
const IN_KERNEL: &str = "nothing else sees the kernel";

/// All that is shown.
struct Survey<'a> {
    spec: &'a Spec,
    uses: Uses<'a>,
    /// Ordered by their use, then module, name and address.
    sites: Vec<Site<'a>>,
    unprobed: Vec<Unprobed<'a>>,
    caveats: Vec<Caveat>,
}

/// A place with a probe, once for each use that it serves.
struct Site<'a> {
    /// An index into [`Uses::all`].
    serves: usize,
    module: &'a Module,
    name: &'a str,
    address: u64,
    /// Such as `entry` or `exit`.
    at: &'static str,
    /// Its back end, and why that one.
    way: (&'static str, &'static str),
}

struct Unprobed<'a> {
    module: &'a Module,
    name: &'a str,
    obstacle: Obstacle,
    /// A block has none.
    events: BTreeSet<EventId>,
}

pub fn run(explain: &Explain, program: &OsStr) -> Result<Exit, Failure> {
    let write = match explain.format {
        None | Some(Notation::Text) => write::text,
        Some(Notation::Json) => write::json,
        Some(Notation::Svg | Notation::Dot) => {
            let help = "choose `--format text` or `json`, or leave out the program to draw a property".into();
            return Err(Failure::Refused { message: "sites cannot be drawn".into(), help });
        }
    };
    let (spec, output) = (explain.specs.load()?, explain.output.as_deref());
    let plan = Plan::new(&spec, Options { backend: explain.backend.into(), ..Options::default() })?;
    let Program { modules, caveats } = Program::open(program)?;
    inputs::spare(output, spec.files.iter().map(PathBuf::as_path).chain(modules.iter().map(|module| module.path())))?;
    let mut prepared: Vec<_> = modules.into_iter().map(|module| Prepared::new(&plan, module)).collect();
    if plan.has_kernel_probes() {
        prepared.push(Prepared::of_kernel(&plan, &program::kernel(&plan)?));
    }

    let mut survey =
        Survey { spec: &spec, uses: Uses::new(&spec, &plan), sites: Vec::new(), unprobed: Vec::new(), caveats };
    let (mut unmatched, mut registers) = (Unmatched::new(&spec, &plan), DEBUG_REGISTERS);
    for module in &prepared {
        survey.add(&plan, module, &mut registers);
        unmatched.searched(module.module.clone(), module.probes.found.iter().map(|found| found.target));
    }
    survey.sites.sort_by_key(|site| site.serves);
    survey.caveats.extend(prepared[0].blind_spot().map(|(reason, help)| Caveat {
        message: format!("`{}` would not be watched in full: {reason}", program.display()),
        help: Some(help.into()),
    }));
    survey.caveats.extend(unmatched.caveats());
    publish(output, |out| write(out, &survey))
}

impl<'a> Survey<'a> {
    fn add(&mut self, plan: &Plan, Prepared { module, probes, .. }: &'a Prepared, registers: &mut usize) {
        let (first, unwatched) = (self.sites.len(), left_without_registers(probes, registers));
        for probed in &probes.probed {
            let found = &probes.found[probed.found];
            let (name, address) = (found.name.as_str(), probed.address);
            if probed.way == Way::Watchpoint && unwatched.contains(&address) {
                continue;
            }
            let at = match (probed.moment, &found.form) {
                (Moment::Call, Form::Inlined(..)) => "inlined entry",
                (Moment::Call, Form::Marker(_)) => "marker",
                (Moment::Call, Form::Tracepoint) => "tracepoint",
                (Moment::Call, _) => "entry",
                (Moment::Return, _) => "exit",
                (Moment::Get, _) => "read",
                (Moment::Set, _) => "write",
            };
            let way = match (probed.way, plan.backend()) {
                (Way::Watchpoint, _) => ("watchpoint", "nothing else sees a variable"),
                (Way::Ebpf, _) if module.path() == Kernel::PATH => match (&found.form, probed.moment) {
                    (Form::Function, Moment::Call) => ("eBPF kprobe", IN_KERNEL),
                    (Form::Function, _) => ("eBPF fexit", IN_KERNEL),
                    _ => ("eBPF tracepoint", IN_KERNEL),
                },
                (Way::Ebpf, _) if plan.has_kernel_probes() => ("eBPF uprobe", "the spec has probes in the kernel"),
                (Way::Ebpf, _) => ("eBPF uprobe", "it was asked for"),
                (Way::Jump, Backend::Auto) => ("inline jump", "it is the cheapest"),
                (Way::Jump, _) => ("inline jump", "it was asked for"),
                (Way::Breakpoint, Backend::Auto) => ("ptrace breakpoint", "there is no room for a jump"),
                (Way::Breakpoint, _) => ("ptrace breakpoint", "it was asked for"),
            };
            let served = self.uses.served_by(probed, probes).into_iter();
            self.sites.extend(served.map(|serves| Site { serves, module, name, address, at, way }));
        }
        self.unprobed.extend(unwatched.into_iter().flat_map(|address| probes.watched_at(address)).map(|found| {
            Unprobed {
                module,
                name: &found.name,
                obstacle: Obstacle::NoDebugRegister,
                events: plan.events_of(found.target),
            }
        }));
        self.sites[first..].sort_by_key(|site| (site.name, site.address));
        self.unprobed.extend(probes.refusals.iter().map(|refusal| Unprobed {
            module,
            name: &refusal.name,
            obstacle: refusal.obstacle.clone(),
            events: refusal.events.clone(),
        }));
    }
}

/// The addresses of the variables that come too late for a debug register.
fn left_without_registers(probes: &Compiled, free: &mut usize) -> BTreeSet<u64> {
    let mut left: BTreeSet<_> =
        probes.probed.iter().filter(|it| it.way == Way::Watchpoint).map(|it| it.address).collect();
    let need = |address| 1 + usize::from(probes.doubly_watched.contains(&address));
    left.retain(|&address| free.checked_sub(need(address)).map(|rest| *free = rest).is_none());
    left
}
