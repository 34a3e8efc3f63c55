//! Finds room for the long jumps that short ones lead to, where a window has only two to four bytes.
//!
//! Nothing runs in a window after its first five bytes, so an island lies in the rest of a window nearby. If there is
//! none with room, some instructions are moved for that purpose alone.

use std::collections::BTreeMap;
use std::ops::Range;

use iced_x86::Code;

use super::windows::{JUMP_BYTES, SHORT_JUMP_BYTES, Windows};
use crate::Text;
use crate::x86_64::listing::{is_call, is_padding};

/// The address of each island, by that of its short window.
pub type Islands = BTreeMap<u64, u64>;

/// Where a short jump at an address can lead.
pub fn short_reach(from: u64) -> Range<u64> {
    (from + SHORT_JUMP_BYTES).saturating_sub(128)..from + SHORT_JUMP_BYTES + 128
}

impl Windows<'_> {
    /// Comes after all windows for sites have been chosen.
    pub fn find_islands(&mut self, text: &dyn Text) -> Islands {
        let mut islands = Islands::from_iter(self.island_after_cancellation(text));
        let is_short =
            |addresses: &Range<u64>| (SHORT_JUMP_BYTES..JUMP_BYTES).contains(&(addresses.end - addresses.start));
        let short: Vec<_> = self.chosen.iter().map(|window| self.addresses(window)).filter(is_short).collect();
        for Range { start, .. } in short {
            let reach = short_reach(start);
            let island = self.spare_room(&reach, &islands).or_else(|| self.make_room(&reach, |_| true));
            islands.extend(island.map(|island| (start, island)));
        }
        islands
    }

    /// The `ret` after musl's cancellation point has one byte, and what is on either side must stay. So its short jump
    /// takes the next byte, as it is, for its distance. That leads back among the moves before the `syscall`.
    fn island_after_cancellation(&mut self, text: &dyn Text) -> Option<(u64, u64)> {
        let listing = &self.landings.listing;
        let is_cramped = |window: &&Range<usize>| {
            self.addresses(window).count() == 1 && listing.cancellation_at(window.start.wrapping_sub(1)).is_some()
        };
        let after = self.chosen.iter().find(is_cramped)?.start;
        let (start, call) = (listing.instructions[after].ip(), after - 1);
        let island = (start + SHORT_JUMP_BYTES).checked_add_signed((*text.bytes_from(start).get(1)? as i8).into())?;
        let first = listing.index_of(island.checked_sub(JUMP_BYTES)?)?;
        let has_room = island + JUMP_BYTES <= listing.instructions[call].ip() && self.may_write(island, JUMP_BYTES);
        let host = has_room.then(|| self.window_from(first, call - 1, JUMP_BYTES))??;
        (host.start == first && self.jumps_into(&host).next().is_none()).then_some(())?;
        self.chosen.retain(|absorbed| !host.contains(&absorbed.start));
        self.chosen.push(host);
        Some((start, island))
    }

    fn spare_room(&self, reach: &Range<u64>, islands: &Islands) -> Option<u64> {
        let hosts = self.chosen.iter().filter(|host| self.jumps_into(host).next().is_none());
        let places = hosts.map(|host| self.addresses(host)).flat_map(|Range { start, end }| {
            (start + JUMP_BYTES..=end.saturating_sub(JUMP_BYTES)).step_by(JUMP_BYTES as usize)
        });
        let mut places = places.filter(|&place| self.may_write(place, JUMP_BYTES));
        places.find(|place| reach.contains(place) && !islands.values().any(|taken| taken == place))
    }

    /// Moves instructions whose addresses `is_free` accepts, and returns the island among them.
    pub fn make_room(&mut self, reach: &Range<u64>, is_free: impl Fn(Range<u64>) -> bool) -> Option<u64> {
        let instructions = &self.landings.listing.instructions;
        let first = instructions.partition_point(|instruction| instruction.ip() + JUMP_BYTES < reach.start);
        let starts = (first..instructions.len()).take_while(|&start| instructions[start].ip() + JUMP_BYTES < reach.end);
        let is_quiet = |index: usize| {
            !self.is_moved(index) && !is_call(&instructions[index]) && instructions[index].code() != Code::Syscall
        };
        let hosts = starts.filter_map(|start| self.window_from(start, start, 2 * JUMP_BYTES));
        let hosts = hosts.filter(|host| host.clone().all(is_quiet) && self.jumps_into(host).next().is_none());
        let hosts = hosts.filter(|host| is_free(self.addresses(host)));
        let hosts = hosts.filter(|host| self.may_write(self.addresses(host).start + JUMP_BYTES, JUMP_BYTES));
        let host = hosts.min_by_key(|host| !is_padding(&instructions[host.start]))?;
        let island = instructions[host.start].ip() + JUMP_BYTES;
        self.chosen.push(host);
        Some(island)
    }
}
