//! Adds names and lines to the findings of a stripped program, from debug files that are at hand only later.
//!
//! The addresses go through the code that a run has for them, and the new names take the place of the old.

mod builds;
mod focus;
mod renaming;

use std::rc::Rc;

use serde_json::Value;
use symbols::DebugFiles;

use super::finding::{Finding, Frame, ModuleAddress, Step, Unnamed};
use super::locks::unnamed;
use super::resolver::Resolver;
use super::{Caveat, LockRef, call_site, split_bit};
use crate::locks::classes::{Sighting, classify};
use builds::Builds;
pub use builds::{Debugging, mismatch};
use renaming::Renaming;

pub struct Namer {
    builds: Builds,
    resolver: Resolver,
    /// All that the findings of a run have had replaced, for its later records.
    so_far: Renaming,
}

impl Namer {
    pub fn new(files: DebugFiles) -> Self {
        Self { builds: Builds::new(files), resolver: Resolver::default(), so_far: Renaming::default() }
    }

    /// What there is to say of the modules that were looked for since the last call.
    pub fn take_remarks(&mut self) -> Vec<Caveat> {
        std::mem::take(&mut self.builds.remarks)
    }

    /// Returns whether any frame has changed.
    pub fn finding(&mut self, finding: &mut Finding) -> bool {
        let before = Vec::from_iter(finding.steps().map(|step| step.stack.clone()));
        let stacks = Vec::from_iter(before.iter().map(|stack| self.addresses(&stack.frames)));
        let frames = Vec::from_iter(before.iter().map(|stack| self.frames(&stack.frames)));
        let has_changed = frames.iter().any(Option::is_some);
        if has_changed {
            let frames = frames.into_iter().zip(&before).map(|(new, old)| new.unwrap_or_else(|| old.frames.clone()));
            focus::again(finding, frames);
            for (old, new) in
                before.iter().zip(finding.steps()).filter_map(|(old, new)| old.focused().zip(new.stack.focused()))
            {
                self.so_far.phrase(old.to_string(), new.to_string());
            }
        }

        let mut renaming = Renaming::default();
        let mut locks = std::mem::take(&mut finding.extra.unnamed);
        locks.retain(|lock| !self.lock(lock, finding, &stacks, &mut renaming));
        finding.extra.unnamed = locks;
        for (step, stack) in finding.steps().zip(&stacks) {
            let Some(class) = step.args.get("class").and_then(Value::as_str) else { continue };
            let modules = before.iter().flat_map(|stack| &stack.frames).map(|frame| &frame.address);
            self.class(class, modules, stack).into_iter().for_each(|new| renaming.name(class, &new));
        }
        renaming.finding(finding);
        self.so_far.extend(renaming);
        has_changed
    }

    /// For a row of a profile of locks.
    pub fn row(&mut self, class: Option<String>, site: Rc<Frame>) -> (Option<String>, Rc<Frame>) {
        let site = [site];
        let stack = self.addresses(&site);
        let class = class.map(|class| self.class(&class, [&site[0].address].into_iter(), &stack).unwrap_or(class));
        let stack = call_site::focus(self.frames(&site).unwrap_or_else(|| site.into()));
        (class, Rc::clone(&stack.frames[stack.focus]))
    }

    /// For a record that quotes earlier findings. Returns whether it has changed.
    pub fn record(&self, fields: &mut Value) -> bool {
        self.so_far.value(fields)
    }

    /// The next run may have other builds under the same names.
    pub fn end_run(&mut self) {
        self.so_far = Renaming::default();
    }

    /// `None` if no frame can be told better.
    fn frames(&mut self, frames: &[Rc<Frame>]) -> Option<Vec<Rc<Frame>>> {
        let (mut better, mut has_changed) = (Vec::new(), false);
        for frame in frames {
            // Without DWARF there are no inlined frames, so each stands for one address.
            let address = frame.lacks_debug_info().then(|| self.builds.address(&frame.address)).flatten();
            has_changed |= address.is_some();
            better.extend(
                address.map_or_else(|| vec![Rc::clone(frame)], |it| self.resolver.frames(&self.builds.layout, &[it])),
            );
        }
        has_changed.then_some(better)
    }

    /// The innermost frames, for as long as their debug files are at hand.
    fn addresses(&mut self, frames: &[Rc<Frame>]) -> Vec<u64> {
        frames
            .iter()
            .map_while(|frame| frame.lacks_debug_info().then(|| self.builds.address(&frame.address))?)
            .collect()
    }

    /// Returns whether the lock has got a name.
    fn lock(&mut self, lock: &Unnamed, finding: &mut Finding, stacks: &[Vec<u64>], renaming: &mut Renaming) -> bool {
        let address = match lock.address.module {
            Some(_) => self.builds.address(&lock.address).map(|word| word | split_bit(lock.in_process).1 << 56),
            None => Some(lock.in_process).filter(|&address| !self.builds.has(address)),
        };
        let Some(address) = address else { return false };
        let created_at = lock.created_at.as_ref().and_then(|site| self.builds.address(site));
        let raw = LockRef { address, kind: lock.kind.as_str().into(), created_at, whereabouts: None };
        let in_process = format!("{:#x}", lock.in_process);
        let is_of_it = |step: &Step| step.args.get("l").is_some_and(|address| *address == in_process);
        let own = finding.steps().zip(stacks).filter(|(step, _)| is_of_it(step) && !finding.extra.is_race);
        let own = Vec::from_iter(own.map(|(_, stack)| stack.clone()));
        let new = unnamed::name(&mut self.resolver, &self.builds.layout, &raw, &own);

        let is_origin =
            |note: &String| note.strip_prefix(&lock.phrase).is_some_and(|it| it.starts_with(" was created in "));
        if new.is_global {
            finding.notes.retain(|note| !is_origin(note));
        } else if let Some(origin) = new.origin {
            finding
                .notes
                .iter()
                .filter(|note| is_origin(note))
                .for_each(|it| renaming.phrase(it.clone(), origin.clone()));
        }
        let Some(class) = new.class else { return false };
        for step in finding.witness.iter_mut().flat_map(|scene| &mut scene.steps).filter(|step| is_of_it(step)) {
            step.args.insert("class".into(), class.clone().into());
        }
        renaming.phrase(lock.phrase.clone(), new.phrase);
        renaming.name(&lock.value, &new.value);
        true
    }

    /// For a class that is called after its address or that of the code that makes it, as in `app+0x4060@7725f1e3`.
    fn class<'a>(
        &mut self,
        class: &str,
        mut modules: impl Iterator<Item = &'a ModuleAddress>,
        stack: &[u64],
    ) -> Option<String> {
        let (place, build) = class.rsplit_once('@')?;
        let (name, offset) = place.rsplit_once("+0x")?;
        let module = modules.find(|it| {
            it.module_name().is_some_and(|its| its == name)
                && it.build_id.as_ref().is_some_and(|id| id.starts_with(build))
        })?;
        let address =
            self.builds.address(&ModuleAddress { offset: u64::from_str_radix(offset, 16).ok()?, ..module.clone() })?;
        let sighting = match self.builds.is_code(address) {
            true => Sighting { address: 0, created_at: Some(address), stack },
            false => Sighting { address, created_at: None, stack },
        };
        Some(classify(&mut self.resolver, &self.builds.layout, sighting)?.name.clone())
    }
}
