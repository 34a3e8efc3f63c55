//! Pointcuts: binds their names from left to right, and leaves only conditions and the values of parameters.

use super::expression::{Bound, Scope, Type};
use super::value::Value;
use super::{Lowered, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::pointcut::{Alternative, Expression, Moment, Pointcut, Target};
use crate::syntax::{self, Clause, Name, TypedName};

/// The names that each alternative must bind.
type Parameters<'a> = [(&'a Name, Type)];

impl Lowerer<'_> {
    pub(super) fn pointcut(&mut self, written: &[syntax::Alternative], parameters: &Parameters) -> Lowered<Pointcut> {
        let alternatives: Vec<_> = written.iter().map(|written| self.alternative(written, parameters)).collect();
        Ok(Pointcut { alternatives: alternatives.into_iter().collect::<Lowered<_>>()? })
    }

    fn alternative(&mut self, written: &syntax::Alternative, parameters: &Parameters) -> Lowered<Alternative> {
        if let (Moment::Call, Some(result)) = (written.moment, &written.result) {
            let diagnostic = Diagnostic::new(result.name.span, "a function has no result yet at its `call`");
            self.diagnostics.report(diagnostic.help("write `return` in place of `call`"));
        }
        let mut scope = Scope::new();
        let (mut integers, mut floats) = (0, 0);
        for name in &written.arguments {
            let ty = name.as_ref().map_or(Ok(None), |name| self.bound_type(name, parameters));
            let index = if matches!(ty, Ok(Some(ty)) if ty.is_float()) { &mut floats } else { &mut integers };
            if let Some(name) = name {
                self.bind(&mut scope, &name.name, ty, fetch(Expression::Argument(*index), ty));
            }
            *index += 1;
        }
        if let Some(name) = &written.result {
            let ty = self.bound_type(name, parameters);
            self.bind(&mut scope, &name.name, ty, fetch(Expression::Result, ty));
        }
        let mut conditions = Vec::new();
        for clause in &written.clauses {
            match clause {
                Clause::If(condition) => conditions.push(self.expression(condition, &scope).map(Expression::from)),
                Clause::Let(definition) => {
                    let ty = self.bound_type(&definition.name, parameters);
                    let value = self.typed_expression(&definition.value, ty, &scope);
                    self.bind(&mut scope, &definition.name.name, ty, value);
                }
            }
        }
        let values = parameters.iter().map(|(parameter, _)| match scope.remove(parameter.text.as_str()) {
            Some(Bound { value, .. }) => value.map(Expression::from),
            None => self.fail(
                Diagnostic::new(written.span, format!("this does not bind `{}`", parameter.text))
                    .related(parameter.span, "each alternative must bind this")
                    .help(format!("call an argument `{0}`, or add `let {0} = …`", parameter.text)),
            ),
        });
        let values = values.collect::<Lowered<_>>()?;
        let module = written.module.as_ref().map(|module| module.text.clone());
        Ok(Alternative {
            moment: written.moment,
            target: Target { module, function: written.function.clone(), except: written.except.clone() },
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

    fn bind<'a>(&mut self, scope: &mut Scope<'a>, name: &'a Name, ty: Type, value: Lowered<Value>) {
        if let Some(first) = scope.insert(&name.text, Bound { span: name.span, ty: ty.unwrap_or(None), value }) {
            let diagnostic = Diagnostic::new(name.span, format!("`{}` is bound twice", name.text));
            self.diagnostics.report(diagnostic.related(first.span, "first bound here"));
        }
    }
}

fn fetch(register: Expression, ty: Type) -> Lowered<Value> {
    Ok(Value::leaf(register).cast(ty?.filter(|ty| !ty.is_float()).map(|ty| ty.storage())))
}
