//! What a probe does, in terms that any architecture's code generator can follow.

use std::sync::Arc;

use abi::call::Operation;
use abi::event::Tag;
use abi::hold::Way;

use crate::Term;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Call(Call),
    AtInstruction(AtInstruction),
    /// Raises an event by the first of its alternatives that applies.
    Raise(Vec<Raise>),
    /// Raises events, and may wait for the verdict on them.
    Held(Held),
    /// Keeps values for a return.
    Remember(Arc<Return>),
    /// Takes the return's steps, if the call that is ending is one that was remembered for it.
    Recall(Arc<Return>),
    /// Likewise, at an exit that no other function's calls come to. Another thread may have remembered the call.
    RecallOwn(Arc<Return>),
    /// Has the return's steps taken at the return address, if such a call is leaving by a pointer.
    Depart(Arc<Return>),
    /// At this return address, takes the steps of the calls that departed.
    ArriveBack(u64),
    /// Takes some steps if the conditions hold. The last may be a routine that does work of its own.
    When(Vec<Term>, Vec<Step>),
}

/// What happens when one function or system call returns.
#[derive(Debug, PartialEq)]
pub struct Return {
    /// Tells its calls from those of others.
    pub key: u64,
    /// What is the same at the entry and the exit of one call.
    pub caller: Term,
    /// What the steps need from the entry.
    pub kept: Vec<Term>,
    pub steps: Vec<Step>,
}

/// A call into the runtime, if the conditions hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Its name there.
    pub routine: &'static str,
    pub conditions: Vec<Term>,
    pub value: Term,
    pub operation: Operation,
    /// One more value, for the few routines that take it.
    pub detail: Option<Term>,
}

/// As a [`Call`], from within a function, where no return address tells the place.
#[derive(Clone, Debug, PartialEq)]
pub struct AtInstruction {
    pub routine: &'static str,
    pub conditions: Vec<Term>,
    pub operation: Operation,
    /// A lock and what stands for the caller, or the start and size of some memory.
    pub operands: [Term; 2],
    /// Where a stack starts.
    pub address: u64,
}

/// One alternative of an event.
#[derive(Clone, Debug, PartialEq)]
pub struct Raise {
    pub conditions: Vec<Term>,
    pub tag: Tag,
    pub caller: Term,
    pub values: Vec<Term>,
    /// A [`Source`](abi::event::Source) for each value.
    pub sources: u64,
    /// Whether its thread waits for the verdict on it.
    pub waits: bool,
}

/// The events of a site at which a thread may wait.
#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    /// Each is a [`Step::Raise`].
    pub events: Vec<Step>,
    /// Where a core file shows the thread, and whether that is past a return address which is still on the stack.
    pub place: Term,
    pub has_returned: bool,
    pub way: Way,
    /// What a refused call must do before it leaves.
    pub undo: Vec<Step>,
}

impl Call {
    /// A call that needs only the registers and a number.
    pub fn plain(routine: &'static str, number: u64) -> Self {
        Self {
            routine,
            conditions: Vec::new(),
            value: Term::Constant(number),
            operation: Operation::NONE,
            detail: None,
        }
    }
}

impl Step {
    /// It does nothing unless all of one of these lists hold.
    pub fn conditions(&self) -> Vec<&[Term]> {
        match self {
            Self::Call(call) => vec![&call.conditions],
            Self::AtInstruction(step) => vec![&step.conditions],
            Self::When(conditions, _) => vec![conditions],
            Self::Raise(alternatives) => alternatives.iter().map(|raise| &raise.conditions[..]).collect(),
            Self::Held(held) => held.events.iter().flat_map(Self::conditions).collect(),
            _ => vec![&[]],
        }
    }

    /// Those that it evaluates, apart from those of a return's own steps.
    pub fn terms(&self) -> Vec<&Term> {
        let values = match self {
            Self::Call(call) => [&call.value].into_iter().chain(&call.detail).collect(),
            Self::AtInstruction(step) => step.operands.iter().collect(),
            Self::Raise(alternatives) => alternatives.iter().flat_map(|raise| &raise.values).collect(),
            Self::Remember(returning) => returning.kept.iter().collect(),
            Self::When(_, steps) | Self::Held(Held { events: steps, .. }) => {
                steps.iter().flat_map(Self::terms).collect()
            }
            _ => Vec::new(),
        };
        self.conditions().into_iter().flatten().chain(values).collect()
    }
}

impl Return {
    pub fn new(key: u64, caller: Term, steps: Vec<Step>) -> Self {
        let mut kept = Vec::new();
        steps.iter().flat_map(Step::terms).for_each(|term| term.add_needs(&mut kept));
        Self { key, caller, kept, steps }
    }

    pub fn is_of_system_call(&self) -> bool {
        self.caller == Term::Constant(0)
    }
}

/// Adds a step. Aliases and shared exits ask for the same one more than once.
pub fn add(steps: &mut Vec<Step>, step: Step) {
    if !steps.contains(&step) {
        steps.push(step);
    }
}
