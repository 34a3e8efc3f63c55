//! What a summary says of how likely a property is to have held, when it has no verdict.

use monitor_core::Binding;
use monitor_core::estimation::{Estimate, NoEstimate};
use serde_json::{Map, Value, json};

use super::values;

pub type Estimated = Result<Estimate, NoEstimate>;

/// It never rounds to certainty.
fn shown(probability: f64) -> String {
    match probability {
        ..0.001 => "under 0.001".into(),
        0.999.. => "over 0.999".into(),
        _ => format!("{probability:.3}"),
    }
}

/// A clause about the property.
pub fn text(estimated: &Estimated) -> String {
    let Estimate { probability, unseen, least_likely } = match estimated {
        Ok(estimate) => estimate,
        Err(reason) => return format!("has no estimate: {reason}"),
    };
    let slice = |(bindings, chance): &(Vec<Binding>, f64)| {
        format!("{} ({})", Vec::from_iter(bindings.chunks(1).map(values::list_values)).join(" and "), shown(*chance))
    };
    let mut doubts = Vec::from_iter(least_likely.iter().map(slice));
    doubts.extend((*unseen < 0.999).then(|| format!("those never seen ({})", shown(*unseen))));
    let doubts = if doubts.is_empty() { String::new() } else { format!("; least likely for {}", doubts.join(", ")) };
    format!("held with probability {}{doubts}", shown(*probability))
}

/// Adds `estimates` to a summary, for the properties that its `verdicts` call unknown. With no model it adds nothing.
pub fn add_to<'a>(summary: &mut Value, estimates: impl Iterator<Item = (&'a str, &'a Estimated)>) {
    let slice = |(bindings, probability): &(Vec<Binding>, f64)| json!({ "bindings": values::object(bindings), "probability": probability });
    let fields = |estimated: &Estimated| match estimated {
        Ok(Estimate { probability, unseen, least_likely }) => {
            json!({ "probability": probability, "unseen": unseen, "least_likely": Vec::from_iter(least_likely.iter().map(slice)) })
        }
        Err(reason) => json!({ "probability": null, "reason": reason.to_string() }),
    };
    let mut estimates = estimates.peekable();
    if estimates.peek().is_some() {
        let unknown = estimates.filter(|(name, _)| summary["verdicts"][name] == "unknown");
        summary["estimates"] = Map::from_iter(unknown.map(|(name, it)| (name.into(), fields(it)))).into();
    }
}
