//! Saves what the observer hears of a run, and tells it to the observer again. docs/recordings.md has the format.
//!
//! `recorder` queues what is heard, `encoder` turns it into `items` on a thread of its own, and `frames` stores those.
//! `replay` goes the other way, with `fit` to match the recording to a spec, `modules` to find its files, and
//! `player` to tell its items. `walk` gives them as they are.

mod encoder;
mod fit;
mod frames;
pub mod items;
mod lock_events;
mod modules;
mod player;
mod recorder;
mod replay;
mod sink;
#[cfg(test)]
mod tests;
mod threading;
mod waiters;
mod walk;

pub use frames::is_recording;
pub use lock_events::LockEvent;
pub use recorder::{ProcessRecorder, Recorder};
pub use replay::Replay;
pub use sink::Sink;
pub use waiters::Blocked;
pub use walk::{Visit, Walk};

/// Why a recording cannot be read. Each is a clause about it.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("it has format {0}, and this rvtrace reads up to format {VERSION}", VERSION = frames::VERSION)]
    Newer(u32),
    #[error("it ends before it says what it has")]
    Empty,
    #[error("it is damaged in the frame at byte {offset}: {cause}")]
    Damaged { offset: u64, cause: Damage },
}

/// What is wrong with a frame, as a clause.
pub type Damage = &'static str;

impl Unreadable {
    pub fn help(&self) -> String {
        match self {
            Self::Io(_) => "name a file that you can read".into(),
            Self::Newer(_) => "check it with the rvtrace that wrote it, or a later one".into(),
            Self::Empty => "record the run again".into(),
            Self::Damaged { offset, .. } => format!("`head -c {offset}` gives the part that can be checked"),
        }
    }
}
