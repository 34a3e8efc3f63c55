//! Goes through a recording as it is stored, for a reader that judges nothing.

use std::io::Read;

use super::frames::{FrameReader, take};
use super::items::{Entry, Header, Item, Value};
use super::modules::Modules;
use super::{Damage, Unreadable};
use crate::report::Caveat;

/// A recording that has been read as far as its header.
pub struct Walk<R> {
    frames: FrameReader<R>,
    pub header: Header,
    modules: Modules,
    /// That of the last entry, in nanoseconds.
    time: u64,
    pub is_complete: bool,
}

/// An item, with all that it refers to.
pub struct Visit<'a> {
    pub item: Item,
    pub time: u64,
    /// Those of an event.
    pub values: &'a [Value<'a>],
    pub header: &'a Header,
    pub modules: &'a Modules,
}

impl<R: Read> Walk<R> {
    pub fn open(file: R) -> Result<Self, Unreadable> {
        let mut frames = FrameReader::new(file)?;
        let header = frames.header()?;
        Ok(Self { frames, header, modules: Modules::default(), time: 0, is_complete: false })
    }

    /// Visits the items of the next frame, and says whether there was one. A module that has changed is a remark.
    pub fn frame(&mut self, visit: impl FnMut(Visit<'_>) -> Result<(), Damage>) -> Result<bool, Unreadable> {
        let Some(frame) = self.frames.next()? else { return Ok(false) };
        self.items(&frame, visit).map_err(|cause| self.frames.damaged(cause))?;
        Ok(true)
    }

    fn items(
        &mut self,
        mut bytes: &[u8],
        mut visit: impl FnMut(Visit<'_>) -> Result<(), Damage>,
    ) -> Result<(), Damage> {
        let mut values = Vec::new();
        while !bytes.is_empty() {
            values.clear();
            let mut item = take(&mut bytes)?;
            match &item {
                _ if self.is_complete => return Err("something follows the end"),
                Item::Entry(delay, entry) => {
                    self.time = self.time.saturating_add(*delay).min(i64::MAX as u64);
                    if let Entry::Event { event, .. } | Entry::Refused { event, .. } = *entry {
                        let event = self.header.events.get(event as usize).ok_or("it names an event that it lacks")?;
                        for _ in &event.parameters {
                            values.push(take(&mut bytes)?);
                        }
                    }
                }
                Item::Module(file, identity) => {
                    if let Some(Caveat { message, help }) = self.modules.add(&file.path()?, identity)? {
                        item = Item::Remark(message, help);
                    }
                }
                Item::Stack(frames) => self.modules.add_stack(frames)?,
                Item::End => self.is_complete = true,
                _ => {}
            }
            visit(Visit { item, time: self.time, values: &values, header: &self.header, modules: &self.modules })?;
        }
        Ok(())
    }
}
