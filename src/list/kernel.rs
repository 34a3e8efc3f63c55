//! Lists the running kernel's functions or tracepoints.

use std::collections::{BTreeMap, BTreeSet};

use agent::Exit;
use probes::{Form, Obstacle, Subject, Target};
use serde_json::json;

use super::{pattern, suggestion};
use crate::failure::Failure;
use crate::printout::{self, columns, print};
use crate::program;
use crate::report::Format;

pub fn list(target: &Target, format: Format) -> Result<Exit, Failure> {
    if let Some(group) = &target.provider {
        let help = format!("match their whole names, as in 'tracepoint:{group}_*'");
        return Err(Failure::Refused { message: "a group cannot narrow a glob of tracepoints".into(), help });
    }
    let kernel = program::kernel(&pattern::plan([target.clone()]).1)?;
    let prefix = target.subject.prefix().unwrap_or_default();
    let mut all = BTreeMap::<_, (Option<String>, BTreeSet<Obstacle>)>::new();
    for found in &kernel.found {
        let (signature, obstacles) = all.entry(found.name.as_str()).or_default();
        match &found.form {
            Form::Hidden(obstacle) => _ = obstacles.insert(obstacle.clone()),
            _ => *signature = kernel.prototype(found.address),
        }
    }
    if all.is_empty() {
        let help = suggestion(std::slice::from_ref(target), &[kernel.module.module])
            .unwrap_or_else(|| format!("the pattern `{prefix}:` lists them all, with those of the loaded modules"));
        return Err(Failure::Refused { message: format!("`{target}` matches no {}", target.subject.noun()), help });
    }
    let kind = if target.subject == Subject::Tracepoint { "tracepoint" } else { "function" };
    let pointcut = |name| format!("{prefix}:{}", pattern::written(name));
    print(None, |out| match format {
        Format::Text => {
            let rows = all.into_iter().map(|(name, (signature, obstacles))| {
                let details = Vec::from_iter(signature.into_iter().chain([super::refusal_note(&obstacles)]));
                [kind.into(), pointcut(name), details.join("  ")]
            });
            columns(out, "", rows)
        }
        Format::Json => all.into_iter().try_for_each(|(name, (signature, obstacles))| {
            let fields = json!({
                "pointcut": pointcut(name),
                "name": name,
                "module": kernel.module.module.name(),
                "signature": signature,
                "obstacles": super::obstacles_in_json(&obstacles),
            });
            printout::json(out, kind, &fields)
        }),
    })
}
