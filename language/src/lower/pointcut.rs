//! Pointcuts: binds their names from left to right, and leaves only conditions and the values of parameters.

use super::expression::{Bound, Scope, Type};
use super::value::{Sort, Value};
use super::{Lowered, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::expression::Expression;
use crate::pointcut::{Alternative, Moment, Pointcut, Subject};
use crate::syntax::{self, Clause, Name, TypedName};
use crate::{limits, value};

/// The names that each alternative must bind.
type Parameters<'a> = [(&'a Name, Type)];

impl Lowerer<'_> {
    pub(super) fn pointcut(&mut self, written: &[syntax::Alternative], parameters: &Parameters) -> Lowered<Pointcut> {
        let alternatives: Vec<_> = written.iter().map(|written| self.alternative(written, parameters)).collect();
        Ok(Pointcut { alternatives: alternatives.into_iter().collect::<Lowered<_>>()? })
    }

    fn alternative(&mut self, written: &syntax::Alternative, parameters: &Parameters) -> Lowered<Alternative> {
        let subject = written.target.subject;
        self.check_subject(written)?;
        if let (Moment::Call, Some(result)) = (written.moment, &written.result) {
            let diagnostic = Diagnostic::new(result.name.span, "a function has no result yet at its `call`");
            self.diagnostics.report(diagnostic.help("write `return` in place of `call`"));
        }
        let mut scope = Scope { moment: Some(written.moment), subject: Some(subject), ..Scope::default() };
        // A parameter with no type is a machine word, whatever debug information says.
        let fetched = |lowerer: &mut Self, name: &TypedName| {
            let is_parameter = parameters.iter().any(|(parameter, _)| parameter.text == name.name.text);
            let ty = lowerer.bound_type(name, parameters)?;
            if ty.is_some_and(value::Type::is_float) {
                lowerer.check_float(subject, &name.name);
            }
            Ok(ty.or(is_parameter.then_some(value::Type::Pointer)))
        };
        let (mut integers, mut floats) = (0, 0);
        for name in &written.arguments {
            let ty = name.as_ref().map_or(Ok(None), |name| fetched(self, name));
            // A marker has one list of arguments, whatever their types.
            let counts_apart = subject != Subject::Marker && matches!(ty, Ok(Some(ty)) if ty.is_float());
            let index = if counts_apart { &mut floats } else { &mut integers };
            if let Some(name) = name {
                let value = ty.and_then(|ty| match subject {
                    Subject::Lock(_) => self.timed_lock(&name.name, ty),
                    _ => Ok(Value::leaf(Expression::Argument(*index, ty), Sort::of(ty))),
                });
                self.bind(&mut scope, &name.name, value);
            }
            *index += 1;
        }
        if usize::from(floats) > limits::FLOAT_ARGUMENTS {
            let message = format!("a pointcut may list at most {} floating-point arguments", limits::FLOAT_ARGUMENTS);
            return self.fail(Diagnostic::new(written.span, message));
        }
        if let Some(name) = &written.result {
            let result = fetched(self, name).map(|ty| Value::leaf(Expression::Result(ty), Sort::of(ty)));
            self.bind(&mut scope, &name.name, result);
        }
        let mut conditions = Vec::new();
        for clause in &written.clauses {
            match clause {
                Clause::If(condition) => conditions.push(self.number(condition, &scope).map(|it| it.expression)),
                Clause::Longer(least) => conditions.push(self.longer(least, &scope)),
                Clause::Let(definition) => {
                    let ty = self.bound_type(&definition.name, parameters);
                    let value = self.typed_expression(&definition.value, ty, &scope);
                    self.bind(&mut scope, &definition.name.name, value);
                }
            }
        }
        let values = parameters.iter().map(|(parameter, _)| match scope.names.remove(parameter.text.as_str()) {
            Some(Bound { value, .. }) => value.map(|value| value.in_seconds().expression),
            None => self.fail(
                Diagnostic::new(written.span, format!("this does not bind `{}`", parameter.text))
                    .related(parameter.span, "each alternative must bind this")
                    .help(format!("call an argument `{0}`, or add `let {0} = …`", parameter.text)),
            ),
        });
        let values = values.collect::<Lowered<_>>()?;
        Ok(Alternative {
            moment: written.moment,
            target: written.target.clone(),
            from_outside: written.from_outside.is_some(),
            conditions: conditions.into_iter().collect::<Lowered<_>>()?,
            values,
            origin: self.sources.origin(written.span),
        })
    }

    /// A parameter has the type of its declaration, and any other name its own.
    fn bound_type(&mut self, bound: &TypedName, parameters: &Parameters) -> Type {
        match (parameters.iter().find(|(parameter, _)| parameter.text == bound.name.text), &bound.ty) {
            (None, _) => self.type_of(bound),
            (Some(&(_, ty)), None) => ty,
            (Some((parameter, _)), Some(ty)) => self.fail(
                Diagnostic::new(ty.span, format!("`{}` is a parameter, so it has no type here", parameter.text))
                    .related(parameter.span, "give the type here"),
            ),
        }
    }

    fn bind<'a>(&mut self, scope: &mut Scope<'a>, name: &'a Name, value: Lowered<Value>) {
        if let Some(first) = scope.names.insert(&name.text, Bound { span: name.span, value }) {
            let diagnostic = Diagnostic::new(name.span, format!("`{}` is bound twice", name.text));
            self.diagnostics.report(diagnostic.related(first.span, "first bound here"));
        }
    }
}
