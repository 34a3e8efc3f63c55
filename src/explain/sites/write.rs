//! Writes the sites of a run as text or JSON Lines.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde_json::json;

use super::{Site, Survey, Unprobed};
use crate::printout::{self, columns};
use crate::report::{for_terminal, list};

const LATER: &str = "Libraries that the program loads with dlopen, and programs that it starts, are not shown.";

pub fn text(out: &mut dyn Write, survey: &Survey) -> io::Result<()> {
    for sites in survey.sites.chunk_by(|left, right| left.serves == right.serves) {
        let served = &survey.uses.all[sites[0].serves];
        writeln!(out, "{}", for_terminal(&format!("{}: {} ({})", served.owner, served.pointcut, served.origin)))?;
        let row = |&Site { name, module, address, at, way: (backend, why), .. }: &Site| {
            [name.into(), format!("{}+{address:#x}", module.name()), at.into(), format!("{backend}: {why}")]
        };
        columns(out, "  ", sites.iter().map(row))?;
    }
    let mut gap = if survey.sites.is_empty() { "" } else { "\n" };
    let mut by_obstacle = BTreeMap::<_, Vec<_>>::new();
    survey.unprobed.iter().for_each(|unprobed| by_obstacle.entry(&unprobed.obstacle).or_default().push(unprobed));
    for (obstacle, all) in by_obstacle {
        writeln!(
            out,
            "{}cannot be probed: {}",
            std::mem::replace(&mut gap, "\n"),
            for_terminal(&obstacle.to_string())
        )?;
        let row = |unprobed: &Unprobed| {
            let missed = match unprobed.events.is_empty() {
                true => "no function of its block is watched in that file".into(),
                false => format!("for {}", list(events(survey, unprobed))),
            };
            [unprobed.name.into(), unprobed.module.name().into(), missed]
        };
        columns(out, "  ", all.into_iter().map(row))?;
        writeln!(out, "  help: {}", for_terminal(&obstacle.cure()))?;
    }
    for caveat in &survey.caveats {
        writeln!(out, "{}{}", std::mem::replace(&mut gap, "\n"), for_terminal(&caveat.message))?;
        caveat.help.iter().try_for_each(|help| writeln!(out, "  help: {}", for_terminal(help)))?;
    }
    let (ways, obstacles, idle) = (ways(survey), obstacles(survey), idle_specs(survey));
    writeln!(out, "{gap}sites: {}", ways.values().sum::<usize>())?;
    columns(out, "  ", ways.iter().map(|((backend, why), count)| [count.to_string(), format!("{backend}: {why}")]))?;
    if !obstacles.is_empty() {
        writeln!(out, "not probed: {}", survey.unprobed.len())?;
        columns(out, "  ", obstacles.into_iter().map(|(reason, count)| [count.to_string(), reason]))?;
    }
    if !idle.is_empty() {
        writeln!(out, "bundled specs with no site: {}", idle.join(", "))?;
    }
    writeln!(out, "{LATER}")
}

pub fn json(out: &mut dyn Write, survey: &Survey) -> io::Result<()> {
    for &Site { serves, module, name, address, at, way: (backend, why) } in &survey.sites {
        let served = &survey.uses.all[serves];
        let fields = json!({
            "pointcut": served.pointcut, "for": served.owner, "origin": served.origin.to_string(),
            "name": name, "module": module.path().to_string_lossy(), "address": format!("{address:#x}"),
            "at": at, "backend": backend, "why": why,
        });
        printout::json(out, "site", &fields)?;
    }
    for unprobed @ Unprobed { module, name, obstacle, .. } in &survey.unprobed {
        let fields = json!({
            "name": name, "module": module.path().to_string_lossy(), "events": events(survey, unprobed),
            "reason": obstacle.to_string(), "help": obstacle.cure(),
        });
        printout::json(out, "unprobed", &fields)?;
    }
    for caveat in &survey.caveats {
        printout::json(out, "caveat", &json!({ "message": caveat.message, "help": caveat.help }))?;
    }
    let mut backends = BTreeMap::<_, usize>::new();
    ways(survey).into_iter().for_each(|((backend, _), count)| *backends.entry(backend).or_default() += count);
    let fields = json!({
        "sites": backends.values().sum::<usize>(), "backends": backends, "unprobed": obstacles(survey),
        "idle_specs": idle_specs(survey), "note": LATER,
    });
    printout::json(out, "summary", &fields)
}

fn events<'a>(survey: &Survey<'a>, unprobed: &Unprobed) -> Vec<&'a str> {
    unprobed.events.iter().map(|id| survey.spec.events[id.0].name.as_str()).collect()
}

/// A place that serves several pointcuts counts once.
fn ways(survey: &Survey) -> BTreeMap<(&'static str, &'static str), usize> {
    let places = survey.sites.iter().map(|site| (site.way, std::ptr::from_ref(site.module), site.address));
    counts(BTreeSet::from_iter(places).into_iter().map(|(way, ..)| way))
}

fn obstacles(survey: &Survey) -> BTreeMap<String, usize> {
    counts(survey.unprobed.iter().map(|unprobed| unprobed.obstacle.to_string()))
}

fn counts<T: Ord>(all: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    all.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// The names of the bundled specs that have no site.
fn idle_specs<'a>(survey: &Survey<'a>) -> Vec<&'a str> {
    let bundled = survey.uses.all.iter().map(|it| it.origin).filter(|origin| origin.bundled);
    let mut files: BTreeSet<_> = bundled.map(|origin| origin.file.as_str()).collect();
    survey.sites.iter().for_each(|site| _ = files.remove(survey.uses.all[site.serves].origin.file.as_str()));
    files.into_iter().map(|file| file.trim_end_matches(".rv")).collect()
}
