//! Explains `unlock_unowned`, `destroy_locked` and `exit_locked`.

use super::{NamedLock, Process, list, representatives};
use crate::locks::LockProperty;
use crate::report::call_site::CallSite;
use crate::report::finding::{Finding, Scene, Stack};
use crate::report::repeats::{fingerprint, fingerprint_of_set};
use crate::report::{LockRef, Showing, Taken, ThreadRef};

#[derive(Clone, Copy, Hash)]
pub(super) enum Misuse {
    Unlock,
    Destroy,
}

impl Process<'_> {
    pub(super) fn misuse(
        &mut self,
        misuse: Misuse,
        thread: &ThreadRef,
        lock: &LockRef,
        stack: &[u64],
        holder: Option<&(ThreadRef, u64)>,
    ) -> Showing {
        let (lock, stack) = (self.lock_at(lock, stack), self.stack(stack));
        let key = fingerprint((misuse, CallSite::of(&stack), lock.class()));
        let (property, event, verb, fault, help) = match misuse {
            Misuse::Unlock => (
                LockProperty::UnlockUnowned,
                "release",
                "unlocks",
                "is unlocked by a thread that does not hold it",
                match holder {
                    Some(_) => "unlock it in the thread that took it; to signal another thread, use a semaphore",
                    None => "look for a path that unlocks it twice, or without having taken it",
                },
            ),
            Misuse::Destroy => (
                LockProperty::DestroyLocked,
                "destroy",
                "destroys",
                "is destroyed while it is held",
                "unlock it first, and wait until no other thread can use it",
            ),
        };
        let mut finding = Finding::of_locks(property, format!("{lock} {fault}"));
        finding.bindings.insert("l".into(), lock.value());
        finding.notes.extend(self.origin(&lock));
        finding.help = Some(help.into());
        let step = lock.step(event, thread, format!("{verb} {lock}"), stack);
        finding.witness.extend(holder.map(|(holder, site)| Scene {
            heading: format!("{holder} holds {lock}"),
            steps: vec![lock.acquisition(holder, "takes", false, self.stack(&[*site]))],
        }));
        finding.witness.push(Scene { heading: format!("{thread} {verb} {lock}"), steps: vec![step] });
        Showing { key, is_first: self.reported.insert(key), finding }
    }

    pub(super) fn exit_locked(&mut self, thread: &ThreadRef, held: &[Taken]) -> Showing {
        let held: Vec<_> = held
            .iter()
            .map(|taken| (self.lock_at(&taken.lock, &[taken.site]), self.stack(&[taken.site]), taken))
            .collect();
        let place = |(lock, stack, _): &(NamedLock, Stack, &Taken)| fingerprint((CallSite::of(stack), lock.class()));
        let key = fingerprint(("exit", fingerprint_of_set(held.iter().map(place))));
        let message = format!("{thread} ends while it holds {}", list(held.iter().map(|(lock, ..)| lock)));
        let mut finding = Finding::of_locks(LockProperty::ExitLocked, message);
        finding.bindings.extend(held.first().map(|(lock, ..)| ("l".into(), lock.value())));
        finding.help = Some("unlock on every path out of the thread, or the next thread to ask waits for ever".into());
        for (lock, stack, taken) in representatives(held, place) {
            finding.notes.extend(self.origin(&lock));
            let steps = vec![lock.acquisition(thread, "takes", taken.shared, stack)];
            finding.witness.push(Scene { heading: format!("{thread} never unlocks {lock}"), steps });
        }
        Showing { key, is_first: self.reported.insert(key), finding }
    }
}
