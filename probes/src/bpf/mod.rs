//! The eBPF back end's code: a module's [`Probes`] become [`Program`]s for the kernel to run.
//!
//! Sites and their steps are those of every back end. `x86_64` finds the instructions that take the uprobes, `steps`
//! and `terms` write the code of each site, and that calls the `routines`. All of it is written in the language of `code`.

mod code;
mod gates;
mod guard;
mod layout;
mod messages;
mod programs;
mod routines;
mod steps;
pub(crate) mod support;
mod terms;
mod x86_64;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub use layout::{
    CALL_WORDS, COPIED_PAGES, HOLD_WORDS, MARK_WORDS, MARKS_PID_SHIFT, Map, PROCESS_WORDS, ProcessState, RING_BYTES,
    Realm, Shared, TEXTS_WORDS, THREAD_WORDS, ThreadState, hold_key, indexed, inherited_hold, parts_of_hold, waiter,
};
pub use messages::{Ask, Continuation, Prefix, Said};
pub use programs::{Anchor, Program, housekeeping};
use x86_64::View;
pub(crate) use x86_64::registers;
pub use x86_64::{errno_place, takes_uprobe};

use crate::sites::steps::Step;
use crate::sites::{Blocked, Sites};
use crate::x86_64::Disassembly;
use crate::{Form, Found, LockKind, Obstacle, Plan, Request};

/// The name of every program, in its ELF file and in the kernel.
pub const PROGRAM_NAME: &str = "rvtrace";

/// What programs must know of the run and of the kernel.
pub struct Environment<'a> {
    /// What they are for.
    pub plan: &'a Plan,
    /// The descriptor of each of [`Map::ALL`].
    pub maps: [i32; Map::ALL.len()],
    /// The offset of a member of one of the kernel's structures, such as `task_struct.thread.fsbase`.
    pub member: &'a dyn Fn(&str) -> Option<u32>,
    /// When the run began, in monotonic nanoseconds.
    pub epoch: u64,
    /// That of rvtrace, which is never watched.
    pub own_pid: u32,
    /// The device and inode of rvtrace's, unless that is the first.
    pub pid_namespace: Option<[u64; 2]>,
    /// Whether the run is about the control group that [`Shared`] names.
    pub has_cgroup: bool,
    /// Whether each process has uprobes of its own, so that the agent must follow it through `fork` and `execve`.
    pub follows: bool,
    /// Whether some processes may be [passed over](ProcessState::is_passed_over).
    pub is_selective: bool,
    /// Whether a thread is held when the ring is nearly full.
    pub may_slow: bool,
}

/// Why there is no program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GenerateError {
    /// The kernel is too old, or too new.
    #[error("this kernel's BTF has no `{0}`")]
    NoMember(&'static str),
    /// A jump cannot span it.
    #[error("the pointcuts of one function are too long for an eBPF program")]
    TooLong,
}

/// How a program gets control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    /// Before an instruction of a process.
    Uprobe,
    /// After an instruction has used a variable.
    Watchpoint,
    /// As any system call begins or ends.
    SystemCall,
    /// As one of the kernel's functions is called.
    Kprobe,
    /// As one returns. A kretprobe would miss returns while many threads sleep in the function; this is an fexit.
    KernelReturn,
    /// At one of the kernel's tracepoints.
    Tracepoint,
}

/// The sites of one module, or of the kernel.
#[derive(Default)]
pub struct Probes {
    /// By the address of the instruction or function that takes the probe, with whether that is for a kernel's return.
    points: BTreeMap<(Hook, u64, bool), Vec<Action>>,
    variables: Vec<Variable>,
    bodies: BTreeMap<LockKind, Vec<Range<u64>>>,
    /// The semaphore of the marker that each probe is for.
    semaphores: BTreeMap<u64, u64>,
    /// The instructions whose uprobes take one trap, and not two.
    emulated: BTreeSet<u64>,
}

/// What a probe does for one site, which may be an instruction nearby.
struct Action {
    view: View,
    work: Work,
}

#[derive(Clone)]
enum Work {
    Steps(Vec<Step>),
    /// Those of an entry that the function's own jumps lead to as well.
    UnlessLooping(Vec<Step>),
    /// Tells the entry, which has these steps, that such a jump is being taken.
    Loop(Vec<Step>),
    /// Before a system call that may start or end a task.
    Lifecycle,
}

struct Variable {
    address: u64,
    bytes: u8,
    on_read: Vec<Step>,
    on_write: Vec<Step>,
}

impl Environment<'_> {
    fn descriptor(&self, map: Map) -> i32 {
        self.maps[map as usize]
    }
}

impl Hook {
    fn realm(self) -> Realm {
        if self <= Self::SystemCall { Realm::User } else { Realm::Kernel }
    }

    fn may_sleep(self) -> bool {
        self == Self::Uprobe
    }

    /// The name that tells a loader the type of a program.
    fn section(self) -> &'static str {
        match self {
            Self::Uprobe => "uprobe.s",
            Self::Watchpoint => "perf_event",
            Self::SystemCall | Self::Tracepoint => "raw_tp",
            Self::Kprobe => "kprobe",
            Self::KernelReturn => "fexit",
        }
    }
}

impl Probes {
    pub(crate) fn new(code: &Disassembly, request: &Request, found: &[Found], sites: &Sites) -> Result<Self, Blocked> {
        let variable = |(&address, it): (_, &crate::sites::Variable)| Variable {
            address,
            bytes: it.bytes,
            on_read: it.on_read.clone(),
            on_write: it.on_write.clone(),
        };
        let variables = sites.variables.iter().map(variable).collect();
        let mut probes = Self { variables, bodies: sites.bodies.clone(), ..Self::default() };
        if request.is_kernel {
            probes.add_kernel_sites(found, sites);
            return Ok(probes);
        }
        for (address, action) in x86_64::place(code, sites)? {
            probes.points.entry((Hook::Uprobe, address, false)).or_default().push(action);
            probes.emulated.extend(x86_64::takes_one_trap(code.text.bytes_from(address)).then_some(address));
        }
        let semaphore = |it: &Found| if let Form::Marker(marker) = &it.form { marker.semaphore } else { None };
        probes.semaphores = found.iter().filter_map(|it| Some((it.address, semaphore(it)?))).collect();
        // The kernel knows a semaphore by its offset in the file.
        let unplaced = probes.semaphores.iter().filter(|&(_, &semaphore)| code.text.bytes_from(semaphore).is_empty());
        let obstacle = || Obstacle::BeyondEbpf("raise a semaphore that is in `.bss`");
        let unplaced = unplaced.filter_map(|(address, _)| sites.by_address.get(address));
        let blocked = Blocked::from_iter(unplaced.flat_map(|site| site.blocked_by(obstacle())));
        if blocked.is_empty() { Ok(probes) } else { Err(blocked) }
    }

    fn add_kernel_sites(&mut self, found: &[Found], sites: &Sites) {
        let forms: BTreeMap<_, _> = found.iter().map(|found| (found.address, &found.form)).collect();
        for (&address, site) in &sites.by_address {
            let [first, last] = match forms.get(&address) {
                Some(Form::SystemCall(_)) => [Hook::SystemCall; 2],
                Some(Form::Tracepoint) => [Hook::Tracepoint; 2],
                _ => [Hook::Kprobe, Hook::KernelReturn],
            };
            let halves = [
                ((first, address, false), [&site.entry[..], &site.before].concat()),
                ((last, address, true), site.exit.clone()),
            ];
            for (point, steps) in halves.into_iter().filter(|(_, steps)| !steps.is_empty()) {
                self.points.insert(point, vec![Action { view: View::default(), work: Work::Steps(steps) }]);
            }
        }
    }

    /// Those that get uprobes.
    pub fn instructions(&self) -> impl Iterator<Item = u64> {
        self.points.keys().map(|&(_, address, _)| address)
    }

    /// The counter that must not be 0 for a process to reach the uprobe at an address.
    pub fn semaphore(&self, address: u64) -> Option<u64> {
        self.semaphores.get(&address).copied()
    }

    /// That of each uprobe which has one.
    pub fn semaphores(&self) -> impl Iterator<Item = u64> {
        self.semaphores
            .iter()
            .filter(|(address, _)| self.points.contains_key(&(Hook::Uprobe, **address, false)))
            .map(|(_, &it)| it)
    }
}
