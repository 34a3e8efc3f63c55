//! One line of a plan.

use language::expression::{BuiltIn, Expression};
use language::pointcut::Moment;
use language::spec::{EventId, Layout, LockRole, OrderingRole};
use language::value::Type;

use super::{LockKind, TargetId, Timing};

/// One alternative of a pointcut, and what it means.
#[derive(Clone, Debug)]
pub struct Probe {
    pub target: TargetId,
    pub moment: Moment,
    pub from_outside: bool,
    /// Whether its spec ships with rvtrace.
    pub is_bundled: bool,
    pub conditions: Vec<Expression>,
    pub values: Vec<Expression>,
    pub effect: Effect,
    /// The events that would miss something without it.
    pub serves: Vec<EventId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Lock(LockKind, Option<Layout>, LockRole),
    /// Abandons the wait that the same call began, so that its entry need not keep the argument.
    AbandonCall(LockKind),
    Ordering(OrderingRole),
    Raise(EventId),
    /// Follows calls from their entry to their return, for `depth`.
    Count,
    Time(LockKind, Timing),
}

impl Probe {
    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&'a Expression)) {
        self.conditions.iter().chain(&self.values).for_each(|expression| expression.walk(&mut visit));
    }

    pub fn reads_memory(&self) -> bool {
        let mut reads = false;
        self.walk(|part| {
            reads |= matches!(part, Expression::Load(..) | Expression::Field(..) | Expression::Cast(_, Type::Text))
                || matches!(part, Expression::Argument(_, Some(Type::Text)) | Expression::Result(Some(Type::Text)));
        });
        reads && !self.only_peeks()
    }

    /// Whether it reads nothing but the start of the lock, which its function is known to be about to read.
    pub fn only_peeks(&self) -> bool {
        let [lock @ Expression::Argument(..)] = &self.values[..] else { return false };
        let mut is_so = self.is_bundled && self.effect.is_of_block() && self.moment == Moment::Call;
        self.walk(|part| match part {
            Expression::Load(address, ty) => is_so &= **address == *lock && ty.is_some(),
            Expression::Field(..) => is_so = false,
            _ => {}
        });
        is_so
    }

    pub fn needs_surroundings(&self) -> bool {
        let mut has_built_in = false;
        self.walk(|part| {
            has_built_in |= matches!(part, Expression::BuiltIn(it, _) if !matches!(it, BuiltIn::AddressOf(_)))
        });
        has_built_in || matches!(self.moment, Moment::Get | Moment::Set)
    }
}

impl Effect {
    pub fn lock_kind(self) -> Option<LockKind> {
        if let Self::Lock(kind, ..) | Self::AbandonCall(kind) = self { Some(kind) } else { None }
    }

    /// Whether it is a line of a block, or goes with one.
    pub fn is_of_block(self) -> bool {
        !matches!(self, Self::Raise(_) | Self::Count | Self::Time(_, Timing::Got))
    }
}
