//! Puts new names in the place of old ones, in sentences and in the values that scripts read.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::report::finding::Finding;

#[derive(Default)]
pub struct Renaming {
    /// Parts of sentences.
    phrases: BTreeMap<String, String>,
    /// Whole values.
    names: BTreeMap<String, String>,
}

impl Renaming {
    pub fn phrase(&mut self, old: String, new: String) {
        if old != new && !old.is_empty() {
            self.phrases.entry(old).or_insert(new);
        }
    }

    /// A sentence has it in backticks.
    pub fn name(&mut self, old: &str, new: &str) {
        self.phrase(format!("`{old}`"), format!("`{new}`"));
        self.names.entry(old.into()).or_insert_with(|| new.into());
    }

    pub fn extend(&mut self, other: Self) {
        self.phrases.extend(other.phrases);
        self.names.extend(other.names);
    }

    /// The values of a spec's events are the program's own, and stay.
    pub fn finding(&self, finding: &mut Finding) {
        if self.phrases.is_empty() {
            return;
        }
        let mut texts = Vec::from_iter(finding.notes.iter_mut().chain(&mut finding.help).chain([&mut finding.message]));
        let mut values = Vec::from_iter(finding.bindings.values_mut().chain(&mut finding.extra.cycles));
        for scene in &mut finding.witness {
            texts.push(&mut scene.heading);
            for step in &mut scene.steps {
                texts.push(&mut step.label);
                values.extend(
                    step.args.get_mut("class").filter(|class| class.as_str().is_some_and(|it| it.contains('@'))),
                );
            }
        }
        texts.into_iter().for_each(|text| *text = self.text(text));
        values.into_iter().for_each(|value| _ = self.value(value));
    }

    /// Returns whether it has changed.
    pub fn value(&self, value: &mut Value) -> bool {
        let all = |values: &mut dyn Iterator<Item = &mut Value>| values.fold(false, |any, it| self.value(it) | any);
        match value {
            Value::String(text) => {
                let new = self.names.get(text).cloned().unwrap_or_else(|| self.text(text));
                std::mem::replace(text, new) != *text
            }
            Value::Array(items) => all(&mut items.iter_mut()),
            Value::Object(fields) => all(&mut fields.values_mut()),
            _ => false,
        }
    }

    /// In one pass, so that no new name is taken for an old one, and `app+0x40` not for the start of `app+0x4040`.
    fn text(&self, text: &str) -> String {
        let present = Vec::from_iter(self.phrases.iter().rev().filter(|(old, _)| text.contains(*old)));
        let (mut rest, mut renamed) = (text, String::new());
        while let Some(first) = rest.chars().next() {
            let starts_word = !renamed.ends_with(char::is_alphanumeric);
            let found = present.iter().filter(|_| starts_word).find_map(|(old, new)| {
                Some((rest.strip_prefix(*old).filter(|after| !after.starts_with(char::is_alphanumeric))?, new.as_str()))
            });
            let (after, piece) = found.unwrap_or((&rest[first.len_utf8()..], &rest[..first.len_utf8()]));
            renamed += piece;
            rest = after;
        }
        renamed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_are_replaced_and_each_once() {
        let mut renaming = Renaming::default();
        renaming.phrase("the mutex at app+0x40".into(), "`bank`".into());
        renaming.name("bank", "bank.mutex");
        assert_eq!(
            renaming.text("the mutex at app+0x40, the mutex at app+0x4040 and `bank`"),
            "`bank`, the mutex at app+0x4040 and `bank.mutex`"
        );
    }
}
