//! Turns the expressions of a pointcut into terms, for one function, variable or system call.

mod built_ins;
mod declared;

use abi::event::Source;
use language::expression::{BuiltIn, Expression, Operator};
use language::pointcut::{Integer, Moment};
use language::value::Type;

use crate::{Fetch, Form, Found, Meaning, Obstacle, Plan, TargetId, Term, Types};

/// Where expressions are evaluated.
pub struct Typing<'a> {
    pub plan: &'a Plan,
    pub types: &'a dyn Types,
    pub found: &'a Found,
    pub moment: Moment,
    /// Every target that matches the same function.
    pub targets: &'a [TargetId],
    /// Whether loads need not ask if their address is readable.
    pub may_peek: bool,
}

enum Typed {
    /// With whether it is signed.
    Whole(Term, bool),
    /// The bits of an `f64`.
    Real(Term),
    Text(Text),
}

#[derive(Clone)]
enum Text {
    Known(Option<String>),
    From(Source, Term),
    /// The name that goes with a number, which only the agent knows.
    Named(Meaning, Term),
}

type Lowered<T> = Result<T, Obstacle>;

impl Typing<'_> {
    /// A term that is not 0 if the expression holds.
    pub fn condition(&self, expression: &Expression) -> Lowered<Term> {
        match self.typed(expression)? {
            Typed::Real(bits) => Ok(Term::Routine("real_not_equal", vec![bits, Term::Constant(0)])),
            other => Ok(whole(other)?.0),
        }
    }

    pub fn word(&self, expression: &Expression) -> Lowered<Term> {
        Ok(whole(self.typed(expression)?)?.0)
    }

    /// The word to send for a parameter, what the runtime should take it for, and what the agent should.
    pub fn parameter(&self, expression: &Expression, ty: Option<Type>) -> Lowered<(Term, Source, Meaning)> {
        Ok(match self.typed(expression)? {
            Typed::Whole(term, _) if ty == Some(Type::Bool) => (term, Source::Word, Meaning::Bool),
            Typed::Whole(term, true) => (term, Source::Word, Meaning::Signed),
            Typed::Whole(term, false) => (term, Source::Word, Meaning::Unsigned),
            Typed::Real(bits) => (bits, Source::Word, Meaning::Float),
            Typed::Text(Text::Known(text)) => (Term::Constant(0), Source::Word, Meaning::Known(text)),
            Typed::Text(Text::From(source, term)) => (term, source, Meaning::Text),
            Typed::Text(Text::Named(meaning, term)) => (term, Source::Word, meaning),
        })
    }

    /// Whether the site is a function's entry or exit.
    pub fn is_at_boundary(&self) -> bool {
        matches!(self.found.form, Form::Function | Form::Clone(_))
    }

    /// The return address, or where there is none, an address just after the start of the site's instruction.
    pub fn caller(&self) -> Term {
        match self.found.form {
            _ if self.is_at_boundary() => Fetch::ReturnAddress.into(),
            Form::Variable(_) => Fetch::AccessEnd.into(),
            _ => Term::Address(self.found.address + 1),
        }
    }

    /// The value that a term had at the call.
    pub fn on_entry(&self, term: Term) -> Term {
        if self.moment == Moment::Return { Term::OnEntry(Box::new(term)) } else { term }
    }

    fn typed(&self, expression: &Expression) -> Lowered<Typed> {
        Ok(match expression {
            &Expression::Whole(number) => Typed::Whole(Term::Constant(number as u64), number < 0),
            Expression::Real(number) => Typed::Real(Term::Constant(number.to_bits())),
            Expression::Text(text) => Typed::Text(Text::Known(text.clone())),
            &Expression::Argument(index, Some(ty)) if self.is_other_float(index, ty) => {
                self.typed(&Expression::Cast(Box::new(Expression::Argument(index, None)), ty))?
            }
            &Expression::Argument(index, ty) => {
                let ty = ty.map_or_else(|| self.declared_type(expression), Ok)?;
                read_as(self.argument(index, ty.is_float())?, ty)
            }
            &Expression::Result(Some(ty)) if self.needs_conversion(ty) => {
                self.typed(&Expression::Cast(Box::new(Expression::Result(None)), ty))?
            }
            &Expression::Result(ty) => {
                let ty = ty.map_or_else(|| self.declared_type(expression), Ok)?;
                read_as(self.result(ty.is_float())?, ty)
            }
            &Expression::Load(ref address, Some(ty)) if self.may_peek => {
                read_as(Term::Routine("peek", vec![self.word(address)?, Term::Constant(ty.storage().bytes.into())]), ty)
            }
            Expression::Load(address, Some(ty)) => load(self.word(address)?, *ty),
            Expression::Load(address, None) => self.pointee(address)?,
            Expression::Field(owner, name) => self.field(owner, name)?,
            Expression::Cast(inner, Type::Text) if matches!(**inner, Expression::BuiltIn(BuiltIn::Caller, _)) => {
                Typed::Text(Text::Named(Meaning::Caller, self.caller()))
            }
            Expression::Cast(inner, Type::Bool) => {
                Typed::Whole(self.condition(inner)?.with(Operator::NotEqual, Term::Constant(0)), false)
            }
            Expression::Cast(inner, ty) => match (self.typed(inner)?, ty) {
                (value, Type::Double) => Typed::Real(real(value)?),
                (value, Type::Single) => read_as(Term::Routine("real_to_single", vec![real(value)?]), *ty),
                (Typed::Real(bits), _) if *ty != Type::Text => read_as(Term::Routine("real_to_whole", vec![bits]), *ty),
                (value, _) => read_as(whole(value)?.0, *ty),
            },
            Expression::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                Typed::Whole(self.condition(left)?.with(*operator, self.condition(right)?), false)
            }
            Expression::Binary(operator, left, right) => binary(*operator, self.typed(left)?, self.typed(right)?)?,
            Expression::BuiltIn(built_in, operands) => self.built_in(built_in, operands)?,
        })
    }

    fn argument(&self, index: u8, is_float: bool) -> Lowered<Term> {
        Ok(match &self.found.form {
            Form::SystemCall(_) => Fetch::SystemCallArgument(index).into(),
            Form::Clone(parameters) | Form::Inlined(_, parameters) => {
                let all = if is_float { &parameters.floats } else { &parameters.integers };
                self.on_entry(all.get(usize::from(index)).cloned().flatten().ok_or(Obstacle::OptimisedOut)?)
            }
            Form::Marker(marker) => match marker.arguments.get(usize::from(index)) {
                Some(argument) => argument.clone().ok_or(Obstacle::UnknownOperand(usize::from(index) + 1))?.0,
                None => self.beyond_arguments(marker.arguments.len())?,
            },
            // The kernel refuses a program that reads past the last.
            Form::Tracepoint if self.types.lacks_argument(self.found.address, index) => self.beyond_arguments(
                (0..index).filter(|&it| !self.types.lacks_argument(self.found.address, it)).count(),
            )?,
            _ => self.on_entry(if is_float { Fetch::FloatArgument(index) } else { Fetch::Argument(index) }.into()),
        })
    }

    fn result(&self, is_float: bool) -> Lowered<Term> {
        match self.found.form {
            Form::Variable(_) => Ok(Fetch::Accessed.into()),
            // If no caller uses the result, a clone does not compute it.
            Form::Clone(_) => Err(Obstacle::Cloned),
            _ => Ok(if is_float { Fetch::FloatResult } else { Fetch::Result }.into()),
        }
    }
}

fn read_as(bits: Term, ty: Type) -> Typed {
    match ty {
        Type::Single => Typed::Real(Term::Routine("real_of_single", vec![bits])),
        Type::Double => Typed::Real(bits),
        Type::Text => Typed::Text(Text::From(Source::Memory, bits)),
        _ if matches!(bits, Term::Load(_, loaded) if loaded == ty.storage()) => Typed::Whole(bits, ty.storage().signed),
        _ => Typed::Whole(bits.narrow(ty.storage()), ty.storage().signed),
    }
}

fn load(address: Term, ty: Type) -> Typed {
    read_as(Term::Load(Box::new(address), ty.storage()), ty)
}

fn whole(value: Typed) -> Lowered<(Term, bool)> {
    if let Typed::Whole(term, signed) = value { Ok((term, signed)) } else { Err(Obstacle::NotWhole) }
}

fn real(value: Typed) -> Lowered<Term> {
    if let Typed::Real(bits) = value {
        return Ok(bits);
    }
    let (term, signed) = whole(value)?;
    Ok(Term::Routine(if signed { "real_of_signed" } else { "real_of_unsigned" }, vec![term]))
}

fn binary(operator: Operator, left: Typed, right: Typed) -> Lowered<Typed> {
    let (left, right) = match (left, right) {
        (Typed::Text(left), Typed::Text(right)) => {
            let is_same = same_text(left, right);
            return Ok(Typed::Whole(is_same.with(operator, Term::Constant(1)), false));
        }
        (Typed::Whole(left, is_signed), Typed::Whole(right, is_also_signed)) => {
            let signed = is_signed || is_also_signed;
            let term = Term::Binary(operator, signed, Box::new(left), Box::new(right));
            return Ok(Typed::Whole(term, signed && !operator.is_test()));
        }
        (left, right) => (real(left)?, real(right)?),
    };
    let routine = match operator {
        Operator::Add => "real_add",
        Operator::Subtract => "real_subtract",
        Operator::Multiply => "real_multiply",
        Operator::Divide => "real_divide",
        Operator::Equal => "real_equal",
        Operator::NotEqual => "real_not_equal",
        Operator::Less => "real_less",
        Operator::LessOrEqual => "real_less_or_equal",
        _ => return Err(Obstacle::NotWhole),
    };
    let term = Term::Routine(routine, vec![left, right]);
    Ok(if operator.is_test() { Typed::Whole(term, false) } else { Typed::Real(term) })
}

/// 1 or 0.
fn same_text(left: Text, right: Text) -> Term {
    match (left, right) {
        (Text::Known(left), Text::Known(right)) => Term::Constant((left == right).into()),
        (Text::Named(Meaning::SystemCall, number), Text::Known(name))
        | (Text::Known(name), Text::Named(Meaning::SystemCall, number)) => {
            let known = language::system_calls::all().find(|&(known, _)| Some(known) == name.as_deref());
            known.map_or(Term::Constant(0), |(_, known)| number.with(Operator::Equal, Term::Constant(known.into())))
        }
        (left, right) => {
            let ((first, left), (second, right)) = (left.readable(), right.readable());
            let sources = first as u64 | (second as u64) << Source::BITS;
            Term::Routine("same_text", vec![left, right, Term::Constant(sources)])
        }
    }
}

impl Text {
    /// Where the runtime finds it.
    fn readable(self) -> (Source, Term) {
        match self {
            Self::Known(Some(text)) => (Source::Memory, Term::Text(text)),
            Self::Known(None) | Self::Named(..) => (Source::Word, Term::Constant(0)),
            Self::From(source, term) => (source, term),
        }
    }
}

const SIGNED_WORD: Integer = Integer { bytes: 8, signed: true };
