//! Arithmetic that does not wrap. What overflows 128 bits goes on in floating point.

use std::cmp::Ordering;

use language::formula::Arithmetic;

use crate::Time;
use crate::atom::Number::{self, Float, Integer};

const SECOND: i64 = 1_000_000_000;

impl Number {
    pub fn float(self) -> f64 {
        match self {
            Integer(number) => number as f64,
            Float(number) => number,
        }
    }

    #[inline(always)]
    pub fn whole(self) -> Option<i128> {
        match self {
            Integer(number) => Some(number),
            Float(number) => (number.fract() == 0.0 && number.abs() < i128::MAX as f64).then_some(number as i128),
        }
    }

    #[inline(always)]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self.whole(), other.whole()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => self.float().partial_cmp(&other.float()),
        }
    }

    /// `None` if the operation has no result.
    ///
    /// A number that is written to memory in parts and read back whole stalls the processor, so this is inlined.
    #[inline(always)]
    pub fn apply(self, operation: Arithmetic, other: Self) -> Option<Self> {
        if let (Some(left), Some(right)) = (self.whole(), other.whole())
            && let Some(result) = exactly(operation, left, right)
        {
            return Some(Integer(result));
        }
        Self::roughly(operation, self.float(), other.float())
    }

    fn roughly(operation: Arithmetic, left: f64, right: f64) -> Option<Self> {
        let result = match operation {
            Arithmetic::AddDecimals if let Some(sum) = decimal_sum(left, right) => return Some(sum),
            Arithmetic::SubtractDecimals if let Some(sum) = decimal_sum(left, -right) => return Some(sum),
            Arithmetic::Add | Arithmetic::AddDecimals => left + right,
            Arithmetic::Subtract | Arithmetic::SubtractDecimals => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide if right != 0.0 => left / right,
            Arithmetic::Remainder => left % right,
            _ => return None,
        };
        (!result.is_nan()).then_some(Float(result))
    }
}

impl Time {
    /// The nearest to its number of seconds, as a literal with the same digits is.
    pub(crate) fn seconds(self) -> Number {
        // A quotient is the nearest only if its dividend is exact, which a date is in microseconds.
        match self.0 {
            exact if exact % 1000 == 0 => Float((exact / 1000) as f64 / 1e6),
            other => Float(other as f64 / SECOND as f64),
        }
    }

    /// The time with the fewest decimals whose seconds are this number, if nine are enough.
    fn of_seconds(seconds: f64) -> Option<Self> {
        let whole = (seconds as i64).checked_mul(SECOND)?;
        let rounded = |unit: i64| whole.checked_add((seconds.fract() * (SECOND / unit) as f64).round() as i64 * unit);
        [1000, 1].into_iter().filter_map(rounded).map(Self).find(|time| time.seconds().float() == seconds)
    }
}

fn decimal_sum(left: f64, right: f64) -> Option<Number> {
    Some(Time(Time::of_seconds(left)?.0.checked_add(Time::of_seconds(right)?.0)?).seconds())
}

#[inline(always)]
fn exactly(operation: Arithmetic, left: i128, right: i128) -> Option<i128> {
    let bits = || u32::try_from(right).ok();
    match operation {
        Arithmetic::Add | Arithmetic::AddDecimals => left.checked_add(right),
        Arithmetic::Subtract | Arithmetic::SubtractDecimals => left.checked_sub(right),
        Arithmetic::Multiply => left.checked_mul(right),
        Arithmetic::Divide => left.checked_div(right).filter(|quotient| quotient * right == left),
        Arithmetic::Remainder => left.checked_rem(right),
        Arithmetic::BitAnd => Some(left & right),
        Arithmetic::BitOr => Some(left | right),
        Arithmetic::BitXor => Some(left ^ right),
        Arithmetic::ShiftLeft => left.checked_mul(2_i128.checked_pow(bits()?)?),
        Arithmetic::ShiftRight => Some(left >> bits()?.min(127)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_wraps_or_truncates() {
        let result = |left, operation, right| Integer(left).apply(operation, Integer(right)).map(Number::float);
        assert_eq!(result(7, Arithmetic::Divide, 2), Some(3.5));
        assert_eq!(result(i128::MAX, Arithmetic::Add, i128::MAX), Some(2.0 * i128::MAX as f64));
        assert_eq!(result(-7, Arithmetic::Remainder, 2), Some(-1.0));
        for operation in [Arithmetic::Divide, Arithmetic::Remainder] {
            assert_eq!(result(1, operation, 0), None);
        }
        assert_eq!(result(1, Arithmetic::ShiftLeft, 200), None);
    }

    #[test]
    fn differences_of_times_are_exact() {
        let apart = |end, begin| Float(end).apply(Arithmetic::SubtractDecimals, Float(begin)).map(Number::float);
        assert_eq!(apart(1.1, 0.8), Some(0.3));
        assert_eq!(apart(1_700_000_001.100_001, 1_700_000_000.8), Some(0.300_001));
        assert_eq!(apart(1e-12, 0.0), Some(1e-12));
    }

    #[test]
    fn large_integers_are_ordered_exactly() {
        assert_eq!(Integer((1 << 60) + 1).compare(Float((1_u64 << 60) as f64)), Some(Ordering::Greater));
    }
}
