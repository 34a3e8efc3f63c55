//! Forgets old accesses. That can hide a race but cannot make one, since the order of threads stays.

use super::Races;
use super::site::{Site, Summary};

/// What the allocator adds to the three or four blocks of a site.
const OVERHEAD: usize = 64;

impl<T: Clone> Races<T> {
    /// For each site, its rule and about how much memory it has, if each detail has so many bytes on the heap.
    pub fn footprints(&self, of_detail: usize) -> impl Iterator<Item = (usize, usize)> {
        self.slices.iter().flat_map(move |(slice, sides)| {
            // The table is half empty when it has just grown.
            let of_slice = slice.len() + 2 * size_of::<(Box<[u8]>, [Vec<Site<T>>; 2])>() + OVERHEAD;
            let of_summary = move |it: &Summary<T>| size_of_val(it) + size_of_val(&*it.guards) + of_detail;
            sides.iter().flatten().map(move |site| {
                (site.rule, of_slice + size_of_val(site) + site.summaries.iter().map(of_summary).sum::<usize>())
            })
        })
    }

    /// Keeps only the latest quarter of what a rule remembers.
    pub fn shed(&mut self, rule: usize) {
        let sites = self.slices.values().flatten().flatten().filter(|site| site.rule == rule);
        let mut times = Vec::from_iter(sites.flat_map(|site| &site.summaries).map(|summary| summary.time));
        let Some(last) = times.len().checked_sub(1) else { return };
        let oldest = *times.select_nth_unstable(last - last / 4).1;
        for site in self.slices.values_mut().flatten().flatten().filter(|site| site.rule == rule) {
            site.summaries.retain(|summary| summary.time >= oldest);
            site.summaries.shrink_to_fit();
        }
        self.sweep();
        self.slices.shrink_to_fit();
    }
}
