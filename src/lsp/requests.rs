//! Completion, hover and definitions.

use language::editing::{Meaning, Outline, Sort, Suggestion};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionOptions, CompletionTextEdit, Documentation, Hover, HoverContents,
    InsertTextFormat, Location, MarkupContent, MarkupKind, OneOf, ServerCapabilities, TextDocumentPositionParams,
    TextDocumentSyncKind, TextDocumentSyncOptions, TextEdit,
};
use serde::Serialize;
use serde_json::Value;

use super::document::{Document, Documents, offset, range};

/// Of a declaration and its comment.
const MOST_LINES: usize = 24;
const MOST_CHARACTERS: usize = 200;

pub fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    let completion = CompletionOptions { trigger_characters: Some(vec![":".into()]), ..Default::default() };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        completion_provider: Some(completion),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        ..Default::default()
    }
}

/// A place in an open document.
pub struct Cursor<'a> {
    documents: &'a Documents,
    document: &'a Document,
    outline: Outline,
    offset: usize,
}

/// The answer is null for a document that is not open.
pub fn at<T: Serialize>(
    params: Value,
    documents: &Documents,
    answer: impl FnOnce(Cursor<'_>) -> T,
) -> serde_json::Result<Value> {
    let TextDocumentPositionParams { text_document, position } = serde_json::from_value(params)?;
    serde_json::to_value(documents.0.get(text_document.uri.as_str()).map(|document| {
        let mut buffers = documents.buffers();
        // Two URIs may lead to one file.
        buffers.insert(language::editing::identity(&document.path), document.text.clone());
        let outline = Outline::of(&document.path, specs::BUNDLED, &buffers);
        answer(Cursor { documents, document, outline, offset: offset(&document.text, position) })
    }))
}

impl Cursor<'_> {
    pub fn completion(&self, takes_snippets: bool) -> Vec<CompletionItem> {
        let (typed, suggestions) = self.outline.suggestions(self.offset);
        let replaced = range(&self.document.text, &typed);
        let rest = self.document.text[typed.end..].trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
        let item = |(index, suggestion): (usize, Suggestion)| {
            let snippet = snippet(&suggestion).filter(|_| takes_snippets && !rest.starts_with('('));
            CompletionItem {
                kind: Some(kind(suggestion.sort)),
                documentation: suggestion.meaning.as_ref().map(markdown).map(Documentation::MarkupContent),
                sort_text: Some(format!("{index:06}")),
                insert_text_format: snippet.as_ref().map(|_| InsertTextFormat::SNIPPET),
                text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(
                    replaced,
                    snippet.unwrap_or(suggestion.text.clone()),
                ))),
                label: suggestion.text,
                detail: suggestion.signature,
                ..Default::default()
            }
        };
        suggestions.into_iter().enumerate().map(item).collect()
    }

    pub fn hover(&self) -> Option<Hover> {
        let (word, Suggestion { meaning, .. }) = self.outline.word_at(self.offset)?;
        Some(Hover {
            contents: HoverContents::Markup(markdown(&meaning?)),
            range: Some(range(&self.document.text, &word)),
        })
    }

    pub fn definition(&self) -> Option<Location> {
        let place = match self.outline.word_at(self.offset).and_then(|(_, word)| word.meaning) {
            Some(Meaning::Declared { name, .. }) => name,
            _ => self.outline.imported_at(self.offset)?,
        };
        self.documents.location(&place)
    }
}

/// A use, with a placeholder for each parameter.
fn snippet(Suggestion { text, parameters, .. }: &Suggestion) -> Option<String> {
    let escape = |text: &str| text.replace('\\', r"\\").replace('$', r"\$").replace('}', r"\}");
    let places = (1..).zip(parameters.as_ref()?).map(|(number, name)| format!("${{{number}:{}}}", escape(name)));
    Some(format!("{}({})", escape(text), Vec::from_iter(places).join(", ")))
}

/// The text of a spec is fenced, so none of it is taken for a link or a picture.
fn markdown(meaning: &Meaning) -> MarkupContent {
    let value = match meaning {
        Meaning::Prose(prose) => prose.clone(),
        Meaning::Declared { name, lines } => {
            let mut lines =
                name.text()[lines.clone()].lines().map(|line| &line[..line.floor_char_boundary(MOST_CHARACTERS)]);
            let mut shown = Vec::from_iter(lines.by_ref().take(MOST_LINES));
            shown.extend(lines.next().map(|_| "…"));
            let shown = shown.join("\n");
            let longest = shown.split(|it| it != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            let language = if name.file().ends_with(".qtl") { "qtl" } else { "rv" };
            let origin =
                if name.is_bundled() { format!("\nFrom the bundled `{}`", name.file()) } else { String::new() };
            format!("{fence}{language}\n{shown}\n{fence}{origin}")
        }
    };
    MarkupContent { kind: MarkupKind::Markdown, value }
}

fn kind(sort: Sort) -> CompletionItemKind {
    match sort {
        Sort::Keyword => CompletionItemKind::KEYWORD,
        Sort::Event => CompletionItemKind::EVENT,
        Sort::Property => CompletionItemKind::PROPERTY,
        Sort::Def | Sort::SystemCall => CompletionItemKind::FUNCTION,
        Sort::Constant | Sort::Signal | Sort::Error => CompletionItemKind::CONSTANT,
        Sort::Block | Sort::Fact => CompletionItemKind::STRUCT,
        Sort::State => CompletionItemKind::ENUM_MEMBER,
        Sort::Variable => CompletionItemKind::VARIABLE,
        Sort::Type => CompletionItemKind::TYPE_PARAMETER,
        Sort::Spec => CompletionItemKind::MODULE,
    }
}
