//! The costs that rvtrace must stay under, and those that it aims for.

pub struct Target {
    pub required: f64,
    pub aim: f64,
}

impl Target {
    pub fn verdict(&self, cost: f64) -> &'static str {
        if cost <= self.aim {
            "meets the aim"
        } else if cost <= self.required {
            "meets the requirement"
        } else {
            "**missed**"
        }
    }
}
