//! Tokens to a syntax tree, by recursive descent. After an error it goes on at the next item or line of a block.

mod expression;
mod item;
mod pointcut;

use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::lex::{Kind, Token};
use crate::source::Span;
use crate::syntax::{File, Name, TypedName};

type Parsed<T> = Result<T, Reported>;

/// Parses the output of [`crate::lex::tokens`].
pub fn file(tokens: &[Token<'_>], diagnostics: &mut Diagnostics) -> File {
    Parser { tokens, position: 0, nesting: 0, diagnostics }.file()
}

struct Parser<'a> {
    tokens: &'a [Token<'a>],
    position: usize,
    nesting: usize,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Parser<'a> {
    fn ahead(&self, distance: usize) -> &'a Token<'a> {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a Token<'a> {
        self.ahead(0)
    }

    fn previous(&self) -> &'a Token<'a> {
        &self.tokens[self.position - 1]
    }

    fn advance(&mut self) -> &'a Token<'a> {
        let token = self.peek();
        self.position += usize::from(!self.at_end());
        token
    }

    fn at_end(&self) -> bool {
        matches!(self.peek().kind, Kind::End)
    }

    /// Whether this keyword or symbol is next. A quoted token never is, since its text has its quotes.
    fn at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<Span> {
        if self.eat(text) { Ok(self.previous().span) } else { self.expected(&format!("`{text}`"), &[]) }
    }

    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Parsed<T> {
        Err(self.diagnostics.report(diagnostic))
    }

    /// Refuses the next token, which may be one of `keywords` misspelt.
    fn expected<T>(&mut self, wanted: &str, keywords: &[&str]) -> Parsed<T> {
        let token = self.peek();
        let found = match token.kind {
            Kind::Invalid(reported) => return Err(reported),
            Kind::End => "the end of the file".to_owned(),
            Kind::QuotedName(_) | Kind::Text(_) => token.text.to_owned(),
            Kind::Word | Kind::Number | Kind::Symbol => format!("`{}`", token.text),
        };
        let diagnostic = Diagnostic::new(token.span, format!("expected {wanted}, found {found}"));
        self.fail(diagnostic.near(token.text, keywords.iter().copied()))
    }

    fn name(&mut self, wanted: &str) -> Parsed<Name> {
        let text = match &self.peek().kind {
            Kind::Word => self.peek().text,
            Kind::QuotedName(text) => text,
            _ => return self.expected(wanted, &[]),
        };
        Ok(Name { text: text.to_owned(), span: self.advance().span })
    }

    fn typed_name(&mut self, wanted: &str) -> Parsed<TypedName> {
        let name = self.name(wanted)?;
        let ty = if self.eat(":") { Some(self.name("a type")?) } else { None };
        Ok(TypedName { name, ty })
    }

    fn eat_text(&mut self) -> Option<Name> {
        let Kind::Text(text) = &self.peek().kind else { return None };
        Some(Name { text: text.clone(), span: self.advance().span })
    }
}
