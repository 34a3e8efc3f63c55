//! The stacks of records.

use abi::unwind::{Cursor, RuleCache};
use foldhash::HashMap;
use probes::bpf::{Prefix, Realm};
use symbols::{Address, Symbolizer};

use super::Reader;
use super::cast::Member;
use crate::collect::unwind::Unwinder;
use crate::{LoadedModule, Pid};

/// Few threads wait for rules at the moment of a change.
const MOST_AWAITED: usize = 16;

/// Whether each return address that was seen is in the kernel's own code for running a probe.
#[derive(Default)]
pub struct KernelFrames(HashMap<u64, bool>);

impl KernelFrames {
    fn is_of_probe(&mut self, kernel: &LoadedModule, address: u64) -> bool {
        *self.0.entry(address).or_insert_with(|| {
            let frame = Symbolizer::new(kernel.module.clone()).symbol_frame(Address(address.wrapping_sub(kernel.bias)));
            let is_plumbing =
                |name: &str| ["bpf_", "__bpf_", "__traceiter_"].iter().any(|start| name.starts_with(start));
            frame.function.is_none_or(|function| is_plumbing(&function.path))
        })
    }
}

impl Reader<'_> {
    /// Makes `frames` the stack of a record.
    pub(super) fn read_frames(&mut self, prefix: Prefix, mut words: &[u64], most: usize) {
        self.frames.clear();
        if let (Realm::Kernel, &[caller, ref rest @ ..], Some((kernel, _))) =
            (prefix.realm, words, self.session.kernel())
        {
            let own;
            (own, words) = rest.split_at(rest.iter().take_while(|&&address| (address as i64) < 0).count());
            let first = match caller {
                0 => own.iter().position(|&address| !self.kernel_frames.is_of_probe(kernel, address)),
                _ => own.iter().position(|&address| address == caller),
            };
            let alone = [caller];
            let own = first.map_or(&alone[..usize::from(caller != 0)], |first| &own[first..]);
            // The program's frames are the ones that its author knows.
            let room = most - words.len().max(usize::from(prefix.is_stuck) * most).min(most / 2);
            self.frames.extend(own.iter().take(room).map(|address| address - 1));
        }
        self.frames.extend(words);
        if let (true, Some(thread)) = (prefix.is_stuck, self.threads.get(&prefix.tid)) {
            self.frames.extend(&thread.parts[prefix.realm as usize].frames);
        }
        self.frames.truncate(most);
    }

    /// Works out the frames that the kernel had no rules for, which gives it those.
    pub(super) fn unwind(&mut self, prefix: Prefix, start: Cursor, copy: &[u64]) {
        let (session, mut frames) = (self.session, Vec::new());
        for is_last_try in [session.has_uprobes(), true] {
            let (member, rules) = (self.process_of(prefix), &session.maps.shared().rules);
            let layout = &member.process.layout;
            frames.clear();
            Unwinder { layout, layout_number: member.layout_number, rules }.finish(start, copy, &mut frames);
            if is_last_try || frames.iter().all(|&frame| layout.locate(frame).is_some()) {
                break;
            }
            // With no uprobe in its loader, nothing has told of the libraries that it has loaded since.
            self.describe(session.refresh(Pid(prefix.pid as i32), true, &[]));
        }
        let awaited = &mut self.process_of(prefix).awaited;
        awaited.truncate(MOST_AWAITED - 1);
        awaited.push_front(start.pc);
        self.thread(prefix).parts[prefix.realm as usize].frames = frames;
    }
}

impl Member {
    /// Probes learn of a new layout before the reader does, so a thread may wait for a rule that went under the last.
    pub(super) fn renew_awaited_rules(&self, rules: &RuleCache) {
        let unwinder = Unwinder { layout: &self.process.layout, layout_number: self.layout_number, rules };
        self.awaited.iter().for_each(|&pc| _ = unwinder.rule(pc));
    }
}
