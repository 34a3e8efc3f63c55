//! How much of the traces speaks for a property, and whether that could be chance.

/// Of all the orders that are tried together, one passes by chance at most this often.
const SIGNIFICANCE: f64 = 0.05;

#[derive(Clone, Copy, Debug, Default)]
pub struct Support {
    pub objects: u64,
    pub events: u64,
    pub traces: u64,
    /// The number of the last of them, from 1.
    last_trace: u64,
}

impl Support {
    #[inline]
    pub fn add(&mut self, is_new_object: bool, trace: u64) {
        self.objects += u64::from(is_new_object);
        self.events += 1;
        self.traces += u64::from(std::mem::replace(&mut self.last_trace, trace) != trace);
    }

    /// `noun` is what the objects are called, in the singular and the plural.
    pub fn shown(&self, noun: [&str; 2]) -> String {
        let count = |number: u64, noun: [&str; 2]| format!("{number} {}", noun[usize::from(number != 1)]);
        let (events, traces) = (count(self.events, ["event", "events"]), count(self.traces, ["trace", "traces"]));
        format!("{}, {events}, {traces}", count(self.objects, noun))
    }
}

/// Whether something that has this chance each time happened too many times for luck, when so many things were tried.
pub fn is_beyond_chance(chance: f64, times: u64, tried: usize) -> bool {
    chance.powf(times as f64) * tried as f64 <= SIGNIFICANCE
}

/// Where in a program something happened. One loop that always does the same shows its own habit, and no rule.
#[derive(Clone, Copy, Default)]
pub struct Sites {
    /// With its trace, since each numbers them anew.
    last: (u64, u64),
    has_repeat: bool,
    has_variety: bool,
}

impl Sites {
    /// A `site` of 0 is not known.
    pub fn add(&mut self, trace: u64, site: u64) {
        let (last_trace, last_site) = std::mem::replace(&mut self.last, (trace, site));
        self.has_repeat |= last_trace == trace && last_site == site;
        self.has_variety |= site == 0 || last_trace == trace && last_site != site;
    }

    pub fn is_habit(&self) -> bool {
        self.has_repeat && !self.has_variety
    }
}
