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
        let could_group = whole.len() <= 3 && !whole.starts_with('0') && fraction.len() == 3 && is_digits(fraction);
        if could_group && self != Self::Decimal {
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
        // Data frames write every number of a column that has gaps as a float.
        digits => magnitude::<10>(digits)
            .or_else(|| magnitude::<10>(unsigned.trim_end_matches('0').strip_suffix('.')?.as_bytes())),
    }?;
    Some(if is_negative { -magnitude } else { magnitude })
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
    let leading_digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let (whole, rest) = unsigned.split_at(leading_digits(unsigned));
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), |rest| rest.split_at(leading_digits(rest)));
    let exponent = if rest.is_empty() { 0 } else { rest.strip_prefix(['e', 'E'])?.parse::<i16>().ok()? };
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }

    // How many more digits stand before the point, once the unit is the nanosecond.
    let mut places = whole.len() as i64 + i64::from(exponent) + NANOSECOND_DIGITS;
    let mut nanoseconds = 0_i64;
    for digit in whole.bytes().chain(fraction.bytes()).map(|digit| i64::from(digit - b'0')) {
        if places <= 0 {
            nanoseconds = nanoseconds.checked_add((places == 0 && digit >= 5).into())?;
            break;
        }
        nanoseconds = nanoseconds.checked_mul(10)?.checked_add(digit)?;
        places -= 1;
    }
    if places > 0 && nanoseconds != 0 {
        nanoseconds = nanoseconds.checked_mul(10_i64.checked_pow(places.try_into().ok()?)?)?;
    }
    Some(Time(if is_negative { -nanoseconds } else { nanoseconds }))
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
        for text in ["", "-", "0x", "1.5", "1e3", "0x1.0", "1 000", "+-1", ".0", "٣"] {
            assert_eq!(whole(text), None, "{text}");
        }
    }
}
