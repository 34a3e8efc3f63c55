//! Asks the kernel how much memory is in use, but only when enough has happened to change that.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::{BUDGET, Budget, ledger};
use crate::allocator::{self, PAGE};

/// One part in so many of the limit is kept for what grows between two looks, and for findings.
const MARGIN: usize = 8;
/// Likewise the growth that is worth a look.
const STEP: usize = 64;
/// The most that an event is taken to touch of memory that was allocated earlier.
const EVENT_BYTES: usize = 1024;

pub struct Gauge {
    statm: File,
    /// The last reading, and the allocator's turnover then.
    resident: AtomicUsize,
    read_at: AtomicUsize,
    /// The least reading since free memory was last given back.
    tidied: AtomicUsize,
    /// The greatest of all.
    pub peak: AtomicUsize,
}

impl Gauge {
    pub fn open() -> io::Result<Self> {
        let (statm, [resident, read_at, tidied, peak]) = (File::open("/proc/self/statm")?, Default::default());
        let gauge = Self { statm, resident, read_at, tidied, peak };
        gauge.measure().map(|_| gauge).ok_or_else(|| io::ErrorKind::InvalidData.into())
    }

    /// The resident pages that are of no file and are not shared, which `/proc/PID/status` calls `RssAnon`.
    fn measure(&self) -> Option<usize> {
        let mut line = [0; 128];
        let length = self.statm.read_at(&mut line, 0).ok()?;
        let mut pages = str::from_utf8(&line[..length]).ok()?.split(' ').skip(1).map(|it| it.parse::<usize>().ok());
        let resident = pages.next()??.saturating_sub(pages.next()??) * PAGE;
        self.peak.fetch_max(resident, Relaxed);
        Some(resident)
    }

    pub fn read(&self) -> usize {
        self.read_at.store(allocator::turnover(0), Relaxed);
        let resident = self.measure().unwrap_or_else(|| self.resident.load(Relaxed));
        self.resident.store(resident, Relaxed);
        self.tidied.fetch_min(resident, Relaxed);
        resident
    }

    /// Reads it once free memory has gone back to the system.
    pub fn tidy(&self) -> usize {
        allocator::give_back();
        let resident = self.read();
        self.tidied.store(resident, Relaxed);
        resident
    }
}

impl Budget {
    fn step(&self) -> usize {
        self.limit / STEP
    }

    /// It is at most a step out of date. So many bytes may have been `touched` without the allocator.
    fn resident(&self, touched: usize) -> usize {
        let gauge = &self.gauge;
        if allocator::turnover(touched).wrapping_sub(gauge.read_at.load(Relaxed)) < self.step() {
            return gauge.resident.load(Relaxed);
        }
        self.look()
    }

    pub(super) fn look(&self) -> usize {
        let mut resident = self.gauge.read();
        if resident > self.limit / 4 && resident >= self.gauge.tidied.load(Relaxed) + self.step() {
            resident = self.gauge.tidy();
        }
        if self.gauge.peak.load(Relaxed) > self.limit {
            ledger::note_excess(self);
        }
        resident
    }

    fn spare(&self, resident: usize) -> isize {
        (self.limit - self.limit / MARGIN) as isize - resident as isize
    }
}

/// Catches a peak that no holder would see. It neither allocates nor waits, so the allocator may call it.
#[cold]
pub fn sample() {
    BUDGET.get().map(|budget| budget.gauge.measure());
}

/// How many bytes are left for the holders, or are lacking.
pub fn spare() -> isize {
    BUDGET.get().map_or(isize::MAX, |budget| budget.spare(budget.resident(0)))
}

/// Whether so many more bytes may be taken at once. That may use half of the margin.
pub fn has_room(bytes: usize) -> bool {
    BUDGET
        .get()
        .is_none_or(|budget| budget.spare(budget.look()) + (budget.limit / MARGIN / 2) as isize >= bytes as isize)
}

/// Whether more than that half is in use.
pub fn is_short() -> bool {
    BUDGET.get().is_some_and(|budget| budget.spare(budget.resident(0)) < -((budget.limit / MARGIN / 2) as isize))
}

/// Tells one holder when to weigh itself, which may take a walk over all that it has.
#[derive(Default)]
pub struct Meter {
    /// The least that has been in use since it last did.
    lowest: usize,
}

impl Meter {
    /// After so many more events, gives what is [`spare`] if it is time.
    #[inline]
    pub fn due(&mut self, events: usize) -> Option<isize> {
        let budget = BUDGET.get()?;
        let resident = budget.resident(events * EVENT_BYTES);
        self.lowest = self.lowest.min(resident);
        (resident > budget.limit / 4 && resident >= self.lowest + budget.step()).then(|| {
            self.lowest = resident;
            budget.spare(resident)
        })
    }
}
