//! Turns the words of an event into its values.

use std::collections::VecDeque;

use abi::event::{LONGEST_TEXT, UNREADABLE};
use foldhash::HashMap;
use probes::{Meaning, system_calls};
use symbols::Symbolizer;

use super::records::Malformed;
use crate::{Batch, Layout, Value};

/// No event has more parameters.
const MOST_TEXTS: usize = 32;
const MOST_NAMES: usize = 1 << 16;

/// The strings that a ring has brought for its next event.
#[derive(Default)]
pub struct Texts(VecDeque<Option<String>>);

impl Texts {
    pub fn add(&mut self, words: &[u64]) -> Result<(), Malformed> {
        let (&length, words) = words.split_first().filter(|(_, words)| words.len() <= LONGEST_TEXT).ok_or(Malformed)?;
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let bytes = (length != UNREADABLE).then(|| bytes.get(..length as usize).ok_or(Malformed)).transpose()?;
        if self.0.len() == MOST_TEXTS {
            self.0.pop_front();
        }
        self.0.push_back(bytes.map(|bytes| String::from_utf8_lossy(bytes).into()));
        Ok(())
    }
}

/// The names of the functions that have return addresses, by the address of the layout and that address.
#[derive(Default)]
pub struct Names(HashMap<(usize, u64), Option<String>>);

impl Names {
    /// A layout's address may be another's now.
    pub fn forget(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn add_values<'a>(
        &mut self,
        meanings: &[Meaning],
        words: &[u64],
        texts: &mut Texts,
        layout: impl Fn() -> Option<&'a Layout>,
        batch: &mut Batch,
    ) {
        // A signal handler that jumped out of a probe may have left some before the event's own.
        if !texts.0.is_empty() {
            let own = meanings.iter().filter(|meaning| matches!(meaning, Meaning::Text)).count();
            texts.0.drain(..texts.0.len().saturating_sub(own));
        }
        for (meaning, &word) in meanings.iter().zip(words) {
            let value = match meaning {
                Meaning::Unsigned => Value::Unsigned(word),
                Meaning::Signed => Value::Signed(word as i64),
                _ => self.rare_value(meaning, word, texts, &layout, batch),
            };
            batch.values.push(value);
        }
    }

    #[inline(never)]
    fn rare_value<'a>(
        &mut self,
        meaning: &Meaning,
        word: u64,
        texts: &mut Texts,
        layout: &dyn Fn() -> Option<&'a Layout>,
        batch: &mut Batch,
    ) -> Value {
        let mut text = |text: Option<&str>| text.map_or(Value::Null, |text| batch.keep(text));
        match meaning {
            Meaning::Bool => Value::Bool(word != 0),
            Meaning::Signed => Value::Signed(word as i64),
            Meaning::Unsigned => Value::Unsigned(word),
            Meaning::Float => Value::Float(f64::from_bits(word)),
            Meaning::Text => text(texts.0.pop_front().flatten().as_deref()),
            Meaning::Known(known) => text(known.as_deref()),
            Meaning::Caller => text(layout().and_then(|layout| self.caller(layout, word))),
            Meaning::SystemCall => text(system_calls::name(word as u32)),
        }
    }

    fn caller(&mut self, layout: &Layout, address: u64) -> Option<&str> {
        if self.0.len() >= MOST_NAMES {
            self.forget();
        }
        let name = || {
            let (loaded, at) = layout.locate(address.wrapping_sub(1))?;
            Some(Symbolizer::new(loaded.module.clone()).symbol_frame(at).function?.path)
        };
        self.0.entry((std::ptr::from_ref(layout).addr(), address)).or_insert_with(name).as_deref()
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
        Names::default().add_values(&[Meaning::Text, Meaning::Text], &[0, 0], &mut texts, || None, &mut batch);
        assert_eq!((&batch.values[..], &*batch.text), (&[Value::Text(0..2), Value::Null][..], "ok"));
    }
}
