//! What fits a place in a spec, and what the word at a place means.

use std::collections::HashSet;
use std::ops::Range;

use super::context::{self, Choice};
use super::outline::{Declaration, File, is_name};
use super::{Outline, Place, types, words};
use crate::lex::{Kind, Token};
use crate::source::Span;
use crate::{reaction, system_calls};

/// What a word stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the language's own terms")]
pub enum Sort {
    Keyword,
    Event,
    Property,
    Def,
    Constant,
    Block,
    State,
    Fact,
    Variable,
    Type,
    Spec,
    SystemCall,
    Signal,
    Error,
}

/// A word that may stand at some place.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// As it is written, so perhaps in backticks.
    pub text: String,
    /// What it stands for.
    pub sort: Sort,
    /// With its parameters and their types, if a spec declares it.
    pub signature: Option<String>,
    /// The names of those, if it takes parentheses.
    pub parameters: Option<Vec<String>>,
    /// What is known of it.
    pub meaning: Option<Meaning>,
}

/// What is known of a word.
#[derive(Clone, Debug)]
pub enum Meaning {
    /// In Markdown.
    Prose(String),
    /// A spec declares it.
    Declared {
        /// Where.
        name: Place,
        /// The declaration in that text, with the comment above it.
        lines: Range<usize>,
    },
}

impl Outline {
    /// The bytes of the word that is being typed at an offset of the root, and all that could replace them.
    pub fn suggestions(&self, offset: usize) -> (Range<usize>, Vec<Suggestion>) {
        let Some(file) = self.root.map(|root| File::of(&self.sources, root)) else {
            return (offset..offset, Vec::new());
        };
        let mut count = file.tokens.partition_point(|token| token.span.start < offset);
        let mut typed = offset..offset;
        if let Some(last) = count.checked_sub(1).map(|last| &file.tokens[last]) {
            match last.kind {
                _ if last.span.end < offset => {}
                Kind::Word | Kind::QuotedName(_) => (typed, count) = (last.span.start..offset, count - 1),
                Kind::Symbol if last.span.end == offset => {}
                _ => return (typed, Vec::new()),
            }
        }
        let blank = &file.text[count.checked_sub(1).map_or(0, |last| file.tokens[last].span.end)..typed.start];
        let is_in_block_comment = blank.rfind("/*").is_some_and(|start| file.is_qtl && !blank[start..].contains("*/"));
        if is_in_block_comment || blank.rsplit('\n').next().is_some_and(|line| line.contains("//")) {
            return (typed, Vec::new());
        }
        (typed, self.after(&file, count, blank.contains('\n'), offset))
    }

    /// The bytes of the word at an offset of the root, and what it means there.
    pub fn word_at(&self, offset: usize) -> Option<(Range<usize>, Suggestion)> {
        let file = File::of(&self.sources, self.root?);
        let has = |token: &Token<'_>| is_name(token) && (token.span.start..=token.span.end).contains(&offset);
        let index = file.tokens.iter().position(has)?;
        let Token { text, span, starts_line, .. } = file.tokens[index];
        let declared = self.declarations.iter().find(|it| it.name == span).map(|it| self.declared(it));
        let fitting = || self.after(&file, index, starts_line, span.start).into_iter().find(|it| it.text == text);
        Some((span.range(), declared.or_else(fitting)?))
    }

    /// The start of the file that an `import` at an offset of the root brings in.
    pub fn imported_at(&self, offset: usize) -> Option<Place> {
        let has = |span: Span| Some(span.source) == self.root && (span.start..=span.end).contains(&offset);
        let source = self.sources.ids().find(|&source| self.sources[source].importer.is_some_and(has))?;
        Some(Place::new(&self.sources, Span { source, start: 0, end: 0 }))
    }

    /// What may follow the first `count` tokens. Of those with one text, it has the likeliest.
    fn after(&self, file: &File<'_>, count: usize, starts_line: bool, offset: usize) -> Vec<Suggestion> {
        let item = file.items.iter().rfind(|item| item.start < count).cloned().unwrap_or_default();
        let before = if item.is_empty() { &[] } else { &file.tokens[item.start..count] };
        let choices = context::choices(before, starts_line, file.is_qtl).into_iter();
        let all = choices.flat_map(|choice| match choice {
            Choice::Words(place) => {
                let words = words().iter().filter(|word| word.place == place);
                words.map(|word| plain(word.text, Sort::Keyword, Some(word.meaning))).collect()
            }
            Choice::Names(sort) => self.names(sort, &file.tokens[item.clone()], offset),
        });
        let mut seen = HashSet::new();
        all.filter(|suggestion| seen.insert(suggestion.text.clone())).collect()
    }

    fn names(&self, sort: Sort, item: &[Token<'_>], offset: usize) -> Vec<Suggestion> {
        let bare = |name: &str| plain(name, sort, None);
        match sort {
            Sort::Type => types().map(bare).collect(),
            Sort::SystemCall => system_calls::all().map(|(name, _)| bare(name)).collect(),
            Sort::Signal => reaction::signals().map(|signal| bare(&format!("SIG{}", signal.name))).collect(),
            Sort::Error => reaction::errors().map(|(name, _)| bare(name)).collect(),
            Sort::Spec => self.bundled.iter().map(|(name, purpose)| plain(name, sort, Some(purpose))).collect(),
            Sort::Variable => self.variables(item, offset).map(bare).collect(),
            _ => {
                let is_local = matches!(sort, Sort::State | Sort::Fact);
                let is_visible =
                    |it: &&Declaration| !is_local || item.first().is_some_and(|first| it.item.contains(first.span));
                self.declarations
                    .iter()
                    .filter(|it| it.sort == sort)
                    .filter(is_visible)
                    .map(|it| self.declared(it))
                    .collect()
            }
        }
    }

    /// The names that an item binds or passes, beside the one that is being typed.
    fn variables<'a>(&self, item: &'a [Token<'a>], offset: usize) -> impl Iterator<Item = &'a str> {
        const BINDERS: &[&str] = &["each", "some", "of", "var", "let", "forall", "exists", "Forall", "Exists"];
        let declared = HashSet::<&str>::from_iter(self.declarations.iter().filter_map(|it| self.sources.text(it.name)));
        let has_pointcuts = item.first().is_some_and(|keyword| matches!(keyword.text, "event" | "lock" | "ordering"));
        let found = item.iter().enumerate().skip(1).filter(|&(index, token)| {
            let (before, after) = (item[index - 1].text, item.get(index + 1).map_or("", |next| next.text));
            let is_listed = matches!(before, "(" | ",") && matches!(after, "," | ")" | ":" | "." | "=");
            let is_word =
                words().iter().any(|word| word.text == token.text && matches!(word.place, "value" | "pattern"));
            let is_bound = BINDERS.contains(&before) || has_pointcuts && before == "->";
            let is_typed = (token.span.start..=token.span.end).contains(&offset);
            is_name(token)
                && token.text != "_"
                && !is_typed
                && (is_bound || is_listed && !is_word && !declared.contains(token.text))
        });
        Vec::from_iter(found.map(|(_, token)| token.text)).into_iter()
    }

    fn declared(&self, declaration: &Declaration) -> Suggestion {
        let Declaration { sort, name, signature, item, .. } = *declaration;
        let text = &self.sources[name.source].text;
        let is_whole_item = text[item.start..name.start].split_whitespace().nth(1).is_none();
        let shown = if is_whole_item { item } else { signature };
        let is_comment = |line: &&str| is_whole_item && line.starts_with("//") && line.ends_with('\n');
        let comment: usize = text[..shown.start].split_inclusive('\n').rev().take_while(is_comment).map(str::len).sum();
        Suggestion {
            text: text[name.range()].into(),
            sort,
            signature: Some(text[signature.range()].into()),
            parameters: declaration.parameters.clone(),
            meaning: Some(Meaning::Declared {
                name: Place::new(&self.sources, name),
                lines: shown.start - comment..shown.end,
            }),
        }
    }
}

fn plain(text: &str, sort: Sort, meaning: Option<&str>) -> Suggestion {
    let meaning = meaning.map(|prose| Meaning::Prose(prose.into()));
    Suggestion { text: text.into(), sort, signature: None, parameters: None, meaning }
}
