//! What each record of the ring comes to.

use abi::PAGE;
use abi::event::{EVENT_FRAMES, Tag};
use abi::record::{Kind, MAX_FRAMES};
use abi::unwind::Cursor;
use probes::bpf::{Prefix, Realm, Said};

use super::Reader;
use super::cast::name_in;
use crate::collect::records::Malformed;
use crate::collect::unwind::Unwinder;
use crate::mutex::lock;
use crate::{Event, Pid};

/// More than any record needs. Those that lost their record drop out.
const MOST_TEXTS: usize = 32;

impl Reader<'_> {
    pub(super) fn take(&mut self, prefix: Prefix, words: &[u64]) -> Result<(), Malformed> {
        let realm = prefix.realm as usize;
        match (Said::of(prefix).ok_or(Malformed)?, words) {
            (said, _) if self.is_unwanted(prefix, said) => self.thread(prefix).parts[realm] = Default::default(),
            (Said::Event, _) => return self.event(prefix, words),
            (Said::Hold, &[lock, caller, operation]) => {
                self.thread(prefix).parts[realm].holds.push([lock, caller, operation])
            }
            (Said::Text, _) => {
                let texts = &mut self.thread(prefix).parts[realm].texts;
                texts.drain(..texts.len().saturating_sub(MOST_TEXTS));
                texts.push(words.into());
            }
            (Said::Unwind, &[pc, sp, bp, ref pages @ ..]) => {
                self.unwind(prefix, Cursor { pc, sp, bp }, pages.get(sp as usize % PAGE / 8..).ok_or(Malformed)?);
            }
            (Said::Thread, &[pointer, first, second]) => {
                let thread = self.thread(prefix);
                (thread.pointer, thread.name) = (pointer, [first, second]);
                for (realm, id) in [Realm::User, Realm::Kernel].into_iter().zip(thread.ids) {
                    match id {
                        Some(_) => self.tell_name(prefix, realm),
                        None if (realm, prefix.realm) == (Realm::User, Realm::User) => _ = self.identify(prefix, realm),
                        None => {}
                    }
                }
            }
            (Said::Spawned, &[pointer]) => {
                let (member, id) = self.identify(prefix, Realm::User);
                let child = member.new_thread();
                member.unborn.insert(pointer, child);
                member.observer.event(&member.process, id, Event::Spawned { child });
                let serial = member.serial;
                self.collector.threading(serial, id, Event::Spawned { child });
            }
            (Said::ThreadEnded, &[pointer, held]) => return self.thread_ended(prefix, pointer, held),
            (Said::Exec, &[first, second]) => {
                self.exec(Pid(prefix.pid as i32), &name_in([first, second]));
            }
            (Said::HeldFromBefore, []) => {
                let (member, id) = self.identify(prefix, prefix.realm);
                member.observer.event(&member.process, id, Event::HeldFromBefore);
                let serial = member.serial;
                self.collector.threading(serial, id, Event::HeldFromBefore);
            }
            (said, _) => return self.lock_record(prefix, said, words),
        }
        Ok(())
    }

    /// Probes that all processes share send these until they have been told that a process is passed over.
    fn is_unwanted(&mut self, prefix: Prefix, said: Said) -> bool {
        use Said::{Dependency, DestroyLocked, Event, LongHold, LongWait, UnlockUnowned};
        matches!(said, Event | Dependency | UnlockUnowned | DestroyLocked | LongWait | LongHold)
            && self.session.run.observer.choice().is_some()
            && self.process_of(prefix).process.invocation.is_passed_over
    }

    fn event(&mut self, prefix: Prefix, words: &[u64]) -> Result<(), Malformed> {
        let tag = Tag(*words.first().ok_or(Malformed)?);
        let (words, frames) =
            words.split_at_checked(1 + usize::from(tag.is(Tag::TIMED)) + tag.values()).ok_or(Malformed)?;
        let (holds, frames) = match frames.split_first().filter(|_| tag.is(Tag::WITH_HOLDS)) {
            Some((&count, frames)) => (Some(self.take_holds(prefix, count)?), frames),
            None => (None, frames),
        };
        self.read_frames(prefix, frames, EVENT_FRAMES);
        let thread = self.thread(prefix);
        let (texts, id) =
            (std::mem::take(&mut thread.parts[prefix.realm as usize].texts), thread.ids[Realm::User as usize]);
        let id = id.unwrap_or_else(|| self.identify(prefix, Realm::User).1);
        let member = self.members.get(&Pid(prefix.pid as i32)).ok_or(Malformed)?;
        let record = member.record(id, words);
        texts.iter().try_for_each(|words| self.collector.text(&crate::collect::Record { words, ..record }))?;
        holds
            .iter()
            .for_each(|it| self.collector.holds(&crate::collect::Record { words: it.as_flattened(), ..record }));
        self.collector.event_at(&record, &self.frames)
    }

    /// Brings a record into the form that the runtime gives it.
    fn lock_record(&mut self, prefix: Prefix, said: Said, words: &[u64]) -> Result<(), Malformed> {
        self.words.clear();
        let (kind, frames) = match (said, words) {
            (Said::Dependency, &[count, ref frames @ ..]) => {
                let mut holds = self.take_holds(prefix, count)?;
                let wanted = holds.pop().ok_or(Malformed)?;
                distinct(&mut holds);
                self.words.push(holds.len() as u64 + 1);
                self.words.extend(holds.iter().chain([&wanted]).flatten());
                (Kind::Dependency, Some(frames))
            }
            (Said::UnlockUnowned | Said::DestroyLocked, &[holder, lock, caller, operation, ref frames @ ..]) => {
                let holder = self.threads.get(&(holder as u32)).and_then(|thread| thread.ids[prefix.realm as usize]);
                self.words.extend([holder.map_or(0, |id| id.0.into()), lock, caller, operation]);
                (if said == Said::UnlockUnowned { Kind::UnlockUnowned } else { Kind::DestroyLocked }, Some(frames))
            }
            (Said::LongWait | Said::LongHold, &[nanoseconds, lock, caller, operation, ref frames @ ..]) => {
                self.words.extend([nanoseconds, lock, caller, operation]);
                (if said == Said::LongWait { Kind::LongWait } else { Kind::LongHold }, Some(frames))
            }
            (Said::FileNamed, &[file]) => {
                let path = self.thread(prefix).parts[prefix.realm as usize].texts.pop().ok_or(Malformed)?;
                self.words.extend([file].into_iter().chain(path));
                (Kind::FileNamed, None)
            }
            _ => {
                self.words.extend(words);
                (plain_kind(said).ok_or(Malformed)?, None)
            }
        };
        if let Some(frames) = frames {
            self.read_frames(prefix, frames, MAX_FRAMES);
            self.words.push(self.frames.len() as u64);
            self.words.extend(&self.frames);
        }
        self.observe(prefix, prefix.realm, kind)
    }

    /// Tells the observer of the record that `words` has.
    fn observe(&mut self, prefix: Prefix, realm: Realm, kind: Kind) -> Result<(), Malformed> {
        let id = self.identify(prefix, realm).1;
        let member =
            if realm == Realm::Kernel { self.kernel.as_mut() } else { self.members.get_mut(&Pid(prefix.pid as i32)) };
        let (member, rules) = (member.ok_or(Malformed)?, &self.session.maps.shared().rules);
        let unwinder = Unwinder { layout: &member.process.layout, layout_number: member.layout_number, rules };
        let event = self.decoder.event(kind, &self.words, &unwinder)?;
        event.into_iter().for_each(|event| self.collector.threading(member.serial, id, event));
        event.into_iter().for_each(|event| member.observer.event(&member.process, id, event));
        Ok(())
    }

    /// The last ones that came. Any before them are of a record that was lost.
    fn take_holds(&mut self, prefix: Prefix, count: u64) -> Result<Vec<[u64; 3]>, Malformed> {
        let mut holds = std::mem::take(&mut self.thread(prefix).parts[prefix.realm as usize].holds);
        holds.drain(..holds.len().checked_sub(count as usize).ok_or(Malformed)?);
        Ok(holds)
    }

    fn thread_ended(&mut self, prefix: Prefix, pointer: u64, held: u64) -> Result<(), Malformed> {
        // A task is freed some time after its end, when its id may be another's.
        let Some(thread) = self.threads.get(&prefix.tid).filter(|thread| thread.pid == prefix.pid) else {
            return Ok(());
        };
        if thread.ids[Realm::User as usize].is_some() {
            let mut holds = self.take_holds(prefix, held)?;
            distinct(&mut holds);
            if self.process_of(prefix).process.invocation.is_passed_over {
                holds.clear();
            }
            self.words.clear();
            self.words.extend([pointer].iter().chain(holds.iter().flatten()));
            self.observe(prefix, Realm::User, Kind::ThreadEnded)?;
            let (member, id) = self.identify(prefix, Realm::User);
            let record = member.record(id, &[]);
            self.collector.thread_ended(&record);
        }
        self.forget_thread(prefix.tid);
        Ok(())
    }

    /// A process that the agent does not follow has begun another program.
    fn exec(&mut self, pid: Pid, name: &[u8]) {
        let session = self.session;
        self.end(&[pid], false);
        // The kernel's locks need to know nothing of processes.
        if !session.has_uprobes() && session.kernel().is_none_or(|(_, kernel)| kernel.probes.events.is_empty()) {
            return;
        }
        let description = session.refresh(pid, session.follows, name);
        let program = description.process.program.clone();
        self.describe(description);
        if session.has_uprobes() && session.find(pid).is_some_and(|watched| lock(&watched).may_have_run_unprobed()) {
            let reason = "it may have begun before its probes were in";
            session.run.unwatched(pid, program, reason, "to see its start, launch it under rvtrace");
            self.gap(pid);
        }
    }
}

fn plain_kind(said: Said) -> Option<Kind> {
    Some(match said {
        Said::LockCreated => Kind::LockCreated,
        Said::LockDestroyed => Kind::LockDestroyed,
        Said::Joined => Kind::Joined,
        Said::Forking => Kind::Forking,
        Said::Awaited => Kind::Awaited,
        Said::Arrived => Kind::Arrived,
        Said::Departed => Kind::Departed,
        _ => return None,
    })
}

/// Keeps the first hold of each lock.
fn distinct(holds: &mut Vec<[u64; 3]>) {
    let mut seen = foldhash::HashSet::default();
    holds.retain(|&[lock, _, operation]| seen.insert((lock, abi::call::Operation((operation >> 32) as u32).kind())));
}
