//! Completes what the symbols showed with what only the code does: the versions of IFUNCs, and system calls.

use crate::inline::Request;
use crate::inline::x86_64::Disassembly;
use crate::{Form, Found, Obstacle, Plan, Subject, TargetId, system_calls};

pub fn expand(plan: &Plan, code: &Disassembly, request: &Request) -> Vec<Found> {
    let mut all = Vec::new();
    for found in &request.found {
        // The loader has yet to choose, and only the version that it chooses will ever run.
        match matches!(found.form, Form::Resolver).then(|| code.versions(found.address)) {
            None => all.push(found.clone()),
            Some(versions) if versions.is_empty() => {
                all.push(Found { form: Form::Hidden(Obstacle::Indirect), ..found.clone() });
            }
            Some(versions) => {
                all.extend(versions.into_iter().map(|address| Found {
                    address,
                    form: Form::Function,
                    ..found.clone()
                }));
            }
        }
    }
    let targets = (0..).map(TargetId).zip(plan.targets());
    let wanted: Vec<_> = targets.filter(|(_, target)| target.subject == Subject::SystemCall).collect();
    if wanted.is_empty() || !request.has_room_on_stacks {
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
