//! The expressions of pointcuts: replaces each name by its value.

use std::collections::HashMap;

use super::value::{Checked, Sort, Value};
use super::{Lowered, Lowerer, built_in};
use crate::diagnostic::Diagnostic;
use crate::pointcut::{Moment, Subject};
use crate::resolve::Declared;
use crate::source::Span;
use crate::syntax::{Binary, Expression, Name, Term, TypedName, Unary};
use crate::value::Literal;
use crate::{expression, limits, value};

/// What an expression can speak of.
#[derive(Default)]
pub(super) struct Scope<'a> {
    /// `None` in a constant.
    pub moment: Option<Moment>,
    /// Likewise.
    pub subject: Option<Subject>,
    /// Those that the alternative has bound so far.
    pub names: HashMap<&'a str, Bound>,
}

pub(super) struct Bound {
    pub span: Span,
    pub value: Lowered<Value>,
}

/// The type written after a name, if there is one.
pub(super) type Type = Lowered<Option<value::Type>>;

impl Lowerer<'_> {
    pub(super) fn type_of(&mut self, name: &TypedName) -> Type {
        name.ty.as_ref().map(|ty| self.choose(ty, "type", "types", &value::Type::NAMED)).transpose()
    }

    /// The value of a definition. Its type also says what an outermost `*` reads.
    pub(super) fn typed_expression(&mut self, written: &Expression, ty: Type, scope: &Scope) -> Lowered<Value> {
        let value = match &written.term {
            Term::Unary(Unary::Dereference, address) => self.expression(address, scope)?.load(ty?),
            _ => self.expression(written, scope)?.cast(ty?),
        };
        self.checked(value, written.span)
    }

    pub(super) fn number(&mut self, written: &Expression, scope: &Scope) -> Lowered<Value> {
        let value = self.expression(written, scope)?.number();
        self.checked(value, written.span)
    }

    pub(super) fn expression(&mut self, written: &Expression, scope: &Scope) -> Lowered<Value> {
        let value = match &written.term {
            Term::Literal(literal) => Ok(constant(literal, None)),
            &Term::Duration(nanoseconds) => Ok(constant(&Literal::Null, Some(nanoseconds.into()))),
            Term::Name(name) => Ok(self.lookup(name, scope)?),
            Term::Field(owner, field) => self.expression(owner, scope)?.field(&field.text),
            Term::Call(name, operands) => Ok(self.built_in_function(name, operands, scope)?),
            Term::Inside(name, functions) => {
                scope.subject.map_or(Ok(()), |subject| self.check_inside(subject, functions, written.span))?;
                Ok(built_in::inside(name, functions))
            }
            Term::Unary(operator, operand) => {
                let operand = self.expression(operand, scope)?;
                match operator {
                    Unary::Not => operand.number().and_then(|it| Value::binary(Binary::Equal, it, Value::whole(0))),
                    Unary::Negate => Value::binary(Binary::Subtract, Value::whole(0), operand),
                    Unary::Complement => Value::binary(Binary::BitXor, operand, Value::whole(-1)),
                    Unary::Dereference => operand.load(None),
                }
            }
            Term::Binary(operator, ..) | Term::Chain(operator, _) => return self.chain(*operator, written, scope),
            _ => Err("expected a value"),
        };
        self.checked(value, written.span)
    }

    fn chain(&mut self, operator: Binary, written: &Expression, scope: &Scope) -> Lowered<Value> {
        let operands = written.term.operands();
        let mut result = self.expression(operands[0], scope);
        for operand in &operands[1..] {
            let right = self.expression(operand, scope);
            result = result.and_then(|left| self.checked(Value::binary(operator, left, right?), written.span));
            if scope.subject == Some(Subject::KernelFunction) {
                result = result.map(Value::with_callers_in_kernel);
            }
        }
        result
    }

    pub(super) fn checked(&mut self, value: Checked, span: Span) -> Lowered<Value> {
        match value {
            Ok(value) if value.terms <= limits::EXPRESSION_TERMS => Ok(value),
            Ok(_) => {
                let message = format!("this expands to over {} terms, which is the limit", limits::EXPRESSION_TERMS);
                self.fail(Diagnostic::new(span, message))
            }
            Err(cause) => self.fail(Diagnostic::new(span, cause)),
        }
    }

    fn lookup(&mut self, name: &Name, scope: &Scope) -> Lowered<Value> {
        let (text, span) = (name.text.as_str(), name.span);
        if let Some(bound) = scope.names.get(text) {
            self.count_terms(bound.value.as_ref().map_or(0, |value| value.terms), span)?;
            return bound.value.clone();
        }
        let diagnostic = match self.declared(text, span)? {
            Some(Declared::Constant(declaration)) => {
                let found = self.value_of(name, declaration)?;
                return Ok(constant(&found.literal, found.nanoseconds));
            }
            Some(Declared::Def(_)) => {
                Diagnostic::new(span, format!("`{text}` is a `def`, which only a property can use"))
            }
            None if let Some(value) = self.built_in_value(name, scope) => return value,
            None => {
                let declared = self.declarations.visible_in(span.source).chain(scope.names.keys().copied());
                let candidates = declared.chain(built_in::VALUES.iter().map(|(name, ..)| *name));
                let unknown = Diagnostic::new(span, format!("there is no value `{text}`"));
                if self.diagnostics.is_full() { unknown } else { unknown.near(text, candidates) }
            }
        };
        self.fail(diagnostic)
    }
}

fn constant(literal: &Literal, nanoseconds: Option<i128>) -> Value {
    use expression::Expression::{Real, Text, Whole};
    match (nanoseconds, literal) {
        (Some(nanoseconds), _) => Value::leaf(Whole(nanoseconds), Sort::Duration),
        (_, &Literal::Integer(number)) => Value::whole(number),
        (_, &Literal::Bool(truth)) => Value::whole(truth.into()),
        (_, &Literal::Float(number)) => Value::leaf(Real(number), Sort::Real),
        (_, Literal::Text(text)) => Value::leaf(Text(Some(text.clone())), Sort::Text),
        (_, Literal::Null) => Value::leaf(Text(None), Sort::Text),
    }
}
