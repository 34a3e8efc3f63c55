//! The events at which a formula about the past is true whatever came before, as `opened` is in
//! `always (closed(f) implies once opened(f))`.

use language::formula::{Formula, Interval};
use language::property::{Body, Property};
use language::spec::EventId;

/// Whether the property's text shows that no record of this event can violate it.
pub fn is_harmless(event: EventId, property: &Property) -> bool {
    let Body::Assert(formula) = &property.body else { return false };
    let (mut body, mut repeats) = (formula, false);
    while let Formula::Forall(_, inner) | Formula::Always(Interval::ANY, inner) = body {
        repeats |= matches!(body, Formula::Always(..));
        body = inner;
    }
    repeats && !body.any(&looks_ahead) && truth(body, event, property) == Some(true)
}

fn looks_ahead(formula: &Formula) -> bool {
    use Formula::{And, Compare, Constant, Event, Exists, Forall, Historically, Not, Once, Or, Previous, Since};
    let is_present = matches!(formula, Constant(_) | Event(_) | Compare(..) | Not(_) | And(_) | Or(_));
    !(is_present || matches!(formula, Forall(..) | Exists(..) | Previous(_) | Historically(..) | Once(..) | Since(..)))
}

/// `None` if it takes more than the kind of the event to tell.
fn truth(formula: &Formula, event: EventId, property: &Property) -> Option<bool> {
    let of = |inner| truth(inner, event, property);
    match formula {
        &Formula::Constant(truth) => Some(truth),
        Formula::Event(pattern) => (property.alphabet[pattern.0].event != event).then_some(false),
        Formula::Not(inner) => of(inner).map(|truth| !truth),
        Formula::And(operands) | Formula::Or(operands) => {
            let decisive = matches!(formula, Formula::Or(_));
            match operands.iter().any(|operand| of(operand) == Some(decisive)) {
                true => Some(decisive),
                false => operands.iter().all(|operand| of(operand).is_some()).then_some(!decisive),
            }
        }
        Formula::Forall(_, inner) => of(inner).filter(|&truth| truth),
        Formula::Exists(_, inner) => of(inner).filter(|&truth| !truth),
        _ => None,
    }
}
