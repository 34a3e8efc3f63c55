//! Bounds what one reaction does in a storm of violations.

use std::time::{Duration, Instant};

use language::reaction::Reaction;

const PERIOD: Duration = Duration::from_secs(60);
const MOST_IN_PERIOD: u64 = 20;
/// In a whole run, since each may be as large as the process.
const MOST_CORES: u64 = 3;

pub struct Ration {
    most: u64,
    /// When the count starts again, if ever.
    renewal: Option<Instant>,
    used: u64,
    /// Whether it costs so little that it goes on beyond its ration, and only its reports end.
    is_cheap: bool,
    pub left_out: u64,
    pub untold: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Told,
    Untold,
    LeftOut,
}

impl Ration {
    pub fn of(reaction: &Reaction) -> Self {
        let (most, renewal) = match reaction {
            Reaction::DumpCore => (MOST_CORES, None),
            _ => (MOST_IN_PERIOD, Some(Instant::now() + PERIOD)),
        };
        let is_cheap = matches!(reaction, Reaction::Stop | Reaction::Signal(_));
        Self { most, renewal, used: 0, is_cheap, left_out: 0, untold: 0 }
    }

    pub fn take(&mut self) -> Share {
        self.take_at(Instant::now())
    }

    fn take_at(&mut self, now: Instant) -> Share {
        if self.renewal.is_some_and(|renewal| now >= renewal) {
            (self.renewal, self.used) = (Some(now + PERIOD), 0);
        }
        let (count, share) = match self.used < self.most {
            true => (&mut self.used, Share::Told),
            false if self.is_cheap => (&mut self.untold, Share::Untold),
            false => (&mut self.left_out, Share::LeftOut),
        };
        *count += 1;
        share
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signals_are_told_again_after_a_minute_but_cores_never_come_back() {
        let (mut stops, mut cores) = (Ration::of(&Reaction::Stop), Ration::of(&Reaction::DumpCore));
        let (now, later) = (Instant::now(), Instant::now() + 2 * PERIOD);
        (0..25).for_each(|_| _ = (stops.take_at(now), cores.take_at(now)));
        assert_eq!((stops.untold, stops.left_out, cores.left_out), (5, 0, 22));
        assert_eq!((stops.take_at(later), cores.take_at(later)), (Share::Told, Share::LeftOut));
    }
}
