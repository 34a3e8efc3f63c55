//! The thread that reads the ring, and hands all that it says to the observer.

mod cast;
mod frames;
mod post;
mod records;

use std::os::fd::AsFd;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

use cast::{FIRST_THREAD, Member, Thread};
use foldhash::HashMap;
use frames::KernelFrames;
use post::Mailbox;
pub use post::{Message, Post, post};
use probes::bpf::{Prefix, RING_BYTES};

use super::Session;
use super::maps::Ring;
use crate::collect::collector::Collector;
use crate::collect::records::Decoder;
use crate::sys::poll;
use crate::{Elapsed, Event, Pid, sharing};

/// How long an event or the end of a process may go unnoticed.
const TICK: Duration = Duration::from_millis(50);
const TICKS_OF_SWEEP: u64 = 40;
/// How much is read before anything else has its turn.
const PASS_BYTES: usize = 1 << 20;

struct Reader<'a> {
    session: &'a Session,
    collector: Collector<'a>,
    decoder: Decoder,
    members: HashMap<Pid, Member>,
    /// The kernel's locks are the same for all processes, so they are those of one more.
    kernel: Option<Member>,
    /// By tid.
    threads: HashMap<u32, Thread>,
    kernel_frames: KernelFrames,
    /// How many lost records the observer has been told of as a gap, and how many as a number.
    lost: (u64, u64),
    /// Those of each kind that the observer has been told of. They are counted for the run, and not for each process.
    acquisitions: Vec<u64>,
    /// Whether there has been a record since it last slept.
    is_busy: bool,
    /// Room for one record's frames, and for the words that the decoder takes.
    frames: Vec<u64>,
    words: Vec<u64>,
}

pub fn words_of(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word))
}

/// Returns at [`Message::Finish`].
pub fn serve(session: &Session, mut ring: Ring, mailbox: &Mailbox) {
    let shared = session.maps.shared();
    let (mut reader, mut last_tick, mut ticks) = (Reader::new(session), Instant::now(), 0_u64);
    let mut progress = crate::Progress::default();
    loop {
        // What is learnt before a pass can be acted on after it, when all earlier records are in.
        let (letter, is_tick, now) = (mailbox.take(), last_tick.elapsed() >= TICK, session.run.outlet.now());
        let is_last = matches!(letter, Some((Message::Finish, _)));
        let ended = if is_tick || is_last { reader.ended() } else { Vec::new() };
        let has_all = reader.read(&mut ring, letter.is_some() || !ended.is_empty());
        if has_all {
            reader.allow_for_loss(shared.lost.load(SeqCst));
        }
        reader.collector.hand_in(if has_all { now } else { Elapsed(0) });
        reader.end(&ended, true);
        if is_tick || is_last {
            reader.members_mut().for_each(|member| member.observer.caught_up(&member.process));
            if session.run.observer.follows_progress() {
                session.run.observer.progress(progress.advance_to(reader.progress()));
            }
            session.keep_to_budget();
            (last_tick, ticks) = (Instant::now(), ticks + 1);
            if session.pid_namespace.is_some() && !session.follows && ticks.is_multiple_of(TICKS_OF_SWEEP) {
                reader.sweep_strays();
            }
        }
        match letter {
            Some((Message::Finish, _receipt)) => return reader.finish(),
            Some((message, _receipt)) => reader.act_on(message),
            None if has_all => {
                // Waking takes an interrupt, so while records keep coming the reader comes by itself.
                shared.alarm.store(if std::mem::take(&mut reader.is_busy) { RING_BYTES / 16 } else { 0 }, SeqCst);
                poll::until_readable([ring.as_fd(), mailbox.bell()], Some(TICK.saturating_sub(last_tick.elapsed())));
                shared.alarm.store(u64::MAX, Relaxed);
            }
            None => {}
        }
    }
}

impl<'a> Reader<'a> {
    fn new(session: &'a Session) -> Self {
        let (collector, decoder) =
            (Collector::new(&session.run, &session.maps.shared().mislaid), Decoder::new(session.plan().lock_kinds()));
        let (members, kernel, threads, kernel_frames, lost, acquisitions, is_busy, frames, words) = Default::default();
        Self {
            session,
            collector,
            decoder,
            members,
            kernel,
            threads,
            kernel_frames,
            lost,
            acquisitions,
            is_busy,
            frames,
            words,
        }
    }

    /// Returns whether it has read all that was there when it began, as it does if it `must`.
    fn read(&mut self, ring: &mut Ring, must: bool) -> bool {
        let (mut left, mut record) = (if must { RING_BYTES as usize } else { PASS_BYTES }, Vec::new());
        while left > 0 {
            record.clear();
            ring.next().inspect(|item| record.extend(words_of(item)));
            let Some((&prefix, words)) = record.split_first_chunk() else {
                // A record that is still being written hides those after it.
                if must && poll::until_readable([ring.as_fd()], Some(Duration::ZERO)) {
                    std::thread::yield_now();
                    continue;
                }
                return true;
            };
            let prefix = Prefix::decode(prefix);
            self.is_busy = true;
            self.allow_for_loss(prefix.lost);
            if self.take(prefix, words).is_err() {
                self.session.maps.shared().lost.fetch_add(1, SeqCst);
            }
            left = left.saturating_sub(8 * (1 + record.len()));
        }
        must
    }

    /// Nothing says whose records were lost.
    fn allow_for_loss(&mut self, count: u64) {
        if count > self.lost.0 {
            self.collector.gap(count - std::mem::replace(&mut self.lost.0, count));
            self.members_mut().for_each(|member| member.observer.event(&member.process, FIRST_THREAD, Event::Gap));
        }
    }

    fn tell<'e>(&mut self, pid: Pid, events: impl IntoIterator<Item = Event<'e>>) {
        if let Some(member) = self.members.get_mut(&pid) {
            events.into_iter().for_each(|event| member.observer.event(&member.process, FIRST_THREAD, event));
        }
    }

    fn act_on(&mut self, message: Message) {
        match message {
            Message::Nothing | Message::Finish => {}
            Message::Describe(description) => self.describe(description),
            Message::Forked { description, ticket, known_as } => {
                let child = description.process.pid;
                self.describe(description);
                self.tell(child, [Event::Forked { ticket, child, known_as }]);
            }
            Message::Remapped(pid, maps) => self.tell(pid, sharing::events(&maps)),
            Message::End(pid) => self.end(&[pid], true),
            Message::Gap(pid) => self.gap(pid),
            Message::Leave(pid) => {
                self.gap(pid);
                self.end(&[pid], true);
            }
        }
        self.collector.hand_in(Elapsed(0));
    }
}
