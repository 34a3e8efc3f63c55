//! Works out which of rvtrace's own system calls a seccomp filter lets through.

use crate::own_calls::{OwnCall, OwnCalls};

const AUDIT_ARCH_X86_64: u32 = 0xc000_003e;
const ALLOW: u32 = 0x7fff;
const LOG: u32 = 0x7ffc;

const LOAD: u16 = 0x20;
const AND: u16 = 0x54;
const JUMP: u16 = 0x05;
const IF_EQUAL: u16 = 0x15;
const IF_GREATER: u16 = 0x25;
const IF_AT_LEAST: u16 = 0x35;
const IF_ANY_BIT: u16 = 0x45;
const RETURN: u16 = 0x06;
const CLASS: u16 = 7;

/// The kernel takes no longer filter.
pub const MOST_INSTRUCTIONS: usize = 4096;
/// A filter that has more ways than these for one call is taken to forbid it.
const MOST_FORKS: usize = 32;
const MOST_STEPS: usize = 16 * MOST_INSTRUCTIONS;

/// A `struct sock_filter`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Instruction {
    code: u16,
    if_true: u8,
    if_false: u8,
    operand: u32,
}

/// What is known of the filters of a process, in a word that can be changed at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filters(pub u64);

impl Filters {
    /// Strict mode, which also forbids the instruction by which the vDSO reads the clock.
    pub const STRICT: Self = Self(OwnCalls::ALL.0 | 1 << Self::STRICT_BIT);
    const STRICT_BIT: usize = OwnCall::ALL.len();
    const COUNT_SHIFT: usize = Self::STRICT_BIT + 1;

    /// So many, which together forbid these calls.
    pub fn new(count: u32, forbidden: OwnCalls) -> Self {
        Self(u64::from(count) << Self::COUNT_SHIFT | forbidden.0)
    }

    /// With some more.
    pub fn and(self, more: Self) -> Self {
        let count = self.count().wrapping_add(more.count());
        Self(Self::new(count, OwnCalls::default()).0 | (self.0 | more.0) & Self::STRICT.0)
    }

    /// How many there are.
    pub fn count(self) -> u32 {
        (self.0 >> Self::COUNT_SHIFT) as u32
    }

    /// The calls that any of them forbids.
    #[inline(always)]
    pub fn forbidden(self) -> OwnCalls {
        OwnCalls(self.0 & OwnCalls::ALL.0)
    }

    /// Whether they include [`Self::STRICT`].
    #[inline(always)]
    pub fn is_strict(self) -> bool {
        self.0 >> Self::STRICT_BIT & 1 != 0
    }
}

// The kernel has room for fewer filters than these bits can count.
const _: () = assert!(Filters::COUNT_SHIFT + 16 <= u64::BITS as usize);

/// The calls that a filter may fail, trap or kill for.
pub fn forbidden_by(filter: &[Instruction]) -> OwnCalls {
    OwnCalls::such_that(|call| follow_every_way(filter, call).is_none())
}

/// `None` unless each ends by allowing the call. An accumulator of `None` depends on an argument that varies.
fn follow_every_way(filter: &[Instruction], call: OwnCall) -> Option<()> {
    let (mut forks, mut open) = ([(0_u16, None); MOST_FORKS], 0_usize);
    let (mut index, mut value) = (0, None::<u32>);
    for _ in 0..MOST_STEPS {
        let Instruction { code, if_true, if_false, operand } = *filter.get(index)?;
        index += 1;
        match code {
            RETURN if matches!(operand >> 16, ALLOW | LOG) => {
                let Some(last) = open.checked_sub(1) else { return Some(()) };
                let &(fork, value_there) = forks.get(last)?;
                (open, index, value) = (last, fork.into(), value_there);
            }
            _ if code & CLASS == RETURN => return None,
            LOAD => value = field(call, operand),
            AND => value = value.map(|value| value & operand).or((operand == 0).then_some(0)),
            JUMP => index += operand as usize,
            _ if code & CLASS == JUMP => {
                let holds = value.and_then(|value| compare(code, value, operand));
                if holds.is_none() {
                    *forks.get_mut(open)? = ((index + usize::from(if_false)) as u16, value);
                    open += 1;
                }
                index += usize::from(if holds == Some(false) { if_false } else { if_true });
            }
            _ => value = None,
        }
    }
    None
}

/// The word of `struct seccomp_data` at an offset.
fn field(call: OwnCall, offset: u32) -> Option<u32> {
    match offset {
        0 => Some(call.number()),
        4 => Some(AUDIT_ARCH_X86_64),
        _ => {
            let argument = (*call.arguments().get(offset.checked_sub(16)? as usize / 8)?)?;
            Some((argument >> (offset % 8 * 8)) as u32)
        }
    }
}

fn compare(code: u16, value: u32, operand: u32) -> Option<bool> {
    match code {
        IF_EQUAL => Some(value == operand),
        IF_GREATER => Some(value > operand),
        IF_AT_LEAST => Some(value >= operand),
        IF_ANY_BIT => Some(value & operand != 0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KILL: u32 = 0x8000_0000;
    const FAIL: u32 = 0x5_0001;

    fn forbidden<const N: usize>(filter: [(u16, u8, u8, u32); N]) -> OwnCalls {
        forbidden_by(&filter.map(|(code, if_true, if_false, operand)| Instruction { code, if_true, if_false, operand }))
    }

    #[test]
    fn a_call_is_forbidden_if_arguments_that_it_may_have_are() {
        let filter = [
            (LOAD, 0, 0, 4),
            (IF_EQUAL, 0, 10, AUDIT_ARCH_X86_64),
            (LOAD, 0, 0, 0),
            (IF_EQUAL, 8, 0, OwnCall::CreateArena.number()),
            (IF_EQUAL, 8, 0, OwnCall::MapRings.number()),
            // Executable memory, and the closing of descriptor 7.
            (IF_EQUAL, 0, 2, OwnCall::MapData.number()),
            (LOAD, 0, 0, 32),
            (IF_ANY_BIT, 4, 3, 4),
            (IF_EQUAL, 0, 2, OwnCall::CloseArena.number()),
            (LOAD, 0, 0, 16),
            (IF_EQUAL, 1, 0, 7),
            (RETURN, 0, 0, ALLOW << 16),
            (RETURN, 0, 0, KILL),
            (RETURN, 0, 0, FAIL),
        ];
        use OwnCall::*;
        assert_eq!(forbidden(filter), OwnCalls::of(&[CreateArena, MapRings, MapRuntime, MapCode, CloseArena]));
    }

    #[test]
    fn a_filter_that_runs_off_its_end_or_computes_its_verdict_forbids_all() {
        assert_eq!(
            [forbidden([(JUMP, 0, 0, u32::MAX)]), forbidden([(RETURN | 0x10, 0, 0, ALLOW << 16)])],
            [OwnCalls::ALL; 2]
        );
    }
}
