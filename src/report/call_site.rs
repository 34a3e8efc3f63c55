//! Chooses the frame that a programmer would call the place where a lock is taken.
//!
//! That is the innermost frame of their own, unless it belongs to a wrapper that all their locks go through.

use std::rc::Rc;

use symbols::{Location, without_arguments, without_dots};

use super::finding::{Frame, ModuleAddress, Stack};

/// A call, the same in every process and program, and in every copy that the compiler made of it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum CallSite<'a> {
    Source(Location),
    /// As [`Frame::in_function`].
    InFunction((u64, u64)),
    Code(&'a ModuleAddress),
}

impl<'a> CallSite<'a> {
    /// `None` for a stack with no frames.
    pub fn of(stack: &'a Stack) -> Option<Self> {
        stack.focused().map(Self::of_frame)
    }

    pub fn of_frame(frame: &'a Frame) -> Self {
        match &frame.location {
            Ok(location) => Self::Source(Location { file: without_dots(&location.file), ..*location }),
            Err(_) => frame.in_function.map_or(Self::Code(&frame.address), Self::InFunction),
        }
    }
}

/// Focuses the stack of one lock operation.
pub fn focus(frames: Vec<Rc<Frame>>) -> Stack {
    let mut stack = innermost_own(frames);
    leave_wrappers(&mut stack);
    stack
}

/// Focuses the frames at which a thread took one lock, and its stack as it waits for another.
pub fn focus_pair(held: Vec<Rc<Frame>>, wanted: Vec<Rc<Frame>>) -> (Stack, Stack) {
    let (mut held, mut wanted) = (innermost_own(held), innermost_own(wanted));
    let (Some(first), Some(second)) = (held.focused(), wanted.focused()) else { return (held, wanted) };
    let in_library = first.library;
    if first.address == second.address {
        // One instruction took both: a wrapper or a loop, which only its caller tells apart.
        leave_frame(&mut wanted);
    } else if let Some(shared) = shared_frames(&held, &wanted) {
        // An inlined wrapper.
        for _ in 0..shared {
            leave_frame(&mut held);
            leave_frame(&mut wanted);
        }
    } else if !in_library && first.function.is_some() && first.function == second.function {
        return (held, wanted);
    }
    leave_wrappers(&mut held);
    leave_wrappers(&mut wanted);
    (held, wanted)
}

/// The function that the user's code called to get to the lock, if that is their own too.
pub fn wrapper(stack: &Stack) -> Option<&Frame> {
    stack.frames[..stack.focus].iter().rfind(|frame| !frame.library).map(Rc::as_ref)
}

/// Whether a stack ends before it leaves library code and wrappers.
pub fn is_vague(stack: &Stack) -> bool {
    stack.focused().is_none_or(|frame| frame.library || frame.name().is_some_and(is_named_as_wrapper))
}

/// Focuses the stack of any other event.
pub fn innermost_own(frames: Vec<Rc<Frame>>) -> Stack {
    Stack { focus: frames.iter().position(|frame| !frame.library).unwrap_or(0), frames }
}

/// How many of the user's frames two stacks start with before they part, if they start alike and do part.
fn shared_frames(held: &Stack, wanted: &Stack) -> Option<usize> {
    let pairs =
        held.focused().into_iter().chain(held.callers()).zip(wanted.focused().into_iter().chain(wanted.callers()));
    let mut alike = pairs.map(|(first, second)| CallSite::of_frame(first) == CallSite::of_frame(second));
    alike.position(|alike| !alike).filter(|&shared| shared > 0)
}

/// Moves the focus to the next frame of the user's, if there is one.
fn leave_frame(stack: &mut Stack) -> bool {
    let next = (stack.focus + 1..stack.frames.len()).find(|&index| !stack.frames[index].library);
    stack.focus = next.unwrap_or(stack.focus);
    next.is_some()
}

fn leave_wrappers(stack: &mut Stack) {
    while stack.focused().and_then(Frame::name).is_some_and(is_named_as_wrapper) && leave_frame(stack) {}
    if is_nested_through_lambda(stack) {
        leave_frame(stack);
    }
}

/// As in `a.with([] { b.with(...); })`. Inlining may hide that both locks were taken there, but not this.
fn is_nested_through_lambda(stack: &Stack) -> bool {
    let bare = |frame: &Frame| frame.name().map(without_arguments);
    let is_in_lambda = |frame: &Frame| bare(frame).is_some_and(|name| name.split("::").any(is_lambda));
    let (Some(focused), mut callers) = (stack.focused(), stack.callers()) else { return false };
    focused.name().is_some()
        && !is_in_lambda(focused)
        && callers.next().is_some_and(is_in_lambda)
        && callers.any(|caller| bare(caller) == bare(focused))
}

/// Whether a part of a name is what gcc, clang or rustc calls a lambda or closure, in symbols or in DWARF.
pub fn is_lambda(part: &str) -> bool {
    ["{lambda", "<lambda", "{unnamed", "$_", "{{closure", "{closure", "{async"].iter().any(|it| part.starts_with(it))
}

fn is_named_as_wrapper(function: &str) -> bool {
    const WRAPPERS: [&str; 7] = ["lock", "locker", "guard", "acquire", "mutex", "mutexenter", "lock_shared"];
    const OTHER_WORDS: [&str; 3] = ["block", "clock", "deadlock"];
    let name = function.to_ascii_lowercase();
    let ends_in = |words: &[&str]| words.iter().any(|word| name.ends_with(word));
    ends_in(&WRAPPERS) && !ends_in(&OTHER_WORDS)
}
