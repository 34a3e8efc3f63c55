//! Strings: the program's own, the paths of its descriptors, and the names of its threads.

use abi::PAGE;
use abi::call::Registers;
use abi::event::{LONGEST_TEXT, Source, UNREADABLE};
use abi::own_calls::OwnCall;

use crate::ring::Record;
use crate::{confinement, memory, readable, sys, thread};

/// Room for the two sides of a comparison, made when it is first needed.
pub struct Buffers(*mut [[u8; LONGEST_TEXT]; 2]);

impl Buffers {
    fn get(&mut self, side: usize) -> Option<&'static mut [u8; LONGEST_TEXT]> {
        if self.0.is_null() {
            self.0 = memory::allocate(1)?;
        }
        // SAFETY: the memory is this block's, for good.
        Some(unsafe { &mut (*self.0)[side % 2] })
    }
}

/// The string that a word stands for, if it can be read. It lasts until the next one of its `side`.
pub fn read(
    buffers: &mut Buffers,
    side: usize,
    registers: &Registers,
    source: Source,
    word: u64,
) -> Option<&'static [u8]> {
    match source {
        Source::Word => None,
        Source::Memory => in_memory(registers, word, buffers.get(side)?),
        Source::Descriptor => path_of(word as i32, buffers.get(side)?),
        Source::ThreadName => {
            let buffer = buffers.get(side)?;
            let Some(name) = sys::thread_name() else {
                confinement::miss(OwnCall::ThreadName);
                return None;
            };
            *buffer.first_chunk_mut()? = name.iter().rfold(0, |all, &half| all << 64 | u128::from(half)).to_le_bytes();
            buffer.split(|&byte| byte == 0).next()
        }
    }
}

/// How many words [`push`] adds.
pub fn words_of(text: &[u8]) -> usize {
    2 + text.len() / 8
}

pub fn push(record: &mut Record, text: Option<&[u8]>) {
    let (whole, rest) = text.unwrap_or_default().as_chunks();
    record.push(text.map_or(UNREADABLE, |bytes| bytes.len() as u64));
    whole.iter().for_each(|&word| record.push(u64::from_le_bytes(word)));
    record.push(rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
}

/// One that runs into unreadable memory ends there.
fn in_memory<'a>(registers: &Registers, start: u64, buffer: &'a mut [u8; LONGEST_TEXT]) -> Option<&'a [u8]> {
    let mut length = 0;
    while let Some(rest @ [_, ..]) = buffer.get_mut(length..) {
        let at = start.wrapping_add(length as u64);
        let (to, most) = (rest.as_mut_ptr(), rest.len().min(PAGE - at as usize % PAGE));
        // SAFETY: both have `most` bytes.
        let copy = |from: *const u8| unsafe {
            let bytes = (0..most).map(|index| (index, from.add(index).read_volatile()));
            bytes.take_while(|&(_, byte)| byte != 0).map(|(index, byte)| to.add(index).write(byte)).count()
        };
        let copied = readable::read(registers, at, core::ptr::slice_from_raw_parts_mut(to, most), copy);
        length += copied.or((length > 0).then_some(0))?;
        if copied != Some(most) {
            break;
        }
    }
    buffer.get(..length)
}

fn path_of(descriptor: i32, buffer: &mut [u8; LONGEST_TEXT]) -> Option<&[u8]> {
    let mut link = *b"/proc/thread-self/fd/\0\0\0\0\0\0\0\0\0\0\0";
    let number = u32::try_from(descriptor).ok()?;
    let digits =
        link.iter_mut().skip(b"/proc/thread-self/fd/".len()).take(number.checked_ilog10().unwrap_or(0) as usize + 1);
    digits.rev().fold(number, |rest, digit| {
        *digit = b'0' + (rest % 10) as u8;
        rest / 10
    });
    let length = sys::read_link(&link, buffer)?;
    buffer.get(..length)
}

/// Two that cannot be read are the same. `sources` has a [`Source`] for each.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_same_text(registers: &Registers, left: u64, right: u64, sources: u64) -> u64 {
    let is_same = thread::with(registers.rsp, |thread| {
        let left = read(&mut thread.texts, 0, registers, Source::decode(sources), left);
        match (left, read(&mut thread.texts, 1, registers, Source::decode(sources >> Source::BITS), right)) {
            (Some(left), Some(right)) => left.len() == right.len() && left.iter().zip(right).all(|(a, b)| a == b),
            (left, right) => left.is_none() && right.is_none(),
        }
    });
    is_same.unwrap_or(false).into()
}
