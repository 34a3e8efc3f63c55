//! Numbers and durations.

use std::num::IntErrorKind;
use std::time::Duration;

use crate::diagnostic::Diagnostic;
use crate::lex::Token;
use crate::syntax::Term;
use crate::value::Literal;

/// Each with its nanoseconds.
const TIME_UNITS: &[(&str, u128)] = &[
    ("ns", 1),
    ("us", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("min", 60_000_000_000),
    ("h", 3_600_000_000_000),
];

pub fn is_time_unit(word: &str) -> bool {
    TIME_UNITS.iter().any(|(unit, _)| *unit == word)
}

/// A duration as a spec would write it, such as `1.5s`.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let scale = |&(unit, scale): &(&str, u128)| {
        let amount = text.strip_suffix(unit).filter(|it| it.parse::<f64>().is_ok())?;
        amount.chars().all(|c| c.is_ascii_digit() || c == '.').then_some((amount, scale))
    };
    let (amount, scale) =
        TIME_UNITS.iter().find_map(scale).ok_or("write a number and one of ns, us, ms, s, min and h, as in 30s")?;
    nanoseconds(amount, scale).map(|count| Duration::from_nanos(count as u64))
}

pub fn value(token: &Token<'_>) -> Result<Term, Diagnostic> {
    let refusal = |cause: &str| Diagnostic::new(token.span, cause);
    let text = token.text.replace('_', "");
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        Some(("0b", digits)) => (digits, 2),
        _ => (text.as_str(), 10),
    };
    let (amount, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    if let Some(&(_, scale)) = TIME_UNITS.iter().find(|(name, _)| *name == unit) {
        return nanoseconds(amount, scale).map(Term::Duration).map_err(refusal);
    }
    match (u64::from_str_radix(digits, radix), text.parse::<f64>()) {
        // C reads `0644` as octal, and Rust as decimal.
        (Ok(8..), _) if text.starts_with('0') && radix == 10 => {
            Err(refusal("a number with a leading zero is ambiguous")
                .help("drop the zero, or start an octal number with `0o`"))
        }
        (Ok(number), _) => Ok(Term::Literal(Literal::Integer(number.into()))),
        (Err(error), _)
            if *error.kind() == IntErrorKind::PosOverflow && !digits.contains(|c: char| !c.is_digit(radix)) =>
        {
            Err(refusal("this number does not fit in 64 bits"))
        }
        (_, Ok(number)) if number.is_finite() => Ok(Term::Literal(Literal::Float(number))),
        (_, Ok(_)) => Err(refusal("this number is too large for an `f64`")),
        _ if radix != 10 => Err(refusal(&format!("`{}` is not a number", token.text))),
        _ => {
            let units: Vec<_> = TIME_UNITS.iter().map(|&(name, _)| name).collect();
            Err(refusal(&format!("`{}` is not a number", token.text)).choices(unit, "units of time", &units))
        }
    }
}

/// Exactly, which `f64` would not give.
fn nanoseconds(amount: &str, scale: u128) -> Result<i64, &'static str> {
    const TOO_LONG: &str = "a duration is at most 292 years";
    const TOO_FINE: &str = "a duration is a whole number of nanoseconds";
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    let fraction = fraction.trim_end_matches('0');
    let divisor = u32::try_from(fraction.len()).ok().filter(|&places| places <= 18).ok_or(TOO_FINE)?;
    let divisor = 10_u128.pow(divisor);
    let digits = [whole, fraction].concat().parse::<u128>().ok();
    let scaled = digits.and_then(|digits| digits.checked_mul(scale)).ok_or(TOO_LONG)?;
    if scaled.is_multiple_of(divisor) { (scaled / divisor).try_into().or(Err(TOO_LONG)) } else { Err(TOO_FINE) }
}
