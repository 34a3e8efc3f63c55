//! What to do at which moments of which functions, whatever the back end.

use abi::call::{MAX_LOCK_KINDS, REMEMBERED_VALUES};
use language::pointcut::{Alternative, Expression, Moment, Operator, Target};
use language::spec::{Layout, LockRole, OrderingRole, Spec};

/// An index into the spec's `locks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LockKind(pub u16);

/// An index into [`Plan::targets`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId(pub usize);

/// Why a spec cannot be probed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    /// Probes have a byte for the kind of a lock.
    #[error("the specs have {0} `lock` blocks, and one run can watch {MAX_LOCK_KINDS}")]
    TooManyLockTypes(usize),
    /// Arguments are kept from a function's entry for its return.
    #[error("the `return` pointcuts of `{0}` use more than {REMEMBERED_VALUES} of its arguments")]
    TooManyArguments(String),
}

/// A way to get control at a site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// A jump where there is room for one, and else a breakpoint.
    #[default]
    Auto,
    /// Only jumps.
    Inline,
    /// Only breakpoints.
    Ptrace,
}

/// What a run asks of its probes, besides what its spec needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// How they get control.
    pub backend: Backend,
    /// Every event has its time, and so a place in one order for the whole run.
    pub times: bool,
    /// Every event has its stack, even if no property could show it.
    pub stacks: bool,
}

/// The probes of a spec.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    targets: Vec<Target>,
    lock_kinds: usize,
    options: Options,
    /// In the order in which they run at one site.
    pub(crate) probes: Vec<Probe>,
}

/// One alternative of a pointcut, and what it means.
#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pub target: TargetId,
    pub moment: Moment,
    pub conditions: Vec<Expression>,
    pub value: Expression,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Lock(LockKind, Option<Layout>, LockRole),
    /// Abandons the wait that the same call began, so that its entry need not keep the argument.
    AbandonCall(LockKind),
    Ordering(OrderingRole),
}

impl Plan {
    /// Plans the probes of every `lock` and `ordering` block.
    pub fn new(spec: &Spec, options: Options) -> Result<Self, PlanError> {
        if spec.locks.len() > MAX_LOCK_KINDS {
            return Err(PlanError::TooManyLockTypes(spec.locks.len()));
        }
        let mut plan = Self { lock_kinds: spec.locks.len(), options, ..Self::default() };
        for (kind, lock) in (0..).map(LockKind).zip(&spec.locks) {
            for operation in &lock.operations {
                plan.add(&operation.pointcut.alternatives, Effect::Lock(kind, lock.layout, operation.role));
            }
        }
        for operation in &spec.orderings {
            plan.add(&operation.pointcut.alternatives, Effect::Ordering(operation.role));
        }
        plan.probes = plan.probes.iter().flat_map(|probe| plan.with_early_try(probe)).collect();
        plan.pair_abandons();
        for (id, target) in (0..).map(TargetId).zip(&plan.targets) {
            if arguments_on_return(plan.probes.iter().filter(|probe| probe.target == id)).len() > REMEMBERED_VALUES {
                return Err(PlanError::TooManyArguments(target.to_string()));
            }
        }
        Ok(plan)
    }

    /// The sets of functions to look for in each module.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// How many `lock` blocks there are.
    pub fn lock_kinds(&self) -> usize {
        self.lock_kinds
    }

    /// How probes get control.
    pub fn backend(&self) -> Backend {
        self.options.backend
    }

    /// Whether events have times: if that was asked for, or a property has a time bound or spans processes.
    pub fn has_times(&self) -> bool {
        self.options.times
    }

    fn add(&mut self, alternatives: &[Alternative], effect: Effect) {
        for Alternative { moment, target, conditions, values, .. } in alternatives {
            let known = self.targets.iter().position(|known| known == target);
            let target = TargetId(known.unwrap_or_else(|| {
                self.targets.push(target.clone());
                self.targets.len() - 1
            }));
            let value = values.first().cloned().unwrap_or(Expression::Constant(0));
            self.probes.push(Probe { target, moment: *moment, conditions: conditions.clone(), value, effect });
        }
    }

    /// A try-lock mostly succeeds. So where its result alone decides, it takes the lock at its entry, by the fast
    /// path, and abandons it if it fails. The C library takes no other lock meanwhile, so the early hold never shows.
    fn with_early_try(&self, probe: &Probe) -> Vec<Probe> {
        let Effect::Lock(kind, _, LockRole::TryAcquire | LockRole::TryAcquireShared) = probe.effect else {
            return vec![probe.clone()];
        };
        let is_alone = self.probes.iter().filter(|other| other.target == probe.target).count() == 1
            && self.targets[probe.target.0].is_in_c_library();
        match (&probe.value, &probe.conditions[..]) {
            (Expression::Argument(_), [success])
                if probe.moment == Moment::Return && is_alone && is_of_result(success) =>
            {
                let mut conditions = Vec::new();
                deny(success, &mut conditions);
                let (value, effect) = (Expression::Constant(0), Effect::AbandonCall(kind));
                vec![
                    Probe { moment: Moment::Call, conditions: Vec::new(), ..probe.clone() },
                    Probe { conditions, value, effect, ..probe.clone() },
                ]
            }
            _ => vec![probe.clone()],
        }
    }

    fn pair_abandons(&mut self) {
        for index in 0..self.probes.len() {
            let abandon = &self.probes[index];
            let Effect::Lock(kind, _, LockRole::Abandon) = abandon.effect else { continue };
            let began_it = |probe: &Probe| {
                matches!(probe.effect, Effect::Lock(own, _, LockRole::Acquire | LockRole::AcquireShared) if own == kind)
                    && (probe.target, probe.moment, &probe.value) == (abandon.target, Moment::Call, &abandon.value)
                    && probe.conditions.is_empty()
            };
            let paired = Probe { value: Expression::Constant(0), effect: Effect::AbandonCall(kind), ..abandon.clone() };
            let needs_entry = !arguments_on_return([&paired]).is_empty();
            if abandon.moment == Moment::Return && !needs_entry && self.probes.iter().any(began_it) {
                self.probes[index] = paired;
            }
        }
    }
}

impl Effect {
    pub fn lock_kind(self) -> Option<LockKind> {
        match self {
            Self::Lock(kind, ..) | Self::AbandonCall(kind) => Some(kind),
            Self::Ordering(_) => None,
        }
    }
}

/// Whether an expression needs only the function's result, and always has a value.
fn is_of_result(expression: &Expression) -> bool {
    match expression {
        Expression::Constant(_) | Expression::Result => true,
        Expression::Argument(_) | Expression::Load(..) => false,
        Expression::Binary(Operator::Divide { .. } | Operator::Remainder { .. }, ..) => false,
        Expression::Narrow(inner, _) => is_of_result(inner),
        Expression::Binary(_, left, right) => is_of_result(left) && is_of_result(right),
    }
}

/// Adds conditions that all hold exactly when this one does not.
fn deny(condition: &Expression, conditions: &mut Vec<Expression>) {
    let (operator, left, right) = match condition.clone() {
        Expression::Binary(Operator::Or, left, right) => {
            return [left, right].iter().for_each(|side| deny(side, conditions));
        }
        Expression::Binary(Operator::Equal, left, right) => (Operator::NotEqual, left, right),
        Expression::Binary(Operator::NotEqual, left, right) => (Operator::Equal, left, right),
        other => (Operator::Equal, Box::new(other), Box::new(Expression::Constant(0))),
    };
    conditions.push(Expression::Binary(operator, left, right));
}

/// The arguments that some probes need at a return, in order.
pub(crate) fn arguments_on_return<'a>(probes: impl IntoIterator<Item = &'a Probe>) -> Vec<u8> {
    fn collect(expression: &Expression, arguments: &mut Vec<u8>) {
        match expression {
            Expression::Argument(index) => arguments.push(*index),
            Expression::Narrow(inner, _) | Expression::Load(inner, _) => collect(inner, arguments),
            Expression::Binary(_, left, right) => [left, right].into_iter().for_each(|side| collect(side, arguments)),
            Expression::Constant(_) | Expression::Result => {}
        }
    }
    let mut arguments = Vec::new();
    for probe in probes.into_iter().filter(|probe| probe.moment == Moment::Return) {
        probe.conditions.iter().chain([&probe.value]).for_each(|expression| collect(expression, &mut arguments));
    }
    arguments.sort_unstable();
    arguments.dedup();
    arguments
}
