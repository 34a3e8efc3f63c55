//! The expressions of pointcuts: replaces each name by its value.

use std::collections::HashMap;

use super::value::Value;
use super::{Lowered, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::pointcut::Integer;
use crate::resolve::Declared;
use crate::source::Span;
use crate::syntax::{Binary, Expression, Name, Term, TypedName, Unary};
use crate::value::Literal;
use crate::{limits, value};

/// The names that an alternative has bound so far.
pub(super) type Scope<'a> = HashMap<&'a str, Bound>;

pub(super) struct Bound {
    pub span: Span,
    pub ty: Option<value::Type>,
    pub value: Lowered<Value>,
}

/// The type written after a name, if there is one.
pub(super) type Type = Lowered<Option<value::Type>>;

const UNSUPPORTED_BUILT_INS: &[&str] = &["tid", "pid", "thread_name", "time", "function", "caller", "errno", "elapsed"];

impl Lowerer<'_> {
    pub(super) fn type_of(&mut self, name: &TypedName) -> Type {
        name.ty.as_ref().map(|ty| self.choose(ty, "type", "types", &value::Type::NAMED)).transpose()
    }

    /// The value of a definition. Its type also says how many bytes an outermost `*` reads.
    pub(super) fn typed_expression(&mut self, written: &Expression, ty: Type, scope: &Scope) -> Lowered<Value> {
        match (&written.term, ty) {
            (Term::Unary(Unary::Dereference, address), Ok(Some(ty))) => {
                Ok(self.expression(address, scope)?.load(ty.storage()))
            }
            (Term::Name(name), Ok(Some(ty)))
                if is_opaque(ty)
                    && let Some(bound) = scope.get(&*name.text).filter(|bound| bound.ty == Some(ty)) =>
            {
                self.copy(bound, name.span)
            }
            (_, Ok(Some(ty))) if ty.is_float() => self.refuse_computing(written.span, ty),
            _ => Ok(self.expression(written, scope)?.cast(ty?.map(value::Type::storage))),
        }
    }

    pub(super) fn expression(&mut self, written: &Expression, scope: &Scope) -> Lowered<Value> {
        let value = match &written.term {
            Term::Literal(literal) => return self.whole(literal, written.span),
            Term::Duration(_) => return self.fail(Diagnostic::unsupported(written.span, "a duration in a pointcut")),
            Term::Name(name) => Ok(self.lookup(name, scope)?),
            Term::Unary(operator, operand) => {
                let operand = self.expression(operand, scope)?;
                match operator {
                    Unary::Not => Value::binary(Binary::Equal, operand, Value::Known(0)),
                    Unary::Negate => Value::binary(Binary::Subtract, Value::Known(0), operand),
                    Unary::Complement => Value::binary(Binary::BitXor, operand, Value::Known(-1)),
                    Unary::Dereference => Ok(operand.load(Integer::WORD)),
                }
            }
            Term::Binary(operator, ..) | Term::Chain(operator, _) => return self.chain(*operator, written, scope),
            _ => Err("expected a whole number"),
        };
        self.checked(value, written.span)
    }

    fn chain(&mut self, operator: Binary, written: &Expression, scope: &Scope) -> Lowered<Value> {
        let operands = written.term.operands();
        let mut result = self.expression(operands[0], scope);
        for operand in &operands[1..] {
            let right = self.expression(operand, scope);
            result = result.and_then(|left| self.checked(Value::binary(operator, left, right?), written.span));
        }
        result
    }

    fn checked(&mut self, value: Result<Value, &str>, span: Span) -> Lowered<Value> {
        match value {
            Ok(value) if value.terms() <= limits::EXPRESSION_TERMS => Ok(value),
            Ok(_) => {
                let message = format!("this expands to over {} terms, which is the limit", limits::EXPRESSION_TERMS);
                self.fail(Diagnostic::new(span, message))
            }
            Err(cause) => self.fail(Diagnostic::new(span, cause)),
        }
    }

    fn whole(&mut self, literal: &Literal, span: Span) -> Lowered<Value> {
        self.fail(match *literal {
            Literal::Integer(number) => return Ok(Value::Known(number)),
            Literal::Bool(truth) => return Ok(Value::Known(truth.into())),
            Literal::Null => Diagnostic::new(span, "a pointcut has no `null`").help("a null pointer is `0`"),
            Literal::Text(_) => Diagnostic::unsupported(span, "a string in a pointcut"),
            Literal::Float(_) => Diagnostic::unsupported(span, "a floating-point number in a pointcut")
                .help("in a constant, `/` is exact unless the constant has an integer type: `const N: u64 = 7 / 2`"),
        })
    }

    fn refuse_computing(&mut self, span: Span, ty: value::Type) -> Lowered<Value> {
        self.fail(Diagnostic::unsupported(span, format_args!("computing with `{ty}` in a pointcut")))
    }

    fn copy(&mut self, bound: &Bound, span: Span) -> Lowered<Value> {
        self.count_terms(bound.value.as_ref().map_or(0, Value::terms), span)?;
        bound.value.clone()
    }

    fn lookup(&mut self, name: &Name, scope: &Scope) -> Lowered<Value> {
        let (text, span) = (name.text.as_str(), name.span);
        match scope.get(text) {
            Some(&Bound { ty: Some(ty), .. }) if is_opaque(ty) => return self.refuse_computing(span, ty),
            Some(bound) => return self.copy(bound, span),
            None => {}
        }
        let diagnostic = match self.declared(text, span)? {
            Some(Declared::Constant(declaration)) => {
                let constant = self.value_of(name, declaration)?;
                if constant.nanoseconds.is_none() {
                    return self.whole(&constant.literal, span);
                }
                Diagnostic::unsupported(span, "a duration in a pointcut")
            }
            Some(Declared::Def(_)) => {
                Diagnostic::new(span, format!("`{text}` is a `def`, which only a property can use"))
            }
            None if UNSUPPORTED_BUILT_INS.contains(&text) => {
                Diagnostic::unsupported(span, format_args!("the built-in `{text}`"))
            }
            None => {
                let candidates = self.declarations.visible_in(span.source).chain(scope.keys().copied());
                let unknown = Diagnostic::new(span, format!("there is no value `{text}`"));
                if self.diagnostics.is_full() { unknown } else { unknown.near(text, candidates) }
            }
        };
        self.fail(diagnostic)
    }
}

/// Whether a probe can only pass such a value on.
fn is_opaque(ty: value::Type) -> bool {
    ty.is_float() || ty == value::Type::Text
}
