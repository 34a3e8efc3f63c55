//! The values whose types come from debug information. An array or record stands for its address.

use language::expression::{Expression, Operator};
use language::pointcut::{FunctionPattern, Integer};
use language::value::Type;

use super::{Lowered, SIGNED_WORD, Typed, Typing, load};
use crate::{Field, Form, Obstacle, Term, TypeId, TypeKind};

impl Typing<'_> {
    /// How to read an argument or result that has no type in the spec.
    pub(super) fn declared_type(&self, expression: &Expression) -> Lowered<Type> {
        match (&self.found.form, expression) {
            (Form::SystemCall(_), Expression::Result(_)) => Ok(Type::Integer(SIGNED_WORD)),
            (_, &Expression::Argument(index, _)) if let Some(ty) = self.noted_type(index) => Ok(ty),
            _ => match self.declared(expression) {
                ty @ Some(_) => Ok(self.scalar(ty).unwrap_or(Type::Pointer)),
                None => self.absence(expression).map_or(Ok(Type::Pointer), Err),
            },
        }
    }

    /// Why there is no such argument or result. A glob is let be: few of its functions need have what a condition
    /// picks out, and one refusal would leave its properties unjudged.
    fn absence(&self, expression: &Expression) -> Option<Obstacle> {
        let address = self.found.address;
        match *expression {
            _ if self.is_of_glob() || !matches!(self.found.form, Form::Function) => None,
            Expression::Argument(index, _) => {
                self.types.lacks_argument(address, index).then(|| Obstacle::NoArgument(usize::from(index) + 1))
            }
            _ => self.types.lacks_result(address).then_some(Obstacle::NoResult),
        }
    }

    /// What stands for an argument past the `count` that a tracepoint or marker has.
    pub(super) fn beyond_arguments(&self, count: usize) -> Lowered<Term> {
        if self.is_of_glob() { Ok(Term::Constant(0)) } else { Err(Obstacle::FewerArguments(count)) }
    }

    fn is_of_glob(&self) -> bool {
        let pattern = &self.plan.targets()[self.found.target.0].function;
        matches!(pattern, FunctionPattern::Glob(glob) if glob.contains(['*', '?']))
    }

    /// The type that a marker's note gives an argument.
    fn noted_type(&self, index: u8) -> Option<Type> {
        let Form::Marker(marker) = &self.found.form else { return None };
        Some(marker.arguments.get(usize::from(index))?.as_ref()?.1)
    }

    /// Whether a marker's argument is floating-point, but not of this type.
    pub(super) fn is_other_float(&self, index: u8, ty: Type) -> bool {
        self.noted_type(index).is_some_and(|noted| noted.is_float() && noted != ty)
    }

    /// Whether the site is a variable whose bits are not those of its value in this type. Only a difference in size is
    /// worth reading debug information for.
    pub(super) fn needs_conversion(&self, ty: Type) -> bool {
        let (&Form::Variable(size), wanted) = (&self.found.form, u64::from(ty.storage().bytes)) else { return false };
        let may_differ = match ty {
            Type::Integer(integer) => integer.signed && size < wanted,
            _ => ty.is_float() && size != wanted,
        };
        let is_number = |ty| matches!(self.types.kind(ty), TypeKind::Integer(_) | TypeKind::Single | TypeKind::Double);
        may_differ && self.types.of_variable(self.found.address).is_some_and(is_number)
    }

    pub(super) fn pointee(&self, address: &Expression) -> Lowered<Typed> {
        let is_typed =
            matches!(address, Expression::Argument(_, Some(_)) | Expression::Result(Some(_)) | Expression::Cast(..));
        Ok(self.at(self.word(address)?, if is_typed { None } else { self.pointed_at(address) }))
    }

    pub(super) fn field(&self, owner: &Expression, name: &str) -> Lowered<Typed> {
        let Field { offset, ty, bits } = self.find_field(owner, name)?;
        let address = self.word(owner)?.with(Operator::Add, Term::Constant(offset));
        let Some((before, width)) = bits else { return Ok(self.at(address, Some(ty))) };
        let end = u64::from(before) + u64::from(width);
        let signed = matches!(self.types.kind(ty), TypeKind::Integer(Integer { signed: true, .. }));
        let on_top = ending_on_top(&address, end);
        let unused = Term::Constant(64_u64.saturating_sub(width.into()));
        Ok(Typed::Whole(Term::Binary(Operator::ShiftRight, signed, Box::new(on_top), Box::new(unused)), signed))
    }

    fn at(&self, address: Term, ty: Option<TypeId>) -> Typed {
        match self.scalar(ty) {
            Some(ty) => load(address, ty),
            None => Typed::Whole(address, false),
        }
    }

    /// `None` for an array or record.
    fn scalar(&self, ty: Option<TypeId>) -> Option<Type> {
        match ty.map_or(TypeKind::Other, |ty| self.types.kind(ty)) {
            TypeKind::Integer(integer) => Some(Type::Integer(integer)),
            TypeKind::Single => Some(Type::Single),
            TypeKind::Double => Some(Type::Double),
            TypeKind::Pointer(_) | TypeKind::Other => Some(Type::Pointer),
            TypeKind::Array(_) | TypeKind::Record => None,
        }
    }

    fn declared(&self, expression: &Expression) -> Option<TypeId> {
        let (types, address) = (self.types, self.found.address);
        let in_register = |ty: Option<TypeId>| ty.filter(|&ty| self.scalar(Some(ty)).is_some());
        match (expression, &self.found.form) {
            (&Expression::Argument(index, _), Form::Function | Form::Tracepoint) => {
                in_register(types.of_argument(address, index))
            }
            (&Expression::Argument(index, _), Form::Clone(parameters) | Form::Inlined(_, parameters)) => {
                in_register(*parameters.types.get(usize::from(index))?)
            }
            (Expression::Result(_), Form::Function) => in_register(types.of_result(address)),
            (Expression::Result(_), Form::Variable(_)) => in_register(types.of_variable(address)),
            (Expression::Load(address, _), _) => self.pointed_at(address),
            (Expression::Field(owner, name), _) => Some(self.find_field(owner, name).ok()?.ty),
            (Expression::Cast(inner, Type::Pointer), _) => self.declared(inner),
            _ => None,
        }
    }

    fn pointed_at(&self, address: &Expression) -> Option<TypeId> {
        self.element(self.declared(address)?)
    }

    fn element(&self, ty: TypeId) -> Option<TypeId> {
        if let TypeKind::Pointer(inner) | TypeKind::Array(inner) = self.types.kind(ty) { Some(inner) } else { None }
    }

    fn find_field(&self, owner: &Expression, name: &str) -> Lowered<Field> {
        let record = self.declared(owner).map(|ty| self.element(ty).unwrap_or(ty));
        let record = record.filter(|&ty| self.types.kind(ty) == TypeKind::Record);
        self.types.field(record.ok_or_else(|| Obstacle::NoRecord(name.into()))?, name)
    }
}

/// The bits from an address on, shifted so that the first `count` end at the top of a word. It reads no byte past them,
/// which in a packed record may be the last of a page.
fn ending_on_top(address: &Term, count: u64) -> Term {
    let piece = |start: u64, bytes: u64| {
        let address = address.clone().with(Operator::Add, Term::Constant(start));
        let loaded = Term::Load(Box::new(address), Integer { bytes: bytes as u8, signed: false });
        match (64 + 8 * start).checked_sub(count) {
            Some(up) => loaded.with(Operator::ShiftLeft, Term::Constant(up)),
            None => loaded.with(Operator::ShiftRight, Term::Constant(count - 64)),
        }
    };
    let all = count.div_ceil(8).max(1);
    // Two loads that overlap cover any length.
    let bytes = (1 << all.ilog2()).min(8);
    if bytes == all { piece(0, bytes) } else { piece(0, bytes).with(Operator::BitOr, piece(all - bytes, bytes)) }
}
