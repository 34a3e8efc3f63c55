//! Tokens to a syntax tree, by recursive descent. After an error it goes on at the next item, clause or transition.

mod aggregate;
mod class;
mod expression;
mod item;
mod machine;
pub mod number;
mod operand;
mod pointcut;
mod property;
mod qtl;
mod reaction;
mod rules;

use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::lex::{Kind, Token};
use crate::qtl::Document;
use crate::source::Span;
use crate::syntax::{File, Name, TypedName};
use crate::{habits, limits};

type Parsed<T> = Result<T, Reported>;

/// Parses the output of [`crate::lex::tokens`].
pub fn file(tokens: &[Token<'_>], diagnostics: &mut Diagnostics) -> File {
    Parser::new(tokens, diagnostics).file()
}

/// Parses the output of [`crate::qtl::lex::tokens`].
pub fn qtl_document(tokens: &[Token<'_>], diagnostics: &mut Diagnostics) -> Document {
    Parser::new(tokens, diagnostics).qtl_document()
}

struct Parser<'a> {
    tokens: &'a [Token<'a>],
    position: usize,
    nesting: usize,
    /// How many `{` are open.
    braces: usize,
    /// The position of the present item, clause or transition.
    entry_start: usize,
    /// The position after the last whole expression, where an operator could have followed.
    expression_end: usize,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token<'a>], diagnostics: &'a mut Diagnostics) -> Self {
        Self { tokens, position: 0, nesting: 0, braces: 0, entry_start: 0, expression_end: usize::MAX, diagnostics }
    }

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
        match token.text {
            "{" => self.braces += 1,
            "}" => self.braces = self.braces.saturating_sub(1),
            _ => {}
        }
        token
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.previous().span)
    }

    fn name_ahead(&self, distance: usize) -> bool {
        matches!(self.ahead(distance).kind, Kind::Word | Kind::QuotedName(_))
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
        if found {
            self.advance();
        }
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
        let word = self.peek().text;
        let mut diagnostic = self.unexpected(wanted)?;
        if let Some(help) = habits::infix(word).filter(|_| self.position == self.expression_end) {
            diagnostic = diagnostic.help(help);
        }
        self.fail(diagnostic.near(word, keywords.iter().copied()))
    }

    fn expected_with<T>(&mut self, wanted: &str, help: &str) -> Parsed<T> {
        let diagnostic = self.unexpected(wanted)?;
        self.fail(diagnostic.help(help))
    }

    fn unexpected(&self, wanted: &str) -> Parsed<Diagnostic> {
        let token = self.peek();
        let found = match token.kind {
            Kind::Invalid(reported) => return Err(reported),
            Kind::End => "the end of the file".to_owned(),
            Kind::QuotedName(_) | Kind::Text(_) => token.text.to_owned(),
            Kind::Word | Kind::Number | Kind::Symbol => format!("`{}`", token.text),
        };
        let diagnostic = Diagnostic::new(token.span, format!("expected {wanted}, found {found}"));
        // What is missing often belongs at the end of the line above.
        let ends_line_early = token.starts_line && self.position > self.entry_start && !self.at_end();
        Ok(if ends_line_early { diagnostic.related(self.previous().span, "expected after this") } else { diagnostic })
    }

    /// Parses something that may hold another of its kind, within the limit that keeps the stack small.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == limits::NESTING {
            return self.too_deep();
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn too_deep<T>(&mut self) -> Parsed<T> {
        let message = format!("an expression may have at most {} levels", limits::NESTING);
        self.fail(Diagnostic::new(self.previous().span, message))
    }

    /// One or more, with commas between them.
    fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.eat(",") {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    /// `(element, …)`
    fn parenthesised<T>(&mut self, mut element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let mut elements = Vec::new();
        while !self.eat(")") {
            elements.push(element(self)?);
            if !self.at(")") && !self.eat(",") {
                return self.expected("`,` or `)`", &[]);
            }
        }
        Ok(elements)
    }

    /// `{ entry … }`. After a bad entry it goes on where `resumes`. It ends with no `}` where `is_outside`.
    fn braced(
        &mut self,
        mut entry: impl FnMut(&mut Self) -> Parsed<()>,
        is_outside: impl Fn(&Self) -> bool,
        resumes: impl Fn(&Self) -> bool,
    ) -> Parsed<()> {
        let brace = self.expect("{")?;
        let (depth, mut failure) = (self.braces, None);
        while !self.eat("}") {
            if self.at_end() || is_outside(self) || self.diagnostics.is_full() {
                self.braces = depth - 1;
                // A bad entry may have swallowed the brace.
                return failure.map_or_else(|| self.fail(Diagnostic::new(brace, "this `{` is never closed")), Err);
            }
            let start = self.position;
            self.entry_start = start;
            let Err(reported) = entry(self) else { continue };
            failure = Some(reported);
            if self.position == start {
                self.advance();
            }
            while !(self.at_end()
                || self.braces <= depth && (self.at("}") || resumes(self))
                || self.peek().starts_line && is_outside(self))
            {
                self.advance();
            }
        }
        Ok(())
    }

    fn name(&mut self, wanted: &str) -> Parsed<Name> {
        let (text, is_quoted) = match &self.peek().kind {
            Kind::Word => (self.peek().text, false),
            Kind::QuotedName(text) => (text.as_str(), true),
            _ => return self.expected(wanted, &[]),
        };
        Ok(Name { text: text.to_owned(), span: self.advance().span, is_quoted })
    }

    fn typed_name(&mut self, wanted: &str) -> Parsed<TypedName> {
        let name = self.name(wanted)?;
        let ty = if self.eat(":") { Some(self.name("a type")?) } else { None };
        Ok(TypedName { name, ty })
    }

    fn eat_text(&mut self) -> Option<Name> {
        let Kind::Text(text) = &self.peek().kind else { return None };
        Some(Name { text: text.clone(), span: self.advance().span, is_quoted: true })
    }
}
