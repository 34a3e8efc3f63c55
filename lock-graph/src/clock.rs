//! Sparse vector clocks, shared until they change.

use std::sync::Arc;

/// A place on a chain. Each tick of a chain happens before the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tick {
    pub chain: usize,
    pub time: u64,
}

/// The latest tick of each chain that is known to be over, in order of chain.
#[derive(Clone, Default)]
pub struct Clock(Arc<Vec<Tick>>);

impl Clock {
    pub fn ticks(&self) -> &[Tick] {
        &self.0
    }

    fn position(&self, chain: usize) -> Result<usize, usize> {
        self.0.binary_search_by_key(&chain, |tick| tick.chain)
    }

    pub fn covers(&self, tick: Tick) -> bool {
        self.position(tick.chain).is_ok_and(|index| self.0[index].time >= tick.time)
    }

    pub fn add(&mut self, tick: Tick) {
        match self.position(tick.chain) {
            Ok(index) if self.0[index].time >= tick.time => {}
            Ok(index) => Arc::make_mut(&mut self.0)[index] = tick,
            Err(index) => Arc::make_mut(&mut self.0).insert(index, tick),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if self.identity() == other.identity() {
            return;
        }
        let mut own = self.0.iter().peekable();
        let is_news = |tick: &&Tick| {
            while own.next_if(|known| known.chain < tick.chain).is_some() {}
            own.peek().is_none_or(|known| known.chain != tick.chain || known.time < tick.time)
        };
        let news: Vec<Tick> = other.0.iter().filter(is_news).copied().collect();
        news.into_iter().for_each(|tick| self.add(tick));
    }

    /// Equal for clocks that share their memory.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.ticks())
    }
}
