//! Turns a DWARF location expression into a computation that a probe can do.

use gimli::{Expression, Operation};

use crate::entries::Unit;
use crate::reader::Reader;
use crate::{Address, TypeKind};

/// Longer expressions count as unknown.
const MOST_OPERATIONS: usize = 48;
/// The general registers come before this one, which is the return address, and `xmm0` to `xmm15` after it.
const RETURN_ADDRESS: u16 = 16;

/// How to compute a value from the registers and memory. A float is its bits, and the bits above its type's are junk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    /// This number.
    Constant(u64),
    /// A register by its DWARF number; 17 to 32 are the low halves of `xmm0` to `xmm15`.
    Register(u16),
    /// This address plus the module's load bias.
    Address(Address),
    /// So many bytes from an address, extended with zeros: 1, 2, 4 or 8.
    Load(Box<Whereabouts>, u8),
    /// An operation on a left and a right value.
    Binary(Arithmetic, Box<Whereabouts>, Box<Whereabouts>),
}

/// An operation on 64 bits, which wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

/// What an expression says of a variable.
pub(crate) enum Found {
    Value(Whereabouts),
    InMemoryAt(Whereabouts),
}

/// What the expressions at one address may refer to.
pub(crate) struct Context<'a> {
    pub unit: Unit<'a>,
    pub canonical_frame: Option<Whereabouts>,
    pub frame_base: Option<Whereabouts>,
    /// Whether this is a call's first instruction, where the registers still hold their entry values.
    pub is_call: bool,
}

impl Whereabouts {
    pub(crate) fn plus(self, offset: i64) -> Self {
        match self {
            _ if offset == 0 => self,
            Self::Binary(Arithmetic::Add, base, right) if let Self::Constant(first) = *right => {
                base.plus(offset.wrapping_add(first as i64))
            }
            _ => self.with(Arithmetic::Add, Self::Constant(offset as u64)),
        }
    }

    pub(crate) fn load(self, bytes: u8) -> Option<Self> {
        matches!(bytes, 1 | 2 | 4 | 8).then(|| Self::Load(Box::new(self), bytes))
    }

    pub(crate) fn literal(bytes: &[u8]) -> Option<Self> {
        let mut word = [0; 8];
        word.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(Self::Constant(u64::from_le_bytes(word)))
    }

    fn with(self, operation: Arithmetic, right: Self) -> Self {
        Self::Binary(operation, Box::new(self), Box::new(right))
    }

    fn converted(self, to: TypeKind) -> Option<Self> {
        let TypeKind::Integer { bytes, signed } = to else { return None };
        let spare = 64 - u64::from(bytes) * 8;
        Some(match signed {
            _ if spare == 0 => self,
            true => self
                .with(Arithmetic::ShiftLeft, Self::Constant(spare))
                .with(Arithmetic::ShiftRightSigned, Self::Constant(spare)),
            false => self.with(Arithmetic::And, Self::Constant(u64::MAX >> spare)),
        })
    }

    fn register(register: gimli::Register) -> Option<Self> {
        (register.0 != RETURN_ADDRESS && register.0 <= 32).then_some(Self::Register(register.0))
    }

    fn size(&self) -> usize {
        match self {
            Self::Load(address, _) => 1 + address.size(),
            Self::Binary(_, left, right) => 1 + left.size() + right.size(),
            _ => 1,
        }
    }
}

impl Context<'_> {
    /// Where a variable of this size is.
    pub fn evaluate(&self, expression: Expression<Reader>, bytes: u8) -> Option<Found> {
        let operations = self.operations(expression)?;
        let whole = match &operations[..] {
            [first @ .., Operation::Piece { size_in_bits, bit_offset: None }]
                if *size_in_bits >= u64::from(bytes) * 8 =>
            {
                first
            }
            all => all,
        };
        match whole {
            [Operation::Register { register }] => Whereabouts::register(*register).map(Found::Value),
            [Operation::ImplicitValue { data }] => Whereabouts::literal(data).map(Found::Value),
            [steps @ .., Operation::StackValue] => self.compute(steps).map(Found::Value),
            steps => self.compute(steps).map(Found::InMemoryAt),
        }
    }

    fn operations(&self, expression: Expression<Reader>) -> Option<Vec<Operation<Reader>>> {
        let mut operations = expression.operations(self.unit.parsed.encoding());
        let read = std::iter::from_fn(|| operations.next().transpose()).take(MOST_OPERATIONS + 1);
        read.collect::<Result<Vec<_>, _>>().ok().filter(|all| all.len() <= MOST_OPERATIONS)
    }

    fn compute(&self, steps: &[Operation<Reader>]) -> Option<Whereabouts> {
        let mut stack: Vec<Whereabouts> = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            // A value with a type may be a float, so nothing more can be done with it.
            let allows = |ty: gimli::UnitOffset| ty.0 == 0 || index + 1 == steps.len();
            let value = match *step {
                Operation::UnsignedConstant { value } => Whereabouts::Constant(value),
                Operation::SignedConstant { value } => Whereabouts::Constant(value as u64),
                Operation::TypedLiteral { base_type, ref value } if allows(base_type) => Whereabouts::literal(value)?,
                Operation::Address { address } => own_address(address)?,
                Operation::AddressIndex { index } => own_address(self.unit.parsed.address(index).ok()?)?,
                Operation::RegisterOffset { register, offset, base_type } if allows(base_type) => {
                    Whereabouts::register(register)?.plus(offset)
                }
                Operation::EntryValue { ref expression } if self.is_call => {
                    match self.operations(Expression(expression.clone()))?[..] {
                        [Operation::Register { register }] => Whereabouts::register(register)?,
                        _ => return None,
                    }
                }
                Operation::FrameOffset { offset } => self.frame_base.clone()?.plus(offset),
                Operation::CallFrameCFA => self.canonical_frame.clone()?,
                Operation::Deref { base_type, size, space: false } if allows(base_type) => stack.pop()?.load(size)?,
                // Arithmetic on a narrow type would wrap earlier, so only conversions may follow.
                Operation::Convert { base_type }
                    if steps[index..].iter().all(|it| matches!(it, Operation::Convert { .. })) =>
                {
                    let kind = if base_type.0 == 0 { None } else { Some(self.unit.entry(base_type)?.kind()) };
                    kind.into_iter().try_fold(stack.pop()?, Whereabouts::converted)?
                }
                Operation::PlusConstant { value } => stack.pop()?.plus(value as i64),
                Operation::Neg => Whereabouts::Constant(0).with(Arithmetic::Subtract, stack.pop()?),
                Operation::Not => stack.pop()?.with(Arithmetic::Xor, Whereabouts::Constant(u64::MAX)),
                Operation::Pick { index } => stack.iter().rev().nth(index.into())?.clone(),
                Operation::Swap => stack.remove(stack.len().checked_sub(2)?),
                _ => {
                    let right = stack.pop()?;
                    stack.pop()?.with(arithmetic(step)?, right)
                }
            };
            stack.push((value.size() <= 2 * MOST_OPERATIONS).then_some(value)?);
        }
        stack.pop()
    }
}

/// The linker leaves 0 for what it dropped.
fn own_address(address: u64) -> Option<Whereabouts> {
    (address != 0).then_some(Whereabouts::Address(Address(address)))
}

fn arithmetic(operation: &Operation<Reader>) -> Option<Arithmetic> {
    Some(match operation {
        Operation::Plus => Arithmetic::Add,
        Operation::Minus => Arithmetic::Subtract,
        Operation::Mul => Arithmetic::Multiply,
        Operation::And => Arithmetic::And,
        Operation::Or => Arithmetic::Or,
        Operation::Xor => Arithmetic::Xor,
        Operation::Shl => Arithmetic::ShiftLeft,
        Operation::Shr => Arithmetic::ShiftRight,
        Operation::Shra => Arithmetic::ShiftRightSigned,
        _ => return None,
    })
}
