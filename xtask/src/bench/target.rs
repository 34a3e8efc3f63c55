//! The costs that rvtrace must stay under, and those that it aims for.

use super::statistics::Estimate;

pub struct Target {
    pub required: f64,
    pub aim: f64,
}

impl Target {
    /// A requirement with no aim beyond it.
    pub const fn at_most(required: f64) -> Self {
        Self { required, aim: f64::NEG_INFINITY }
    }

    pub fn verdict(&self, cost: Estimate) -> String {
        let is_clear = self.grade(cost.median - cost.deviation) == self.grade(cost.median + cost.deviation);
        format!("{}{}", self.grade(cost.median), if is_clear { "" } else { ", within the noise" })
    }

    fn grade(&self, cost: f64) -> &'static str {
        if cost <= self.aim {
            "meets the aim"
        } else if cost <= self.required {
            "meets the requirement"
        } else {
            "**missed**"
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn says_when_noise_could_change_the_verdict() {
        let verdict = |median, deviation| Target { required: 5.0, aim: 1.0 }.verdict(Estimate { median, deviation });
        assert_eq!(verdict(0.5, 0.5), "meets the aim");
        assert_eq!(verdict(3.0, 1.0), "meets the requirement");
        assert_eq!(verdict(6.0, 2.0), "**missed**, within the noise");
    }
}
