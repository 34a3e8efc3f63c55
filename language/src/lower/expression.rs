//! Expressions: replaces each name by its value.

use std::collections::HashMap;

use super::value::Value;
use super::{Lowered, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::pointcut::Integer;
use crate::source::Span;
use crate::syntax::{Binary, Expression, Term, TypedName, Unary};

/// The names that an alternative has bound so far, and where.
pub(super) type Scope<'a> = HashMap<&'a str, (Span, Lowered<Value>)>;

/// The type written after a name, if there is one.
pub(super) type Type = Lowered<Option<Integer>>;

const TYPES: &[(&str, Integer)] = &[
    ("i8", Integer { bytes: 1, signed: true }),
    ("i16", Integer { bytes: 2, signed: true }),
    ("i32", Integer { bytes: 4, signed: true }),
    ("i64", Integer { bytes: 8, signed: true }),
    ("u8", Integer { bytes: 1, signed: false }),
    ("u16", Integer { bytes: 2, signed: false }),
    ("u32", Integer { bytes: 4, signed: false }),
    ("u64", Integer::WORD),
    ("bool", Integer { bytes: 1, signed: false }),
    ("ptr", Integer::WORD),
];
const UNSUPPORTED_TYPES: &[&str] = &["f32", "f64", "str"];
const UNSUPPORTED_BUILT_INS: &[&str] = &["tid", "pid", "thread_name", "time", "function", "caller", "errno", "elapsed"];

impl Lowerer<'_> {
    pub(super) fn type_of(&mut self, name: &TypedName) -> Type {
        let Some(ty) = &name.ty else { return Ok(None) };
        if UNSUPPORTED_TYPES.contains(&ty.text.as_str()) {
            return self.fail(Diagnostic::unsupported(ty.span, format_args!("the type `{}`", ty.text)));
        }
        self.choose(ty, "type", TYPES).map(Some)
    }

    /// The value of a definition. Its type also says how many bytes an outermost `*` reads.
    pub(super) fn typed_expression(&mut self, written: &Expression, ty: Type, scope: &Scope) -> Lowered<Value> {
        match (&written.term, ty) {
            (Term::Unary(Unary::Dereference, address), Ok(Some(ty))) => Ok(self.expression(address, scope)?.load(ty)),
            _ => Ok(self.expression(written, scope)?.cast(ty?)),
        }
    }

    pub(super) fn expression(&mut self, written: &Expression, scope: &Scope) -> Lowered<Value> {
        let value = match &written.term {
            Term::Number(number) => Ok(Value::Known((*number).into())),
            Term::Name(name) => Ok(self.lookup(name, written.span, scope)?),
            Term::Unary(operator, operand) => {
                let operand = self.expression(operand, scope)?;
                match operator {
                    Unary::Not => Value::binary(Binary::Equal, operand, Value::Known(0)),
                    Unary::Negate => Value::binary(Binary::Subtract, Value::Known(0), operand),
                    Unary::Complement => Value::binary(Binary::BitXor, operand, Value::Known(-1)),
                    Unary::Dereference => Ok(operand.load(Integer::WORD)),
                }
            }
            Term::Binary(operator, left, right) => {
                let (left, right) = (self.expression(left, scope), self.expression(right, scope));
                Value::binary(*operator, left?, right?)
            }
        };
        match value {
            Ok(value) if value.terms() <= limits::EXPRESSION_TERMS => Ok(value),
            Ok(_) => {
                let message = format!("this expands to over {} terms, which is the limit", limits::EXPRESSION_TERMS);
                self.fail(Diagnostic::new(written.span, message))
            }
            Err(cause) => self.fail(Diagnostic::new(written.span, cause)),
        }
    }

    fn lookup(&mut self, name: &str, span: Span, scope: &Scope) -> Lowered<Value> {
        if let Some((_, value)) = scope.get(name) {
            self.expanded_terms += value.as_ref().map_or(0, Value::terms);
            if self.expanded_terms > limits::EXPANDED_TERMS {
                let message = format!("the spec expands to over {} terms, which is the limit", limits::EXPANDED_TERMS);
                return self.fail(Diagnostic::new(span, message));
            }
            return value.clone();
        }
        let diagnostic = match self.constants.find(name, span) {
            Ok(Some(declaration)) => match self.values.get(&declaration) {
                Some(value) => return value.map(Value::Known),
                None => Diagnostic::new(span, format!("`{name}` is used before it has a value"))
                    .related(declaration, "declared here")
                    .help("a constant may use only the constants above it"),
            },
            Ok(None) if UNSUPPORTED_BUILT_INS.contains(&name) => {
                Diagnostic::unsupported(span, format_args!("the built-in `{name}`"))
            }
            Ok(None) => {
                let candidates = self.constants.visible_in(span.source).chain(scope.keys().copied());
                let unknown = Diagnostic::new(span, format!("there is no value `{name}`"));
                if self.diagnostics.is_full() { unknown } else { unknown.near(name, candidates) }
            }
            Err(ambiguous) => ambiguous,
        };
        self.fail(diagnostic)
    }
}
