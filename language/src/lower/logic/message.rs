//! Messages, with the `{name}`s in them.

use super::scope::Scope;
use super::variables::Read;
use super::{Expander, Lowered, every};
use crate::diagnostic::Diagnostic;
use crate::property::{Message, Piece, Role};
use crate::resolve::Declared;
use crate::source::Span;
use crate::syntax::Name;

enum Part<'a> {
    Text(String),
    Name(&'a str),
}

impl<'a> Expander<'_, 'a> {
    pub(super) fn message(&mut self, written: &Name, scope: &Scope<'a>) -> Lowered<Message> {
        let parts = parts(&written.text).or_else(|cause| {
            let help = "`{name}` shows the value of a variable, and `{{` and `}}` show braces";
            self.fail(Diagnostic::new(written.span, cause).help(help))
        })?;
        // What is left of the string as it was written. Escapes shift the offsets, so each name is searched for.
        let mut rest = written.span;
        let pieces = parts.into_iter().map(|part| match part {
            Part::Text(text) => Ok(Piece::Text(text)),
            Part::Name(name) => {
                self.count_term(name)?;
                let found = self.lowerer.sources.text(rest).and_then(|text| text.find(&format!("{{{name}}}")));
                let start = found.map(|offset| rest.start + offset + 1);
                let span = start.map_or(written.span, |start| Span { start, end: start + name.len(), ..rest });
                rest.start = span.end;
                self.piece(&Name { text: name.to_owned(), span, is_quoted: true }, scope)
            }
        });
        every(pieces).map(Message)
    }

    fn piece(&mut self, name: &Name, scope: &Scope<'a>) -> Lowered<Piece> {
        let is_bound = |this: &Self| {
            this.draft.variables.0.iter().any(|it| it.variable.role == Role::Bound && it.variable.name == name.text)
        };
        let variable = match (self.variable(&name.text, scope), self.lowerer.declared(&name.text, name.span)?) {
            (Some(variable), _) => variable,
            (None, Some(Declared::Constant(declaration))) => {
                let text = self.lowerer.value_of(name, declaration)?.literal.shown(None);
                return self.count_term(&text).map(|()| Piece::Text(text));
            }
            _ if is_bound(self) => {
                let diagnostic = Diagnostic::new(name.span, format!("a violation has no one value of `{}`", name.text));
                return self.fail(diagnostic.help(
                    "a report can show the variables of `for`, and of the `forall`s that the formula starts with",
                ));
            }
            _ => self.free_variable(name, scope)?,
        };
        self.draft.reads.push(Read { variable, place: scope.place(name.span), is_computed: false });
        Ok(Piece::Variable(variable))
    }
}

fn parts(mut rest: &str) -> Result<Vec<Part<'_>>, &'static str> {
    let (mut parts, mut text) = (Vec::new(), String::new());
    while let Some(offset) = rest.find(['{', '}']) {
        let (brace, after) = rest[offset..].split_at(1);
        text += &rest[..offset];
        if let Some(after) = after.strip_prefix(brace) {
            text += brace;
            rest = after;
            continue;
        }
        let name;
        (name, rest) = match after.split_once('}') {
            _ if brace == "}" => return Err("this message has a `}` with no `{`"),
            Some(("", _)) => return Err("this message has a `{}` with no name"),
            Some(split) => split,
            None => return Err("this message has a `{` that is never closed"),
        };
        parts.extend([Part::Text(std::mem::take(&mut text)), Part::Name(name)]);
    }
    parts.push(Part::Text(text + rest));
    parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
    Ok(parts)
}
