//! Asks the kernel for BPF objects, to learn whether it would make them. None is attached to anything, or kept.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use super::check;

const BPF_MAP_CREATE: i32 = 0;
const BPF_PROG_LOAD: i32 = 5;
const BPF_MAP_TYPE_RINGBUF: u32 = 27;
const BPF_PROG_TYPE_RAW_TRACEPOINT: u32 = 17;

pub fn make_ring_buffer() -> io::Result<()> {
    // The type, the sizes of a key and a value, and its own size.
    bpf(BPF_MAP_CREATE, &[BPF_MAP_TYPE_RINGBUF, 0, 0, abi::PAGE as u32])
}

pub fn load_tracing_program() -> io::Result<()> {
    const RETURN_ZERO: &[u64] = &[0xb7, 0x95];
    let [code, licence] = [RETURN_ZERO.as_ptr().expose_provenance(), c"Dual MIT/GPL".as_ptr().expose_provenance()];
    let [code, licence] = [code, licence].map(|address| [address as u32, (address >> 32) as u32]);
    bpf(BPF_PROG_LOAD, [[BPF_PROG_TYPE_RAW_TRACEPOINT, RETURN_ZERO.len() as u32], code, licence].as_flattened())
}

/// The kernel takes the rest of `bpf_attr` for zeros.
fn bpf(command: i32, attributes: &[u32]) -> io::Result<()> {
    // SAFETY: for these commands the kernel only reads, and returns a new descriptor.
    unsafe {
        let descriptor = check(libc::syscall(libc::SYS_bpf, command, attributes.as_ptr(), size_of_val(attributes)))?;
        drop(OwnedFd::from_raw_fd(descriptor as _));
    }
    Ok(())
}
