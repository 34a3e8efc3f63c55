//! Formulas on finite slices, in the four values of FLTL4.
//!
//! `True` and `False` are what the formula's structure has settled. Which side a value is on says whether the formula
//! holds if the slice ends here.

use language::formula::{Comparison, Formula, Interval, Regex, Term};
use language::property::{Pattern, Recursion, VariableId};
use language::value::Literal;

use super::event::{Event, Step};
use super::pattern::{Matcher, Rest};
use super::value::{Values, canonical, compare, compute, distinct, fresh, product};
use Truth::{False, PresumablyFalse, PresumablyTrue, True};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    False,
    PresumablyFalse,
    PresumablyTrue,
    True,
}

impl Truth {
    fn of(holds: bool) -> Self {
        if holds { True } else { False }
    }

    fn not(self) -> Self {
        [True, PresumablyTrue, PresumablyFalse, False][self as usize]
    }

    pub fn holds(self) -> bool {
        self >= PresumablyTrue
    }

    pub fn settled(self) -> Option<bool> {
        matches!(self, True | False).then(|| self.holds())
    }
}

fn all(truths: impl IntoIterator<Item = Truth>) -> Truth {
    truths.into_iter().try_fold(True, |least, truth| (truth != False).then(|| least.min(truth))).unwrap_or(False)
}

fn any(truths: impl IntoIterator<Item = Truth>) -> Truth {
    all(truths.into_iter().map(Truth::not)).not()
}

/// One slice, as far as it goes.
pub struct Finite<'a> {
    pub alphabet: &'a [Pattern],
    pub recursions: &'a [Recursion],
    pub possible: &'a [Event],
    /// The values that the property names or computes.
    pub literals: &'a [Literal],
    pub steps: &'a [Step<'a>],
    /// No later event has an earlier time.
    pub now: i64,
}

impl Finite<'_> {
    pub fn at(&self, formula: &Formula, here: usize, values: &Values) -> Truth {
        let of = |inner| move |position| self.at(inner, position, values);
        let negation = |inner| move |position| self.at(inner, position, values).not();
        let is_last = here + 1 == self.steps.len();
        match formula {
            Formula::Constant(truth) => Truth::of(*truth),
            Formula::Not(inner) => of(inner)(here).not(),
            Formula::And(operands) => all(operands.iter().map(|operand| self.at(operand, here, values))),
            Formula::Or(operands) => any(operands.iter().map(|operand| self.at(operand, here, values))),
            Formula::Forall(variable, inner) => all(self.instances(*variable, inner, here, values)),
            Formula::Exists(variable, inner) => any(self.instances(*variable, inner, here, values)),
            Formula::Compare(comparison, left, right) => self.comparison(*comparison, left, right, here, values),
            Formula::Recursive(_, id, arguments) => {
                let (Recursion { parameters, body }, mut inside) = (&self.recursions[id.0], values.clone());
                for (parameter, argument) in parameters.iter().zip(arguments) {
                    let Some(value) = self.term(argument, here, values).swap_remove(0) else { return False };
                    inside[parameter.0] = Some(value);
                }
                self.at(body, here, &inside)
            }

            Formula::Always(..)
            | Formula::Unless(..)
            | Formula::WeakNext(_)
            | Formula::Historically(..)
            | Formula::AfterMatch(..)
                if self.steps.is_empty() =>
            {
                PresumablyTrue
            }
            _ if self.steps.is_empty() => PresumablyFalse,

            Formula::Event(pattern) => Truth::of(self.steps[here].event.matches(&self.alphabet[pattern.0], values)),
            Formula::Next(_) if is_last => PresumablyFalse,
            Formula::WeakNext(_) if is_last => PresumablyTrue,
            Formula::Next(inner) | Formula::WeakNext(inner) => of(inner)(here + 1),
            Formula::Eventually(bounds, inner) => self.until(*bounds, |_| True, of(inner), here, PresumablyFalse),
            Formula::Always(bounds, inner) => {
                self.until(*bounds, |_| True, negation(inner), here, PresumablyFalse).not()
            }
            Formula::Until(bounds, left, right) => self.until(*bounds, of(left), of(right), here, PresumablyFalse),
            Formula::Unless(left, right) => self.until(Interval::ANY, of(left), of(right), here, PresumablyTrue),
            Formula::Previous(inner) => here.checked_sub(1).map_or(False, of(inner)),
            Formula::Once(bounds, inner) => self.since(*bounds, |_| True, of(inner), here),
            Formula::Historically(bounds, inner) => self.since(*bounds, |_| True, negation(inner), here).not(),
            Formula::Since(bounds, left, right) => self.since(*bounds, of(left), of(right), here),
            Formula::SinceEarlier(bounds, left, right) => {
                self.since(*bounds, of(left), |there| if there < here { of(right)(there) } else { False }, here)
            }
            Formula::AfterMatch(regex, inner) => self.after_match(regex, of(inner), here, values),
        }
    }

    fn is_within(&self, bounds: Interval, earlier: usize, later: usize) -> bool {
        (bounds.from..=bounds.to).contains(&(self.steps[later].time - self.steps[earlier].time))
    }

    /// `beyond` is what `right` counts as past the last event.
    fn until(
        &self,
        bounds: Interval,
        left: impl Fn(usize) -> Truth,
        right: impl Fn(usize) -> Truth,
        here: usize,
        beyond: Truth,
    ) -> Truth {
        let has_expired = self.now - self.steps[here].time > bounds.to;
        let right = |there| match self.steps.get(there) {
            Some(_) if self.is_within(bounds, here, there) => right(there),
            None if !has_expired => beyond,
            _ => False,
        };
        any((here..=self.steps.len()).map(|there| all([right(there)].into_iter().chain((here..there).map(&left)))))
    }

    fn since(
        &self,
        bounds: Interval,
        left: impl Fn(usize) -> Truth,
        right: impl Fn(usize) -> Truth,
        here: usize,
    ) -> Truth {
        let starts = (0..=here).filter(|&there| self.is_within(bounds, there, here));
        any(starts.map(|there| all([right(there)].into_iter().chain((there + 1..=here).map(&left)))))
    }

    fn after_match(&self, regex: &Regex, inner: impl Fn(usize) -> Truth, here: usize, values: &Values) -> Truth {
        let matcher = Matcher { alphabet: self.alphabet, values, possible: self.possible };
        let mut rest = Rest::from(regex);
        let mut truth = True;
        for there in here..self.steps.len() {
            if matcher.is_matched(&rest) {
                truth = truth.min(inner(there));
            }
            rest = matcher.after(&rest, self.steps[there].event);
        }
        if matcher.can_match(&rest) { truth.min(PresumablyTrue) } else { truth }
    }

    /// The formula's truth for each value in sight, and last for one that stands for all the others.
    fn instances(
        &self,
        variable: VariableId,
        inner: &Formula,
        here: usize,
        values: &Values,
    ) -> impl Iterator<Item = Truth> {
        let carried = self.steps.iter().flat_map(|step| &step.event.arguments);
        let in_sight = distinct(carried.chain(self.literals).chain(values.iter().flatten()));
        // A recursion may come here again while the last such value is still in use.
        let unseen =
            (0..).map(|round| fresh(variable.0 + round * values.len())).find(|new| !in_sight.contains(&new)).unwrap();
        let candidates: Vec<_> = in_sight.into_iter().cloned().chain([unseen]).collect();
        let mut values = values.clone();
        candidates.into_iter().map(move |value| {
            values[variable.0] = Some(value);
            self.at(inner, here, &values)
        })
    }

    fn comparison(&self, comparison: Comparison, left: &Term, right: &Term, here: usize, values: &Values) -> Truth {
        let [left, right] = [left, right].map(|side| self.term(side, here, values));
        let holds = compare(comparison, left[0].as_ref(), right[0].as_ref());
        let is_settled = left
            .iter()
            .all(|left| right.iter().all(|right| compare(comparison, left.as_ref(), right.as_ref()) == holds));
        match (is_settled, holds) {
            (true, _) => Truth::of(holds),
            (false, true) => PresumablyTrue,
            (false, false) => PresumablyFalse,
        }
    }

    /// Its value if the slice ends here, and then those that a count which looks ahead could still come to.
    fn term(&self, term: &Term, here: usize, values: &Values) -> Vec<Option<Literal>> {
        match term {
            Term::Literal(literal) => vec![Some(canonical(literal))],
            Term::Variable(variable) => vec![values[variable.0].clone()],
            Term::Arithmetic(operation, left, right) => {
                let [left, right] = [left, right].map(|side| self.term(side, here, values));
                let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
                pairs.map(|(left, right)| compute(*operation, left.as_ref()?, right.as_ref()?)).collect()
            }
            Term::Count(variable, inner) => {
                let truths: Vec<_> = self.instances(*variable, inner, here, values).collect();
                let count = |least: Truth| match truths.last() {
                    Some(&others) if others >= least => INFINITE,
                    _ => truths.iter().filter(|&&truth| truth >= least).count(),
                };
                let counts = [count(PresumablyTrue)].into_iter().chain(count(True)..=count(PresumablyFalse));
                let number = |count| {
                    if count == INFINITE { Literal::Float(f64::INFINITY) } else { Literal::Integer(count as i128) }
                };
                counts.map(number).map(Some).collect()
            }
            Term::Truth(_) | Term::Call(..) => unreachable!("no formula under test has {term:?}"),
        }
    }
}

/// More than the values in any trace, and than any number that a count is compared with.
const INFINITE: usize = 32;

/// The values that a formula's comparisons name, or compute from these and ask a variable to equal.
pub fn named_values(formula: &Formula, carried: &[Literal]) -> Vec<Literal> {
    let mut values: Vec<_> = formula.operands().into_iter().flat_map(|inner| named_values(inner, carried)).collect();
    if let Formula::Compare(Comparison::Equal | Comparison::NotEqual, left, right) = formula
        && let (Term::Variable(_), other) | (other, Term::Variable(_)) = (left, right)
    {
        values.extend(results(other, carried));
    }
    values
}

fn results(term: &Term, carried: &[Literal]) -> Vec<Literal> {
    match term {
        Term::Literal(literal) => vec![canonical(literal)],
        Term::Variable(_) => carried.to_vec(),
        Term::Arithmetic(operation, left, right) => {
            let pairs = product(&[results(left, carried), results(right, carried)]);
            distinct(pairs.iter().filter_map(|pair| compute(*operation, &pair[0], &pair[1])))
        }
        _ => (0..=carried.len() as i128).map(Literal::Integer).collect(),
    }
}
