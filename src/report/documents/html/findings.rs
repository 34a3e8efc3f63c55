//! The list of findings, in groups by their standing.

use std::collections::BTreeSet;

use foldhash::HashMap;
use maud::{Markup, html};
use monitor_core::Kind;

use super::automata::Automata;
use super::text::{Prose, Text, pairs};
use super::{timeline, witness};
use crate::report::finding::Finding;
use crate::report::saved::Saved;
use crate::report::sources::Sources;
use crate::triage::{Identity, Standing};

/// This many new findings are unfolded at first.
const MOST_OPEN: usize = 10;
/// The name and the title of each.
const GROUPS: [(&str, &str); 4] =
    [("new", "New"), ("match", "Matches"), ("known", "Known from the baseline"), ("suppressed", "Suppressed")];

pub struct Listing<'a>([Group<'a>; GROUPS.len()]);

/// The worst first.
type Group<'a> = Vec<Entry<'a>>;

struct Entry<'a> {
    finding: &'a Finding,
    identity: &'a Identity,
    /// Its place in the report, from 1.
    number: usize,
    anchor: String,
}

impl<'a> Listing<'a> {
    pub fn of(report: &'a Saved) -> Self {
        let mut groups = <[Group; GROUPS.len()]>::default();
        let mut namesakes = HashMap::<_, u64>::default();
        for ((finding, identity), number) in report.findings.iter().zip(1..) {
            let group = match identity.standing {
                _ if finding.extra.kind == Kind::Matched => 1,
                Standing::New => 0,
                Standing::Known => 2,
                Standing::Suppressed(_) => 3,
            };
            // A link to a fingerprint leads to the same finding in the next report.
            let name = String::from_iter(identity.fingerprint.chars().filter(char::is_ascii_alphanumeric));
            let anchor = match *namesakes.entry(name.clone()).and_modify(|it| *it += 1).or_insert(1) {
                1 => format!("finding-{name}"),
                later => format!("finding-{name}-{later}"),
            };
            groups[group].push(Entry { finding, identity, number, anchor });
        }
        groups.iter_mut().for_each(|group| group.sort_by_key(|entry| entry.finding.severity));
        Self(groups)
    }

    pub fn write(&self, sources: &mut Sources, automata: &mut Automata<'_>) -> Option<Markup> {
        let groups = Vec::from_iter(self.0.iter().zip(GROUPS).filter(|(group, _)| !group.is_empty()));
        let entries = || self.0.iter().flatten();
        entries().next()?;
        let severities = BTreeSet::from_iter(entries().map(|it| it.finding.severity));
        let properties = BTreeSet::from_iter(entries().map(|entry| entry.finding.property.as_str()));
        Some(html! {
            div #filters role="search" hidden {
                input type="search" name="text" placeholder="Filter by any text" aria-label="Filter by any text";
                (choice("severity", severities.iter().map(|it| it.name())))
                (choice("property", properties.into_iter()))
                (choice("standing", groups.iter().map(|(_, (name, _))| *name)))
                output aria-live="polite" {}
            }
            @for (group, (name, title)) in &groups {
                @let list = html! {
                    @for (index, entry) in group.iter().enumerate() {
                        (entry.write(name, *name == "new" && index < MOST_OPEN, sources, automata))
                    }
                };
                @if *name == "new" { (list) } @else {
                    details.group { summary { (title) " (" (group.len()) ")" } (list) }
                }
            }
        })
    }
}

fn choice<'a>(name: &str, options: impl Iterator<Item = &'a str>) -> Markup {
    html! {
        select name=(name) aria-label=(name) {
            option value="" { "Any " (name) }
            @for option in options { option value=(Text(option)) { (Text(option)) } }
        }
    }
}

impl Entry<'_> {
    fn write(&self, standing: &str, is_open: bool, sources: &mut Sources, automata: &mut Automata<'_>) -> Markup {
        let Self { finding, identity, number, anchor } = self;
        let (level, extra) = (finding.severity.name(), &finding.extra);
        html! {
            details class={ "finding " (level) } open[is_open] data-severity=(level)
                data-property=(Text(&finding.property)) data-standing=(standing) {
                summary {
                    span.badge { (if extra.kind == Kind::Matched { "match" } else { level }) } " "
                    span.message { (Prose(&finding.message)) } " "
                    span.whence {
                        a href={ "#" (anchor) } title="A link to this finding" { "#" (number) } " · "
                        (Text(&finding.property))
                        @if let Some(place) = place(finding) { " · " bdi { (Text(place)) } }
                    }
                }
                // A browser unfolds what is around the target of a link.
                div.body id=(anchor) {
                    (witness::write(finding, sources))
                    (timeline::write(finding))
                    (automata.path(finding, *number, anchor))
                    dl {
                        @if !finding.bindings.is_empty() { dt { "values" } dd { (pairs(&finding.bindings)) } }
                        @for note in &finding.notes { dt { "note" } dd { (Prose(note)) } }
                        @if let Some(help) = &finding.help { dt.help { "help" } dd { (Prose(help)) } }
                        @if !extra.commands.is_empty() {
                            dt { "shown by" }
                            dd {
                                ul.plain {
                                    @for command in &extra.commands { li { code { (Text(command)) } } }
                                    @if extra.more_commands > 0 { li { "and " (extra.more_commands) " more" } }
                                }
                            }
                        }
                        @if let Standing::Suppressed(rule) = &identity.standing {
                            dt { "suppressed by" } dd { code { (Text(rule)) } }
                        }
                        @if !identity.fingerprint.is_empty() {
                            dt { "fingerprint" } dd.quiet { (Text(&identity.fingerprint)) }
                        }
                    }
                }
            }
        }
    }
}

/// Where it became certain.
fn place(finding: &Finding) -> Option<String> {
    let Some(place) = &finding.in_trace else { return finding.last_site() };
    Some(place.line.map_or_else(|| format!("{}, at the end", place.file), |line| format!("{}:{line}", place.file)))
}
