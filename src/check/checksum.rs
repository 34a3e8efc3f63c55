//! Sums up what a shard was given, so that shards of different checks are not taken for one.

use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use flate2::Crc;
use language::spec::Spec;

use crate::mutex::lock;

/// That of the bytes of a trace, which another thread reads.
#[derive(Clone, Default)]
pub struct Checksum(Arc<Mutex<Crc>>);

/// The same bytes, which go into any checksum as they are read.
pub struct Summed<R>(pub R, pub Option<Checksum>);

impl Checksum {
    /// It covers the version of rvtrace too, but not where the files of the spec lie.
    pub fn of_spec(spec: &Spec) -> Self {
        let meaning = format!("{:?}", (env!("CARGO_PKG_VERSION"), &spec.events, &spec.properties, &spec.intervals));
        let unnamed = spec.files.iter().fold(meaning, |text, file| text.replace(&format!("file: {file:?}"), ""));
        let checksum = Self::default();
        lock(&checksum.0).update(unnamed.as_bytes());
        checksum
    }

    pub fn text(&self) -> String {
        format!("{:08x}", lock(&self.0).sum())
    }
}

impl<R: Read> Read for Summed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.iter().for_each(|checksum| lock(&checksum.0).update(&buffer[..length]));
        Ok(length)
    }
}
