//! Rewrites a formula into one that is false on the end of a trace only if the first is false on the whole of it.
//!
//! What looks ahead needs no change. What looks back is taken to have found, before the first event, whatever is kindest
//! to the assertion.

use language::formula::{Comparison, Formula, Interval, Tense, Term};
use language::guarding::unguarded;
use language::property::Property;

/// The weaker formula, and for how long it must not be required, in nanoseconds. `None` if nothing is left of it.
pub fn weakened(formula: &Formula, property: &Property) -> Option<(Formula, Option<i64>)> {
    let mut body = formula;
    while let Formula::Forall(_, inner) = body {
        body = inner;
    }
    // Only what is required afresh at each event can be put off.
    let reach = matches!(body, Formula::Always(Interval::ANY, _)).then_some(0);
    let mut rewriter = Rewriter {
        warm_up: None,
        recursions_look_back: property.recursions.iter().any(|recursion| looks_back(&recursion.body)),
    };
    let weaker = rewriter.invariant(formula, true, reach)?;
    // A pattern of the past may have been all that kept a variable to finitely many values.
    let loose = |formula| unguarded(formula, &property.alphabet);
    let is_guarded = loose(&weaker).is_subset(&loose(formula));
    (is_guarded && !is_plainly(&weaker, true)).then_some((weaker, rewriter.warm_up))
}

struct Rewriter {
    recursions_look_back: bool,
    warm_up: Option<i64>,
}

/// How long before an event of the outermost `always` a part may be asked about; `None` if there is no bound.
type Reach = Option<i64>;

impl Rewriter {
    /// For a formula about the first event, which is to be `truth`. Only what it says of all events is kept.
    fn invariant(&mut self, formula: &Formula, truth: bool, reach: Reach) -> Option<Formula> {
        let mut inside = |inner, truth| self.invariant(inner, truth, reach);
        Some(match (formula, truth) {
            (Formula::Always(Interval::ANY, _), true) | (Formula::Eventually(Interval::ANY, _), false) => {
                self.leaning(formula, truth, reach)
            }
            (Formula::Not(inner), _) => not(inside(inner, !truth)?),
            (Formula::Forall(variable, inner), _) => Formula::Forall(*variable, inside(inner, truth)?.into()),
            (Formula::Exists(variable, inner), _) => Formula::Exists(*variable, inside(inner, truth)?.into()),
            (Formula::And(all), true) | (Formula::Or(all), false) => {
                let kept = Vec::from_iter(all.iter().filter_map(|one| inside(one, truth)));
                (!kept.is_empty()).then(|| junction(truth, kept))?
            }
            (Formula::And(any) | Formula::Or(any), _) => {
                junction(!truth, any.iter().map(|one| inside(one, truth)).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// A formula that is `truth` at an event whenever this one may be, for all that is known.
    fn leaning(&mut self, formula: &Formula, truth: bool, reach: Reach) -> Formula {
        let mut same = |inner: &Formula| Box::new(self.leaning(inner, truth, reach));
        match *formula {
            Formula::Constant(_) | Formula::Event(_) => formula.clone(),
            Formula::Compare(comparison, ref left, ref right) => {
                let is_order = matches!(comparison, Comparison::Less | Comparison::LessOrEqual);
                let mut side = |term: &Term, is_high| match term {
                    _ if !term.formulas().into_iter().any(looks_back) => Some(term.clone()),
                    Term::Count(id, inner) if is_order => {
                        Some(Term::Count(*id, self.leaning(inner, is_high, reach).into()))
                    }
                    _ => None,
                };
                let sides = side(left, !truth).zip(side(right, truth));
                sides.map_or(Formula::Constant(truth), |(left, right)| Formula::Compare(comparison, left, right))
            }
            Formula::Not(ref inner) => not(self.leaning(inner, !truth, reach)),
            Formula::And(ref all) => Formula::And(all.iter().map(|one| *same(one)).collect()),
            Formula::Or(ref any) => Formula::Or(any.iter().map(|one| *same(one)).collect()),
            Formula::Forall(variable, ref inner) => Formula::Forall(variable, same(inner)),
            Formula::Exists(variable, ref inner) => Formula::Exists(variable, same(inner)),
            Formula::Next(ref inner) => Formula::Next(same(inner)),
            Formula::WeakNext(ref inner) => Formula::WeakNext(same(inner)),
            Formula::Always(bounds, ref inner) => Formula::Always(bounds, same(inner)),
            Formula::Eventually(bounds, ref inner) => Formula::Eventually(bounds, same(inner)),
            Formula::Until(bounds, ref left, ref right) => Formula::Until(bounds, same(left), same(right)),
            Formula::Unless(ref left, ref right) => Formula::Unless(same(left), same(right)),
            Formula::AfterMatch(ref regex, ref then) => Formula::AfterMatch(regex.clone(), same(then)),
            Formula::Previous(ref inner) => match self.leaning(inner, truth, None) {
                inner if truth => not(Formula::Previous(not(inner).into())),
                inner => Formula::Previous(inner.into()),
            },
            Formula::Once(bounds, ref inner) => self.since(bounds, None, inner, truth, reach),
            Formula::Since(bounds, ref left, ref right) => self.since(bounds, Some(left), right, truth, reach),
            Formula::SinceEarlier(bounds, ref left, ref right) => {
                let [left, right] = [left, right].map(|side| Box::new(self.leaning(side, truth, None)));
                let unbroken = truth.then(|| Formula::Historically(Interval::ANY, left.clone()));
                Formula::Or([Formula::SinceEarlier(bounds, left, right)].into_iter().chain(unbroken).collect())
            }
            Formula::Recursive(Tense::Future, _, ref arguments)
                if !self.recursions_look_back && !arguments.iter().flat_map(Term::formulas).any(looks_back) =>
            {
                formula.clone()
            }
            Formula::Recursive(..) => Formula::Constant(truth),
            Formula::Historically(bounds, ref inner) => {
                not(self.since(bounds, None, &not((**inner).clone()), !truth, reach))
            }
        }
    }

    /// With no `left`, it is `once`.
    fn since(
        &mut self,
        bounds: Interval,
        left: Option<&Formula>,
        right: &Formula,
        truth: bool,
        reach: Reach,
    ) -> Formula {
        let reach = reach.and_then(|reach| reach.checked_add(bounds.to)).filter(|&reach| reach < i64::MAX);
        let right = Box::new(self.leaning(right, truth, reach));
        let left = left.map(|left| Box::new(self.leaning(left, truth, reach)));
        let seen = match left.clone() {
            Some(left) => Formula::Since(bounds, left, right),
            None => Formula::Once(bounds, right),
        };
        match left {
            _ if !truth => seen,
            _ if reach.is_some() => {
                self.warm_up = self.warm_up.max(reach);
                seen
            }
            Some(left) => Formula::Or(vec![seen, Formula::Historically(Interval::ANY, left)]),
            None => Formula::Constant(true),
        }
    }
}

/// Whether its constants make it `truth` on any trace.
fn is_plainly(formula: &Formula, truth: bool) -> bool {
    match (formula, truth) {
        (Formula::Constant(own), _) => *own == truth,
        (Formula::Not(inner), _) => is_plainly(inner, !truth),
        (Formula::And(all), true) | (Formula::Or(all), false) => all.iter().all(|one| is_plainly(one, truth)),
        (Formula::And(any) | Formula::Or(any), _) => any.iter().any(|one| is_plainly(one, truth)),
        (Formula::Forall(_, inner) | Formula::Always(_, inner), true)
        | (Formula::Exists(_, inner) | Formula::Eventually(_, inner), false) => is_plainly(inner, truth),
        _ => false,
    }
}

fn not(formula: Formula) -> Formula {
    Formula::Not(formula.into())
}

fn junction(all: bool, operands: Vec<Formula>) -> Formula {
    if all { Formula::And(operands) } else { Formula::Or(operands) }
}

fn looks_back(formula: &Formula) -> bool {
    use Formula::{Historically, Once, Previous, Since, SinceEarlier};
    formula.any(&|part| matches!(part, Previous(_) | Once(..) | Since(..) | SinceEarlier(..) | Historically(..)))
}
