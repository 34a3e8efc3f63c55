//! What aya lacks: uprobes with semaphores, and links that have many (Linux 6.6). A link of one takes a tenth of a second
//! to close, and the C library's locks alone need a hundred.

use std::ffi::CString;
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use aya_obj::generated::bpf_attach_type::{BPF_PERF_EVENT, BPF_TRACE_UPROBE_MULTI};
use aya_obj::generated::{BPF_F_SLEEPABLE, bpf_attr, bpf_cmd, bpf_func_info, bpf_insn, bpf_prog_type, perf_event_attr};

use super::check;

/// Each list has one number for each uprobe.
#[derive(Default)]
pub struct Uprobes {
    /// In the file.
    pub offsets: Vec<u64>,
    /// Likewise, or 0.
    pub semaphores: Vec<u64>,
    pub cookies: Vec<u64>,
}

/// Runs a command that makes a descriptor. The pointers that `fill` sets must be valid.
fn create(command: bpf_cmd, fill: impl FnOnce(&mut bpf_attr)) -> io::Result<OwnedFd> {
    // SAFETY: zeros are valid for it, the callers below keep what it points at, and the descriptor is new.
    unsafe {
        let mut attributes: bpf_attr = zeroed();
        fill(&mut attributes);
        let descriptor =
            check(libc::syscall(libc::SYS_bpf, command as u32, &raw mut attributes, size_of::<bpf_attr>()))?;
        Ok(OwnedFd::from_raw_fd(descriptor as _))
    }
}

fn address<T>(values: &[T]) -> u64 {
    if values.is_empty() { 0 } else { values.as_ptr().expose_provenance() as u64 }
}

pub fn load_types(btf: &[u8]) -> io::Result<OwnedFd> {
    create(bpf_cmd::BPF_BTF_LOAD, |all| {
        // SAFETY: all members are numbers.
        let own = unsafe { &mut all.__bindgen_anon_7 };
        (own.btf, own.btf_size) = (address(btf), btf.len() as u32);
    })
}

/// Loads a program for [`link`]. The verifier explains itself in `log`, unless that is empty.
pub fn load(
    instructions: &[bpf_insn],
    license: &std::ffi::CStr,
    types: Option<(BorrowedFd, &[bpf_func_info])>,
    log: &mut [u8],
) -> io::Result<OwnedFd> {
    create(bpf_cmd::BPF_PROG_LOAD, |all| {
        // SAFETY: all members are numbers.
        let own = unsafe { &mut all.__bindgen_anon_3 };
        (own.prog_type, own.prog_flags) = (bpf_prog_type::BPF_PROG_TYPE_KPROBE as u32, BPF_F_SLEEPABLE);
        (own.expected_attach_type, own.license) = (BPF_TRACE_UPROBE_MULTI as u32, address(license.to_bytes_with_nul()));
        (own.insns, own.insn_cnt) = (address(instructions), instructions.len() as u32);
        own.prog_name.iter_mut().zip(probes::bpf::PROGRAM_NAME.bytes()).for_each(|(to, byte)| *to = byte as _);
        if !log.is_empty() {
            (own.log_buf, own.log_size, own.log_level) =
                (log.as_mut_ptr().expose_provenance() as u64, log.len() as u32, 1);
        }
        if let Some((types, functions)) = types {
            (own.prog_btf_fd, own.func_info_rec_size) = (types.as_raw_fd() as u32, size_of::<bpf_func_info>() as u32);
            (own.func_info, own.func_info_cnt) = (address(functions), functions.len() as u32);
        }
    })
}

/// A `pid` of 0 stands for all processes.
pub fn link(program: BorrowedFd, file: &Path, uprobes: &Uprobes, pid: u32) -> io::Result<OwnedFd> {
    let path = CString::new(file.as_os_str().as_bytes())?;
    create(bpf_cmd::BPF_LINK_CREATE, |all| {
        // SAFETY: all members are numbers.
        let own = unsafe { &mut all.link_create };
        (own.__bindgen_anon_1.prog_fd, own.attach_type) = (program.as_raw_fd() as u32, BPF_TRACE_UPROBE_MULTI as u32);
        // SAFETY: likewise.
        let own = unsafe { &mut own.__bindgen_anon_3.uprobe_multi };
        (own.path, own.cnt, own.pid) = (address(path.as_bytes_with_nul()), uprobes.offsets.len() as u32, pid);
        [own.offsets, own.ref_ctr_offsets, own.cookies] =
            [&uprobes.offsets, &uprobes.semaphores, &uprobes.cookies].map(|numbers| address(numbers));
    })
}

/// Links one of the uprobes, for a program that aya has loaded. A `pid` of 0 stands for all processes.
pub fn link_one(program: BorrowedFd, file: &Path, uprobes: &Uprobes, index: usize, pid: u32) -> io::Result<OwnedFd> {
    const CLOSE_ON_EXEC: u64 = 8;
    let source = std::fs::read_to_string("/sys/bus/event_source/devices/uprobe/type")?;
    let (source, path) = (source.trim().parse().map_err(io::Error::other)?, CString::new(file.as_os_str().as_bytes())?);
    // The program runs on every processor, whichever the event names.
    let (pid, processor) = if pid == 0 { (-1, 0) } else { (pid as i32, -1) };
    // SAFETY: zeros are valid for it, the path outlives the call, and the descriptor is new.
    let event = unsafe {
        let mut event: perf_event_attr = zeroed();
        (event.type_, event.size) = (source, size_of::<perf_event_attr>() as u32);
        event.config = uprobes.semaphores[index] << 32;
        event.__bindgen_anon_3.uprobe_path = address(path.as_bytes_with_nul());
        event.__bindgen_anon_4.probe_offset = uprobes.offsets[index];
        let opened = libc::syscall(libc::SYS_perf_event_open, &raw const event, pid, processor, -1, CLOSE_ON_EXEC);
        OwnedFd::from_raw_fd(check(opened)? as _)
    };
    create(bpf_cmd::BPF_LINK_CREATE, |all| {
        // SAFETY: all members are numbers.
        let own = unsafe { &mut all.link_create };
        (own.__bindgen_anon_1.prog_fd, own.attach_type) = (program.as_raw_fd() as u32, BPF_PERF_EVENT as u32);
        own.__bindgen_anon_2.target_fd = event.as_raw_fd() as u32;
        own.__bindgen_anon_3.perf_event.bpf_cookie = uprobes.cookies[index];
    })
}

/// Whether links of many exist, and see all threads of a process, which at first they did not. An error if this user may
/// load no program that traces. It attaches nothing.
pub fn has_sound_links() -> io::Result<bool> {
    let instruction = |code| bpf_insn { code, _bitfield_align_1: [], _bitfield_1: Default::default(), off: 0, imm: 0 };
    let returns_zero = [0xb7, 0x95].map(instruction);
    let program = load(&returns_zero, c"GPL", None, &mut [])?;
    let one = Uprobes { offsets: vec![0], ..Uprobes::default() };
    let error = |pid| link(std::os::fd::AsFd::as_fd(&program), Path::new("/"), &one, pid).err()?.raw_os_error();
    // The mended kernels are those that refuse a negative pid before they look at the file.
    Ok(error(0) == Some(libc::EBADF) && error(u32::MAX) == Some(libc::EINVAL))
}
