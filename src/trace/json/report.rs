//! rvtrace's own output has lines of other types among its events. Some say what the run could not see.

use std::collections::BTreeMap;

use monitor_core::BlindSpot;
use serde::de::DeserializeOwned;

use super::object::{Object, find};
use crate::trace::Fault;
use crate::trace::batch::Records;
use crate::trace::names::Names;

#[cold]
pub fn read(object: &Object, names: &mut Names, records: &mut Records) -> Result<(), Fault> {
    match find(&object.members, "type")?.map(|member| member.text) {
        None | Some("event") => return Err(Fault::NoEvent),
        Some("summary") => {
            names.census.lost = names.census.lost.saturating_add(field(object, "lost")?.unwrap_or(0));
            let verdicts: BTreeMap<String, String> = field(object, "verdicts")?.unwrap_or_default();
            let own = names.spec.properties.iter().map(|property| &property.name);
            names.census.was_judged = own.clone().all(|name| verdicts.contains_key(name));
            names
                .census
                .unknown
                .extend(own.filter(|name| verdicts.get(*name).is_some_and(|it| it == "unknown")).cloned());
        }
        Some("blind_spot") => {
            let (process, events): (_, Vec<String>) =
                (field(object, "pid")?, field(object, "events")?.unwrap_or_default());
            let events = events.iter().filter_map(|name| names.spec.event_id(name)).collect();
            let spot = match find(&object.members, "kind")?.map(|member| member.text) {
                Some("absent") => BlindSpot::Absent { process, events },
                Some("unseen") => BlindSpot::Unseen(events),
                Some("unknown_past") => BlindSpot::UnknownPast { process },
                Some("gap") => BlindSpot::Gap { process },
                _ => return Err(Fault::new("the `kind` of this blind spot is unknown".into(), "use a later rvtrace")),
            };
            records.push_blind_spot(spot, field(object, "missing")?);
        }
        Some(_) => {}
    }
    Ok(())
}

/// `None` if it is missing, or is something else.
fn field<T: DeserializeOwned>(object: &Object, key: &str) -> Result<Option<T>, Fault> {
    Ok(find(&object.members, key)?.and_then(|member| serde_json::from_str(member.text).ok()))
}
