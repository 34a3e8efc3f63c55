//! `lock:held` and `lock:waited`.

use super::expression::Scope;
use super::value::{Sort, Value};
use super::{Lowered, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::expression::{BuiltIn, Expression};
use crate::pointcut::Subject;
use crate::syntax::{self, Alternative, Binary, Name};
use crate::value::Type;

impl Lowerer<'_> {
    pub(super) fn check_timing(&mut self, written: &Alternative) -> Lowered<()> {
        let name = written.target.function.text();
        let name = format!("lock:{name}");
        let diagnostic = if self.lock_names.is_empty() {
            Diagnostic::new(written.span, format!("`{name}` needs a spec that watches locks"))
                .help("add `import locks`, or a `lock` block")
        } else if written.arguments.len() > 1 || written.result.is_some() {
            Diagnostic::new(written.span, format!("`{name}` has one value, which is the lock"))
                .help(format!("write `{name}(l)`, and for the time add `let seconds = elapsed`"))
        } else if written.from_outside.is_some() || !written.target.except.is_empty() {
            Diagnostic::new(written.span, format!("`{name}` names no functions, so it can leave none out"))
                .help("narrow it with `if`, as in `if cflow(f)`")
        } else {
            return Ok(());
        };
        self.fail(diagnostic)
    }

    pub(super) fn timed_lock(&mut self, name: &Name, ty: Option<Type>) -> Lowered<Value> {
        let lock = match ty {
            None | Some(Type::Integer(_) | Type::Pointer) => built_in(BuiltIn::TimedLock, Sort::Whole).cast(ty),
            Some(_) => Err("a lock is a `ptr`, or a whole number"),
        };
        self.checked(lock, name.span)
    }

    /// The condition that `longer` stands for.
    pub(super) fn longer(&mut self, written: &syntax::Expression, scope: &Scope) -> Lowered<Expression> {
        if !matches!(scope.subject, Some(Subject::Lock(_))) {
            let diagnostic = Diagnostic::new(written.span, "only `lock:held` and `lock:waited` have `longer`");
            return self.fail(diagnostic.help("on a `return`, write it like `if elapsed > 100ms`"));
        }
        let least = self.expression(written, scope)?;
        if least.sort != Sort::Duration {
            let diagnostic = Diagnostic::new(written.span, "`longer` needs a duration");
            return self.fail(diagnostic.help("give it a unit, as in `longer 100ms`"));
        }
        let is_longer = Value::binary(Binary::Less, least, built_in(BuiltIn::TimeOnLock, Sort::Duration));
        Ok(self.checked(is_longer, written.span)?.expression)
    }
}

fn built_in(built_in: BuiltIn, sort: Sort) -> Value {
    Value::leaf(Expression::BuiltIn(built_in, Vec::new()), sort)
}
