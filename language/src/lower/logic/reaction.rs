//! `on violation`, `on match` and `enforce`.

use super::scope::Scope;
use super::{Expander, Lowered, constant, every};
use crate::diagnostic::Diagnostic;
use crate::grammar::Grammar;
use crate::property::{Body, Quantifier, VariableId};
use crate::reaction::{self, Enforcement, Reaction, Reactions, Signal};
use crate::source::Span;
use crate::syntax::{self, Clauses, Expression, Name, Share, Term};
use crate::value::Literal;

/// The kernel takes any lower result of a system call for a success.
const MOST_ERRNO: i128 = 4095;

impl<'a> Expander<'_, 'a> {
    /// Those that follow `on violation`, whose arguments see what a `report` does.
    pub(super) fn on_violation(&mut self, clauses: &Clauses, scope: &Scope<'a>) -> Lowered<Vec<Reaction>> {
        every(clauses.reactions.on_violation.iter().map(|(_, written)| self.reaction(written, scope)))
    }

    pub(super) fn reactions(
        &mut self,
        clauses: &'a Clauses,
        body: &Body,
        on_violation: Lowered<Vec<Reaction>>,
    ) -> Lowered<Reactions> {
        let on_match = every(clauses.reactions.on_match.iter().map(|(span, written)| {
            let reaction = self.reaction(written, &Scope::default())?;
            self.require_bindings(&reaction, *span, clauses.quantifiers.len()).map(|()| reaction)
        }));
        let enforcement = clauses.reactions.enforcement.as_ref().map(|it| self.enforcement(it)).transpose();
        misfit(clauses, body).map_or(Ok(()), |diagnostic| self.fail(diagnostic))?;
        Ok(Reactions { on_violation: on_violation?, on_match: on_match?, enforcement: enforcement? })
    }

    fn reaction(&mut self, written: &syntax::reaction::Reaction, scope: &Scope<'a>) -> Lowered<Reaction> {
        use syntax::reaction::Reaction as Written;
        Ok(match written {
            Written::Note => Reaction::Note,
            Written::Reset => Reaction::Reset,
            Written::Stop => Reaction::Stop,
            Written::DumpCore => Reaction::DumpCore,
            Written::Signal(name) => match self.signal(name)? {
                Signal { name: "STOP", .. } => Reaction::Stop,
                signal => Reaction::Signal(signal),
            },
            Written::Run(program, arguments) => Reaction::Run(self.command(program, arguments, scope)?),
        })
    }

    fn signal(&mut self, name: &Name) -> Lowered<Signal> {
        let bare = name.text.strip_prefix("SIG").unwrap_or(&name.text);
        reaction::signals().find(|signal| signal.name == bare).map(Ok).unwrap_or_else(|| {
            let names = Vec::from_iter(reaction::signals().map(|signal| format!("SIG{}", signal.name)));
            let unknown = Diagnostic::new(name.span, format!("there is no signal `{}`", name.text));
            self.fail(unknown.help("`kill -l` lists them").near(&name.text, names.iter().map(String::as_str)))
        })
    }

    /// A slice that has succeeded keeps nothing but its binding.
    fn require_bindings(&mut self, reaction: &Reaction, span: Span, quantified: usize) -> Lowered<()> {
        let Reaction::Run(command) = reaction else { return Ok(()) };
        let is_other = |id: &VariableId| id.0 >= quantified;
        let Some(other) = command.arguments.iter().flat_map(|it| it.variables()).find(is_other) else { return Ok(()) };
        let message = format!("a match has no value of `{}`", self.facts(other).variable.name);
        self.fail(Diagnostic::new(span, message).help("it has those of the variables of `for`"))
    }

    fn enforcement(&mut self, written: &'a syntax::reaction::Enforcement) -> Lowered<Enforcement> {
        let result = written.result.as_ref().map(|result| self.word(result)).transpose();
        let errno = written.errno.as_ref().map(|errno| self.errno(errno)).transpose();
        let (result, errno) = (result?.map(|result| result as u64), errno?);
        Ok(Enforcement { result, errno })
    }

    fn word(&mut self, written: &'a Expression) -> Lowered<i128> {
        let (value, place) =
            self.placed_constant(written, &Scope::default(), "what a refused call gives is a constant")?;
        match value.literal {
            Literal::Null => Ok(0),
            Literal::Bool(truth) => Ok(truth.into()),
            other if let Some(number) = constant::whole(&other) => Ok(number),
            _ => self.refuse(place, "a refused call gives a whole number, `null`, `true` or `false`"),
        }
    }

    /// The usual names need no `const`.
    fn errno(&mut self, written: &'a Expression) -> Lowered<u16> {
        if let Term::Name(name) = &written.term
            && self.lowerer.declared(&name.text, name.span)?.is_none()
        {
            let known = reaction::errors().find(|(known, _)| *known == name.text);
            return known.map(|(_, number)| Ok(number)).unwrap_or_else(|| {
                let unknown = Diagnostic::new(name.span, format!("there is no error `{}`", name.text));
                self.fail(unknown.help("`man errno` lists them").near(&name.text, reaction::errors().map(|it| it.0)))
            });
        }
        match self.word(written)? {
            number @ 1..=MOST_ERRNO => Ok(number as u16),
            _ => self.fail(Diagnostic::new(written.span, format!("an `errno` is from 1 to {MOST_ERRNO}"))),
        }
    }
}

/// Why the rest of the property does not go with these clauses.
fn misfit(clauses: &Clauses, body: &Body) -> Option<Diagnostic> {
    let syntax::reaction::Reactions { on_violation, on_match, enforcement } = &clauses.reactions;
    let (enforce, matching) = (enforcement.as_ref().map(|it| it.span), on_match.first().map(|it| it.0));
    let first = on_violation.first().map(|it| it.0).or(matching).or(enforce);
    let reset = on_violation.iter().chain(on_match).find(|(_, it)| matches!(it, syntax::reaction::Reaction::Reset));
    let counted = clauses.quantifiers.iter().find(|(share, _)| !matches!(share, Share::Fixed(Quantifier::Each)));
    match (body, matching) {
        _ if matches!(clauses.body, Some((_, syntax::Body::Answer(_)))) => {
            Some(Diagnostic::new(first?, "a query neither fails nor matches, so it has no reactions"))
        }
        (Body::Concurrent(_), _) => {
            Some(Diagnostic::new(first?, "a race is no one event's fault, so `never concurrent` has no reactions"))
        }
        (Body::Rules(_), Some(span)) => Some(
            Diagnostic::new(span, "rules have no match")
                .help("have a rule `emit` an event, and `match` that in another property"),
        ),
        (Body::Never(_) | Body::Grammar(Grammar { is_wanted: false, .. }), Some(span)) => Some(
            Diagnostic::new(span, "a match of a `never` is a violation")
                .help("write `on violation`; `severity note` keeps it from failing the run"),
        ),
        (_, Some(span)) if clauses.assumption.is_some() => Some(
            Diagnostic::new(span, "under `assuming`, a slice can count as true without having matched")
                .help("remove `assuming`, or put it in the body"),
        ),
        _ => {
            let (span, word) = enforce.map(|span| (span, "enforce")).or(reset.map(|it| (it.0, "reset")))?;
            let diagnostic = Diagnostic::new(span, format!("`{word}` needs each slice to hold by itself"));
            Some(diagnostic.related(counted?.1.span, "this is not `for each`"))
        }
    }
}
