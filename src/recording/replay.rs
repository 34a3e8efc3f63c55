//! Reads a recording from its header to its end, or to where it was cut.

use std::collections::BTreeSet;
use std::io::Read;

use language::spec::Spec;
use symbols::DebugFiles;

use super::Unreadable;
use super::fit::Fit;
use super::frames::FrameReader;
use super::items::Header;
use super::modules::Modules;
use super::player::Player;
use crate::coverage::News;
use crate::failure::Failure;
use crate::observer::RunObserver;

/// A recording that has been read as far as its header.
pub struct Replay<R> {
    frames: FrameReader<R>,
    header: Header,
    debug_files: DebugFiles,
}

impl<R: Read> Replay<R> {
    pub fn open(file: R) -> Result<Self, Unreadable> {
        let mut frames = FrameReader::new(file)?;
        let header = frames.header()?;
        Ok(Self { frames, header, debug_files: DebugFiles::default() })
    }

    pub fn with_debug_files(self, debug_files: DebugFiles) -> Self {
        Self { debug_files, ..self }
    }

    /// The name and parameters of each event that had a pointcut.
    pub fn events(&self) -> impl Iterator<Item = (&str, &[(String, Option<String>)])> {
        self.header.events.iter().filter(|event| event.is_captured).map(|it| (it.name.as_str(), &it.parameters[..]))
    }

    /// Drops the spec's `lock` blocks that were not recorded.
    pub fn fit(&self, spec: &mut Spec, optional_specs: &BTreeSet<String>) -> Result<Fit, Failure> {
        Fit::new(&self.header, spec, optional_specs)
    }

    /// Returns whether the recording was complete.
    pub fn play(mut self, fit: &Fit, observer: &RunObserver) -> Result<bool, Unreadable> {
        observer.lose_sight_of(&fit.missing);
        fit.caveat.iter().for_each(|caveat| observer.hear(News::LockCaveat(caveat.clone())));
        let mut player = Player::new(observer, fit, Modules::new(self.debug_files));
        let mut is_complete = false;
        while let Some(frame) = self.frames.next()? {
            let played = if is_complete { Err("something follows the end") } else { player.frame(&frame) };
            player.deliver();
            is_complete = played.map_err(|cause| self.frames.damaged(cause))?;
        }
        player.tell_refusals();
        player.end_processes();
        Ok(is_complete)
    }
}
