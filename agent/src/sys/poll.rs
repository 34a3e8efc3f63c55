//! Waiting on several descriptors.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr::{from_ref, null};
use std::time::Duration;

use super::{retry, timespec};

/// Whether one of them became readable in time.
pub fn until_readable<'a>(sources: impl IntoIterator<Item = BorrowedFd<'a>>, most: Option<Duration>) -> bool {
    let entry = |source: BorrowedFd| libc::pollfd { fd: source.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    let (mut entries, timeout) = (Vec::from_iter(sources.into_iter().map(entry)), most.map(timespec));
    let timeout = timeout.as_ref().map_or(null(), from_ref);
    // SAFETY: the pointers are valid.
    retry(|| unsafe { libc::ppoll(entries.as_mut_ptr(), entries.len() as _, timeout, null()) }).is_ok_and(|it| it > 0)
}
