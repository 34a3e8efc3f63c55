//! The kernel's symbols, as `/proc/kallsyms` lists them.

use std::ops::Range;
use std::{fs, io};

use abi::PAGE;
use symbols::{Address, Listed, Module};

use super::Kernel;
use crate::LoadedModule;

const PATH: &str = "/proc/kallsyms";
/// The kernel and its modules are in the last 2 GiB. Below are only the offsets of per-processor variables.
const LOWEST: u64 = 0xffff_ffff_8000_0000;
/// Padding and trampolines, which have no source of their own.
const GENERATED: [&str; 3] = ["__pfx_", "__cfi_", "__SCT__"];

pub struct Symbol<'a> {
    pub name: &'a str,
    /// The loadable module that has it.
    pub owner: Option<&'a str>,
    /// Less the bias. It ends where the next symbol starts.
    pub extent: Range<u64>,
    pub is_code: bool,
}

pub struct Symbols<'a> {
    /// In order of address.
    pub all: Vec<Symbol<'a>>,
    /// Where the kernel's code starts, which changes at each boot. `None` if this user is shown zeros; then the
    /// addresses are made up, and keep only the order.
    pub bias: Option<u64>,
}

pub fn read() -> io::Result<String> {
    fs::read_to_string(PATH).map_err(|error| io::Error::new(error.kind(), format!("cannot read {PATH}: {error}")))
}

impl<'a> Symbols<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut all: Vec<_> = text.lines().filter_map(Symbol::parse).collect();
        let bias = all.iter().find(|it| it.name == "_stext").map(|it| it.extent.start).filter(|&it| it >= LOWEST);
        match bias {
            Some(bias) => {
                all.retain_mut(|it| it.extent.start.checked_sub(bias).map(|at| it.extent.start = at).is_some())
            }
            None => (0..).zip(&mut all).for_each(|(index, symbol)| symbol.extent.start = index),
        }
        all.sort_by_key(|symbol| symbol.extent.start);
        let mut next: Option<(u64, Option<&str>)> = None;
        for aliases in all.chunk_by_mut(|left, right| left.extent.start == right.extent.start).rev() {
            let (start, owner) = (aliases[0].extent.start, aliases[0].owner);
            let page_end = (start + 1).next_multiple_of(PAGE as u64);
            let end = next.map_or(page_end, |(next, its)| if its == owner { next } else { next.min(page_end) });
            aliases.iter_mut().for_each(|symbol| symbol.extent.end = end);
            next = Some((start, owner));
        }
        Self { all, bias }
    }

    /// Where one of the kernel's own is.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        self.all.iter().find(|symbol| symbol.name == name).map(|symbol| symbol.extent.start)
    }

    /// Tells these symbols from others in two halves: the kernel's own, which are the same at each boot, and its modules'.
    pub fn identity(&self) -> [[u8; 4]; 2] {
        let mut sums = [(); 2].map(|()| crc32fast::Hasher::new());
        for symbol in &self.all {
            let sum = &mut sums[usize::from(symbol.owner.is_some())];
            sum.update(symbol.name.as_bytes());
            sum.update(&symbol.extent.start.to_le_bytes());
        }
        sums.map(|sum| sum.finalize().to_le_bytes())
    }

    pub fn module(&self) -> io::Result<Module> {
        let listed = self.all.iter().map(|Symbol { name, extent, is_code, .. }| Listed {
            name,
            address: Address(extent.start),
            size: extent.end - extent.start,
            is_code: *is_code,
        });
        Module::of_symbols(Kernel::PATH.as_ref(), self.identity().as_flattened(), listed).map_err(io::Error::other)
    }

    /// If the addresses are made up, none lies in it.
    pub fn loaded(&self) -> io::Result<LoadedModule> {
        let range = self.bias.map_or(LOWEST..LOWEST, |bias| bias..u64::MAX);
        Ok(LoadedModule { module: self.module()?.into(), bias: range.start, range })
    }
}

impl<'a> Symbol<'a> {
    /// A line is like `ffffffffc0a01000 t name\t[module]`.
    fn parse(line: &'a str) -> Option<Self> {
        let (address, rest) = line.split_at_checked(16)?;
        let (letter, rest) = rest.split_at_checked(3)?;
        let (name, owner) = match rest.strip_suffix(']').and_then(|rest| rest.split_once("\t[")) {
            // These come and go with every tracer, rvtrace included.
            Some((_, owner)) if owner == "bpf" || owner.starts_with("__builtin__") => return None,
            Some((name, owner)) => (name, Some(owner)),
            None => (rest, None),
        };
        let (start, is_code) =
            (u64::from_str_radix(address, 16).ok()?, matches!(letter, " t " | " T " | " w " | " W "));
        let is_written = !GENERATED.iter().any(|prefix| name.starts_with(prefix));
        is_written.then_some(Self { name, owner, extent: start..start, is_code })
    }
}
