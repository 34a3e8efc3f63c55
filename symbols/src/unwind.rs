//! Reduces x86-64 call frame information to the few rules that a stack walk needs.

use gimli::{CfaRule, Reader, RegisterRule, UnwindContext, UnwindExpression, UnwindSection, X86_64};

use crate::call_frames::{CallFrames, Fde, Slice};
use crate::{Address, Module};

/// `mov rax, 15; syscall` and `mov eax, 15; syscall`.
const SIGRETURN: [&[u8]; 2] = [b"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", b"\xb8\x0f\0\0\0\x0f\x05"];

/// `rsp + 8 + ((rip & 15) >= N ? 8 : 0)`, before and after its `N`, which the linker writes for the procedure linkage
/// table. `N` is where an entry has pushed its number.
const PLT_EXPRESSION: [&[u8]; 2] = [b"\x77\x08\x80\x00\x3f\x1a", b"\x2a\x33\x24\x22"];

/// How to find a frame's caller. The canonical frame address (CFA) is the caller's `rsp`, and the return address
/// lies just below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnwindRule {
    /// The CFA is `rsp + cfa_offset`.
    FromSp {
        /// See above.
        cfa_offset: i32,
        /// Where the caller's `rbp` is, from the CFA; `None` if it is still in the register.
        saved_bp: Option<i16>,
    },
    /// The CFA is `rbp + cfa_offset`.
    FromBp {
        /// See above.
        cfa_offset: i32,
        /// As in `FromSp`.
        saved_bp: Option<i16>,
    },
    /// gcc has realigned the stack: the CFA is stored at `rbp + cfa_slot`, and the caller's `rbp` at `rbp`.
    Realigned {
        /// See above.
        cfa_slot: i32,
    },
    /// A signal handler returns here, and the interrupted registers are on the stack.
    Signal,
    /// There is no caller.
    Outermost,
}

impl Module {
    /// The rule for a frame that is at `address`; `None` if there is none, or it is of another form.
    pub fn unwind_rule(&self, address: Address) -> Option<UnwindRule> {
        // A walk asks about the byte before each return address. musl describes its trampoline nowhere.
        if self.starts_sigreturn(address) || self.starts_sigreturn(Address(address.0.wrapping_add(1))) {
            return Some(UnwindRule::Signal);
        }
        match self.eh_frame_entry(address) {
            Some((frames, fde)) => rule(&frames, &fde, address),
            None => match self.debug_frame_entry(address) {
                Some((frames, fde)) => rule(&frames, &fde, address),
                None => self.rule_by_epilogue(address),
            },
        }
    }

    pub(crate) fn starts_sigreturn(&self, address: Address) -> bool {
        let code = self.bytes_from(address);
        SIGRETURN.iter().any(|trampoline| code.starts_with(trampoline))
    }
}

fn rule<'a, S: UnwindSection<Slice<'a>>>(frames: &CallFrames<S>, fde: &Fde<'a>, at: Address) -> Option<UnwindRule> {
    if fde.is_signal_trampoline() {
        return Some(UnwindRule::Signal);
    }
    let mut context = UnwindContext::new();
    let row = fde.unwind_info_for_address(&frames.section, &frames.bases, &mut context, at.0).ok()?;
    match row.register(X86_64::RA) {
        None | Some(RegisterRule::Undefined) => return Some(UnwindRule::Outermost),
        Some(RegisterRule::Offset(-8)) => {}
        Some(_) => return None,
    }
    let bytes_of = |expression: UnwindExpression<usize>| Some(expression.get(&frames.section).ok()?.0);
    let (register, offset) = match *row.cfa() {
        CfaRule::RegisterAndOffset { register, offset } => (register, offset),
        CfaRule::Expression(cfa) if let Some(pushed) = pushed_in_plt(bytes_of(cfa)?.slice()) => {
            (X86_64::RSP, if at.0 % 16 >= pushed { 16 } else { 8 })
        }
        CfaRule::Expression(cfa) => {
            let RegisterRule::Expression(saved_bp) = row.register(X86_64::RBP)? else { return None };
            return realigned(bytes_of(cfa)?, bytes_of(saved_bp)?);
        }
    };
    let cfa_offset = offset.try_into().ok()?;
    let saved_bp = match row.register(X86_64::RBP) {
        None | Some(RegisterRule::SameValue | RegisterRule::Undefined) => None,
        Some(RegisterRule::Offset(offset)) => Some(offset.try_into().ok()?),
        Some(_) => return None,
    };
    match register {
        X86_64::RSP => Some(UnwindRule::FromSp { cfa_offset, saved_bp }),
        X86_64::RBP => Some(UnwindRule::FromBp { cfa_offset, saved_bp }),
        _ => None,
    }
}

fn pushed_in_plt(cfa: &[u8]) -> Option<u64> {
    let &[literal] = cfa.strip_prefix(PLT_EXPRESSION[0])?.strip_suffix(PLT_EXPRESSION[1])? else { return None };
    literal.checked_sub(gimli::DW_OP_lit0.0).filter(|&offset| offset < 16).map(u64::from)
}

fn realigned(mut cfa: Slice<'_>, saved_bp: Slice<'_>) -> Option<UnwindRule> {
    let from_bp = cfa.read_u8().ok()? == gimli::DW_OP_breg6.0;
    let cfa_slot = cfa.read_sleb128().ok()?.try_into().ok()?;
    let matches = from_bp && cfa.slice() == [gimli::DW_OP_deref.0] && saved_bp.slice() == [gimli::DW_OP_breg6.0, 0];
    matches.then_some(UnwindRule::Realigned { cfa_slot })
}
