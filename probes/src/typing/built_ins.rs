//! The terms of built-ins. Most are routines of the runtime.

use abi::event::Source;
use abi::timing;
use language::expression::{BuiltIn, Expression, Locks, Operator};
use language::pointcut::Target;

use super::{Lowered, Text, Typed, Typing};
use crate::{Fetch, Form, Meaning, Obstacle, Term, Trap};

/// A system call fails with a result from this up to -1.
const LEAST_ERROR: i64 = -4095;

impl Typing<'_> {
    pub(super) fn built_in(&self, built_in: &BuiltIn, operands: &[Expression]) -> Lowered<Typed> {
        let routine = |name, operands| Typed::Whole(Term::Routine(name, operands), false);
        let number = |target: &Target| Term::Constant(self.plan.id_of(target).0 as u64);
        let (now, first) = (|| Term::Routine("now", Vec::new()), || self.word(&operands[0]));
        let boundary = || Term::Constant(self.is_at_boundary().into());
        Ok(match built_in {
            BuiltIn::Tid => routine("tid", Vec::new()),
            BuiltIn::Pid => routine("pid", Vec::new()),
            BuiltIn::ThreadsAtFork => routine("threads_at_fork", Vec::new()),
            BuiltIn::InSignalHandler => routine("in_signal_handler", vec![self.caller(), boundary()]),
            BuiltIn::Time => Typed::Whole(now(), true),
            BuiltIn::Elapsed => Typed::Whole(now().with(Operator::Subtract, self.on_entry(now())), true),
            BuiltIn::TimedLock => Typed::Whole(Term::of_span(timing::LOCK), false),
            BuiltIn::TimeOnLock => Typed::Whole(Term::of_span(timing::NANOSECONDS), true),
            BuiltIn::Caller => Typed::Whole(self.caller(), false),
            BuiltIn::CalledFrom(callers) => {
                routine("is_within", vec![number(callers), self.caller().with(Operator::Subtract, Term::Constant(1))])
            }
            BuiltIn::Variable => Typed::Whole(Term::Address(self.found.address), false),
            BuiltIn::Access => {
                let trap = Trap::term(self.found.address, self.types.is_atomic(self.found.address));
                Typed::Text(Text::Named(Meaning::Access, trap))
            }
            BuiltIn::Errno => Typed::Whole(self.errno(), true),
            BuiltIn::Function => Typed::Text(self.function()),
            BuiltIn::ThreadName => Typed::Text(Text::From(Source::ThreadName, Term::Constant(0))),
            BuiltIn::AddressOf(name) => {
                let address = self.types.address_of(name).ok_or_else(|| Obstacle::NoVariable(name.clone()))?;
                Typed::Whole(Term::Address(address), false)
            }
            BuiltIn::PathOfDescriptor => Typed::Text(Text::From(Source::Descriptor, first()?)),
            BuiltIn::FileId => routine("file_id", vec![first()?, self.path(operands.get(1))?]),
            BuiltIn::Holding(Locks::Any) => routine("holding_any", Vec::new()),
            BuiltIn::Holding(Locks::Operand) => routine("holding_lock", vec![first()?]),
            &BuiltIn::Holding(Locks::Kind(kind)) => routine("holding_kind", vec![Term::Constant(kind as u64)]),
            BuiltIn::Holding(Locks::Within(variables)) => routine("holding_within", vec![number(variables)]),
            BuiltIn::Depth { of, counts_own } => {
                let depth = Term::Routine("depth", vec![number(of), self.caller(), boundary()]);
                let has_own = self.is_at_boundary() && self.targets.contains(&self.plan.id_of(of));
                Typed::Whole(depth.with(Operator::Subtract, Term::Constant((has_own && !counts_own).into())), true)
            }
        })
    }

    fn errno(&self) -> Term {
        let Form::SystemCall(_) = self.found.form else { return Term::Routine("errno", Vec::new()) };
        let has_failed = Term::Constant(LEAST_ERROR as u64).with(Operator::LessOrEqual, Fetch::Result.into());
        Term::Constant(0).with(Operator::Subtract, Fetch::Result.into()).with(Operator::Multiply, has_failed)
    }

    fn function(&self) -> Text {
        match self.found.form {
            Form::SystemCall(None) => Text::Named(Meaning::SystemCall, self.on_entry(Fetch::SystemCallNumber.into())),
            _ => Text::Known(Some(self.found.name.clone())),
        }
    }

    /// The address of a path, which is empty if there is none.
    fn path(&self, path: Option<&Expression>) -> Lowered<Term> {
        Ok(match path.map(|path| self.typed(path)).transpose()? {
            None => Term::Text(String::new()),
            Some(Typed::Text(text)) if let (Source::Memory, address) = text.clone().readable() => address,
            Some(_) => Term::Constant(1),
        })
    }
}
