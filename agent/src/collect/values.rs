//! Turns the words of an event into its values.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use abi::event::{LONGEST_TEXT, UNREADABLE};
use foldhash::HashMap;
use probes::{EventId, Meaning, Shape, Text, Trap, system_calls};
use symbols::Symbolizer;

use super::records::Malformed;
use crate::modules::declared::Code;
use crate::{Batch, Layout, Value};

/// Far more than an event has parameters.
const MOST_TEXTS: usize = 256;
const MOST_NAMES: usize = 1 << 16;

/// The strings that a ring has brought for its next event.
#[derive(Default)]
pub struct Texts {
    bytes: Vec<u8>,
    /// Where each is among them, unless it could not be read.
    places: VecDeque<Option<Range<usize>>>,
}

impl Texts {
    pub fn add(&mut self, words: &[u64]) -> Result<(), Malformed> {
        let is_sound = |&(&length, rest): &(&u64, &[u64])| {
            length == UNREADABLE || length <= LONGEST_TEXT as u64 && length as usize / 8 + 1 == rest.len()
        };
        let (&length, words) = words.split_first().filter(is_sound).ok_or(Malformed)?;
        if self.places.is_empty() || self.places.len() == MOST_TEXTS {
            self.places.clear();
            self.bytes.clear();
        }
        let start = self.bytes.len();
        self.places.push_back((length != UNREADABLE).then(|| {
            words.iter().for_each(|word| self.bytes.extend(word.to_le_bytes()));
            start..start + length as usize
        }));
        Ok(())
    }

    fn take(&mut self) -> Option<Cow<'_, str>> {
        Some(String::from_utf8_lossy(&self.bytes[self.places.pop_front()??]))
    }
}

/// A shape, as far as events that have only whole numbers need it.
#[derive(Clone, Copy)]
pub struct Plain {
    pub event: EventId,
    /// How many values it has; no record has as many if one is of another kind.
    pub count: u32,
    /// A bit for each that is signed.
    pub signed: u32,
}

impl Plain {
    pub fn of(Shape { event, meanings }: &Shape) -> Self {
        let is_plain = meanings.iter().all(|meaning| matches!(meaning, Meaning::Signed | Meaning::Unsigned));
        let signed = meanings.iter().rfold(0, |bits, meaning| bits << 1 | u32::from(*meaning == Meaning::Signed));
        Self { event: *event, count: if is_plain { meanings.len() as u32 } else { u32::MAX }, signed }
    }
}

#[inline(always)]
pub fn whole(word: u64, is_signed: bool) -> Value {
    if is_signed { Value::Signed(word as i64) } else { Value::Unsigned(word) }
}

/// What the code says of some words, by the address of the layout and the word.
#[derive(Default)]
pub struct Names {
    /// The functions that have return addresses.
    callers: HashMap<(usize, u64), Option<String>>,
    accesses: HashMap<(usize, Trap), &'static str>,
}

impl Names {
    /// A layout's address may be another's now.
    pub fn forget(&mut self) {
        self.callers.clear();
        self.accesses.clear();
    }

    pub fn add_values<'a>(
        &mut self,
        meanings: &[Meaning],
        words: &[u64],
        texts: &mut Texts,
        layout: &dyn Fn() -> Option<&'a Layout>,
        batch: &mut Batch,
    ) {
        // A signal handler that jumped out of a probe may have left some before the event's own.
        let own = meanings.iter().filter(|meaning| matches!(meaning, Meaning::Text)).count();
        while texts.places.len() > own {
            texts.places.pop_front();
        }
        for (meaning, &word) in meanings.iter().zip(words) {
            let mut text = |text: Option<&str>| text.map_or(Value::Null, |text| batch.keep(text));
            let value = match meaning {
                Meaning::Bool => Value::Bool(word != 0),
                Meaning::Signed | Meaning::Unsigned => whole(word, *meaning == Meaning::Signed),
                Meaning::Float => Value::Float(f64::from_bits(word)),
                Meaning::Single => Value::Float(f32::from_bits(word as u32).into()),
                Meaning::Nanoseconds => Value::Float(word as i64 as f64 / 1e9),
                Meaning::Text => text(texts.take().as_deref()),
                Meaning::Known(known) => text(known.as_deref()),
                Meaning::Caller => text(layout().and_then(|layout| self.caller(layout, word))),
                Meaning::Access => text(layout().map(|layout| self.access(layout, Trap(word)))),
                Meaning::SystemCall => text(system_calls::name(word as u32)),
                Meaning::Lock | Meaning::TakenAt => continue,
            };
            batch.values.push(value);
        }
    }

    fn access(&mut self, layout: &Layout, trap: Trap) -> &'static str {
        if self.accesses.len() >= MOST_NAMES {
            self.forget();
        }
        self.accesses.entry((std::ptr::from_ref(layout).addr(), trap)).or_insert_with(|| {
            let place = layout.locate(trap.next()).map(|(loaded, at)| (Code(&loaded.module), at.0));
            trap.access(place.as_ref().map(|(code, at)| (code as &dyn Text, *at)))
        })
    }

    fn caller(&mut self, layout: &Layout, address: u64) -> Option<&str> {
        if self.callers.len() >= MOST_NAMES {
            self.forget();
        }
        let name = || {
            let (loaded, at) = layout.locate(address.wrapping_sub(1))?;
            Some(Symbolizer::new(loaded.module.clone()).symbol_frame(at).function?.path)
        };
        self.callers.entry((std::ptr::from_ref(layout).addr(), address)).or_insert_with(name).as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_takes_the_last_strings_and_a_false_length_is_refused() {
        let (mut texts, mut batch) = (Texts::default(), Batch::default());
        for words in [[1, u64::from(b'x')], [2, u64::from_le_bytes(*b"ok......")], [UNREADABLE, 0]] {
            texts.add(&words).unwrap();
        }
        assert_eq!(texts.add(&[9, 0]), Err(Malformed));
        Names::default().add_values(&[Meaning::Text, Meaning::Text], &[0, 0], &mut texts, &|| None, &mut batch);
        assert_eq!((&batch.values[..], &*batch.text), (&[Value::Text(0..2), Value::Null][..], "ok"));
    }
}
