//! Assigns a function's parameters to registers and stack words.

use crate::entries::{Entry, each_abbreviation};
use crate::index::Index;
use crate::passing::{Class, Parts, Passing};
use crate::{TypeId, TypeKind};

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
/// Parameters that lie further up the stack are left out.
const MOST_STACK_WORDS: u64 = 1024;

/// The types that a function takes and returns. The lists stop where the convention is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// What is in `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`, then in each stack word. `None` is no integer or pointer
    /// of its own, such as the hidden address of the result, or a part of a structure.
    pub integers: Vec<Option<TypeId>>,
    /// Likewise from `xmm0` on.
    pub floats: Vec<Option<TypeId>>,
    /// `None` is `void`.
    pub result: Option<TypeId>,
    /// Whether `rdi` has the address that the result is to be written to.
    pub has_result_address: bool,
    /// How many stack words the arguments take. `None` if the function is variadic, or the lists stop early.
    pub stack_words: Option<usize>,
}

impl Signature {
    /// Whether it is certain that no argument is at this index of `integers`.
    pub fn lacks_integer(&self, index: usize) -> bool {
        let is_unused = |words| !(INTEGER_REGISTERS..INTEGER_REGISTERS + words).contains(&index);
        index >= self.integers.len() && self.stack_words.is_some_and(is_unused)
    }
}

/// The parameter in each place of a [`Signature`].
#[derive(Default)]
pub(crate) struct Places<'a> {
    pub integers: Vec<Option<Entry<'a>>>,
    pub floats: Vec<Option<Entry<'a>>>,
    stack: Vec<Option<Entry<'a>>>,
    has_result_address: bool,
    stack_words: Option<usize>,
}

impl<'a> Places<'a> {
    pub fn of(index: &'a Index, function: &Entry<'a>) -> Self {
        let mut places = Self::default();
        places.stack_words = places.fill(index, function).map(|()| places.stack.len());
        if places.integers.len() == INTEGER_REGISTERS {
            places.integers.append(&mut places.stack);
        }
        places
    }

    pub fn signature(&self, function: &Entry<'_>) -> Signature {
        let type_of = |place: &Option<Entry<'_>>| Some(place.as_ref()?.declared_type()?.type_id());
        Signature {
            integers: self.integers.iter().map(type_of).collect(),
            floats: self.floats.iter().map(type_of).collect(),
            result: function.declared_type().filter(|ty| ty.bare().is_some()).map(|ty| ty.type_id()),
            has_result_address: self.has_result_address,
            stack_words: self.stack_words,
        }
    }

    /// Ends early at the first thing whose place is not known.
    fn fill(&mut self, index: &'a Index, function: &Entry<'a>) -> Option<()> {
        let is_rust = function.unit.is_rust() || function.origin().unit.is_rust();
        function.has_usual_convention().then_some(())?;
        if let Some(result) = function.declared_type().and_then(|ty| ty.bare())
            && is_returned_in_memory(index, result, is_rust)?
        {
            self.integers.push(None);
            self.has_result_address = true;
        }
        for parameter in function.parameters() {
            // gcc describes all variants of a constructor or destructor at once. None takes the first, some the second.
            match parameter.has(gimli::DW_AT_artificial).then(|| parameter.name()).flatten().as_deref() {
                Some("__in_chrg") => continue,
                Some("__vtt_parm") => return None,
                _ => {}
            }
            let ty = index.defined(parameter.declared_type()?.bare()?)?;
            match ty.kind() {
                TypeKind::Integer { .. } | TypeKind::Pointer(_) => self.push_integer(Some(parameter)),
                TypeKind::Float { .. } if self.floats.len() < FLOAT_REGISTERS => self.floats.push(Some(parameter)),
                TypeKind::Float { .. } => self.stack.push(None),
                _ if is_rust => (ty.size()? == 0).then_some(())?,
                _ if self.is_misplaced(&ty, function) => return None,
                _ => self.push_compound(&*Parts::of(index, &ty)?)?,
            }
        }
        Some(())
    }

    fn push_integer(&mut self, parameter: Option<Entry<'a>>) {
        if self.integers.len() < INTEGER_REGISTERS { &mut self.integers } else { &mut self.stack }.push(parameter);
    }

    /// Whether it is an `__int128` that finds too few registers. Before version 18, clang splits or misaligns that.
    fn is_misplaced(&self, ty: &Entry<'_>, function: &Entry<'_>) -> bool {
        let is_wide = || ty.size() == Some(16) && ty.name().is_some_and(|name| name.contains("__int128"));
        self.integers.len() + 2 > INTEGER_REGISTERS
            && !ty.has_members()
            && is_wide()
            && function.clang_version().is_some_and(|version| version < 18)
    }

    fn push_compound(&mut self, parts: &Parts) -> Option<()> {
        match parts.passing()? {
            Passing::Reference => {
                self.push_integer(None);
                return Some(());
            }
            Passing::Registers(classes) => {
                let count = |class| classes.iter().filter(|&&it| it == class).count();
                let (integers, floats) =
                    (self.integers.len() + count(Class::Integer), self.floats.len() + count(Class::Float));
                if integers <= INTEGER_REGISTERS && floats <= FLOAT_REGISTERS {
                    self.integers.resize(integers, None);
                    self.floats.resize(floats, None);
                    return Some(());
                }
            }
            Passing::Memory | Passing::X87 => {}
        }
        let start = (self.stack.len() as u64).next_multiple_of(parts.alignment.div_ceil(8));
        let end = start + parts.size.div_ceil(8);
        // What follows may still go into registers, but its stack words would be counted wrongly.
        (end <= MOST_STACK_WORDS).then(|| self.stack.resize(end as usize, None))
    }
}

fn is_returned_in_memory(index: &Index, ty: Entry<'_>, is_rust: bool) -> Option<bool> {
    // Some versions of clang never say what `auto` stands for.
    if ty.tag() == gimli::DW_TAG_unspecified_type && ty.name().is_some_and(|name| name.contains("auto")) {
        return None;
    }
    if !is_rust {
        return Some(matches!(Parts::of(index, &ty)?.passing()?, Passing::Memory | Passing::Reference));
    }
    let ty = index.defined(ty)?;
    match ty.size().filter(|_| ty.tag() != gimli::DW_TAG_array_type)? {
        ..=8 => Some(false),
        // Versions of rustc differ on the other types of this size.
        9..=16 => (!ty.has_members() || Parts::of(index, &ty)?.is_pair()).then_some(false),
        _ => Some(true),
    }
}

impl Entry<'_> {
    /// With `-g1`, and in assembly code, every function looks as if it took and returned nothing.
    pub fn describes_types(&self) -> bool {
        let is_typed = |it: &gimli::Abbreviation| {
            it.attributes().iter().any(|it| matches!(it.name(), gimli::DW_AT_type | gimli::DW_AT_prototyped))
        };
        let unit = self.origin().unit;
        let is_paid_for = |it: &&gimli::Abbreviation| unit.entries.budget.spend(1 + it.attributes().len()).is_some();
        unit.language() != Some(gimli::DW_LANG_Mips_Assembler)
            && each_abbreviation(&unit.parsed.abbreviations).take_while(is_paid_for).any(is_typed)
    }

    /// LLVM drops and splits the parameters of a function whose callers it all knows, and keeps its symbol.
    pub fn is_rearranged(&self) -> bool {
        self.inherited(|entry| entry.number(gimli::DW_AT_calling_convention)) == Some(gimli::DW_CC_nocall.0.into())
    }

    /// Whether a function gets its arguments as in C. Fortran passes an address where it declares a number.
    fn has_usual_convention(&self) -> bool {
        let convention = self.inherited(|entry| entry.number(gimli::DW_AT_calling_convention));
        !self.origin().unit.is_fortran() && convention.is_none_or(|it| it < gimli::DW_CC_lo_user.0.into())
    }

    fn clang_version(&self) -> Option<u32> {
        let producer = self.unit.entry(self.unit.parsed.header.root_offset())?.text(gimli::DW_AT_producer)?;
        producer.split_once("clang version ")?.1.split('.').next()?.parse().ok()
    }
}
