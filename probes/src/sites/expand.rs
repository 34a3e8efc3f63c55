//! Completes what the symbols showed with what only the code and the probes do, such as IFUNCs' versions and system calls.

use language::spec::LockRole;

use crate::plan::{Effect, Probe};
use crate::x86_64::Disassembly;
use crate::{CLibrary, Form, Found, Obstacle, Plan, Reach, Request, Subject, Target, TargetId, system_calls};

pub fn expand(plan: &Plan, code: &Disassembly, request: &Request) -> Vec<Found> {
    let (mut all, mut of_target) = (Vec::new(), vec![Vec::new(); plan.targets().len()]);
    plan.probes.iter().for_each(|probe| of_target[probe.target.0].push(probe));
    let has_slow_path = |effect| match effect {
        Effect::Lock(kind, ..) | Effect::AbandonCall(kind) | Effect::Time(kind, _) => plan.traits(kind).has_slow_path,
        _ => false,
    };
    for found in &request.found {
        let with = |form| Found { form, ..found.clone() };
        let probes = || of_target[found.target.0].iter();
        match &found.form {
            // The loader has yet to choose, and only the version that it chooses will ever run.
            Form::Resolver => {
                let versions = code.versions(found.address);
                all.extend(versions.is_empty().then(|| with(Form::Hidden(Obstacle::Indirect))));
                all.extend(versions.into_iter().map(|address| Found { address, ..with(Form::Function) }));
            }
            // The variant that it hands on to sees the call, but as one from inside.
            Form::Forwarder if probes().all(|probe| probe.from_outside) => all.push(with(Form::Function)),
            Form::Forwarder if probes().any(|probe| probe.from_outside) => {
                all.push(with(Form::Hidden(Obstacle::Forwarded)));
            }
            Form::Forwarder => {}
            Form::Reentered(..) if probes().any(|it| matches!(it.effect, Effect::Raise(_)) && !it.from_outside) => {
                all.push(with(Form::Hidden(Obstacle::Reentered)));
            }
            Form::Reentered(host, parameters) => all.push(with(Form::Inlined(*host, parameters.clone()))),
            // It is the spare copy of an empty inline destructor, and too small for a jump.
            Form::Function if probes().all(is_bundled_destroy) && code.only_returns(found.address) => {}
            Form::Function if hands_on_in_glibc(code, request, found) && plan.is_bundled(found.target) => {}
            Form::Function if probes().all(|it| has_slow_path(it.effect)) => {
                let address = code.sole_tail_call(found.address).unwrap_or(found.address);
                all.push(Found { address, ..found.clone() });
            }
            _ => all.push(found.clone()),
        }
    }
    let targets = (0..).map(TargetId).zip(plan.targets());
    let wanted: Vec<_> = targets.filter(|(_, target)| target.subject == Subject::SystemCall).collect();
    if plan.reach() != Reach::Process {
        // The kernel's tracepoints see them all, at one site.
        let anywhere = |&(id, target): &(_, &Target)| Found {
            target: id,
            address: 0,
            name: target.to_string(),
            form: Form::SystemCall(None),
        };
        all.extend(wanted.iter().filter(|_| request.is_kernel).map(anywhere));
        return all;
    } else if wanted.is_empty() || !request.has_room_on_stacks {
        return all;
    }
    let names: foldhash::HashMap<_, _> = system_calls::all().map(|(name, number)| (number, name)).collect();
    for &(address, number) in code.system_calls() {
        for &(id, target) in &wanted {
            let name = match number.map(|number| names.get(&number)) {
                None => target.to_string(),
                Some(Some(name)) if target.matches(name) => name.to_string(),
                Some(_) => continue,
            };
            all.push(Found { target: id, address, name, form: Form::SystemCall(number) });
        }
    }
    all
}

/// Whether it leaves all its work to another function of its block. Probes on C11's would do no harm, but calls that may
/// nest cost recursive mutexes their fast path.
fn hands_on_in_glibc(code: &Disassembly, request: &Request, found: &Found) -> bool {
    request.c_library == Some(CLibrary::Glibc) && (found.name.starts_with("mtx_") || code.only_forwards(found.address))
}

fn is_bundled_destroy(probe: &&Probe) -> bool {
    probe.is_bundled && matches!(probe.effect, Effect::Lock(.., LockRole::Destroy))
}
