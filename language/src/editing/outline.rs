//! Finds the items of a spec and what they declare, however broken its text is.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Buffers, Sort, identity, words};
use crate::diagnostic::Diagnostics;
use crate::imports::{self, Shelf};
use crate::lex::{self, Kind, Token};
use crate::qtl;
use crate::source::{SourceId, Sources, Span};

/// A spec that is being edited, with all that it imports.
pub struct Outline {
    pub(super) sources: Sources,
    /// `None` if it cannot be read.
    pub(super) root: Option<SourceId>,
    /// Whether each `import` has led to a file.
    is_whole: bool,
    pub(super) bundled: Vec<(String, String)>,
    /// Those of the root come first.
    pub(super) declarations: Vec<Declaration>,
}

pub(super) struct Declaration {
    pub sort: Sort,
    pub name: Span,
    /// From its name to the end of its parameters.
    pub signature: Span,
    /// `None` if it has no parentheses.
    pub parameters: Option<Vec<String>>,
    /// The item that it is, or is in.
    pub item: Span,
}

impl Outline {
    /// Reads `root` and its imports as [`super::load`] does.
    pub fn of(root: &Path, bundled: &[(&str, &str)], buffers: &Buffers) -> Self {
        let (mut sources, shelf) = (Sources::default(), Shelf { bundled, buffers: Some(buffers) });
        let units = imports::gather(&[root], shelf, &mut sources, &mut Diagnostics::default());
        let declarations = units.iter().rev().flat_map(|unit| File::of(&sources, unit.source).declarations()).collect();
        let purpose = |text: &str| text.lines().next().unwrap_or_default().trim_start_matches("// ").to_owned();
        let bundled = bundled.iter().map(|&(name, text)| (name.into(), purpose(text))).collect();
        let is_whole = units.iter().all(|unit| unit.imports.len() == unit.syntax.imports.len());
        Self { root: units.last().map(|unit| unit.source), sources, is_whole, bundled, declarations }
    }

    /// The [`identity`] of each file that it was read from, or `None` if one is missing.
    pub fn files(&self) -> Option<Vec<PathBuf>> {
        self.is_whole.then(|| self.sources.files().iter().map(|file| identity(file)).collect())
    }
}

/// The tokens of one spec.
pub(super) struct File<'a> {
    pub text: &'a str,
    pub is_qtl: bool,
    /// Without the end.
    pub tokens: Vec<Token<'a>>,
    /// Ranges of those, each starting at its keyword.
    pub items: Vec<Range<usize>>,
}

pub(super) fn is_name(token: &Token<'_>) -> bool {
    matches!(token.kind, Kind::Word | Kind::QuotedName(_))
}

pub(super) fn is_in(place: &str, text: &str) -> bool {
    words().iter().any(|word| word.text == text && word.place == place)
}

impl<'a> File<'a> {
    pub fn of(sources: &'a Sources, source: SourceId) -> Self {
        let (text, is_qtl) = (sources[source].text.as_str(), qtl::is_name_of_one(&sources[source].name));
        let mut tokens = if is_qtl { qtl::lex::tokens } else { lex::tokens }(source, text, &mut Diagnostics::default());
        tokens.pop();
        let mut file = Self { text, is_qtl, tokens, items: Vec::new() };
        let (mut starts, mut open) = (Vec::new(), 0_usize);
        for (index, token) in file.tokens.iter().enumerate() {
            match token.text {
                "{" | "(" => open += 1,
                "}" | ")" => open = open.saturating_sub(1),
                _ if file.starts_item(index, open) => (open, _) = (0, starts.push(index)),
                _ => {}
            }
        }
        let ends = starts.iter().copied().skip(1).chain([file.tokens.len()]);
        file.items = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
        file
    }

    fn text_at(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    /// A keyword at the left margin starts one even if an earlier bracket is still open.
    fn starts_item(&self, index: usize, open: usize) -> bool {
        let token = &self.tokens[index];
        if self.is_qtl || !is_in("item", token.text) {
            return self.is_qtl && is_in("qtl item", token.text);
        }
        let is_at_margin = token.span.start == 0 || self.text[..token.span.start].ends_with('\n');
        let is_named = self.tokens.get(index + 1).is_none_or(|next| !matches!(next.kind, Kind::Symbol));
        let looks_whole = token.text == "import" || matches!(self.text_at(index + 2), "(" | "{" | "=");
        is_named && (is_at_margin || open == 0 && (token.starts_line || looks_whole))
    }

    fn declarations(&self) -> Vec<Declaration> {
        let mut found = Vec::new();
        for item in &self.items {
            let tokens = &self.tokens[item.clone()];
            let sort = |index| if self.is_qtl { qtl_sort(tokens, index) } else { sort(tokens, index) };
            let names = (1..tokens.len()).filter(|&index| is_name(&tokens[index]));
            found.extend(names.filter_map(|index| Some(declaration(sort(index)?, tokens, index))));
        }
        if self.is_qtl {
            // An event that nothing declares is known by its first use.
            let is_use = |it: &Declaration| self.text[it.item.start..it.name.start].contains([':', '=']);
            found.sort_by_cached_key(|it| it.sort == Sort::Event && is_use(it));
            let mut seen = HashSet::new();
            found.retain(|it| seen.insert((&self.text[it.name.range()], it.sort == Sort::Property)));
        }
        found
    }
}

/// What the name at `index` of an item declares.
fn sort(item: &[Token<'_>], index: usize) -> Option<Sort> {
    let next = item.get(index + 1).map_or("", |token| token.text);
    Some(match (index, item[index - 1].text, next) {
        (1, "event" | "interval", _) => Sort::Event,
        (1, "property", _) => Sort::Property,
        (1, "def", _) => Sort::Def,
        (1, "const", _) => Sort::Constant,
        (1, "lock", "(") => Sort::Block,
        (_, "state", "{") => Sort::State,
        (_, "fact", "(") => Sort::Fact,
        _ => return None,
    })
}

fn qtl_sort(item: &[Token<'_>], index: usize) -> Option<Sort> {
    let text = |index: usize| item.get(index).map_or("", |token| token.text);
    let is_keyword = is_in("qtl formula", text(index)) || is_in("qtl connective", text(index));
    Some(match (index, text(0), text(head_end(item, index))) {
        (1, "prop", _) => Sort::Property,
        (1, "pred", "=") | (_, "prop", ":=") => Sort::Def,
        _ if is_keyword => return None,
        _ if text(index + 1) == "(" => Sort::Event,
        (_, "event" | "events" | "preds", "," | "") if !is_parameter(item, index) => Sort::Event,
        _ => return None,
    })
}

fn is_parameter(item: &[Token<'_>], index: usize) -> bool {
    let before = item[..index].iter().rev().take(2 * crate::limits::PARAMETERS);
    before.map(|token| token.text).find(|text| matches!(*text, "(" | ")")) == Some("(")
}

/// The index after a name and its parameters. They end early if they are not closed.
fn head_end(item: &[Token<'_>], name: usize) -> usize {
    if item.get(name + 1).is_none_or(|token| token.text != "(") {
        return name + 1;
    }
    let inside = item[name + 2..].iter().take_while(|token| !matches!(token.text, "(" | ")" | "=" | "{" | "}")).count();
    name + 2 + inside + usize::from(item.get(name + 2 + inside).is_some_and(|token| token.text == ")"))
}

fn declaration(sort: Sort, item: &[Token<'_>], name: usize) -> Declaration {
    let head = &item[name..head_end(item, name)];
    let listed = head.windows(2).filter(|pair| matches!(pair[0].text, "(" | ",") && pair[1].text != ")");
    let implied = crate::interval::ENDS.into_iter().filter(|_| item[0].text == "interval");
    let parameters =
        (head.len() > 1).then(|| listed.map(|pair| pair[1].text).chain(implied).map(String::from).collect());
    let whole = |tokens: &[Token<'_>]| tokens[0].span.to(tokens[tokens.len() - 1].span);
    Declaration { sort, name: head[0].span, signature: whole(head), parameters, item: whole(item) }
}
