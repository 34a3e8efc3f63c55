//! The arguments of a marker, such as `-4@8(%rsp)`: a sign, a size, and an operand as the GNU assembler writes it.

use crate::{Address, Arithmetic, TypeKind, Whereabouts};

/// `sys/sdt.h` has no macro for more, and a pointcut cannot name more.
const MOST_ARGUMENTS: usize = 12;
/// An address has at most a symbol and a few numbers.
const MOST_SUMMANDS: usize = 8;
/// The names of the first registers at each width, by their numbers in DWARF.
const REGISTERS: [[&str; 4]; 8] = [
    ["rax", "eax", "ax", "al"],
    ["rdx", "edx", "dx", "dl"],
    ["rcx", "ecx", "cx", "cl"],
    ["rbx", "ebx", "bx", "bl"],
    ["rsi", "esi", "si", "sil"],
    ["rdi", "edi", "di", "dil"],
    ["rbp", "ebp", "bp", "bpl"],
    ["rsp", "esp", "sp", "spl"],
];
const SECOND_BYTES: [&str; 4] = ["ah", "dh", "ch", "bh"];
const FIRST_VECTOR: u16 = 17;

type Symbols<'a> = &'a dyn Fn(&str) -> Option<Address>;

pub fn parse_all(text: &str, symbols: Symbols) -> Vec<Option<(Whereabouts, TypeKind)>> {
    // Only the oldest notes have no sizes. In any other, a word without one is the rest of an operand in Intel's syntax.
    let has_sizes = text.contains('@');
    let words = text.split_whitespace().filter(|word| word.contains('@') || !has_sizes);
    words.take(MOST_ARGUMENTS).map(|word| argument(word, symbols)).collect()
}

fn argument(text: &str, symbols: Symbols) -> Option<(Whereabouts, TypeKind)> {
    let (size, operand) = text.split_once('@').unwrap_or(("8", text));
    let bytes = size.trim_matches(['-', 'f']).parse().ok().filter(|bytes| matches!(bytes, 1 | 2 | 4 | 8))?;
    let kind = match size.ends_with('f') {
        true => (bytes >= 4).then_some(TypeKind::Float { bytes })?,
        false => TypeKind::Integer { bytes, signed: size.starts_with('-') },
    };
    let place = match operand.split_at_checked(1)? {
        ("$", constant) => sum(constant, symbols)?,
        ("%", _) => register(operand)?,
        _ => Whereabouts::Load(Box::new(address(operand, symbols)?), bytes),
    };
    Some((place, kind))
}

fn register(text: &str) -> Option<Whereabouts> {
    let name = text.strip_prefix('%')?;
    let number = if let Some(number) = SECOND_BYTES.iter().position(|&known| known == name) {
        return Some(binary(Arithmetic::ShiftRight, Whereabouts::Register(number as u16), Whereabouts::Constant(8)));
    } else if let Some(number) = REGISTERS.iter().position(|names| names.contains(&name)) {
        number as u16
    } else if let Some(number) = name.strip_prefix("xmm") {
        FIRST_VECTOR + number.parse().ok().filter(|&number: &u16| number < 16)?
    } else {
        let number = name.strip_prefix('r')?.trim_end_matches(['d', 'w', 'b', 'l']);
        number.parse().ok().filter(|number| (8..16).contains(number))?
    };
    Some(Whereabouts::Register(number))
}

/// `offset(base,index,scale)`, of which any part may be missing.
fn address(text: &str, symbols: Symbols) -> Option<Whereabouts> {
    let (offset, registers) = text.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap_or((text, "%rip"));
    let mut parts = registers.splitn(3, ',');
    let (base, index, scale) = (parts.next()?, parts.next(), parts.next().unwrap_or("1"));
    let offset = if offset.is_empty() { Whereabouts::Constant(0) } else { sum(offset, symbols)? };
    let based = match base {
        // `symbol(%rip)` is the symbol's own address, and a bare number there means nothing.
        "%rip" => Some(offset).filter(|offset| matches!(offset, Whereabouts::Address(_)))?,
        "" => offset,
        _ => binary(Arithmetic::Add, register(base)?, offset),
    };
    let Some(index) = index else { return Some(based) };
    let scaled = binary(Arithmetic::Multiply, register(index)?, Whereabouts::Constant(number(scale)?));
    Some(binary(Arithmetic::Add, based, scaled))
}

/// Such as `-8`, `table+16` or `16+table`.
fn sum(text: &str, symbols: Symbols) -> Option<Whereabouts> {
    let (mut total, mut symbol) = (0_u64, None);
    for summand in text.replace('-', "+-").trim_start_matches('+').splitn(MOST_SUMMANDS, '+') {
        match summand.strip_prefix('-').map_or_else(|| number(summand), |it| number(it).map(u64::wrapping_neg)) {
            Some(number) => total = total.wrapping_add(number),
            None if symbol.is_none() => symbol = Some(symbols(summand)?),
            None => return None,
        }
    }
    Some(
        symbol
            .map_or(Whereabouts::Constant(total), |Address(at)| Whereabouts::Address(Address(at.wrapping_add(total)))),
    )
}

fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}

fn binary(arithmetic: Arithmetic, left: Whereabouts, right: Whereabouts) -> Whereabouts {
    Whereabouts::Binary(arithmetic, Box::new(left), Box::new(right))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Register `n` holds `0x100 * (n + 1)`, memory holds its own address, and `table` is at 0x5000.
    fn value(place: &Whereabouts) -> u64 {
        match place {
            &Whereabouts::Constant(number) | &Whereabouts::Address(Address(number)) => number,
            &Whereabouts::Register(number) => 0x100 * (u64::from(number) + 1),
            Whereabouts::Load(address, _) => value(address),
            Whereabouts::Binary(Arithmetic::Add, left, right) => value(left).wrapping_add(value(right)),
            Whereabouts::Binary(Arithmetic::Multiply, left, right) => value(left) * value(right),
            Whereabouts::Binary(_, left, right) => value(left) >> value(right),
        }
    }

    fn parsed(text: &str) -> Vec<Option<(Whereabouts, TypeKind)>> {
        parse_all(text, &|name| (name == "table").then_some(Address(0x5000)))
    }

    fn values(text: &str) -> Vec<Option<u64>> {
        parsed(text).iter().map(|argument| argument.as_ref().map(|(place, _)| value(place))).collect()
    }

    #[test]
    fn every_form_of_operand_is_understood() {
        for (text, expected) in [
            ("8@%rax -4@%ebp 1@%sil -2@%r10w 1@%dh 8f@%xmm1", &[0x100, 0x700, 0x500, 0xb00, 2, 0x1300][..]),
            ("-4@$5 -8@$-1 8@$0x10 8@$table+8", &[5, u64::MAX, 16, 0x5008]),
            ("8@(%rax) -4@-8(%rsp) 4@16(%rax,%rdx) 4@(%rax,%rdx,4) 4@8(,%rdx,2)", &[0x100, 0x7f8, 0x310, 0x900, 0x408]),
            (
                "4@table(%rip) 4@4+table(%rip) 4@table-4(%rip) 4@table 4@table(,%rax,4)",
                &[0x5000, 0x5004, 0x4ffc, 0x5000, 0x5400],
            ),
            ("%rdi $7", &[0x600, 7]),
            ("", &[]),
        ] {
            assert_eq!(values(text), Vec::from_iter(expected.iter().copied().map(Some)), "{text}");
        }
    }

    #[test]
    fn the_size_gives_the_type() {
        let kinds: Vec<_> = parsed("-2@%ax 4@%eax -8f@%rax").into_iter().map(|argument| argument.unwrap().1).collect();
        let integer = |bytes, signed| TypeKind::Integer { bytes, signed };
        assert_eq!(kinds, [integer(2, true), integer(4, false), TypeKind::Float { bytes: 8 }]);
    }

    #[test]
    fn what_is_not_understood_keeps_its_position() {
        let operands = [
            "8@.LC0(%rip)",
            "4@%fs:8",
            "16@%rax",
            "8@QWORD PTR -8[rbp]",
            "4@5",
            "8@%r16",
            "8@",
            "8@é",
            "8@$",
            "8@8(%rip)",
        ];
        for operand in operands {
            assert_eq!(values(&format!("{operand} 8@$1")), [None, Some(1)], "{operand}");
        }
    }
}
