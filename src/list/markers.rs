//! Lists the USDT markers of a program and its libraries.

use std::collections::{BTreeMap, BTreeSet};

use agent::{Exit, Prepared};
use probes::{Form, Obstacle, Target};
use serde_json::json;

use super::{pattern, suggestion};
use crate::failure::Failure;
use crate::printout::{self, columns, print};
use crate::program::Program;
use crate::report::Format;

pub fn list(target: &Target, program: &Program, format: Format) -> Result<Exit, Failure> {
    let (_, plan) = pattern::plan([target.clone()]);
    // By the module's index, the pointcut, the name and the signature.
    let mut all = BTreeMap::<_, (BTreeSet<u64>, BTreeSet<Obstacle>)>::new();
    for (index, module) in program.modules.iter().enumerate() {
        let probes = Prepared::new(&plan, module.clone()).probes;
        for found in &probes.found {
            let Form::Marker(marker) = &found.form else { continue };
            let pointcut = format!("usdt:{}:{}", pattern::written(&marker.provider), pattern::written(&found.name));
            let types = marker.arguments.iter().map(|it| it.as_ref().map_or("?".into(), |(_, ty)| ty.to_string()));
            let signature = format!("({})", Vec::from_iter(types).join(", "));
            let (addresses, obstacles) = all.entry((index, pointcut, found.name.clone(), signature)).or_default();
            addresses.insert(found.address);
            obstacles.extend(probes.refusals.iter().filter(|it| it.name == found.name).map(|it| it.obstacle.clone()));
        }
    }
    if all.is_empty() {
        let has_any = program.modules.iter().any(|module| module.markers().next().is_some());
        let otherwise =
            if has_any { "the pattern `usdt:` lists them all" } else { "neither it nor its libraries have any" };
        let help = suggestion(std::slice::from_ref(target), &program.modules).unwrap_or_else(|| otherwise.into());
        return Err(Failure::Refused { message: format!("`{target}` matches no marker"), help });
    }
    print(None, |out| match format {
        Format::Text => {
            let rows = all.into_iter().map(|((index, pointcut, _, signature), (_, obstacles))| {
                let module = program.modules[index].name().into();
                ["marker".into(), pointcut, signature, module, super::refusal_note(&obstacles)]
            });
            columns(out, "", rows)
        }
        Format::Json => all.into_iter().try_for_each(|((index, pointcut, name, signature), (addresses, obstacles))| {
            let fields = json!({
                "pointcut": pointcut,
                "name": name,
                "module": program.modules[index].path().to_string_lossy(),
                "signature": signature,
                "addresses": Vec::from_iter(addresses.iter().map(|address| format!("{address:#x}"))),
                "obstacles": super::obstacles_in_json(&obstacles),
            });
            printout::json(out, "marker", &fields)
        }),
    })
}
