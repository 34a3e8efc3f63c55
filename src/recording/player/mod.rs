//! Tells an observer what the items of a recording say. Anything may be in the file, so all of it is checked.

mod entries;
mod steps;

use std::collections::BTreeMap;
use std::time::Duration;

use agent::{Batch, Invocation, Observer, Process};
use foldhash::HashSet;

use super::Damage;
use super::fit::Fit;
use super::frames::take;
use super::items::Item;
use super::modules::Modules;
use crate::budget::Shed;
use crate::coverage::{News, Unprobed};
use crate::observer::{RunObserver, Watch};
use crate::properties::Refusals;
use crate::report::{Caveat, Probed, count};

/// No real run has more at once.
const MOST_PROCESSES: usize = 1 << 16;

pub struct Player<'a> {
    observer: &'a RunObserver,
    fit: &'a Fit,
    modules: Modules,
    /// Entries that the observer has yet to hear.
    batch: Batch,
    time: u64,
    /// Those of the stream that have started and not ended.
    running: HashSet<u32>,
    processes: BTreeMap<u32, (Process, Watch)>,
    refusals: Refusals,
    /// That of the next process to start.
    invocation: Invocation,
}

impl<'a> Player<'a> {
    pub fn new(observer: &'a RunObserver, fit: &'a Fit, modules: Modules) -> Self {
        let (batch, running, processes, refusals, invocation) = Default::default();
        Self { observer, fit, modules, batch, time: 0, running, processes, refusals, invocation }
    }

    /// Returns whether it has the end.
    pub fn frame(&mut self, mut bytes: &[u8]) -> Result<bool, Damage> {
        let mut values = Vec::new();
        while !bytes.is_empty() {
            let news = match take(&mut bytes)? {
                Item::Entry(delay, entry) => {
                    self.time = self.time.saturating_add(delay).min(i64::MAX as u64);
                    self.entry(entry, &mut bytes, &mut values)?;
                    continue;
                }
                Item::Process(number, step) => {
                    self.step(number, step)?;
                    continue;
                }
                Item::Module(file, identity) => self.modules.add(&file.path()?, &identity)?.map(News::Remark),
                Item::Stack(frames) => self.modules.add_stack(&frames).map(|()| None)?,
                Item::Probed { module, functions, variables, system_calls, events } => {
                    let (module, events) = (self.modules.get(module)?, self.fit.known(&events));
                    Some(News::Probed { module, probed: Probed { functions, variables, system_calls }, events })
                }
                Item::Unprobed { module, function, reason, cure, events } => {
                    let (unprobed, events) =
                        (Unprobed { module: module.path()?, function, reason, cure }, self.fit.known(&events));
                    (!events.is_empty()).then_some(News::Unprobed(unprobed, events))
                }
                Item::LockCaveat(message, help) => {
                    self.fit.kinds.iter().any(Option::is_some).then_some(News::LockCaveat(Caveat { message, help }))
                }
                Item::Caveat(message, help) => Some(News::Caveat(Caveat { message, help })),
                Item::Remark(message, help) => Some(News::Remark(Caveat { message, help })),
                Item::Profiled(least) => {
                    self.fit.kinds.iter().any(Option::is_some).then_some(News::Profiled(Duration::from_nanos(least)))
                }
                Item::Invocation { command, .. } if command.len() > Invocation::LONGEST => {
                    return Err("it has a command that is too long");
                }
                Item::Invocation { command, is_first, is_passed_over } => {
                    self.invocation = Invocation { command: command.into(), is_first, is_passed_over };
                    None
                }
                Item::Shed { events, locks, share, budget } => {
                    let (events, locks) =
                        (self.fit.known(&events), locks && self.fit.kinds.iter().any(Option::is_some));
                    (locks || !events.is_empty()).then_some(News::Shed(Shed { events, locks, share, budget }))
                }
                Item::End => return Ok(true),
            };
            if let Some(news) = news {
                self.deliver();
                self.observer.hear(news);
            }
        }
        Ok(false)
    }

    /// Tells of the refused calls that no property has reported, since the run might have gone otherwise with them.
    pub fn tell_refusals(&self) {
        let untold = self.refusals.calls.saturating_sub(self.observer.refusals());
        if untold > 0 {
            self.observer.hear(News::LockCaveat(Caveat {
                message: format!(
                    "`enforce` refused {} in the recorded run, which no property sees",
                    count(untold, "call")
                ),
                help: Some("check it with the spec of that run to see why, or record a run without `enforce`".into()),
            }));
        }
    }

    pub fn deliver(&mut self) {
        if !self.batch.entries.is_empty() {
            self.observer.events(&self.batch, &self.modules.stacks);
        }
        self.batch.clear();
    }
}
