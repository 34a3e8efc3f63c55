//! The machine of a kind: an object is absent or live, and each event comes only where the traces had it.

use super::draft::{Draft, State, Subject, Target};
use super::kind::Role;
use super::support::is_beyond_chance;

/// The error says what stands in the way.
pub fn draft(subject: &Subject<'_>, least_support: u64) -> Result<Draft, String> {
    let (Subject { kind, tally, variable, .. }, object) = (subject, subject.shown());
    let counts = |symbol: usize| tally.counts.get(symbol).copied().unwrap_or_default();
    let role = |symbol: usize| kind.symbols[symbol].role;
    let seen = (0..kind.symbols.len()).filter(|&symbol| counts(symbol) != [0, 0]);
    let makers = Vec::from_iter(seen.clone().filter(|&symbol| counts(symbol)[0] > 0 && role(symbol) != Role::Ends));
    let enders = Vec::from_iter(seen.clone().filter(|&symbol| role(symbol) == Role::Ends));
    let must_end = tally.left == 0 && tally.ended >= least_support;
    // Otherwise it only says which events come first, as they might in any order if they are most of the events.
    let of_makers: u64 = makers.iter().flat_map(|&symbol| counts(symbol)).sum();
    let share = of_makers as f64 / tally.support.events as f64;
    let is_luck = !must_end && !is_beyond_chance(share.max(0.5), tally.support.objects, seen.clone().count());
    if makers.is_empty() || is_luck || tally.support.objects < least_support {
        return Err(setback(subject, &makers, least_support));
    }

    let (made, ended) = (subject.either(makers.clone()), subject.either(enders.clone()));
    let or_after = if enders.is_empty() { String::new() } else { format!(", or after its {ended}") };
    let (mut absent, mut live) = (Vec::new(), Vec::new());
    for symbol in seen {
        let (pattern, [outside, inside]) = (subject.pattern(symbol), counts(symbol));
        let event = pattern.shown();
        let when_absent = match role(symbol) {
            _ if outside == 0 => Target::Error(format!("{event} of {object} comes before its {made}{or_after}")),
            Role::Ends => Target::State("absent"),
            _ => Target::State("live"),
        };
        let when_live = match role(symbol) {
            Role::Ends => Target::State("absent"),
            _ if inside == 0 && !enders.is_empty() => {
                Target::Error(format!("{event} gives {object} again, before its {ended}"))
            }
            _ => Target::State("live"),
        };
        absent.push((pattern.clone(), when_absent));
        live.push((pattern, when_live));
    }
    let ending = match must_end {
        _ if enders.is_empty() => "nothing was seen to end it".into(),
        true => format!("must end with {ended}"),
        false => format!("may end with {ended}"),
    };
    Ok(Draft {
        name: format!("{variable}_lifecycle"),
        meaning: format!("Each {variable} begins with {made}, and {ending}."),
        support: tally.support.shown(["object", "objects"]),
        variables: vec![variable.clone()],
        states: vec![
            State { name: "absent", pending: None, transitions: absent },
            State {
                name: "live",
                pending: must_end.then(|| format!("{object} never gets its {ended}")),
                transitions: live,
            },
        ],
    })
}

fn setback(subject: &Subject<'_>, makers: &[usize], least_support: u64) -> String {
    let Subject { kind, tally, variable, .. } = subject;
    let (objects, mut faults) = (tally.support.objects, Vec::new());
    for &symbol in makers.iter().filter(|&&symbol| kind.symbols[symbol].role == Role::Uses) {
        faults.push(format!("{} came first to {}", subject.pattern(symbol).shown(), tally.counts[symbol][0]));
    }
    if kind.with_role(Role::Ends).next().is_none() {
        faults.push("no event is always the last".into());
    } else if tally.left > 0 {
        faults.push(format!("{} never came to {}", subject.either(kind.with_role(Role::Ends)), tally.left));
    }
    match faults.is_empty() || objects < least_support {
        true => format!("there are too few objects called `{variable}`: {objects}"),
        false => format!("of the {objects} objects called `{variable}`, {}", faults.join(", and ")),
    }
}
