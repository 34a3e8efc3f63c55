use std::io::Error;

use super::Ability::*;
use super::facts::Capability;
use super::*;

const ALL: [Ability; 12] = [
    Inline,
    Ptrace,
    AttachToOwn,
    AttachToOthers,
    Btf,
    Ebpf,
    Uprobes,
    QuickDetach,
    Kprobes,
    Tracepoints,
    KernelNames,
    Cgroup,
];

fn root() -> Machine {
    Machine { release: "6.12.9-amd64".into(), capabilities: u64::MAX, ..Machine::default() }
}

fn user(capabilities: &[Capability]) -> Machine {
    Machine { user: 1000, capabilities: capabilities.iter().map(|&it| 1 << it as u32).sum(), ..root() }
}

fn failure(number: i32) -> Option<Error> {
    Some(Error::from_raw_os_error(number))
}

#[track_caller]
fn assert_lacks(machine: &Machine, ability: Ability, reason: &str, cure: &str) {
    let lacks = machine.lacks(ability);
    assert!(matches!(&lacks[..], [lack] if lack.reason.contains(reason) && lack.cure.contains(cure)), "{lacks:?}");
}

#[test]
fn root_on_a_new_kernel_lacks_nothing() {
    let machine = Machine { yama_scope: 2, perf_paranoia: 3, kptr_restrict: 1, has_seccomp_filter: true, ..root() };
    assert_eq!(ALL.map(|ability| machine.lacks(ability)).concat(), []);
}

#[test]
fn a_plain_user_is_told_how_to_get_each_privilege() {
    let machine = Machine { yama_scope: 1, making_map: failure(libc::EPERM), hides_addresses: true, ..user(&[]) };
    assert_eq!(machine.lacks(Inline), []);
    assert_lacks(&machine, AttachToOwn, "Yama", "`sudo sysctl kernel.yama.ptrace_scope=0`");
    assert_lacks(&machine, AttachToOthers, "CAP_SYS_PTRACE", "`sudo setcap cap_sys_ptrace=ep ");
    assert_lacks(&machine, Ebpf, "CAP_BPF and CAP_PERFMON", "setcap cap_bpf,cap_perfmon,cap_sys_ptrace=ep");
    assert_lacks(&machine, KernelNames, "CAP_SYSLOG", "cap_bpf,cap_perfmon,cap_sys_ptrace,cap_syslog=ep");
}

#[test]
fn debian_12_wants_more_for_uprobes_and_kprobes() {
    let capable = user(&[Capability::Bpf, Capability::Perfmon, Capability::Syslog]);
    let machine = Machine { release: "6.1.0-60-amd64".into(), perf_paranoia: 3, ..capable };
    assert_eq!(machine.lacks(Ebpf), []);
    assert_lacks(
        &machine,
        Uprobes,
        "takes CAP_SYS_ADMIN",
        "cap_bpf,cap_perfmon,cap_sys_admin,cap_sys_ptrace,cap_syslog=ep",
    );
    assert_lacks(&machine, QuickDetach, "Linux 6.6, and this is 6.1.0-60-amd64", "newer");
    assert_lacks(&machine, Kprobes, "is 3", "`sudo sysctl kernel.perf_event_paranoid=2`");
}

#[test]
fn a_container_gets_flags() {
    let refused = |machine| Machine {
        is_in_container: true,
        has_seccomp_filter: true,
        seizing: failure(libc::EPERM),
        making_map: failure(libc::EPERM),
        ..machine
    };
    let plain = refused(Machine { capabilities: 0, ..root() });
    assert_lacks(&plain, Ptrace, "seccomp", "--security-opt seccomp=unconfined");
    assert_lacks(&plain, Ebpf, "CAP_BPF", "--cap-add=BPF --cap-add=PERFMON --cap-add=SYS_PTRACE`");
    assert_lacks(&refused(root()), Ebpf, "seccomp filter refuses `bpf`", "seccomp=unconfined");
    assert_lacks(&refused(Machine { is_in_user_namespace: true, ..root() }), Ebpf, "user namespace", "outside");
}

#[test]
fn a_refusal_of_ptrace_is_put_down_to_its_cause() {
    let refused = |machine| Machine { seizing: failure(libc::EPERM), ..machine };
    assert_lacks(&refused(Machine { yama_scope: 3, ..root() }), Inline, "Yama forbids", "reboot");
    assert_lacks(&refused(Machine { yama_scope: 2, ..user(&[]) }), Inline, "for root", "ptrace_scope=1");
    assert_lacks(&refused(Machine { is_traced: true, ..root() }), Inline, "debugger", "without");
    assert_lacks(&refused(user(&[Capability::Bpf])), Inline, "file capabilities", "cap_sys_ptrace");
    assert_lacks(&refused(root()), Inline, "not permitted", "SELinux");
    assert_lacks(&Machine { patching: failure(libc::EIO), ..root() }, Inline, "cannot be written", "force_override");
    assert_lacks(&Machine { lacks_segment_bases: true, ..root() }, Ptrace, "FSGSBASE", "nofsgsbase");
}

#[test]
fn what_the_kernel_lacks_names_its_setting() {
    assert_lacks(&Machine { release: "5.15.0".into(), ..root() }, Ebpf, "Linux 6.1", "newer");
    assert_lacks(&Machine { btf: failure(libc::ENOENT), ..root() }, Ebpf, "types", "CONFIG_DEBUG_INFO_BTF");
    assert_lacks(&Machine { is_locked_down: true, ..root() }, Ebpf, "locked down", "lockdown=integrity");
    assert_lacks(&Machine { loading_program: failure(libc::EINVAL), ..root() }, Ebpf, "no BPF", "CONFIG_BPF_EVENTS");
    assert_lacks(&Machine { lacks_kprobes: true, ..root() }, Kprobes, "no kprobes", "CONFIG_KPROBE_EVENTS");
    assert_lacks(&Machine { lacks_uprobes: true, ..root() }, Uprobes, "no uprobes", "CONFIG_UPROBE_EVENTS");
    assert_lacks(&Machine { lacks_cgroup2: true, ..root() }, Cgroup, "cgroup2", "mount -t cgroup2");
    assert_lacks(
        &Machine { hides_addresses: true, kptr_restrict: 2, ..root() },
        KernelNames,
        "even from root",
        "kptr_restrict=1",
    );
}
