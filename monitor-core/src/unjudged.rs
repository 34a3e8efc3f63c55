//! Keeps the place of a `never concurrent`, which needs the locks and the order of threads. Records have neither.

use std::ops::Range;

use crate::atom::Atom;
use crate::slicer::{Checker, Context, Sight};
use crate::{BlindSpot, Time, Verdict};

pub struct Unjudged;

impl Checker for Unjudged {
    fn judge(&mut self, _: Range<usize>, _: &mut Context<'_>) {}

    fn wait_until(&mut self, _: Time, _: &mut Context<'_>) {}

    fn allow_for(&mut self, _: &BlindSpot) {}

    fn is_blind(&self) -> bool {
        true
    }

    fn finish(&mut self, _: &mut Context<'_>) {}

    fn verdict(&self, _: &mut Context<'_>) -> Verdict {
        Verdict::Inconclusive
    }

    fn slices(&self) -> usize {
        0
    }

    fn bytes(&self) -> usize {
        0
    }

    fn running(&self) -> Vec<(Option<i64>, Sight)> {
        Vec::new()
    }

    fn has_failed(&self) -> bool {
        false
    }

    fn trace(&self, _: &mut dyn FnMut(Atom)) {}
}
