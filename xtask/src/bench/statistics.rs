//! Repetition that stands up to a noisy machine.

use std::fmt;

use anyhow::Result;

/// Measures every subject once a round, so that a slow spell hits all alike. Returns each subject's results.
pub fn interleave<S, T, const N: usize>(
    rounds: usize,
    subjects: &[S; N],
    mut measure: impl FnMut(&S) -> Result<T>,
) -> Result<[Vec<T>; N]> {
    let mut results = [const { Vec::new() }; N];
    for round in 0..rounds {
        // No subject always goes first.
        for index in (0..N).map(|place| (place + round) % N) {
            results[index].push(measure(&subjects[index])?);
        }
    }
    Ok(results)
}

/// A median, and the median distance of the samples from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub median: f64,
    pub deviation: f64,
}

impl Estimate {
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let samples: Vec<_> = samples.into_iter().collect();
        let middle = median(samples.clone());
        Self { median: middle, deviation: median(samples.iter().map(|sample| (sample - middle).abs()).collect()) }
    }

    /// Compares two subjects round by round.
    pub fn of_pairs<T>(subject: &[T], baseline: &[T], compare: impl Fn(&T, &T) -> f64) -> Self {
        Self::of(subject.iter().zip(baseline).map(|(subject, baseline)| compare(subject, baseline)))
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let digits = out.precision().unwrap_or(1);
        write!(out, "{:.digits$} ± {:.digits$}", self.median, self.deviation)
    }
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_nothing() {
        assert_eq!(Estimate::of([3.0, 900.0, 1.0, 2.0, 4.0]), Estimate { median: 3.0, deviation: 1.0 });
        assert_eq!(Estimate::of([1.0, 2.0]), Estimate { median: 1.5, deviation: 0.5 });
    }

    #[test]
    fn subjects_take_turns_to_go_first() {
        let mut clock = 0..;
        let times = interleave(3, &[(), ()], |()| Ok(clock.next().unwrap())).unwrap();
        assert_eq!(times, [[0, 3, 4], [1, 2, 5]]);
    }
}
