//! Which symbols of a kind follow which on one value, and the roles that this shows.

use foldhash::HashMap;

use super::kind::Role;

/// The last symbol of a value, and the last other one before that.
#[derive(Clone, Copy)]
pub struct Trail {
    last: usize,
    earlier: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Counts {
    pub events: u64,
    /// How often it was the first that a process did with a value.
    firsts: u64,
    /// By symbol, how often that came next.
    pub next: Vec<u64>,
}

#[derive(Clone, Default)]
pub struct Succession {
    /// By symbol.
    counts: Vec<Counts>,
    /// How often a run of the second symbol came between the other two. `None` is the start of the process.
    runs: HashMap<(Option<usize>, usize, usize), u64>,
}

/// One way to understand the counts.
pub struct Reading {
    pub roles: Vec<Role>,
    /// Without the symbol that was passed over, if there is one.
    pub counts: Vec<Counts>,
}

/// Stands before the first symbol of a value whose past is unknown.
const UNKNOWN: usize = usize::MAX;

impl Succession {
    fn own(&mut self, symbol: usize) -> &mut Counts {
        self.counts.resize_with(self.counts.len().max(symbol + 1), Counts::default);
        &mut self.counts[symbol]
    }

    pub fn begin(&mut self, symbol: usize, is_whole: bool) -> Trail {
        self.own(symbol).events += 1;
        self.own(symbol).firsts += u64::from(is_whole);
        Trail { last: symbol, earlier: (!is_whole).then_some(UNKNOWN) }
    }

    #[inline]
    pub fn step(&mut self, trail: &mut Trail, symbol: usize) {
        self.own(symbol).events += 1;
        let next = &mut self.counts[trail.last].next;
        next.resize(next.len().max(symbol + 1), 0);
        next[symbol] += 1;
        if symbol != trail.last {
            *self.runs.entry((trail.earlier, trail.last, symbol)).or_default() += 1;
            *trail = Trail { last: symbol, earlier: Some(trail.last) };
        }
    }

    /// One symbol may keep no order with the others, as when a library shows objects of its own, whose ends go unseen.
    /// It is passed over if that reveals an end, or if fewer objects then begin while they are live.
    pub fn reading(&self, symbols: usize) -> Reading {
        let mut counts = self.counts.clone();
        counts.resize(symbols, Counts::default());
        counts.iter_mut().for_each(|own| own.next.resize(symbols, 0));
        let plain = Reading { roles: roles(&counts, &counts, |own| own.firsts > 0), counts };
        let is_better = |(stray, other): &(usize, Reading)| {
            let is_tidier = other.roles[*stray] == Role::Aside && other.restarts() < plain.restarts();
            other.has_end() && (!plain.has_end() || is_tidier)
        };
        let strays = (0..symbols).filter(|&symbol| plain.may_stray(symbol));
        let others = strays.map(|stray| (stray, self.without(stray, &plain.counts))).filter(is_better);
        let best = others.min_by_key(|(stray, other)| (other.restarts(), plain.counts[*stray].events));
        best.map_or(plain, |(_, other)| other)
    }

    fn without(&self, stray: usize, all: &[Counts]) -> Reading {
        let mut direct = all.to_vec();
        direct[stray] = Counts { next: vec![0; all.len()], ..Counts::default() };
        direct.iter_mut().for_each(|own| own.next[stray] = 0);
        let mut counts = direct.clone();
        let runs = self.runs.iter().filter(|&(&(from, via, _), _)| via == stray && from != Some(UNKNOWN));
        for (&(from, _, to), &times) in runs.clone() {
            match from {
                Some(from) => counts[from].next[to] += times,
                None => counts[to].firsts += times,
            }
        }
        let mut found = roles(&counts, &direct, |own| own.firsts > 0);
        if !found.contains(&Role::Ends) {
            // If the stray's own objects had each value first, what begins the others was never a first.
            found = roles(&counts, &direct, |_| true);
        }
        let mut roles = found;
        // If nothing else has begun an object that is used after it, then it gives objects too.
        let gives = |&(from, _, to): &(Option<usize>, usize, usize)| {
            from.is_none_or(|from| roles[from] == Role::Ends) && roles[to] != Role::Begins
        };
        roles[stray] = if runs.map(|(run, _)| run).any(gives) { Role::Uses } else { Role::Aside };
        Reading { roles, counts }
    }
}

impl Reading {
    fn has_end(&self) -> bool {
        self.roles.contains(&Role::Ends)
    }

    /// It must be seen where no object is. One that always comes first, and is always followed, is a plain beginning.
    fn may_stray(&self, symbol: usize) -> bool {
        let Counts { events, firsts, ref next } = self.counts[symbol];
        firsts > 0 && (firsts < events || next.iter().sum::<u64>() < events)
    }

    /// How often an object began with no end of the one before.
    fn restarts(&self) -> u64 {
        let live = self.counts.iter().zip(&self.roles).filter(|(_, role)| **role != Role::Ends);
        let next = live.flat_map(|(own, _)| own.next.iter().zip(&self.roles));
        next.filter(|(_, role)| **role == Role::Begins).map(|(times, _)| times).sum()
    }
}

/// What ends an object is followed only by what begins one, which mostly comes first or after such an end.
/// `direct` has only the symbols that followed with nothing between.
fn roles(counts: &[Counts], direct: &[Counts], may_begin: fn(&Counts) -> bool) -> Vec<Role> {
    let all = || 0..counts.len();
    let mut begins = Vec::from_iter(counts.iter().map(may_begin));
    loop {
        let ends = |symbol: usize| {
            let Counts { events, firsts, next } = &counts[symbol];
            let is_ever_last = next.iter().sum::<u64>() < *events;
            let may_follow = |to: usize| direct[symbol].next[to] == 0 || begins[to] && to != symbol;
            is_ever_last && 2 * firsts < *events && all().all(may_follow)
        };
        let ends = Vec::from_iter(all().map(ends));
        let fresh =
            |to: usize| counts[to].firsts + all().filter(|&it| ends[it]).map(|it| counts[it].next[to]).sum::<u64>();
        let fewer = Vec::from_iter(all().map(|to| begins[to] && 2 * fresh(to) > counts[to].events));
        if fewer == begins {
            let role = |symbol: usize| match (begins[symbol], ends[symbol]) {
                (true, _) => Role::Begins,
                (_, true) => Role::Ends,
                _ => Role::Uses,
            };
            return all().map(role).collect();
        }
        begins = fewer;
    }
}
