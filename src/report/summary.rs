//! The last record of a launch's report: what was watched, and what follows from it.

use std::collections::BTreeMap;

use monitor_core::Verdict;
use serde_json::{Map, json};

use super::outcome::{count, join, list};
use super::printer::Conclusion;
use super::properties::Repeated;
use super::{Estimated, Outcome, escape, estimates};
use crate::budget::Dropped;
use crate::memory;

/// The text names at most this many modules.
const MOST_MODULES: usize = 4;

/// What a run watched.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// `None` if the spec has no `lock` block.
    pub locks: Option<LockSummary>,
    /// `None` if it has only blocks.
    pub events: Option<EventSummary>,
    /// Whether the end of the run is not known, and so neither is how often it took a lock.
    pub is_prefix: bool,
    /// Whether some process was running before the run, so that a violation may lie in its past.
    pub has_attached: bool,
    /// Events that could not be delivered.
    pub lost: u64,
    /// How many processes ran.
    pub processes: u64,
    /// How many threads ran.
    pub threads: u64,
    /// Where the probes were. If this is empty, the run saw nothing and is not called clean.
    pub watched: Vec<Watched>,
    /// Why a part of the run was not watched, as a clause.
    pub gap: Option<String>,
    /// Each time that probes were shed, which has a caveat.
    pub shed: Vec<Dropped>,
}

/// What the lock analysis saw.
#[derive(Clone, Debug, Default)]
pub struct LockSummary {
    /// The properties that were checked.
    pub properties: Vec<String>,
    /// How often a lock was taken or waited for.
    pub acquisitions: u64,
    /// The same for each `lock` block that had any, those with most first.
    pub by_kind: Vec<(String, u64)>,
    /// Locks that were forgotten to keep memory flat.
    pub evicted: u64,
    /// The functions in which threads waited on a futex that nothing accounts for.
    pub unwatched_waits: Vec<String>,
}

/// What the spec's own properties saw.
#[derive(Clone, Debug, Default)]
pub struct EventSummary {
    /// Without `startup` and `shutdown`.
    pub events: u64,
    /// `None` if the lack of a violation proves nothing.
    pub verdicts: Vec<(String, Option<Verdict>)>,
    /// If there is a model, how likely each is to have held.
    pub estimates: Vec<(String, Estimated)>,
    /// The bundled properties for whose events the program has no code.
    pub inapplicable: Vec<String>,
    /// The properties that no process can be seen to violate once its start has been missed, if one's was.
    pub need_start: Vec<String>,
    /// The properties that are queries, and so need no verdict.
    pub queries: Vec<String>,
    /// With `--spec auto`, the bundled specs that apply.
    pub picked: Option<Vec<String>>,
    /// How many functions could not be probed for an event, by reason.
    pub unprobed: BTreeMap<String, u64>,
}

/// A module that had probes.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Watched {
    /// Its file name.
    pub module: String,
    #[serde(flatten)]
    pub probed: Probed,
}

/// What has probes in a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Probed {
    pub functions: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub variables: u32,
    /// Whether any has. A count would be of instructions, which tells a user nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub system_calls: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Conclusion for Summary {
    fn is_void(&self) -> bool {
        self.watched.is_empty()
    }

    fn json(&self, outcome: &Outcome) -> String {
        let beside_locks = self.shed.iter().filter(|shed| !shed.locks).count() as u64;
        let of_locks = (!self.has_attached
            && self.doubt().is_none()
            && self.acquisitions() > 0
            && outcome.caveats == memory::caveats_beside_locks() + beside_locks)
            .then_some(Verdict::True);
        let of_locks = self.locks.iter().flat_map(|locks| &locks.properties).map(|name| (name, of_locks));
        let of_events = self.events.iter().flat_map(|events| &events.verdicts).map(|(name, verdict)| (name, *verdict));
        let word = |verdict: Option<Verdict>| verdict.map_or_else(|| "unknown".into(), |verdict| verdict.to_string());
        let mut verdicts: Map<_, _> =
            of_locks.chain(of_events).map(|(name, it)| (name.clone(), word(it).into())).collect();
        for name in &outcome.violated {
            let verdict = verdicts.entry(name).or_insert_with(|| "false".into());
            if *verdict != word(Some(Verdict::OutOfModel)) {
                *verdict = "false".into();
            }
        }
        let mut fields = json!({
            "events": self.acquisitions().saturating_add(self.events.as_ref().map_or(0, |events| events.events)),
            "lost": self.lost,
            "verdicts": verdicts,
            "evicted": self.evicted(),
            "processes": self.processes,
            "threads": self.threads,
            "watched": self.watched,
        });
        if let Some(locks) = &self.locks {
            fields["lock_kinds"] = locks.by_kind.iter().cloned().collect();
        }
        if !self.unwatched_waits().is_empty() {
            fields["unwatched_waits"] = json!(self.unwatched_waits());
        }
        if !self.shed.is_empty() {
            fields["shed"] = json!(self.shed);
        }
        if self.has_attached {
            fields["attached"] = true.into();
        }
        if let Some(events) = &self.events {
            fields["acquisitions"] = self.acquisitions().into();
            fields["repeats"] = json!(outcome.repeated);
            fields["inapplicable"] = json!(events.inapplicable);
            if self.has_attached {
                fields["need_start"] = json!(events.need_start);
            }
            fields["unprobed"] = json!(events.unprobed);
            estimates::add_to(&mut fields, events.estimates.iter().map(|(name, it)| (name.as_str(), it)));
            events.picked.iter().for_each(|picked| fields["specs"] = json!(picked));
        }
        memory::add_to(&mut fields);
        outcome.summary(fields)
    }

    fn text(&self, outcome: &Outcome) -> String {
        let unknown = self.events.as_ref().map(|events| events.unknown(outcome)).unwrap_or_default();
        let is_partial = outcome.caveats > 0 || !unknown.is_empty();
        let clean = match &self.events {
            Some(events) if events.verdicts.is_empty() && self.locks.is_none() => "no property was checked",
            _ if self.is_prefix => "no violations so far",
            _ if self.has_attached && outcome.caveats == 0 => "no violations while attached",
            _ if is_partial => "no violations in the part that was watched",
            _ => "no violations",
        };
        let mut clauses = vec![outcome.headline(self.doubt(), clean)];
        if !self.watched.is_empty() {
            let of_locks = |locks: &LockSummary| match self.is_prefix {
                true => "some of the locking".into(),
                false => count(locks.acquisitions, "lock acquisition") + &locks.kinds(),
            };
            let events = self.events.iter().map(|events| count(events.events, "event"));
            let seen: Vec<_> = events.chain(self.locks.iter().map(of_locks)).collect();
            let (threads, processes) = (count(self.threads, "thread"), count(self.processes, "process"));
            clauses.push(format!("saw {} in {threads} of {processes}, through {}", seen.join(" and "), self.probes()));
        }
        if self.evicted() > 0 {
            clauses
                .push(format!("forgot {} to save memory, and any cycle through them", count(self.evicted(), "lock")));
        }
        let mut lines: Vec<_> = outcome.repeated.iter().map(repeated).collect();
        lines.extend(self.shed.iter().map(Dropped::summary));
        if let Some(events) = &self.events {
            lines.extend(events.picked.iter().map(|picked| match &picked[..] {
                [] => "no bundled spec applies".into(),
                _ => format!("the bundled specs that apply are: {}", picked.join(", ")),
            }));
            if !events.inapplicable.is_empty() {
                lines.push(format!("the program has no code for the events of {}", list(&events.inapplicable)));
            }
            let estimated = events.estimates.iter().filter(|(name, _)| unknown.contains(&name));
            let estimated = Vec::from_iter(estimated.map(|(name, it)| format!("`{name}` {}", estimates::text(it))));
            let (unjudged, unknown): (Vec<_>, Vec<_>) = unknown
                .into_iter()
                .filter(|it| !events.queries.contains(it))
                .partition(|it| events.need_start.contains(it));
            if !unjudged.is_empty() {
                lines.push(format!("{} can be judged only from the start of a process", list(unjudged)));
            }
            let why =
                if self.has_attached { ": a violation may depend on what came before the attachment" } else { "" };
            lines.extend((!unknown.is_empty()).then(|| format!("no verdict on {}{why}", list(unknown))));
            lines.extend(estimated);
        }
        if !self.unwatched_waits().is_empty() {
            lines.push(format!("threads waited on futexes of no watched lock in {}", list(self.unwatched_waits())));
        }
        lines.extend(memory::lines());
        lines.push(clauses.join("; "));
        lines.iter().map(|line| format!("rvtrace: {}\n", escape::for_terminal(line))).collect()
    }
}

pub fn repeated(Repeated { property, site, count, prevented, matched, .. }: &Repeated) -> String {
    let site = site.as_ref().map(|site| format!(" in {site}")).unwrap_or_default();
    let fate = match () {
        () if *prevented => "enforced",
        () if *matched => "matched",
        () => "violated",
    };
    format!("`{property}` was {fate} {count} times{site}, and shown once")
}

impl LockSummary {
    fn kinds(&self) -> String {
        let kinds = Vec::from_iter(self.by_kind.iter().map(|(kind, count)| format!("{kind} {count}")));
        if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) }
    }
}

impl EventSummary {
    /// The properties that apply, but have neither a verdict nor a violation.
    fn unknown(&self, outcome: &Outcome) -> Vec<&String> {
        let names = self.verdicts.iter().filter(|(_, verdict)| verdict.is_none()).map(|(name, _)| name);
        names.filter(|name| !outcome.violated.contains(*name) && !self.inapplicable.contains(name)).collect()
    }
}

impl Summary {
    fn acquisitions(&self) -> u64 {
        self.locks.as_ref().map_or(0, |locks| locks.acquisitions)
    }

    fn evicted(&self) -> u64 {
        self.locks.as_ref().map_or(0, |locks| locks.evicted)
    }

    fn unwatched_waits(&self) -> &[String] {
        self.locks.as_ref().map_or(&[], |locks| &locks.unwatched_waits)
    }

    /// Why the lack of a violation proves nothing.
    fn doubt(&self) -> Option<String> {
        let verdicts = self.events.as_ref().map_or(&[][..], |events| &events.verdicts);
        let is_judged_late = |name: &String| {
            let events = self.events.iter().filter(|events| self.has_attached && events.events > 0);
            { events }.any(|events| !events.need_start.contains(name) && !events.inapplicable.contains(name))
        };
        let is_judged = |(name, verdict): &(String, Option<Verdict>)| verdict.is_some() || is_judged_late(name);
        if self.watched.is_empty() {
            Some("nothing was watched".into())
        } else if self.lost > 0 {
            Some(format!("lost {}", count(self.lost, "event")))
        } else if self.acquisitions() > 0 && !self.shed.iter().any(|shed| shed.locks) || verdicts.iter().any(is_judged)
        {
            None
        } else if !self.shed.is_empty() {
            Some("probes were shed".into())
        } else if self.locks.is_none() && self.events.is_none() {
            Some("nothing that the spec names was watched".into())
        } else if verdicts.is_empty() {
            let why = || self.gap.clone().unwrap_or_else(|| "no watched lock was ever taken".into());
            (self.locks.is_some() && !self.is_prefix).then(why)
        } else {
            Some("no property could be judged in full".into())
        }
    }

    fn probes(&self) -> String {
        let total = |noun, of: fn(Probed) -> u32| {
            let total: u64 = self.watched.iter().map(|watched| u64::from(of(watched.probed))).sum();
            (total > 0).then(|| count(total, noun))
        };
        let system_calls = self.watched.iter().any(|it| it.probed.system_calls).then(|| "system calls".into());
        let kinds = [total("function", |it| it.functions), total("variable", |it| it.variables), system_calls];
        let probed = join(kinds.into_iter().flatten(), usize::MAX);
        let names: Vec<_> = self.watched.iter().take(MOST_MODULES).map(|watched| watched.module.as_str()).collect();
        match self.watched.len() - names.len() {
            0 => format!("{probed} of {}", names.join(", ")),
            more => format!("{probed} of {} and {more} more", names.join(", ")),
        }
    }
}
