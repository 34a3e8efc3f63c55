//! Words what the facts about a machine mean. Nothing here looks at the real one.

use std::io::ErrorKind::PermissionDenied;

use super::facts::Capability::{self, Bpf, Perfmon, SysAdmin, SysPtrace, Syslog};
use super::{Ability, Lack, Machine};

const OLDEST_FOR_EBPF: (u32, u32) = (6, 1);
const UPROBE_MULTI: (u32, u32) = (6, 6);
/// Above this, the kernels of Debian and Ubuntu keep perf events for `CAP_SYS_ADMIN`.
const MOST_PARANOIA: i32 = 2;

fn lack(reason: impl Into<String>, cure: impl Into<String>) -> Lack {
    Lack { reason: reason.into(), cure: cure.into() }
}

impl Machine {
    /// What stands in the way of an ability, besides what its [base](Ability::base) lacks.
    pub fn lacks(&self, ability: Ability) -> Vec<Lack> {
        let is_old = self.version() < UPROBE_MULTI;
        let all = match ability {
            Ability::Inline | Ability::Ptrace => {
                vec![self.old_processor(), self.tracing(), self.forbidden_call.map(|call| self.filtered(call, call))]
            }
            Ability::AttachToOwn => vec![self.yama_on_attaching()],
            Ability::AttachToOthers => vec![self.privileges("it", &[SysPtrace])],
            Ability::Btf => vec![self.types()],
            Ability::Ebpf => vec![self.older_than(OLDEST_FOR_EBPF), self.types(), self.lockdown(), self.bpf()],
            Ability::Uprobes if is_old => vec![
                self.lacks_uprobes.then(|| unbuilt("uprobes", "UPROBE_EVENTS")),
                self.privileges("before Linux 6.6, a uprobe", &[Bpf, Perfmon, SysAdmin])
                    .filter(|_| !self.has(SysAdmin)),
            ],
            Ability::Uprobes => vec![self.lacks_uprobes.then(|| unbuilt("uprobes", "UPROBE_EVENTS"))],
            Ability::QuickDetach => vec![self.older_than(UPROBE_MULTI)],
            Ability::Kprobes => vec![self.lacks_kprobes.then(|| unbuilt("kprobes", "KPROBE_EVENTS")), self.paranoia()],
            Ability::Tracepoints => Vec::new(),
            Ability::KernelNames => vec![self.hides_addresses.then(|| self.hidden_addresses())],
            Ability::Cgroup => vec![self.lacks_cgroup2.then(|| {
                lack(
                    "no cgroup2 file system is mounted",
                    "`sudo mkdir -p /mnt/cgroup2 && sudo mount -t cgroup2 none /mnt/cgroup2`",
                )
            })],
        };
        all.into_iter().flatten().collect()
    }

    fn old_processor(&self) -> Option<Lack> {
        let reason = match (self.lacks_segment_bases, self.lacks_vdso) {
            (true, _) => "programs may not use the FSGSBASE instructions",
            (_, true) => "the kernel maps no vDSO",
            _ => return None,
        };
        Some(lack(reason, crate::Unwatchable::OldSystem.help()))
    }

    fn tracing(&self) -> Option<Lack> {
        let Some(error) = &self.seizing else {
            let reason = format!("a child's code cannot be written through /proc: {}", self.patching.as_ref()?);
            return Some(lack(reason, "mount /proc, and boot with `proc_mem.force_override=always`"));
        };
        Some(match self.yama_scope {
            3 => lack("Yama forbids ptrace", "set kernel.yama.ptrace_scope to 1 in /etc/sysctl.d, and reboot"),
            2 if !self.has(SysPtrace) => lack(
                "Yama keeps ptrace for root",
                format!("`sudo sysctl kernel.yama.ptrace_scope=1`, or {}", self.grant(&[SysPtrace])),
            ),
            _ if self.is_traced => {
                lack("a debugger is tracing rvtrace and its children", "run it without the debugger")
            }
            _ if self.has_seccomp_filter => self.filtered("ptrace", "@debug"),
            // The kernel shuts a process that gained capabilities by `execve`, and so the child that it forks.
            _ if self.user != 0 && self.capabilities != 0 && !self.has(SysPtrace) => {
                lack("rvtrace has file capabilities, but not CAP_SYS_PTRACE", "add `cap_sys_ptrace` to its `setcap`")
            }
            _ => unexplained("ptrace", error),
        })
    }

    fn yama_on_attaching(&self) -> Option<Lack> {
        (matches!(self.yama_scope, 1 | 2) && !self.has(SysPtrace)).then(|| {
            let cure = format!("`sudo sysctl kernel.yama.ptrace_scope=0`, or {}", self.grant(&[SysPtrace]));
            lack("Yama lets a user trace no process that is running already", cure)
        })
    }

    fn older_than(&self, (major, minor): (u32, u32)) -> Option<Lack> {
        let reason = format!("it takes Linux {major}.{minor}, and this is {}", self.release);
        (self.version() < (major, minor)).then(|| lack(reason, "boot a newer kernel"))
    }

    fn types(&self) -> Option<Lack> {
        let cure = "mount /sys, and boot a kernel that was built with CONFIG_DEBUG_INFO_BTF=y";
        self.btf.as_ref().map(|error| lack(format!("the kernel's types are missing: {error}"), cure))
    }

    fn lockdown(&self) -> Option<Lack> {
        let reason = "the kernel is locked down for confidentiality, so BPF may not read its memory";
        self.is_locked_down.then(|| lack(reason, "boot with `lockdown=integrity`"))
    }

    fn bpf(&self) -> Option<Lack> {
        let error = self.making_map.as_ref().or(self.loading_program.as_ref())?;
        Some(match self.privileges("it", &[Bpf, Perfmon]) {
            _ if self.is_in_user_namespace => lack(
                "BPF takes privileges over the whole machine, which a user namespace does not give",
                "run rvtrace outside the container, as in `sudo rvtrace --pid PID`",
            ),
            Some(lack) => lack,
            None if self.has_seccomp_filter && self.making_map.is_some() => self.filtered("bpf", "bpf"),
            None if error.kind() == PermissionDenied => unexplained("bpf", error),
            None => unbuilt("BPF for tracing", "BPF_EVENTS"),
        })
    }

    fn paranoia(&self) -> Option<Lack> {
        (self.perf_paranoia > MOST_PARANOIA && !self.has(SysAdmin)).then(|| {
            let reason =
                format!("kernel.perf_event_paranoid is {}, which keeps perf events for root", self.perf_paranoia);
            lack(
                reason,
                format!("`sudo sysctl kernel.perf_event_paranoid=2`, or {}", self.grant(&[Bpf, Perfmon, SysAdmin])),
            )
        })
    }

    fn hidden_addresses(&self) -> Lack {
        match self.privileges("seeing the kernel's addresses", &[Bpf, Perfmon, Syslog]).filter(|_| !self.has(Syslog)) {
            _ if self.kptr_restrict >= 2 => lack(
                "kernel.kptr_restrict hides the kernel's addresses even from root",
                "`sudo sysctl kernel.kptr_restrict=1`",
            ),
            Some(lack) => lack,
            None => lack("/proc/kallsyms shows no addresses", "run rvtrace outside the container"),
        }
    }

    pub(super) fn filtered(&self, call: &str, systemd_name: &str) -> Lack {
        let cure = match self.is_in_container {
            true => "`docker run --security-opt seccomp=unconfined`".into(),
            false => {
                format!("run rvtrace outside the sandbox; for a systemd service, add `SystemCallFilter={systemd_name}`")
            }
        };
        lack(format!("a seccomp filter refuses `{call}`"), cure)
    }

    fn privileges(&self, what: &str, needed: &[Capability]) -> Option<Lack> {
        let missing = needed.iter().filter(|&&it| !self.has(it)).map(|it| format!("CAP_{}", it.name()));
        let missing = Vec::from_iter(missing).join(" and ");
        (!missing.is_empty()).then(|| lack(format!("{what} takes {missing}"), self.grant(needed)))
    }

    /// How to get capabilities. `setcap` replaces those that a file has, so it is given all that rvtrace would need.
    fn grant(&self, needed: &[Capability]) -> String {
        let all = [Bpf, Perfmon, SysAdmin, SysPtrace, Syslog].into_iter();
        let kept = |it: &Capability| self.capabilities >> *it as u32 & 1 != 0;
        let wanted = all.filter(|it| needed.contains(it) || *it == SysPtrace || kept(it)).map(Capability::name);
        if self.is_in_container {
            let flags = Vec::from_iter(wanted.map(|name| format!("--cap-add={name}"))).join(" ");
            return format!("`docker run --user=root {flags}`");
        }
        let list = Vec::from_iter(wanted.map(|name| format!("cap_{}", name.to_lowercase()))).join(",");
        match self.user {
            0 => format!("leave it {list}; for a systemd service, in `CapabilityBoundingSet=`"),
            _ => format!(
                "`sudo rvtrace …`; or for all who can run the file, `sudo setcap {list}=ep \"$(command -v rvtrace)\"`"
            ),
        }
    }
}

impl Capability {
    fn name(self) -> &'static str {
        match self {
            SysPtrace => "SYS_PTRACE",
            SysAdmin => "SYS_ADMIN",
            Syslog => "SYSLOG",
            Perfmon => "PERFMON",
            Bpf => "BPF",
        }
    }
}

fn unbuilt(what: &str, option: &str) -> Lack {
    lack(
        format!("this kernel has no {what}"),
        format!("boot one that was built with CONFIG_{option}=y, as Debian's are"),
    )
}

fn unexplained(call: &str, error: &std::io::Error) -> Lack {
    lack(
        format!("`{call}` is refused: {error}"),
        "look for a denial by SELinux or AppArmor: `sudo dmesg | grep -i denied`",
    )
}
