//! Finds the processes of a control group, or of the whole system.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;

use foldhash::HashSet;

use super::Session;
use super::reader::Message;
use crate::mutex::lock;
use crate::{Pid, procfs};

/// A control group of version 2, with those below it.
pub struct Cgroup {
    folder: PathBuf,
}

impl Cgroup {
    /// By its folder, or by its path as `/proc/PID/cgroup` and `systemctl status` show it.
    pub fn open(path: &Path) -> Option<Self> {
        let inside = path.strip_prefix("/").unwrap_or(path);
        let mounted = ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"].map(|mount| Path::new(mount).join(inside));
        let mut folders = [path.into()].into_iter().chain(mounted);
        folders.find(|it: &PathBuf| it.join("cgroup.controllers").exists()).map(|folder| Self { folder })
    }

    /// The kernel's number for the group that has its path now.
    fn id(&self) -> Option<u64> {
        fs::metadata(&self.folder).ok().map(|folder| folder.ino())
    }

    fn members(&self) -> HashSet<Pid> {
        let (mut members, mut folders) = (HashSet::default(), vec![self.folder.clone()]);
        while let Some(folder) = folders.pop() {
            let listed = fs::read_to_string(folder.join("cgroup.procs")).unwrap_or_default();
            members.extend(listed.lines().filter_map(|pid| pid.parse().ok()).map(Pid));
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            folders.extend(entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()));
        }
        members
    }
}

impl Session {
    /// Whether processes and groups come and go with nothing to tell of it, so that [`Self::survey`] must be repeated.
    pub fn needs_surveys(&self) -> bool {
        self.cgroup.is_some()
    }

    /// A service that is restarted gets a new group with the old path.
    fn follow_path(&self) {
        let Some((cgroup, id)) = self.cgroup.as_ref().and_then(|cgroup| Some((cgroup, cgroup.id()?))) else { return };
        let known = &self.maps.shared().cgroup;
        if ![0, id].contains(&known.load(SeqCst)) {
            let reason = "the group was made again, and what happened in it at first was not seen";
            self.run.unwatched(Pid(0), &cgroup.folder, reason, "name the group above it");
        }
        known.store(id, SeqCst);
    }

    /// Starts to watch the processes that belong to the run, and leaves those that no longer do. One that has only
    /// probes in the kernel needs nothing until it raises an event.
    pub fn survey(&self) {
        self.follow_path();
        if !self.has_uprobes() {
            return;
        }
        let known: Vec<_> = lock(&self.watched).keys().copied().collect();
        let members = self.cgroup.as_ref().map_or_else(|| procfs::processes().collect(), Cgroup::members);
        for &pid in known.iter().filter(|&&pid| !members.contains(&pid) && procfs::is_running(pid)) {
            self.post.tell(Message::Leave(pid));
        }
        let is_new = |&pid: &Pid| self.find(pid).is_none();
        // A child is traced until it has the probes of its parent.
        let is_being_followed = |pid: Pid| procfs::is_traced_by_agent(pid.leader());
        let is_program = |&pid: &Pid| pid.0 > 0 && pid != Pid::own() && !procfs::is_kernel_thread(pid);
        let new =
            members.into_iter().filter(is_new).filter(|pid| is_program(pid) && !is_being_followed(*pid) && is_new(pid));
        let mut new: Vec<_> = new.collect();
        new.sort_by_key(|pid| pid.0);
        // One process's patches keep uprobes out of its files for all.
        new.iter().for_each(|&pid| _ = lock(&self.find_or_add(pid, true, &[])).scan(self));
        new.into_iter().for_each(|pid| self.post.tell(Message::Describe(self.refresh(pid, true, &[]))));
    }
}
