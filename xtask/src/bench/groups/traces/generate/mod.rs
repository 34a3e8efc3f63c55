//! Seeded traces. In each, the last event and no other is a violation.

mod first_order;

use std::fmt::{self, Display};
use std::io::{BufWriter, Write};

use anyhow::Result;
use fastrand::Rng;
use tempfile::NamedTempFile;

use crate::bench::Bench;
pub use first_order::Shape;

const ITERATORS_OF_A_MAP: usize = 8;

/// What a trace is of.
#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    /// Tasks ask for resources. No resource is asked for twice, so slices start and finish all the time.
    Lifecycle,
    /// A new iterator has the address of an earlier one of its map, so the number of slices stays the same.
    Iterator,
    /// No address is used twice, so no slice ever finishes.
    FreshIterator,
    /// Events with no values.
    Connection,
    /// An event every millisecond.
    Replies,
    /// Files are opened, read and closed.
    Files,
    /// Its own shape says how many values are live.
    FirstOrder(Shape),
    /// Units boot, an event every millisecond. They send only while another boot is far away, but for the last time.
    Boots,
    /// A write of up to 4,096 bytes every millisecond.
    Writes,
    /// Tasks take up to 16 locks, and release them in the opposite order.
    Locks,
    /// The same, but they release none in the first half.
    DeepLocks,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    JsonLines,
}

/// The file is removed when this is dropped.
pub struct Trace {
    pub file: NamedTempFile,
    pub events: u64,
}

struct Writer<'f> {
    out: BufWriter<&'f NamedTempFile>,
    format: Format,
    events: u64,
    /// The violation is planted once there are this many.
    wanted: u64,
    random: Rng,
}

/// A name. One in four is long, as paths and keys are.
#[derive(Clone, Copy)]
struct Id(&'static str, &'static str, usize);

impl Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self(short, long, number) = *self;
        write!(out, "{}{number}", if number % 4 == 0 { long } else { short })
    }
}

struct Address(usize);

impl Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:#x}", 0x55d0_c8a4_1000 + 48 * self.0)
    }
}

impl Workload {
    /// About `events` events, of `live` slices at a time.
    pub fn generate(self, bench: &Bench, format: Format, events: u64, live: usize) -> Result<Trace> {
        let file = NamedTempFile::new_in(&bench.scratch)?;
        let mut writer =
            Writer { out: BufWriter::new(&file), format, events: 0, wanted: events, random: Rng::with_seed(1) };
        match self {
            Self::Lifecycle => writer.lifecycle(live),
            Self::Iterator | Self::FreshIterator => writer.iterators(live, self == Self::FreshIterator),
            Self::Connection => writer.connection(),
            Self::Replies => writer.replies(),
            Self::FirstOrder(shape) => writer.first_order(shape),
            Self::Files => writer.files(live),
            Self::Boots => writer.boots(live),
            Self::Writes => writer.writes(live),
            Self::Locks | Self::DeepLocks => writer.locks(live, self == Self::DeepLocks),
        }?;
        writer.out.flush()?;
        let events = writer.events;
        drop(writer);
        Ok(Trace { file, events })
    }
}

impl Writer<'_> {
    fn event(&mut self, name: &str, arguments: &[&dyn Display]) -> Result<()> {
        self.events += 1;
        if self.format == Format::Csv {
            write!(self.out, "{name}")?;
            arguments.iter().try_for_each(|argument| write!(self.out, ",{argument}"))?;
            return Ok(writeln!(self.out)?);
        }
        let arguments: Vec<_> = arguments.iter().map(|argument| format!("\"{argument}\"")).collect();
        Ok(writeln!(self.out, r#"{{"event":"{name}","args":[{}]}}"#, arguments.join(","))?)
    }

    fn goes_on(&self) -> bool {
        self.events < self.wanted
    }

    fn percent(&mut self, chance: u8) -> bool {
        self.random.u8(..100) < chance
    }

    fn lifecycle(&mut self, live: usize) -> Result<()> {
        let mut resources = 0..;
        let mut request = |writer: &mut Self| -> Result<_> {
            let task = Id("t", "worker-pool-", writer.random.usize(..200));
            let resource = Id("r", "orders/row/", resources.next().unwrap_or_default());
            writer.event("request", &[&task, &resource])?;
            Ok((task, resource, false))
        };
        let mut claims = (0..live).map(|_| request(self)).collect::<Result<Vec<_>>>()?;
        while self.goes_on() {
            let claim @ &mut (task, resource, is_granted) = &mut claims[self.random.usize(..live)];
            let name = match is_granted {
                false if self.percent(80) => "grant",
                false => "deny",
                true if self.percent(30) => "rescind",
                true => "cancel",
            };
            self.event(name, &[&task, &resource])?;
            *claim = if matches!(name, "deny" | "cancel") { request(self)? } else { (task, resource, true) };
        }
        for (task, resource, is_granted) in &claims {
            self.event(if *is_granted { "cancel" } else { "deny" }, &[task, resource])?;
        }
        self.event("grant", &[&claims[0].0, &claims[0].1])
    }

    fn iterators(&mut self, live: usize, is_fresh: bool) -> Result<()> {
        let maps = live.div_ceil(ITERATORS_OF_A_MAP);
        let map = |slot: usize| Id("m", "sessions_by_user_", slot % maps);
        // The address of each iterator, and how often its map had changed when it was made.
        let mut iterators: Vec<_> = (0..live).map(|address| (address, 0)).collect();
        let mut changes = vec![0_u32; maps];
        (0..live).try_for_each(|slot| self.event("create", &[&map(slot), &Address(slot)]))?;
        while self.goes_on() {
            let slot = self.random.usize(..live);
            let (address, made_at) = iterators[slot];
            if self.percent(3) {
                changes[slot % maps] += 1;
                self.event("update", &[&map(slot)])?;
            } else if made_at == changes[slot % maps] {
                self.event("use", &[&Address(address)])?;
            } else {
                iterators[slot] = (if is_fresh { self.events as usize } else { address }, changes[slot % maps]);
                self.event("create", &[&map(slot), &Address(iterators[slot].0)])?;
            }
        }
        self.event("update", &[&map(0)])?;
        self.event("use", &[&Address(iterators[0].0)])
    }

    fn locks(&mut self, live: usize, is_deep: bool) -> Result<()> {
        let (task, lock) = (|number| Id("t", "worker-pool-", number), |number| Id("l", "accounts/lock/", number));
        (0..live).try_for_each(|number| self.event("idle", &[&task(number)]))?;
        let mut held = vec![Vec::new(); live];
        while self.events < self.wanted >> u8::from(is_deep) {
            let (number, new) = (self.random.usize(..live), self.random.usize(..1000));
            if is_deep || held[number].is_empty() || held[number].len() < 16 && self.percent(50) {
                held[number].push(new);
                self.event("lock", &[&task(number), &lock(new)])?;
            } else if let Some(last) = held[number].pop() {
                self.event("unlock", &[&task(number), &lock(last)])?;
            }
        }
        for (number, own) in held.iter().enumerate() {
            own.iter().rev().try_for_each(|&last| self.event("unlock", &[&task(number), &lock(last)]))?;
        }
        self.event("unlock", &[&task(0), &lock(0)])
    }

    fn connection(&mut self) -> Result<()> {
        writeln!(self.out, "event")?;
        while self.goes_on() {
            self.event("connect", &[])?;
            (0..self.random.u8(..8)).try_for_each(|_| self.event("send", &[]))?;
            self.event("disconnect", &[])?;
        }
        self.event("send", &[])
    }

    fn replies(&mut self) -> Result<()> {
        writeln!(self.out, "event,time")?;
        let exchange = |writer: &mut Self, delay: usize| {
            ["request"].into_iter().chain(std::iter::repeat_n("idle", delay - 1)).chain(["reply"]).try_for_each(
                |name| {
                    let milliseconds = writer.events;
                    writer.event(name, &[&format_args!("{}.{:03}", milliseconds / 1000, milliseconds % 1000)])
                },
            )
        };
        while self.goes_on() {
            let longest = if self.percent(90) { 4 } else { 50 };
            let delay = self.random.usize(1..=longest);
            exchange(self, delay)?;
        }
        exchange(self, 51)
    }

    fn boots(&mut self, live: usize) -> Result<()> {
        writeln!(self.out, "event,time,unit")?;
        // All units take each step before any takes the next, so a step lasts `live` milliseconds.
        let step = |writer: &mut Self, name: &str, units: usize| {
            (0..units).try_for_each(|unit| {
                let time = format!("{}.{:03}", writer.events / 1000, writer.events % 1000);
                writer.event(name, &[&time, &Id("u", "spacecraft/unit/", unit)])
            })
        };
        while self.goes_on() {
            let boots = ["boot_start", "boot_end"].repeat(self.random.usize(1..4));
            boots.into_iter().chain(["downlink"; 3]).try_for_each(|name| step(self, name, live))?;
        }
        ["boot_start", "boot_end", "downlink", "boot_start", "boot_end"]
            .into_iter()
            .try_for_each(|name| step(self, name, 1))
    }

    fn writes(&mut self, live: usize) -> Result<()> {
        writeln!(self.out, "event,time,file,n")?;
        let write = |writer: &mut Self, bytes: u64| {
            let (time, file) = (writer.events, Id("f", "/var/log/app.", writer.random.usize(..live)));
            writer.event("wrote", &[&format_args!("{}.{:03}", time / 1000, time % 1000), &file, &bytes])
        };
        while self.goes_on() {
            let bytes = self.random.u64(1..=4096);
            write(self, bytes)?;
        }
        write(self, 1 << 50)
    }

    fn files(&mut self, live: usize) -> Result<()> {
        writeln!(self.out, "event,file")?;
        let file = |number| Id("f", "/var/log/app.", number);
        let mut is_open = vec![false; live];
        while self.goes_on() {
            let number = self.random.usize(..live);
            let name = match is_open[number] {
                false => "open",
                true if self.percent(60) => "read",
                true => "close",
            };
            is_open[number] = name != "close";
            self.event(name, &[&file(number)])?;
        }
        ["open", "close", "read"].iter().try_for_each(|name| self.event(name, &[&file(live)]))
    }
}
