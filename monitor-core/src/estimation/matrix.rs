//! Small square matrices of weights, and their powers.

use std::cell::OnceCell;

/// Less than this is nothing, which keeps the slow subnormal numbers out.
const NEGLIGIBLE: f64 = 1e-120;
const DIGIT_BITS: u32 = 5;
const BASE: usize = 1 << DIGIT_BITS;

/// By the state that a step leaves, and then the one that it enters.
#[derive(Clone)]
pub struct Matrix(pub Vec<Vec<f64>>);

impl Matrix {
    pub fn diagonal(weights: impl ExactSizeIterator<Item = f64>) -> Self {
        let size = weights.len();
        Self(
            weights
                .enumerate()
                .map(|(from, it)| (0..size).map(|to| if to == from { it } else { 0.0 }).collect())
                .collect(),
        )
    }

    /// The weights one step after these.
    pub fn advance(&self, weights: &[f64]) -> Vec<f64> {
        let mut after = vec![0.0; weights.len()];
        for (row, &weight) in self.0.iter().zip(weights).filter(|&(_, &weight)| weight > NEGLIGIBLE) {
            after.iter_mut().zip(row).for_each(|(sum, step)| *sum += weight * step);
        }
        after
    }

    pub fn then(&self, next: &Self) -> Self {
        let flushed = |row: Vec<f64>| row.into_iter().map(|it| if it > NEGLIGIBLE { it } else { 0.0 }).collect();
        Self(self.0.iter().map(|row| flushed(next.advance(row))).collect())
    }

    /// Any number of steps, each but the last of which is followed by another with the chance `1 - stop`.
    pub fn until(&self, stop: f64) -> Self {
        let mut sum = Self::diagonal(self.0.iter().map(|_| stop));
        let (mut power, mut rest) = (self.then(&Self::diagonal(self.0.iter().map(|_| 1.0 - stop))), 1.0 - stop);
        // Each round doubles the number of terms.
        while rest > f64::EPSILON {
            let later = sum.then(&power);
            sum.0.iter_mut().flatten().zip(later.0.iter().flatten()).for_each(|(own, more)| *own += more);
            (power, rest) = (power.then(&power), rest * rest);
        }
        sum
    }
}

/// Takes any number of steps in one product for each digit of that number.
pub struct Powers {
    step: Matrix,
    /// By place and digit.
    known: Vec<[OnceCell<Matrix>; BASE]>,
}

impl Powers {
    pub fn new(step: Matrix) -> Self {
        Self { step, known: (0..u64::BITS.div_ceil(DIGIT_BITS)).map(|_| Default::default()).collect() }
    }

    fn get(&self, place: usize, digit: usize) -> &Matrix {
        self.known[place][digit].get_or_init(|| match (place, digit) {
            (0, 1) => self.step.clone(),
            (_, 1) => self.get(place - 1, BASE / 2).then(self.get(place - 1, BASE / 2)),
            _ => self.get(place, digit / 2).then(self.get(place, digit - digit / 2)),
        })
    }

    pub fn advance(&self, weights: &mut Vec<f64>, steps: u64) {
        let rests = std::iter::successors(Some(steps), |rest| Some(rest >> DIGIT_BITS)).take_while(|&rest| rest > 0);
        for (place, digit) in rests.map(|rest| rest as usize % BASE).enumerate().filter(|&(_, digit)| digit > 0) {
            *weights = self.get(place, digit).advance(weights);
        }
    }
}
