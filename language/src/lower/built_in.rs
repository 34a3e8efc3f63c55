//! The built-ins of pointcuts. A name that the spec binds or declares hides them.

use super::expression::Scope;
use super::value::{Sort, Value};
use super::{Lowered, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::expression::{BuiltIn, Expression, Locks, Operator};
use crate::pointcut::{FunctionPattern, Moment, Subject, Target};
use crate::syntax::{self, Name, Term};
use crate::value::{Literal, Type};

pub(super) const VALUES: &[(&str, BuiltIn, Sort)] = &[
    ("tid", BuiltIn::Tid, Sort::Whole),
    ("pid", BuiltIn::Pid, Sort::Whole),
    ("thread_name", BuiltIn::ThreadName, Sort::Text),
    ("time", BuiltIn::Time, Sort::Duration),
    ("elapsed", BuiltIn::Elapsed, Sort::Duration),
    ("function", BuiltIn::Function, Sort::Text),
    ("caller", BuiltIn::Caller, Sort::Whole),
    ("errno", BuiltIn::Errno, Sort::Whole),
    ("in_signal_handler", BuiltIn::InSignalHandler, Sort::Whole),
    ("threads_at_fork", BuiltIn::ThreadsAtFork, Sort::Whole),
];
const FUNCTIONS: &[&str] =
    &["address_of", "fd_path", "file_id", "holding", "cflow", "cflowbelow", "depth", "depthbelow"];

impl Lowerer<'_> {
    pub(super) fn built_in_value(&mut self, name: &Name, scope: &Scope) -> Option<Lowered<Value>> {
        let (_, built_in, sort) = VALUES.iter().find(|(known, ..)| *known == name.text)?;
        if *built_in == BuiltIn::Elapsed && scope.moment != Some(Moment::Return) {
            return Some(self.fail(Diagnostic::new(name.span, "only a `return` has `elapsed`")));
        }
        let is_of_lock = *built_in == BuiltIn::Elapsed && matches!(scope.subject, Some(Subject::Lock(_)));
        let built_in = if is_of_lock { &BuiltIn::TimeOnLock } else { built_in };
        let checked = scope.subject.map_or(Ok(()), |subject| self.check_built_in(subject, built_in, name));
        Some(checked.map(|()| applied(built_in.clone(), Vec::new(), *sort)))
    }

    pub(super) fn built_in_function(
        &mut self,
        name: &Name,
        operands: &[syntax::Expression],
        scope: &Scope,
    ) -> Lowered<Value> {
        let usage = match (name.text.as_str(), operands) {
            ("fd_path", [fd]) => {
                return Ok(applied(BuiltIn::PathOfDescriptor, vec![self.number(fd, scope)?], Sort::Text));
            }
            ("file_id", [fd]) => return Ok(applied(BuiltIn::FileId, vec![self.number(fd, scope)?], Sort::Whole)),
            ("file_id", [folder, path]) => {
                let operands =
                    vec![self.number(folder, scope)?, self.typed_expression(path, Ok(Some(Type::Text)), scope)?];
                return Ok(applied(BuiltIn::FileId, operands, Sort::Whole));
            }
            ("holding", [locks]) => return self.holding(name, locks, scope),
            ("address_of", [syntax::Expression { term: Term::Name(variable), .. }]) => {
                return Ok(applied(BuiltIn::AddressOf(variable.text.clone()), Vec::new(), Sort::Whole));
            }
            ("address_of", [other]) => {
                return self.fail(Diagnostic::new(other.span, "`address_of` takes the name of a global variable"));
            }
            ("address_of", _) => "`address_of(variable)`",
            ("fd_path", _) => "`fd_path(fd)`",
            ("file_id", _) => "`file_id(fd)` or `file_id(folder_fd, path)`",
            ("holding", _) => "`holding(any)`, or with one lock, global variable or `lock` block",
            (other, _) => {
                let unknown = Diagnostic::new(name.span, format!("there is no built-in `{other}(…)`"));
                return self.fail(unknown.choices(other, "built-in functions", FUNCTIONS));
            }
        };
        let diagnostic = Diagnostic::new(name.span, format!("`{}` has the wrong number of arguments", name.text));
        self.fail(diagnostic.help(format!("write {usage}")))
    }

    fn holding(&mut self, keyword: &Name, written: &syntax::Expression, scope: &Scope) -> Lowered<Value> {
        if self.lock_names.is_empty() {
            let diagnostic = Diagnostic::new(keyword.span, "`holding` needs a spec that watches locks");
            return self.fail(diagnostic.help("add `import locks`, or a `lock` block"));
        }
        let within = |pattern| Locks::Within(Target::new(Subject::Variable, None, pattern));
        let locks = match &written.term {
            Term::Name(Name { text, span, .. })
                if !scope.names.contains_key(text.as_str()) && self.declared(text, *span)?.is_none() =>
            {
                match self.lock_names.iter().position(|name| name == text) {
                    _ if text == "any" => Locks::Any,
                    Some(kind) => Locks::Kind(kind),
                    None => within(FunctionPattern::Name(text.clone())),
                }
            }
            Term::Field(owner, field)
                if let Term::Name(Name { text, span, .. }) = &owner.term
                    && !scope.names.contains_key(text.as_str())
                    && self.declared(text, *span)?.is_none() =>
            {
                let field = &field.text;
                let message = format!("`holding` cannot test for `{text}.{field}`, since a probe knows no lock's type");
                let help = format!("reach the lock from an argument, as in `holding(p.{field})`, or name a global");
                return self.fail(Diagnostic::new(written.span, message).help(help));
            }
            Term::Literal(Literal::Text(glob)) => within(FunctionPattern::Glob(glob.clone())),
            _ => return Ok(applied(BuiltIn::Holding(Locks::Operand), vec![self.number(written, scope)?], Sort::Whole)),
        };
        Ok(applied(BuiltIn::Holding(locks), Vec::new(), Sort::Whole))
    }
}

/// `cflow` or `depth`, perhaps `below`.
pub(super) fn inside(name: &Name, functions: &Target) -> Value {
    let depth = BuiltIn::Depth { of: functions.clone(), counts_own: !name.text.ends_with("below") };
    let mut value = applied(depth, Vec::new(), Sort::Whole);
    if name.text.starts_with("cflow") {
        value.expression = Expression::Binary(Operator::NotEqual, value.expression.into(), Expression::Whole(0).into());
    }
    value
}

fn applied(built_in: BuiltIn, operands: Vec<Value>, sort: Sort) -> Value {
    let terms = 1 + operands.iter().map(|operand| operand.terms).sum::<usize>();
    let operands = operands.into_iter().map(|operand| operand.expression).collect();
    Value { expression: Expression::BuiltIn(built_in, operands), sort, terms }
}
