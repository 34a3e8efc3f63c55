//! Walking a stack by rules. The runtime walks as far as the rules that it has been given reach; the agent goes on
//! from there in a copy of the stack, and hands out the rules that it needed.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// An address inside the instruction that made a call or was interrupted.
    pub pc: u64,
    /// The stack pointer.
    pub sp: u64,
    /// The frame pointer.
    pub bp: u64,
}

/// How to get from a frame to its caller's. The canonical frame address (CFA) is the caller's `sp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The CFA is at this offset from `sp`, and `bp` is saved at that offset from the CFA, unless it is 0.
    FromSp(i32, i16),
    /// Likewise, from `bp`.
    FromBp(i32, i16),
    /// The CFA is stored at this offset from `bp`, in a frame that realigns the stack.
    Realigned(i32),
    /// The frame is the kernel's `ucontext_t`.
    Signal,
    /// There is no caller.
    Outermost,
    /// There is no way to find the caller.
    Unknown,
}

impl Rule {
    /// The caller's frame, by `read`ing words of the stack.
    #[inline]
    pub fn step(self, frame: Cursor, mut read: impl FnMut(u64) -> Option<u64>) -> Option<Cursor> {
        let at = |base: u64, offset: i32| base.wrapping_add_signed(offset.into());
        let (cfa, bp_slot) = match self {
            Self::FromSp(offset, bp) | Self::FromBp(offset, bp) => {
                let cfa = at(if matches!(self, Self::FromSp(..)) { frame.sp } else { frame.bp }, offset);
                (cfa, (bp != 0).then(|| at(cfa, bp.into())))
            }
            Self::Realigned(slot) => (read(at(frame.bp, slot))?, Some(frame.bp)),
            Self::Signal => {
                let [pc, sp, bp] = SIGNAL_FRAME;
                let mut register = |offset| read(at(frame.sp, offset));
                return Some(Cursor { bp: register(bp)?, sp: register(sp)?, pc: register(pc)? });
            }
            Self::Outermost | Self::Unknown => return None,
        };
        if cfa <= frame.sp {
            return None;
        }
        let pc = read(cfa.wrapping_sub(8))?.checked_sub(1)?;
        Some(Cursor { pc, sp: cfa, bp: bp_slot.map_or(Some(frame.bp), read)? })
    }

    /// The kind in the low byte, then from bit 16 the offset of `bp`, and from bit 32 the other.
    pub fn encode(self) -> u64 {
        let (kind, offset, bp) = match self {
            Self::FromSp(offset, bp) => (1, offset, bp),
            Self::FromBp(offset, bp) => (2, offset, bp),
            Self::Realigned(slot) => (3, slot, 0),
            Self::Signal => (4, 0, 0),
            Self::Outermost => (5, 0, 0),
            Self::Unknown => (6, 0, 0),
        };
        kind | u64::from(bp as u16) << 16 | u64::from(offset as u32) << 32
    }

    #[inline]
    fn decode(word: u64) -> Self {
        let (offset, bp) = ((word >> 32) as i32, (word >> 16) as i16);
        match word as u8 {
            1 => Self::FromSp(offset, bp),
            2 => Self::FromBp(offset, bp),
            3 => Self::Realigned(offset),
            4 => Self::Signal,
            5 => Self::Outermost,
            _ => Self::Unknown,
        }
    }
}

/// Where a `ucontext_t` has the `pc`, `sp` and `bp`.
pub const SIGNAL_FRAME: [i32; 3] = [168, 160, 120];
/// How many bits of a key pick its set in a [`RuleCache`].
pub const SET_BITS: u32 = 12;
/// How many entries a set has.
pub const WAYS: usize = 4;

/// Rules by address. An entry is `[key ^ rule, rule]`, so a reader that races with the writer only misses.
#[repr(C, align(64))]
pub struct RuleCache([[[AtomicU64; 2]; WAYS]; 1 << SET_BITS]);

impl RuleCache {
    /// The rule for `pc` in the set of modules that `layout` stands for.
    #[inline]
    pub fn get(&self, layout: u32, pc: u64) -> Option<Rule> {
        let (key, set) = self.locate(layout, pc);
        set.iter().find_map(|[check, rule]| {
            let rule = rule.load(Relaxed);
            (check.load(Relaxed) ^ rule == key).then(|| Rule::decode(rule))
        })
    }

    /// Adds a rule in front of its set, from which the oldest drops out. There must be one writer.
    pub fn insert(&self, layout: u32, pc: u64, rule: Rule) {
        let (key, set) = self.locate(layout, pc);
        let mut entry = [key ^ rule.encode(), rule.encode()];
        for [check, rule] in set {
            entry = [check.swap(entry[0], Relaxed), rule.swap(entry[1], Relaxed)];
        }
    }

    #[inline]
    fn locate(&self, layout: u32, pc: u64) -> (u64, &[[AtomicU64; 2]; WAYS]) {
        let key = (pc ^ u64::from(layout).wrapping_mul(crate::GOLDEN_RATIO)).wrapping_mul(crate::GOLDEN_RATIO);
        (key, &self.0[(key >> (64 - SET_BITS)) as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Cursor = Cursor { pc: 0x10, sp: 0x1000, bp: 0x1020 };

    /// A stack in which each word is its own address plus 0x100.
    fn read(address: u64) -> Option<u64> {
        Some(address + 0x100)
    }

    #[test]
    fn each_rule_finds_the_caller() {
        assert_eq!(Rule::FromSp(16, 0).step(FRAME, read), Some(Cursor { pc: 0x1107, sp: 0x1010, bp: 0x1020 }));
        assert_eq!(Rule::FromBp(16, -16).step(FRAME, read), Some(Cursor { pc: 0x1127, sp: 0x1030, bp: 0x1120 }));
        assert_eq!(Rule::Realigned(-8).step(FRAME, read), Some(Cursor { pc: 0x120f, sp: 0x1118, bp: 0x1120 }));
        assert_eq!(Rule::Signal.step(FRAME, read), Some(Cursor { pc: 0x11a8, sp: 0x11a0, bp: 0x1178 }));
        assert_eq!(Rule::Outermost.step(FRAME, read), None);
    }

    #[test]
    fn a_frame_that_does_not_move_outwards_ends_the_walk() {
        assert_eq!(Rule::FromBp(-64, 0).step(FRAME, read), None);
    }

    #[test]
    fn rules_round_trip() {
        for rule in [
            Rule::FromSp(8, 0),
            Rule::FromBp(-1, -16),
            Rule::Realigned(-8),
            Rule::Signal,
            Rule::Outermost,
            Rule::Unknown,
        ] {
            assert_eq!(Rule::decode(rule.encode()), rule);
        }
    }
}
