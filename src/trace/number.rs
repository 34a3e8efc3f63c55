//! Reads numbers exactly.

use std::fmt;

use monitor_core::Time;

use super::error::Misfit;

const NANOSECOND_DIGITS: i64 = 9;

/// What a comma among digits can mean, which depends on what separates the fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comma {
    /// Spreadsheets separate fields with semicolons where the comma is the decimal sign.
    Decimal,
    /// It is a decimal sign unless it could group digits.
    Either,
    /// As `Either`, but only in a place that must have a number. In a quoted field it is most likely just a comma.
    Unlikely,
}

impl Comma {
    /// The same number with a decimal point, if the text has a decimal comma.
    pub fn to_point(self, text: &str) -> Result<Option<String>, Misfit> {
        let Some((whole, fraction)) = split_sign(text).1.split_once(',') else { return Ok(None) };
        if !is_digits(whole) || !is_digits(fraction.split(['e', 'E']).next().unwrap_or_default()) {
            return Ok(None);
        }
        if could_group(whole, fraction) && self != Self::Decimal {
            return Err(Misfit::AmbiguousComma);
        }
        Ok(Some(text.replacen(',', ".", 1)))
    }
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it is negative, and the rest.
#[inline]
fn split_sign(text: &str) -> (bool, &str) {
    match text.as_bytes() {
        [sign @ (b'-' | b'+'), ..] => (*sign == b'-', &text[1..]),
        _ => (false, text),
    }
}

/// Decimal, or hexadecimal after `0x`. A number beyond 64 bits comes out as one just beyond them.
#[inline(always)]
pub fn whole(text: &str) -> Option<i128> {
    let (is_negative, unsigned) = split_sign(text);
    let magnitude = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', digits @ ..] => magnitude::<16>(digits),
        digits => magnitude::<10>(digits).or_else(|| magnitude::<10>(without_zero_fraction(unsigned)?.as_bytes())),
    }?;
    Some(if is_negative { -magnitude } else { magnitude })
}

/// Data frames write every number of a column that has gaps as a float. But `1.000` may be a thousand.
#[cold]
fn without_zero_fraction(text: &str) -> Option<&str> {
    let (whole, fraction) = text.split_once('.')?;
    (fraction.bytes().all(|digit| digit == b'0') && !could_group(whole, fraction)).then_some(whole)
}

/// Whether the sign between these could be a thousands separator.
fn could_group(before: &str, after: &str) -> bool {
    before.len() <= 3 && !before.starts_with('0') && after.len() == 3 && is_digits(after)
}

/// As [`whole`], for digits alone.
#[inline(always)]
pub fn magnitude<const RADIX: u64>(digits: &[u8]) -> Option<i128> {
    /// A table, because a branch between digits and letters is mispredicted.
    const VALUES: [u8; 256] = {
        let (mut values, mut byte) = ([u8::MAX; 256], 0);
        while byte < values.len() {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value as u8;
            }
            byte += 1;
        }
        values
    };
    let value = |digit: u8| Some(u64::from(VALUES[usize::from(digit)])).filter(|&value| value < RADIX);
    let (safe, risky) = digits.split_at(digits.len().min(u64::MAX.ilog(RADIX) as usize));
    let start = safe.iter().try_fold(0, |sum, &digit| Some(sum * RADIX + value(digit)?))?;
    let add = |sum: i128, &digit| Some((sum * i128::from(RADIX) + i128::from(value(digit)?)).min(1 << 64));
    risky.iter().try_fold(start.into(), add).filter(|_| !digits.is_empty())
}

/// Decimal seconds, to the nearest nanosecond. A float could not hold a date that finely.
pub fn time(text: &str) -> Option<Time> {
    let (is_negative, unsigned) = split_sign(text);
    let mut mantissa = Mantissa::default();
    let (whole, rest) = mantissa.extend(unsigned.as_bytes());
    let (fraction, rest) = rest.strip_prefix(b".").map_or((0, rest), |rest| mantissa.extend(rest));
    let exponent: i16 = match rest {
        _ if whole + fraction == 0 => return None,
        [] => 0,
        [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse().ok()?,
        _ => return None,
    };
    let scale = NANOSECOND_DIGITS + i64::from(exponent) + mantissa.dropped - fraction as i64;
    let power = || 10_u64.checked_pow(scale.unsigned_abs().try_into().ok()?);
    let nanoseconds = match scale {
        _ if mantissa.kept == 0 => 0,
        0 => mantissa.kept + u64::from(mantissa.rounds_up),
        1.. => mantissa.kept.checked_mul(power()?)?,
        ..0 => power().map_or(0, |power| mantissa.kept / power + u64::from(mantissa.kept % power >= power / 2)),
    };
    let nanoseconds = i64::try_from(nanoseconds).ok()?;
    Some(Time(if is_negative { -nanoseconds } else { nanoseconds }))
}

/// The first 19 significant digits of a number, which is as many as a [`Time`] has.
#[derive(Default)]
struct Mantissa {
    kept: u64,
    /// How many more there were.
    dropped: i64,
    rounds_up: bool,
}

impl Mantissa {
    /// Takes the digits that the text starts with. Returns how many they are, and what follows.
    #[inline(always)]
    fn extend<'t>(&mut self, text: &'t [u8]) -> (usize, &'t [u8]) {
        let mut rest = text;
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            if self.kept < 10_u64.pow(18) {
                self.kept = self.kept * 10 + u64::from(digit - b'0');
            } else {
                self.rounds_up |= self.dropped == 0 && *digit >= b'5';
                self.dropped += 1;
            }
            rest = after;
        }
        (text.len() - rest.len(), rest)
    }
}

/// Shows a time as decimal seconds, exactly.
#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub Time);

impl fmt::Display for Seconds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Time(nanoseconds) = self.0;
        let (sign, magnitude) = (if nanoseconds < 0 { "-" } else { "" }, nanoseconds.unsigned_abs());
        let padded = format!("{sign}{}.{:09}", magnitude / 1_000_000_000, magnitude % 1_000_000_000);
        formatter.write_str(padded.trim_end_matches('0').trim_end_matches('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_exact() {
        for (text, nanoseconds) in [
            ("0", 0),
            ("1700000000.123456789", 1_700_000_000_123_456_789),
            ("-1.5", -1_500_000_000),
            ("+.25", 250_000_000),
            ("3.", 3_000_000_000),
            ("1e-9", 1),
            ("1.5E+3", 1_500_000_000_000),
            ("0.30000000000000004", 300_000_000),
            ("0.7999999999999999", 800_000_000),
            ("5e-10", 1),
            ("5e-11", 0),
            ("0e300", 0),
            ("1e-300", 0),
            ("1700000000.00000000059", 1_700_000_000_000_000_001),
            ("1700000000.00000000049", 1_700_000_000_000_000_000),
            ("100000000000000000000000e-22", 10_000_000_000),
            ("9223372036.854775807", i64::MAX),
        ] {
            assert_eq!(time(text), Some(Time(nanoseconds)), "{text}");
        }
        for text in ["", ".", "-", "1e", "e3", "1s", "1.2.3", "12:30", "9223372036.854775808", "1e10", "NaN", "--1"] {
            assert_eq!(time(text), None, "{text}");
        }
    }

    #[test]
    fn a_time_is_read_back_as_it_is_shown() {
        assert_eq!([0, 10_000_000_000, -1_500].map(|ns| Seconds(Time(ns)).to_string()), ["0", "10", "-0.0000015"]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let moment = Time(random.i64(-i64::MAX..) >> random.u32(..64));
            assert_eq!(time(&Seconds(moment).to_string()), Some(moment));
        }
    }

    #[test]
    fn whole_numbers() {
        for (text, number) in [("007", 7), ("+5", 5), ("-0x1F", -31), ("30.00", 30), ("18446744073709551616", 1 << 64)]
        {
            assert_eq!(whole(text), Some(number), "{text}");
        }
        for text in ["", "-", "0x", "1.5", "1.000", "1e3", "0x1.0", "1 000", "+-1", ".0", "٣"] {
            assert_eq!(whole(text), None, "{text}");
        }
    }
}
