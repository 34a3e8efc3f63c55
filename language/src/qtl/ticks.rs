//! The times of DejaVu's logs are whole numbers in any unit, and may be too large to be taken for seconds.

use super::operands_mut;
use crate::formula::{Formula, Interval};
use crate::property::Body;
use crate::spec::Spec;

const SECOND: i64 = 1_000_000_000;

impl Spec {
    /// The same spec for a trace whose times are whole ticks. What its bounds say of seconds, they then say of ticks.
    ///
    /// # Panics
    ///
    /// Unless it [is of `.qtl` files](Self::is_qtl), counts in seconds, and has [no unit](Self::qtl_time_unit).
    pub fn in_ticks(mut self) -> Self {
        assert!(self.is_qtl() && !self.counts_ticks, "only a `.qtl` spec can count ticks");
        assert!(self.qtl_time_unit.is_none(), "ticks have no unit");
        for property in &mut self.properties {
            property.recursions.iter_mut().for_each(|recursion| rescale(&mut recursion.body));
            if let Body::Assert(formula) = &mut property.body {
                rescale(formula);
            }
        }
        Self { counts_ticks: true, ..self }
    }
}

fn rescale(formula: &mut Formula) {
    use Formula::{Historically, Once, Since, SinceEarlier};
    if let Once(bounds, _) | Historically(bounds, _) | Since(bounds, ..) | SinceEarlier(bounds, ..) = formula {
        bounds.from = bounds.from.cast_unsigned().div_ceil(SECOND as u64) as i64;
        if bounds.to != Interval::ANY.to {
            bounds.to /= SECOND;
        }
    }
    operands_mut(formula).into_iter().for_each(rescale);
}
