//! What a spec's pointcuts say of the time that an event ends. A recording has no pointcuts.

use indexmap::IndexSet;
use language::expression::{BuiltIn, Expression, Operator};
use language::pointcut::{Alternative, Moment, Period};
use language::spec::{Event, Spec};

use crate::recording::items::{Declaration, Header};

#[derive(Clone)]
pub enum Role {
    Moment,
    /// The entry or the return of the functions with this number.
    Call(usize),
    Return(usize, String),
    /// Its value at this place is how long it took.
    Lasted(usize, Option<Period>),
}

/// By the recorded number of each event.
pub fn roles(header: &Header, spec: Option<&Spec>) -> Vec<Role> {
    let event = |recorded: &Declaration| spec.and_then(|spec| Some(&spec.events[spec.event_id(&recorded.name)?.0]));
    let mut targets = Vec::new();
    // A call is paired with the next return at its stack, which is its own unless both leave some out.
    let mut unfiltered = IndexSet::new();
    let mut role = |recorded: &Declaration| {
        let event = event(recorded)?;
        let alternatives @ [first, ..] = &event.pointcut.as_ref()?.alternatives[..] else { return None };
        if let Some(place) = length(event, alternatives, recorded) {
            return Some(Role::Lasted(place, alternatives.iter().find_map(Alternative::period)));
        }
        let own = Vec::from_iter(alternatives.iter().map(|it| &it.target));
        let number = targets.iter().position(|known| *known == own).unwrap_or(targets.len());
        targets.extend((number == targets.len()).then(|| own.clone()));
        if alternatives.iter().any(|it| it.moment != first.moment || it.period().is_some()) {
            return None;
        }
        unfiltered.extend(alternatives.iter().all(|it| it.conditions.is_empty() && !it.from_outside).then_some(number));
        match first.moment {
            Moment::Call => Some(Role::Call(number)),
            Moment::Return => {
                Some(Role::Return(number, Vec::from_iter(own.iter().map(|target| target.function.text())).join(" | ")))
            }
            Moment::Get | Moment::Set => None,
        }
    };
    let roles = Vec::from_iter(header.events.iter().map(|recorded| role(recorded).unwrap_or(Role::Moment)));
    let returns = |number| roles.iter().any(|role| matches!(role, Role::Return(own, _) if *own == number));
    let paired = |role: &Role| match *role {
        Role::Call(number) if !unfiltered.contains(&number) || !returns(number) => Role::Moment,
        _ => role.clone(),
    };
    roles.iter().map(paired).collect()
}

/// The place of the recorded value that is `elapsed`.
fn length(event: &Event, alternatives: &[Alternative], recorded: &Declaration) -> Option<usize> {
    let is_length = |&index: &usize| alternatives.iter().all(|it| it.values.get(index).is_some_and(is_elapsed));
    let parameter = &event.parameters[(0..event.parameters.len()).find(is_length)?];
    recorded.parameters.iter().position(|(name, _)| *name == parameter.name)
}

/// As it is, or in seconds.
fn is_elapsed(value: &Expression) -> bool {
    match value {
        Expression::BuiltIn(built_in, _) => matches!(built_in, BuiltIn::Elapsed | BuiltIn::TimeOnLock),
        Expression::Cast(inner, _) => is_elapsed(inner),
        Expression::Binary(Operator::Divide, inner, by) => **by == Expression::Real(1e9) && is_elapsed(inner),
        _ => false,
    }
}
