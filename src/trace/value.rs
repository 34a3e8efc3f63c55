//! Reads a value as the type that its place has.

use language::pointcut::Integer;
use language::spec::Spec;
use language::value::Type;
use monitor_core::{Time, Value};

use super::batch::Stamps;
use super::error::{Fault, Misfit};
use super::number::{self, Comma};

/// A float keeps this many significant digits.
const FLOAT_DIGITS: usize = 17;

/// Empty text is null, unless the type is `str`.
///
/// This and [`untyped`] are inlined down to where a [`Value`] is made: copying one from a call stalls the processor.
#[inline(always)]
pub fn typed(text: &str, ty: Type, comma: Comma) -> Result<Value<'_>, Misfit> {
    match ty {
        Type::Text => Ok(Value::Text(text)),
        _ if text.is_empty() => Ok(Value::Null),
        Type::Integer(range) => integer(text, range, ty),
        Type::Pointer => integer(text, Integer::WORD, ty),
        Type::Single | Type::Double => Ok(Value::Float(float(text, ty, comma)?)),
        Type::Bool if text == "0" || text == "1" => Ok(Value::Bool(text == "1")),
        Type::Bool => Ok(Value::Bool(truth(text).ok_or(Misfit::NotOfType(ty))?)),
    }
}

/// A CSV field of no declared type. It is a number only if that loses nothing: `007` and `1e5` may be names.
#[inline(always)]
pub fn untyped(text: &str, comma: Comma) -> Result<Value<'_>, Misfit> {
    let number = match text.as_bytes() {
        [] => return Ok(Value::Null),
        [b'0'..=b'9' | b'-', ..] => match plain_whole(text) {
            Some(whole) => Plain::Whole(whole),
            None => plain_fraction(text, comma)?,
        },
        [.., b'e' | b'E'] if let Some(truth) = truth(text) => return Ok(Value::Bool(truth)),
        _ => Plain::Neither,
    };
    Ok(match number {
        Plain::Whole(whole) if let Ok(signed) = whole.try_into() => Value::Signed(signed),
        Plain::Whole(whole) if let Ok(unsigned) = whole.try_into() => Value::Unsigned(unsigned),
        Plain::Fraction(fraction) => Value::Float(fraction),
        _ => Value::Text(text),
    })
}

/// A field of one of DejaVu's logs. Only one spelling of a number is that number, unless it `is_ordered`.
#[inline(always)]
pub fn of_dejavu(text: &str, is_ordered: bool) -> Value<'_> {
    let whole = match text.as_bytes() {
        _ if is_ordered => plain_whole(text).or_else(|| text.parse().ok()),
        [b'0'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => plain_whole(text),
        _ => None,
    };
    match whole {
        Some(whole) if let Ok(signed) = whole.try_into() => Value::Signed(signed),
        Some(whole) if let Ok(unsigned) = whole.try_into() => Value::Unsigned(unsigned),
        None if is_ordered && let Some(number) = text.parse().ok().filter(|it: &f64| it.is_finite()) => {
            Value::Float(number)
        }
        _ => Value::Text(text),
    }
}

/// Whether a CSV field of no declared type with this text is read as one.
pub fn is_number_or_boolean(text: &str) -> bool {
    untyped(text, Comma::Unlikely).is_ok_and(|value| !matches!(value, Value::Text(_) | Value::Null))
}

/// What a field of digits is.
enum Plain {
    Whole(i128),
    Fraction(f64),
    Neither,
}

#[inline(always)]
fn plain_whole(text: &str) -> Option<i128> {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let magnitude = if let [b'0', _, ..] = digits { None } else { number::magnitude::<10>(digits) }?;
    Some(if digits.len() < text.len() { -magnitude } else { magnitude })
}

fn plain_fraction(text: &str, comma: Comma) -> Result<Plain, Misfit> {
    let pointed = if comma == Comma::Unlikely { None } else { comma.to_point(text)? };
    let text = pointed.as_deref().unwrap_or(text);
    let parts = text.split_once('.').filter(|(_, fraction)| number::is_digits(fraction));
    let Some((Some(whole), fraction)) =
        parts.map(|(whole, fraction)| (plain_whole(whole), fraction.trim_end_matches('0')))
    else {
        return Ok(Plain::Neither);
    };
    let digits = match whole.unsigned_abs().checked_ilog10() {
        _ if fraction.is_empty() => return Ok(Plain::Whole(whole)),
        Some(more) => 1 + more as usize + fraction.len(),
        None => fraction.trim_start_matches('0').len(),
    };
    let number = text.parse().ok().filter(|number: &f64| digits <= FLOAT_DIGITS && number.is_normal());
    Ok(number.map_or(Plain::Neither, Plain::Fraction))
}

#[inline(always)]
fn integer(text: &str, range: Integer, ty: Type) -> Result<Value<'static>, Misfit> {
    // glibc's `%p` prints a null pointer so.
    let null = || (ty == Type::Pointer && text == "(nil)").then_some(0);
    let number = number::whole(text).or_else(null).ok_or(Misfit::NotOfType(ty))?;
    let bits = range.bytes * 8;
    match range.signed {
        true if matches!(number >> (bits - 1), 0 | -1) => Ok(Value::Signed(number as i64)),
        false if number >> bits == 0 => Ok(Value::Unsigned(number as u64)),
        _ => Err(Misfit::OutOfRange(ty)),
    }
}

/// An `f32` is not rounded, so that it still equals the same digits in a spec.
fn float(text: &str, ty: Type, comma: Comma) -> Result<f64, Misfit> {
    let number: f64 = match text.parse() {
        Ok(number) => number,
        Err(_) => comma.to_point(text)?.and_then(|text| text.parse().ok()).ok_or(Misfit::NotOfType(ty))?,
    };
    let is_infinite = if ty == Type::Single { (number as f32).is_infinite() } else { number.is_infinite() };
    if is_infinite && text.contains(|character: char| character.is_ascii_digit()) {
        return Err(Misfit::OutOfRange(ty));
    }
    Ok(number)
}

fn truth(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// One of the [`Stamps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    Time,
    Thread,
    Process,
}

impl Stamp {
    pub const ALL: [Self; 3] = [Self::Time, Self::Thread, Self::Process];

    /// Its column or key.
    pub fn name(self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Thread => "tid",
            Self::Process => "pid",
        }
    }

    /// Empty text says nothing.
    #[inline]
    pub fn read(self, text: &str, comma: Comma, spec: &Spec, stamps: &mut Stamps) -> Result<(), Fault> {
        let id = || number::whole(text).and_then(|id| id.try_into().ok()).ok_or(Misfit::NotAnId);
        let read = match self {
            _ if text.is_empty() => Ok(()),
            Self::Time => seconds(text, comma).map(|time| stamps.time = Some(time)),
            Self::Thread => id().map(|id| stamps.thread = Some(id)),
            Self::Process => id().map(|id| stamps.process = Some(id)),
        };
        match read {
            Err(misfit) if !self.gives_way(misfit, spec) => Err(misfit.under(text, &format!("`{}`", self.name()))),
            _ => Ok(()),
        }
    }

    /// A parameter of this name may hold anything, such as a date, unless slices would then be confused.
    fn gives_way(self, misfit: Misfit, spec: &Spec) -> bool {
        let mut parameters = spec.events.iter().flat_map(|event| &event.parameters);
        parameters.any(|parameter| parameter.name.eq_ignore_ascii_case(self.name()))
            && misfit != Misfit::AmbiguousComma
            && !(self == Self::Thread && slices_by_thread(spec))
    }
}

pub fn slices_by_thread(spec: &Spec) -> bool {
    spec.properties.iter().flat_map(|property| &property.alphabet).any(|pattern| pattern.thread.is_some())
}

fn seconds(text: &str, comma: Comma) -> Result<Time, Misfit> {
    match number::time(text) {
        Some(time) => Ok(time),
        None => comma.to_point(text)?.and_then(|text| number::time(&text)).ok_or(Misfit::NotSeconds),
    }
}

#[cfg(test)]
mod tests {
    use Value::{Bool, Float, Null, Signed, Text, Unsigned};

    use super::*;

    #[test]
    fn a_value_follows_its_type() {
        let integer = |bytes, signed| Type::Integer(Integer { bytes, signed });
        for (ty, text, expected) in [
            (integer(1, true), "-128", Some(Signed(-128))),
            (integer(1, true), "0x7f", Some(Signed(127))),
            (integer(1, false), "255", Some(Unsigned(255))),
            (integer(8, true), "-9223372036854775808", Some(Signed(i64::MIN))),
            (integer(4, true), "", Some(Null)),
            (Type::Pointer, "0xffffffffffffffff", Some(Unsigned(u64::MAX))),
            (Type::Pointer, "(nil)", Some(Unsigned(0))),
            (Type::Single, "0.1", Some(Float(0.1))),
            (Type::Double, "-inf", Some(Float(f64::NEG_INFINITY))),
            (Type::Bool, "TRUE", Some(Bool(true))),
            (Type::Bool, "0", Some(Bool(false))),
            (Type::Text, "", Some(Text(""))),
            (Type::Text, "12", Some(Text("12"))),
            (integer(1, true), "128", None),
            (integer(1, true), "-129", None),
            (integer(1, false), "256", None),
            (integer(8, false), "-1", None),
            (Type::Pointer, "0x10000000000000000", None),
            (Type::Single, "1e39", None),
            (Type::Double, "1e309", None),
        ] {
            assert_eq!(typed(text, ty, Comma::Either), expected.ok_or(Misfit::OutOfRange(ty)), "{text}");
        }
        for (ty, text) in [(integer(4, true), "1.5"), (Type::Pointer, "ff"), (Type::Double, "x"), (Type::Bool, "yes")] {
            assert_eq!(typed(text, ty, Comma::Either), Err(Misfit::NotOfType(ty)));
        }
    }

    #[test]
    fn an_untyped_field_is_a_number_only_if_nothing_is_lost() {
        for (text, value) in [
            ("0", Signed(0)),
            ("-12", Signed(-12)),
            ("18446744073709551615", Unsigned(u64::MAX)),
            ("9007199254740993.0", Signed(9_007_199_254_740_993)),
            ("-0.25", Float(-0.25)),
            ("True", Bool(true)),
            ("false", Bool(false)),
            ("", Null),
        ] {
            assert_eq!(untyped(text, Comma::Unlikely), Ok(value));
        }
        let long = ["18446744073709551616", "1700000000.123456789"];
        for text in
            ["007", "1e5", "0x10", "+1", "1.", ".5", "-", "1.2.3", "1,5", "null", "tree"].into_iter().chain(long)
        {
            assert_eq!(untyped(text, Comma::Unlikely), Ok(Text(text)));
        }
    }

    #[test]
    fn a_decimal_comma_is_read_where_it_can_be_nothing_else() {
        assert_eq!(untyped("1,234", Comma::Decimal), Ok(Float(1.234)));
        assert_eq!(untyped("-1,5", Comma::Either), Ok(Float(-1.5)));
        assert_eq!(untyped("1,234", Comma::Either), Err(Misfit::AmbiguousComma));
        assert_eq!(untyped("1,2,3", Comma::Decimal), Ok(Text("1,2,3")));
        assert_eq!(typed("0,125", Type::Double, Comma::Unlikely), Ok(Float(0.125)));
        assert_eq!(typed("1,5E-3", Type::Double, Comma::Decimal), Ok(Float(0.0015)));
        assert_eq!(typed("12,500", Type::Double, Comma::Unlikely), Err(Misfit::AmbiguousComma));
    }
}
