//! Sets the findings of a run against the entries of a baseline.

use foldhash::{HashMap, HashSet};

use super::essence::{Essence, Place};
use super::format::Entry;
use crate::report::{Caveat, count};

/// This many entries get a remark each.
const MOST_LISTED: usize = 10;

pub struct Baseline {
    name: String,
    /// By fingerprint. Those of one differ in their holders.
    allowances: HashMap<String, Vec<Allowance>>,
}

struct Allowance {
    entry: Entry,
    line: usize,
    used: Tally,
    /// The findings that it had no room for.
    excess: Tally,
}

/// Counts findings, and those at one place once.
#[derive(Default)]
pub struct Tally {
    places: HashSet<u64>,
    pub count: u64,
}

impl Tally {
    pub fn add(&mut self, place: Place) {
        self.count += u64::from(place.is_none_or(|place| self.places.insert(place)));
    }

    fn has(&self, place: Place) -> bool {
        place.is_some_and(|place| self.places.contains(&place))
    }
}

impl Baseline {
    /// An entry that is there twice, as after a merge, allows no more for that.
    pub fn new(name: &str, entries: Vec<(usize, Entry)>) -> Self {
        let mut allowances = HashMap::<_, Vec<Allowance>>::default();
        for (line, entry) in entries {
            let alike = allowances.entry(entry.fingerprint.clone()).or_default();
            match alike.iter_mut().find(|other| other.entry.holders == entry.holders) {
                Some(same) => same.entry.count = same.entry.count.max(entry.count),
                None => alike.push(Allowance { entry, line, used: Tally::default(), excess: Tally::default() }),
            }
        }
        Self { name: name.into(), allowances }
    }

    /// Whether an entry has room for a finding, which then takes it. A known error covers its own latent form.
    pub fn claim(&mut self, essence: &Essence, fingerprint: &str, place: Place) -> bool {
        let worst = essence.at_its_worst().map(|worst| worst.fingerprint());
        let fingerprints = || [fingerprint].into_iter().chain(worst.as_deref());
        if fingerprints().any(|fingerprint| self.take_room(essence, fingerprint, place)) {
            return true;
        }
        let alike = self.allowances.get_mut(fingerprint).into_iter().flatten();
        { alike }.find(|it| it.fits(essence)).into_iter().for_each(|full| full.excess.add(place));
        false
    }

    fn take_room(&mut self, essence: &Essence, fingerprint: &str, place: Place) -> bool {
        let alike = self.allowances.get_mut(fingerprint).into_iter().flatten();
        let open = alike.filter(|it| it.used.has(place) || it.fits(essence) && it.used.count < it.entry.count);
        let best = open.max_by_key(|it| (it.used.has(place), it.entry.holders == essence.holders));
        best.map(|allowance| allowance.used.add(place)).is_some()
    }

    /// The entries that this run has exceeded, and those that it has not used up.
    pub fn remarks(&self) -> Vec<Caveat> {
        let mut all = Vec::from_iter(self.allowances.values().flatten());
        all.sort_unstable_by_key(|allowance| allowance.line);
        let exceeded = all.iter().filter(|it| it.excess.count > 0).map(|it| Caveat {
            message: format!("{} allows {}, and this run had {} more", self.cite(it), it.allowed(), it.excess.count),
            help: Some("those that came last were taken for new, but it may be an earlier one that is".into()),
        });
        let mut remarks = Vec::from_iter(exceeded);
        all.retain(|it| it.used.count < it.entry.count);
        remarks.extend(all.iter().take(MOST_LISTED).map(|it| {
            let message = match it.used.count {
                0 => format!("{} was not seen", self.cite(it)),
                seen => format!("{} allows {}, and this run had {seen}", self.cite(it), it.allowed()),
            };
            Caveat { message, help: None }
        }));
        if let more @ 1.. = all.len().saturating_sub(MOST_LISTED) {
            let message =
                format!("{} of `{}` had findings that were not seen", count(more as u64, "more line"), self.name);
            remarks.push(Caveat { message, help: None });
        }
        if let Some(last) = remarks.last_mut().filter(|_| !all.is_empty()) {
            last.help =
                Some("if what was not seen has been fixed, save the baseline again, or it can come back".into());
        }
        remarks
    }

    fn cite(&self, Allowance { entry, line, .. }: &Allowance) -> String {
        let what = Vec::from_iter(entry.what.iter().map(String::as_str)).join("; ");
        format!("{}:{line}: the entry for `{}` ({what})", self.name, entry.property)
    }
}

impl Allowance {
    /// Holders that one of two builds cannot tell are no difference.
    fn fits(&self, Essence { holders, .. }: &Essence) -> bool {
        self.entry.holders.is_empty() || holders.is_empty() || self.entry.holders == *holders
    }

    fn allowed(&self) -> String {
        count(self.entry.count, "finding")
    }
}
