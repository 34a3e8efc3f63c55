//! Loads programs into the kernel, and attaches them.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use aya::programs::perf_event::{
    BreakpointConfig, PerfBreakpointLength, PerfBreakpointType, PerfEventConfig, PerfEventScope, SamplePolicy,
};
use aya::programs::{Program, ProgramError};
use aya::{Ebpf, EbpfLoader};
use probes::bpf::PROGRAM_NAME;

use super::EbpfError;
use super::error::cause_of;
use super::uprobes::Tie;
use crate::Tid;
use crate::sys::bpf::{self, Uprobes};

const LOG_BYTES: usize = 1 << 20;

/// Keeps probes in place until it is dropped, which takes the kernel some time.
pub type Link = Box<dyn Send + Sync>;

/// A program for uprobes, which is loaded for each kind of link when that is first needed.
pub struct UprobeProgram {
    elf: Vec<u8>,
    for_many: Option<OwnedFd>,
    for_one: Option<OwnedFd>,
}

pub struct Loader {
    has_links_of_many: bool,
    /// Making either reads all of the kernel's types, so it is put off.
    aya: Option<EbpfLoader<'static>>,
    types: Option<aya::Btf>,
}

impl Loader {
    pub fn new() -> Result<Self, EbpfError> {
        Ok(Self { has_links_of_many: bpf::has_sound_links().map_err(EbpfError::Refused)?, aya: None, types: None })
    }

    /// Whether closing a link takes its uprobes out together.
    pub fn has_links_of_many(&self) -> bool {
        self.has_links_of_many
    }

    /// `name` is that of the function, for a program at its return.
    fn load(&mut self, elf: &[u8], name: &str) -> Result<Ebpf, EbpfError> {
        let loader = self.aya.get_or_insert_with(EbpfLoader::new);
        let mut object = loader.load(elf).map_err(|error| EbpfError::Rejected(cause_of(&error)))?;
        let loaded = match program_of(&mut object) {
            Program::UProbe(program) => program.load(),
            Program::KProbe(program) => program.load(),
            Program::PerfEvent(program) => program.load(),
            Program::RawTracePoint(program) => program.load(),
            Program::FExit(program) => {
                let types = self.types.take().map_or_else(aya::Btf::from_sys_fs, Ok);
                program.load(name, self.types.insert(types.map_err(|error| EbpfError::Rejected(cause_of(&error)))?))
            }
            _ => Err(ProgramError::UnexpectedProgramType),
        };
        loaded.map(|()| object).map_err(|error| match error {
            ProgramError::LoadError { io_error, verifier_log } => {
                EbpfError::rejected(io_error, &verifier_log.to_string())
            }
            other => EbpfError::Rejected(cause_of(&other)),
        })
    }

    /// Adds links, also if it then fails.
    pub fn attach(
        &mut self,
        program: &mut UprobeProgram,
        file: &Path,
        uprobes: &Uprobes,
        tie: Tie,
        links: &mut Vec<Link>,
    ) -> Result<(), EbpfError> {
        let mut keep =
            |link: io::Result<OwnedFd>| link.map(|link| links.push(Box::new(link))).map_err(EbpfError::unattached);
        if self.has_links_of_many && !matches!(tie, Tie::Thread(_)) {
            let loaded = program.for_many.take().map_or_else(|| Self::for_many(&program.elf), Ok)?;
            return keep(bpf::link(OwnedFd::as_fd(program.for_many.insert(loaded)), file, uprobes, tie.id()));
        }
        let loaded = program.for_one.take().map_or_else(|| self.for_one(&program.elf), Ok)?;
        let loaded = OwnedFd::as_fd(program.for_one.insert(loaded));
        (0..uprobes.offsets.len()).try_for_each(|index| keep(bpf::link_one(loaded, file, uprobes, index, tie.id())))
    }

    fn for_one(&mut self, elf: &[u8]) -> Result<OwnedFd, EbpfError> {
        let mut object = self.load(elf, "")?;
        let program = program_of(&mut object).fd().map_err(EbpfError::unattached)?;
        program.as_fd().try_clone_to_owned().map_err(EbpfError::unattached)
    }

    fn for_many(elf: &[u8]) -> Result<OwnedFd, EbpfError> {
        let rejected = |error: &dyn ToString| EbpfError::Rejected(error.to_string());
        let mut object = aya_obj::Object::parse(elf).map_err(|error| rejected(&error))?;
        let sections = object.functions.keys().map(|&(section, _)| section).collect();
        object.relocate_calls(&sections).map_err(|error| rejected(&error))?;
        let program = &object.programs[PROGRAM_NAME];
        let (function, types) = (&object.functions[&program.function_key()], object.btf.as_ref());
        let types =
            bpf::load_types(&types.map(|types| types.to_bytes()).unwrap_or_default()).map_err(|it| rejected(&it))?;
        let types = Some((types.as_fd(), &function.func_info.func_info[..]));
        let load = |log: &mut [u8]| bpf::load(&function.instructions, &program.license, types, log);
        load(&mut []).map_err(|error| {
            let mut log = vec![0; LOG_BYTES];
            let _ = load(&mut log);
            EbpfError::rejected(
                error,
                &String::from_utf8_lossy(log.split(|&byte| byte == 0).next().unwrap_or_default()),
            )
        })
    }

    /// Attaches a program to the kernel's functions or tracepoints, and gives the index of each that refuses it.
    pub fn in_kernel(&mut self, elf: &[u8], names: &[&str]) -> Result<(Link, Vec<(usize, EbpfError)>), EbpfError> {
        let mut object = self.load(elf, names[0])?;
        let mut attach = |name| match program_of(&mut object) {
            Program::KProbe(program) => program.attach(name, 0).map(drop),
            Program::FExit(program) => program.attach().map(drop),
            Program::RawTracePoint(program) => program.attach(name).map(drop),
            _ => Err(ProgramError::UnexpectedProgramType),
        };
        let refusals = names
            .iter()
            .enumerate()
            .filter_map(|(index, name)| Some((index, EbpfError::unattached(attach(name).err()?))));
        let refusals = refusals.collect();
        Ok((Box::new(object), refusals))
    }

    /// Watches a variable in some threads, and in all that they start.
    pub fn watch(
        &mut self,
        elf: &[u8],
        address: u64,
        bytes: u8,
        reads: bool,
        threads: &[Tid],
    ) -> Result<Link, EbpfError> {
        use PerfBreakpointLength::{Len1, Len2, Len4, Len8};
        let mut object = self.load(elf, "")?;
        let Program::PerfEvent(program) = program_of(&mut object) else { unreachable!("it is a watchpoint's") };
        let r#type = if reads { PerfBreakpointType::ReadWrite } else { PerfBreakpointType::Write };
        let length = [Len1, Len2, Len4, Len8][bytes.ilog2() as usize];
        for &tid in threads {
            let config = PerfEventConfig::Breakpoint(BreakpointConfig::Data { r#type, address, length });
            let scope = PerfEventScope::OneProcess { pid: tid.0 as u32, cpu: None };
            match program.attach(config, scope, SamplePolicy::Period(1), true) {
                Err(error) if !crate::procfs::is_ending(tid) => return Err(EbpfError::unattached(error)),
                _ => {}
            }
        }
        Ok(Box::new(object))
    }
}

impl UprobeProgram {
    pub fn new(elf: Vec<u8>) -> Self {
        Self { elf, for_many: None, for_one: None }
    }
}

fn program_of(object: &mut Ebpf) -> &mut Program {
    object.program_mut(PROGRAM_NAME).expect("each file has one program")
}
