//! Shows what this machine and user allow, and how to allow the rest.

use std::io::{self, Write};

use agent::{Ability, Exit, Lack, Machine};
use serde_json::json;

use crate::failure::Failure;
use crate::printout::{self, print};
use crate::report::{Format, for_terminal};

/// Each with its name and what it is for. One that has a base comes after it.
const ROWS: [(Ability, &str, &str); 12] = [
    (Ability::Inline, "inline", "launch a program with jumps in its code"),
    (Ability::Ptrace, "ptrace", "launch a program with breakpoints"),
    (Ability::AttachToOwn, "pid", "--pid of your own processes, with either"),
    (Ability::AttachToOthers, "any_pid", "--pid of other users' processes"),
    (Ability::Btf, "btf", "read the kernel's types, as `rvtrace list kernel:` does"),
    (Ability::Ebpf, "ebpf", "run probes in the kernel"),
    (Ability::Uprobes, "uprobes", "functions and markers of programs"),
    (Ability::QuickDetach, "uprobe_multi", "remove many uprobes quickly"),
    (Ability::Kprobes, "kprobes", "`kernel:` pointcuts"),
    (Ability::Tracepoints, "tracepoints", "`tracepoint:` pointcuts, and --system"),
    (Ability::KernelNames, "kernel_names", "name the kernel's frames and locks"),
    (Ability::Cgroup, "cgroup", "--cgroup"),
];

/// The arguments of `rvtrace doctor`.
#[derive(Debug, clap::Args)]
pub struct Doctor {
    /// How the findings are written
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(doctor: &Doctor) -> Result<Exit, Failure> {
    let machine = Machine::examine();
    print(None, |out| {
        if doctor.format == Format::Text {
            writeln!(out, "Linux {}, as user {}", for_terminal(&machine.release), machine.user)?;
        }
        write(out, doctor.format, |ability| machine.lacks(ability))
    })
}

fn write(out: &mut dyn Write, format: Format, lacks_of: impl Fn(Ability) -> Vec<Lack>) -> io::Result<()> {
    for (ability, name, purpose) in ROWS {
        let base = ROWS.iter().find(|row| Some(row.0) == ability.base());
        let (needs, lacks) = (base.filter(|row| !lacks_of(row.0).is_empty()).map(|row| row.1), lacks_of(ability));
        let is_allowed = needs.is_none() && lacks.is_empty();
        if format == Format::Json {
            let lacks = Vec::from_iter(lacks.iter().map(|lack| json!({ "reason": lack.reason, "help": lack.cure })));
            printout::json(
                out,
                "ability",
                &json!({ "name": name, "allowed": is_allowed, "needs": needs, "lacks": lacks }),
            )?;
            continue;
        }
        let name = format!("{}{name}", if base.is_some() { "  " } else { "" });
        let needs = needs.map(|base| format!(" (needs {base})")).unwrap_or_default();
        writeln!(out, "{:5}{name:16}{purpose}{needs}", if is_allowed { "yes" } else { "no" })?;
        for Lack { reason, cure } in lacks {
            writeln!(out, "{0:9}why: {1}\n{0:9}help: {cure}", "", for_terminal(&reason))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lack_is_told_once_and_rules_out_what_builds_on_it() {
        let (mut out, lack) = (Vec::new(), Lack { reason: "it is old".into(), cure: "renew it".into() });
        write(&mut out, Format::Text, |ability| Vec::from_iter((ability == Ability::Ebpf).then(|| lack.clone())))
            .unwrap();
        let text = String::from_utf8(out).unwrap();
        assert!(text.contains(
            "no   ebpf            run probes in the kernel\n         why: it is old\n         help: renew it\n"
        ));
        assert!(text.contains("no     cgroup        --cgroup (needs ebpf)\n") && text.contains("yes    pid "));
        assert_eq!(text.matches("why:").count(), 1);
    }
}
