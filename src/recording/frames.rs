//! The container: a signature, a version, and frames that are each compressed and checksummed by themselves.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};
use zstd::bulk::{Compressor, Decompressor};

use super::items::Header;
use super::{Damage, Unreadable};

/// No text starts with its first byte.
const SIGNATURE: &[u8; 8] = b"\x89rvtrace";
pub const VERSION: u32 = 5;
/// A frame is written once it has this many bytes of items.
const USUAL_BYTES: usize = 256 << 10;
/// No frame has more, compressed or not.
const MOST_BYTES: usize = 4 << 20;
const LEVEL: i32 = 1;

/// Whether a file that starts with these bytes, however few, is a recording.
pub fn is_recording(start: &[u8]) -> bool {
    !start.is_empty() && start.iter().zip(SIGNATURE).all(|(byte, expected)| byte == expected)
}

pub struct FrameWriter<W> {
    file: W,
    compressor: Compressor<'static>,
    unwritten: Vec<u8>,
}

impl<W: Write> FrameWriter<W> {
    pub fn new(mut file: W) -> io::Result<Self> {
        file.write_all(&[&SIGNATURE[..], &VERSION.to_le_bytes()].concat())?;
        let mut compressor = Compressor::new(LEVEL)?;
        compressor.include_checksum(true)?;
        Ok(Self { file, compressor, unwritten: Vec::new() })
    }

    #[inline]
    pub fn add(&mut self, value: &impl Serialize) {
        let unwritten = std::mem::take(&mut self.unwritten);
        self.unwritten = postcard::to_extend(value, unwritten).expect("every length is known");
    }

    /// Marks a place where a frame may end.
    #[inline]
    pub fn allow_break(&mut self) -> io::Result<()> {
        if self.unwritten.len() < USUAL_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        let frame = self.compressor.compress(&self.unwritten)?;
        if frame.len().max(self.unwritten.len()) > MOST_BYTES {
            return Err(io::Error::other("one step of the run is too large to record"));
        }
        self.unwritten.clear();
        self.file.write_all(&[&(frame.len() as u32).to_le_bytes()[..], &frame].concat())
    }
}

pub struct FrameReader<R> {
    file: R,
    decompressor: Decompressor<'static>,
    /// Where the last frame starts, and the next.
    offset: u64,
    next_offset: u64,
}

impl<R: Read> FrameReader<R> {
    pub fn new(file: R) -> Result<Self, Unreadable> {
        let mut reader = Self { file, decompressor: Decompressor::new()?, offset: 0, next_offset: 0 };
        let signature = reader.take(SIGNATURE.len())?.ok_or(Unreadable::Empty)?;
        match reader.number()?.ok_or(Unreadable::Empty)? {
            _ if signature != SIGNATURE => Err(reader.damaged("its signature is wrong")),
            0 => Err(reader.damaged("it has no version")),
            1..=VERSION => Ok(reader),
            newer => Err(Unreadable::Newer(newer)),
        }
    }

    /// The contents of the next frame; `None` where the file ends, even within a frame.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Unreadable> {
        self.offset = self.next_offset;
        let frame = match self.number()? {
            // A crash of the machine may leave zeros in place of the last blocks.
            None | Some(0) => None,
            Some(length) if length as usize > MOST_BYTES => return Err(self.damaged("it is too long")),
            Some(length) => self.take(length as usize)?,
        };
        let contents = frame.map(|frame| self.decompressor.decompress(&frame, MOST_BYTES)).transpose();
        contents.map_err(|_| self.damaged("it does not decompress to what its checksum says"))
    }

    /// The first frame.
    pub fn header(&mut self) -> Result<Header, Unreadable> {
        let first = self.next()?.ok_or(Unreadable::Empty)?;
        take(&mut &first[..]).map_err(|cause| self.damaged(cause))
    }

    /// The error for the last frame.
    pub fn damaged(&self, cause: Damage) -> Unreadable {
        Unreadable::Damaged { offset: self.offset, cause }
    }

    fn number(&mut self) -> io::Result<Option<u32>> {
        Ok(self.take(size_of::<u32>())?.and_then(|bytes| bytes.try_into().ok()).map(u32::from_le_bytes))
    }

    fn take(&mut self, length: usize) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::with_capacity(length);
        self.next_offset += self.file.by_ref().take(length as u64).read_to_end(&mut bytes)? as u64;
        Ok((bytes.len() == length).then_some(bytes))
    }
}

/// Takes a value off the front of a frame.
#[inline(always)]
pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Damage> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|_| "it has something that is no item")?;
    *bytes = rest;
    Ok(value)
}
