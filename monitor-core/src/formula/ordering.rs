//! Finds the `since`s whose table would be a product, though their truth is only the order of two moments.

use language::formula::{Formula, Interval};
use language::guarding::{picked, unguarded};
use language::property::Pattern;
use language::variables::{bits, free_variables};

use super::hoisting::conjuncts;
use super::nodes::Link;

/// Taking a `since` apart copies its operands, so they must be small.
const MOST_PARTS: usize = 32;

/// `left since right` as an earlier moment and a later one, if it has such a form.
pub fn order(left: &Formula, right: &Formula, alphabet: &[Pattern]) -> Option<(Formula, Formula, Link)> {
    let once = |part: &Formula| match part {
        Formula::Once(Interval::ANY, earlier) => Some((*earlier.clone(), Link::Once)),
        Formula::Previous(inner) if let Formula::Once(Interval::ANY, earlier) = &**inner => {
            Some((*earlier.clone(), Link::PreviousOnce))
        }
        _ => None,
    };
    let (earlier, later, link) = match left {
        Formula::Not(earlier) => (*earlier.clone(), right.clone(), Link::Unbroken),
        Formula::Constant(true) => {
            let mut parts = conjuncts(right.clone());
            let (position, (earlier, link)) =
                parts.iter().enumerate().find_map(|(at, part)| Some((at, once(part)?)))?;
            parts.remove(position);
            (earlier, if parts.len() == 1 { parts.remove(0) } else { Formula::And(parts) }, link)
        }
        _ => return None,
    };
    // No two rows would be alike, so rows that lack a value would have to be joined.
    let variables = |side| {
        let free = free_variables(side, alphabet);
        (free & !bits(picked(side, true, alphabet)) == 0 && unguarded(side, alphabet).is_empty()).then_some(free)
    };
    let (of_earlier, of_later) = (variables(&earlier)?, variables(&later)?);
    // A table also frees the rows that a later `right` covers.
    let is_product = of_earlier & !of_later != 0 && (link != Link::Unbroken || of_later & !of_earlier != 0);
    is_product.then_some((earlier, later, link))
}

/// `left since right` as several `since`s, if one of those is then an [`order`].
pub fn apart(left: &Formula, right: &Formula, alphabet: &[Pattern]) -> Option<Formula> {
    if size(left) + size(right) > MOST_PARTS {
        return None;
    }
    let since =
        |left: &Formula, right: &Formula| Formula::Since(Interval::ANY, left.clone().into(), right.clone().into());
    let gains = |left, right| order(left, right, alphabet).is_some() || apart(left, right, alphabet).is_some();
    let (breaks, truth) = (conjuncts(left.clone()), Formula::Constant(true));
    let later = order(&truth, right, alphabet).filter(|_| *left != truth).map(|(_, later, _)| later);
    // If any `right` will do for a part of `left`, or for what stays true once it is, the last will.
    if breaks.len() > 1 && breaks.iter().any(|one| gains(one, right)) {
        Some(Formula::And(breaks.iter().map(|one| since(one, right)).collect()))
    } else if let Some(later) = &later {
        Some(Formula::And(vec![since(left, later), since(&truth, right)]))
    } else if let Formula::Or(ways) = right {
        ways.iter().any(|way| gains(left, way)).then(|| Formula::Or(ways.iter().map(|way| since(left, way)).collect()))
    } else {
        None
    }
}

fn size(formula: &Formula) -> usize {
    1 + formula.operands().into_iter().map(size).sum::<usize>()
}
