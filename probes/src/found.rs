//! What a plan's targets match in one module, and what its debug information says of them.

use language::pointcut::Integer;
use language::value::Type;

use crate::{Obstacle, TargetId, Term};

/// A function, variable or system call that a target matches.
#[derive(Clone, Debug)]
pub struct Found {
    /// The target.
    pub target: TargetId,
    /// Where it starts, as the module's file has it.
    pub address: u64,
    /// The name that matched.
    pub name: String,
    /// What it is.
    pub form: Form,
}

/// A kind of [`Found`].
#[derive(Clone, Debug)]
pub enum Form {
    /// A function that is called as the ABI says.
    Function,
    /// A function that picks one of several versions for the loader (an IFUNC).
    Resolver,
    /// A variant of a C++ constructor or destructor that hands its object on to another, which is found too.
    Forwarder,
    /// A copy of a function, such as `f.constprop.0`, whose arguments may have moved or gone.
    Clone(Parameters),
    /// A copy of a function inside the one that starts at this address.
    Inlined(u64, Parameters),
    /// Such a copy, whose start one call may pass more than once.
    Reentered(u64, Parameters),
    /// A variable of this many bytes.
    Variable(u64),
    /// A `syscall` instruction, with its number if that is always the same.
    SystemCall(Option<u32>),
    /// A tracepoint of the kernel, whose arguments are words in an array.
    Tracepoint,
    /// The `nop` of a USDT marker.
    Marker(Marker),
    /// Something that no probe can see.
    Hidden(Obstacle),
}

/// Where a copy of a function has its arguments, by the indices that they have in the original.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    /// `None` where the compiler kept nothing.
    pub integers: Vec<Option<Term>>,
    /// Likewise.
    pub floats: Vec<Option<Term>>,
    /// The types of `integers`.
    pub types: Vec<Option<TypeId>>,
}

/// What a USDT marker's note says.
#[derive(Clone, Debug)]
pub struct Marker {
    /// The first part of its name.
    pub provider: String,
    /// Each with its type, to which it has been narrowed; `None` where the note cannot be understood.
    pub arguments: Vec<Option<(Term, Type)>>,
    /// The address, as the module's file has it, of a 16-bit counter. The program skips the marker while that is 0.
    pub semaphore: Option<u64>,
}

/// A type in a module's debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId(pub u64);

/// What a probe needs to know of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// Also an enumeration, a character or a truth value.
    Integer(Integer),
    /// `float`
    Single,
    /// `double`
    Double,
    /// To this type.
    Pointer(TypeId),
    /// Of this type.
    Array(TypeId),
    /// A structure, class or union.
    Record,
    /// Anything else, which is read as a machine word.
    Other,
}

/// A member of a record.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// In bytes.
    pub offset: u64,
    /// Its type.
    pub ty: TypeId,
    /// For a bit field: how many bits come before it in the byte at `offset`, and how many it has.
    pub bits: Option<(u8, u8)>,
}

/// A module's debug information. It is asked only when a pointcut leaves a type open, as reading it takes time.
pub trait Types {
    /// The type of an integer argument of the function at an address.
    fn of_argument(&self, function: u64, index: u8) -> Option<TypeId>;
    /// The type of its result.
    fn of_result(&self, function: u64) -> Option<TypeId>;
    /// Whether it is certain that the function has no integer argument of this index.
    fn lacks_argument(&self, function: u64, index: u8) -> bool;
    /// Whether it is certain that the function returns nothing.
    fn lacks_result(&self, function: u64) -> bool;
    /// The type of the variable at an address.
    fn of_variable(&self, variable: u64) -> Option<TypeId>;
    /// Whether that type is known to be atomic.
    fn is_atomic(&self, _variable: u64) -> bool {
        false
    }

    /// The address of the variable that has this symbol.
    fn address_of(&self, _symbol: &str) -> Option<u64> {
        None
    }
    /// What a type is.
    fn kind(&self, ty: TypeId) -> TypeKind;
    /// A field of a record, or why it has none such.
    fn field(&self, record: TypeId, name: &str) -> Result<Field, Obstacle>;
}
