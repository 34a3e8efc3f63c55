//! The code that waits for a verdict, and leaves a refused call undone.

use abi::hold::{Context, Way};
use iced_x86::Code;
use iced_x86::Register::{RAX, RDX, RSI, RSP};

use super::assembler::at;
use super::expression::{BY_DWARF, Evaluator};
use super::frame;
use super::steps::{Steps, raise, skippable};
use crate::sites::steps::{Held, Step};

impl Steps<'_> {
    pub(super) fn held(&mut self, evaluator: &mut Evaluator, held: &Held) {
        evaluator.code.load_constant(RAX, 0);
        evaluator.code.store(frame::group(), RAX);
        for step in &held.events {
            let Step::Raise(alternatives) = step else { unreachable!("only events are held") };
            let routine = |waits| if waits { "raise_judged" } else { "raise_held" };
            skippable(evaluator.code, evaluator.kept, |evaluator| raise(evaluator, alternatives, routine));
        }
        evaluator.code.load(RAX, frame::group());
        evaluator.branch_on(RAX, Code::Je_rel32_64, evaluator.skip);
        push_context(evaluator, held);
        let code = &mut *evaluator.code;
        code.copy(RSI, RSP);
        code.load_constant(RDX, held.way as u64);
        frame::call_runtime(code, "await_verdict");
        if held.way == Way::None {
            return;
        }
        frame::require_true(code, evaluator.skip);
        self.add(code, &held.undo, &[]);
        self.frame.leave(code);
        match held.way {
            Way::SkipSystemCall => code.jump(self.next.expect("a system call is no function's entry")),
            _ => code.bare(Code::Retnq),
        }
    }
}

/// A core file shows the thread with these registers, since no debugger can unwind the runtime.
fn push_context(evaluator: &mut Evaluator, held: &Held) {
    evaluator.code.load_address(RSP, at(RSP, -(size_of::<Context>().next_multiple_of(16) as i64)));
    for (register, offset) in BY_DWARF.into_iter().zip((0..).step_by(8)) {
        frame::load_saved(evaluator.code, register);
        if register == RSP && held.has_returned {
            evaluator.code.load_address(RAX, at(RAX, 8));
        }
        evaluator.code.store(at(RSP, offset), RAX);
    }
    evaluator.evaluate(&held.place);
    evaluator.code.store(at(RSP, 8 * BY_DWARF.len() as i64), RAX);
}
