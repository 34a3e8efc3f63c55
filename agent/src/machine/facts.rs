//! Finds out about this machine: by reading, and where that is harmless, by trying.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use abi::own_calls::{OwnCall, OwnCalls};

use super::Lack;
use crate::procfs::{self, Memory};
use crate::sys::child::Bystander;
use crate::sys::ptrace::Tracee;
use crate::sys::{clock, process, taster, trial};
use crate::{Btf, Pid};

/// Why a trial failed, if it did.
pub type Failure = Option<io::Error>;

/// A privilege, by its bit in `CapEff`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    SysPtrace = 19,
    SysAdmin = 21,
    Syslog = 34,
    Perfmon = 38,
    Bpf = 39,
}

/// The facts about a machine, and the user of this process.
#[derive(Debug, Default)]
pub struct Machine {
    /// The kernel's, as `uname -r` has it.
    pub release: String,
    /// The effective one.
    pub user: u32,
    pub(super) capabilities: u64,
    /// Its capabilities then count for nothing with BPF.
    pub(super) is_in_user_namespace: bool,
    pub(super) is_in_container: bool,
    pub(super) has_seccomp_filter: bool,
    /// A system call that probes need, and that such a filter kills for or fails.
    pub(super) forbidden_call: Option<&'static str>,
    pub(super) is_traced: bool,
    pub(super) yama_scope: i32,
    pub(super) lacks_segment_bases: bool,
    pub(super) lacks_vdso: bool,
    pub(super) seizing: Failure,
    pub(super) patching: Failure,

    pub(super) btf: Failure,
    pub(super) making_map: Failure,
    pub(super) loading_program: Failure,
    pub(super) is_locked_down: bool,
    pub(super) perf_paranoia: i32,
    pub(super) kptr_restrict: i32,
    pub(super) hides_addresses: bool,
    pub(super) lacks_uprobes: bool,
    pub(super) lacks_kprobes: bool,
    pub(super) lacks_cgroup2: bool,
}

impl Machine {
    /// It traces a child of its own, and makes a BPF map and program that it attaches to nothing.
    pub fn examine() -> Self {
        Self::read().with_filter_trials().with_ptrace_trials().with_bpf_trials()
    }

    pub(super) fn read() -> Self {
        let text = |path: &str| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let setting = |name| text(&format!("/proc/sys/kernel/{name}")).unwrap_or_default().trim().to_owned();
        let status = text("/proc/self/status").unwrap_or_default();
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map_or("", str::trim);
        let lacks_source = |name| !Path::new("/sys/bus/event_source/devices").join(name).exists();
        let is_cgroup2 = |mount: &str| mount.split(' ').nth(2) == Some("cgroup2");
        Self {
            release: setting("osrelease"),
            user: process::identity().0,
            capabilities: u64::from_str_radix(field("CapEff:"), 16).unwrap_or(0),
            is_in_user_namespace: text("/proc/self/uid_map").is_ok_and(|map| !map.contains(&u32::MAX.to_string())),
            is_in_container: ["/.dockerenv", "/run/.containerenv"].iter().any(|mark| Path::new(mark).exists()),
            has_seccomp_filter: field("Seccomp:") == "2",
            is_traced: procfs::tracer(Pid::own().leader()).is_some(),
            yama_scope: procfs::yama_scope().into(),
            lacks_segment_bases: !process::has_segment_base_instructions(),
            lacks_vdso: clock::offset_in_vdso().is_none(),
            is_locked_down: text("/sys/kernel/security/lockdown")
                .is_ok_and(|modes| modes.contains("[confidentiality]")),
            perf_paranoia: setting("perf_event_paranoid").parse().unwrap_or(0),
            kptr_restrict: setting("kptr_restrict").parse().unwrap_or(0),
            hides_addresses: !shows_addresses(),
            lacks_uprobes: lacks_source("uprobe"),
            lacks_kprobes: lacks_source("kprobe"),
            lacks_cgroup2: !text("/proc/self/mounts").is_ok_and(|mounts| mounts.lines().any(is_cgroup2)),
            ..Self::default()
        }
    }

    fn with_filter_trials(self) -> Self {
        let forbidden = || taster::forbidden().iter().find(|&call| OwnCalls::OF_START.contains(call));
        Self { forbidden_call: self.has_seccomp_filter.then(forbidden).flatten().map(OwnCall::name), ..self }
    }

    /// A seccomp filter under which rvtrace itself cannot work, whatever the back end. It allocates little, so it can come first.
    pub fn fatal_filter() -> Option<Lack> {
        let name = taster::lacked_by_agent()?;
        Some(Lack {
            reason: format!("a seccomp filter forbids `{name}`, which rvtrace needs"),
            ..Self::read().filtered(name, name)
        })
    }

    pub(super) fn with_ptrace_trials(self) -> Self {
        let child = match Bystander::fork() {
            Ok(child) => child,
            Err(error) => return Self { seizing: Some(error), ..self },
        };
        // A forked child has this code at the same address.
        let (tid, code) = (child.pid.leader(), (Self::examine as *const ()).addr() as u64);
        let patching = Memory::open(tid).and_then(|memory| memory.write(code, &memory.read(code, 1)?)).err();
        Self { patching, seizing: Tracee::seize(tid).err(), ..self }
    }

    pub(super) fn with_bpf_trials(self) -> Self {
        let (making_map, loading_program) = (trial::make_ring_buffer().err(), trial::load_tracing_program().err());
        Self { btf: Btf::load().err(), making_map, loading_program, ..self }
    }

    /// The first two numbers of the release.
    pub(super) fn version(&self) -> (u32, u32) {
        let mut numbers = self.release.split(|it: char| !it.is_ascii_digit()).map(|it| it.parse().unwrap_or(0));
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    }

    pub(super) fn has(&self, capability: Capability) -> bool {
        let has = |capability| self.capabilities >> capability as u32 & 1 != 0;
        has(capability) || matches!(capability, Capability::Bpf | Capability::Perfmon) && has(Capability::SysAdmin)
    }
}

/// The kernel shows zeros to a user who may not know where its code is.
fn shows_addresses() -> bool {
    let lines = File::open("/proc/kallsyms").into_iter().flat_map(|file| BufReader::new(file).lines());
    lines.map_while(Result::ok).find(|line| line.contains(" T ")).is_some_and(|line| line.starts_with('f'))
}
