//! Lets gimli read a section, and charges that to a [budget](crate::budget).

use std::borrow::Cow;
use std::ops::Deref;
use std::rc::Rc;

use gimli::{EndianReader, Error, LittleEndian, ReaderOffsetId, Result};

use crate::budget::Account;
use crate::dwarf::Section;

/// A string is searched, and then mostly copied.
const TEXT_BYTES_PER_STEP: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Reader {
    bytes: EndianReader<LittleEndian, Section>,
    account: Rc<Account>,
}

impl Reader {
    pub fn new(section: Section, account: &Rc<Account>) -> Self {
        account.allow_for(section.len());
        Self { bytes: EndianReader::new(section, LittleEndian), account: Rc::clone(account) }
    }

    #[inline]
    fn spend(&self, steps: usize) -> Result<()> {
        self.account.spend(steps).ok_or(Error::TooManyIterations)
    }
}

impl Deref for Reader {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl gimli::Reader for Reader {
    type Endian = LittleEndian;
    type Offset = usize;

    #[inline]
    fn read_slice(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.spend(1)?;
        self.bytes.read_slice(buffer)
    }

    fn find(&self, byte: u8) -> Result<usize> {
        self.spend(1)?;
        let found = memchr::memchr(byte, self);
        self.spend(found.unwrap_or(self.len()) / TEXT_BYTES_PER_STEP)?;
        found.ok_or_else(|| Error::UnexpectedEof(self.offset_id()))
    }

    #[inline]
    fn split(&mut self, length: usize) -> Result<Self> {
        Ok(Self { bytes: self.bytes.split(length)?, account: Rc::clone(&self.account) })
    }

    #[inline]
    fn skip(&mut self, length: usize) -> Result<()> {
        self.bytes.skip(length)
    }

    fn truncate(&mut self, length: usize) -> Result<()> {
        self.bytes.truncate(length)
    }

    fn empty(&mut self) {
        self.bytes.empty();
    }

    #[inline]
    fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    fn endian(&self) -> LittleEndian {
        LittleEndian
    }

    #[inline]
    fn offset_from(&self, base: &Self) -> usize {
        self.bytes.offset_from(&base.bytes)
    }

    fn offset_id(&self) -> ReaderOffsetId {
        self.bytes.offset_id()
    }

    fn lookup_offset_id(&self, id: ReaderOffsetId) -> Option<usize> {
        self.bytes.lookup_offset_id(id)
    }

    fn to_slice(&self) -> Result<Cow<'_, [u8]>> {
        self.bytes.to_slice()
    }

    fn to_string(&self) -> Result<Cow<'_, str>> {
        self.bytes.to_string()
    }

    fn to_string_lossy(&self) -> Result<Cow<'_, str>> {
        self.bytes.to_string_lossy()
    }
}
