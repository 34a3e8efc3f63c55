//! In a `.qtl` file, `forall`, `exists` and comparisons are about the values that have been seen for a variable: those
//! with which one of its patterns has matched by now.
//!
//! That is a `once` of those patterns. It would keep every value for ever, so it is left out where the formula around
//! it says as much.

use std::collections::{BTreeSet, HashMap};
use std::mem;

use super::{Expander, Lowered};
use crate::formula::{Formula, Interval, Term};
use crate::guarding::{self, Picks};
use crate::property::{Argument, Pattern, Role, VariableId};
use crate::qtl::operands_mut;
use crate::variables::bits;

struct Restriction<'e, 'l, 'a> {
    expander: &'e mut Expander<'l, 'a>,
    /// The patterns as they are written.
    alphabet: &'e [Pattern],
    /// Each variable that is passed to a rule, with the parameter.
    flows: Vec<(VariableId, VariableId)>,
    /// For each variable, what says that its value has been seen.
    sightings: HashMap<VariableId, Formula>,
}

impl Expander<'_, '_> {
    pub(super) fn restrict_to_seen(&mut self, formula: &mut Formula) -> Lowered<()> {
        let (alphabet, flows) = (self.draft.alphabet.clone(), self.flows());
        let mut recursions = mem::take(&mut self.draft.recursions);
        let mut restriction = Restriction { expander: self, alphabet: &alphabet, flows, sightings: HashMap::new() };
        // What a rule picks is known only once its own quantifiers are restricted.
        for recursion in &mut recursions {
            restriction.quantifiers(&mut recursion.body, &Picks::default())?;
        }
        let picks = Picks::new(&restriction.expander.draft.alphabet, &recursions);
        restriction.quantifiers(formula, &picks)?;
        for body in recursions.iter_mut().map(|recursion| &mut recursion.body).chain([formula]) {
            restriction.comparisons(body, 0)?;
        }
        self.draft.recursions = recursions;
        Ok(())
    }
}

impl Restriction<'_, '_, '_> {
    /// The conditions go below a run of like quantifiers, so that a violation has the values of all of them.
    fn quantifiers(&mut self, mut formula: &mut Formula, picks: &Picks) -> Lowered<()> {
        let (exists, mut run) = (matches!(formula, Formula::Exists(..)), Vec::new());
        while let (&mut Formula::Forall(variable, _), false) | (&mut Formula::Exists(variable, _), true) =
            (&mut *formula, exists)
        {
            run.push(variable);
            formula = operands_mut(formula).remove(0);
        }
        if run.is_empty() {
            return operands_mut(formula).into_iter().try_for_each(|operand| self.quantifiers(operand, picks));
        }
        self.quantifiers(formula, picks)?;
        let picked = picks.of(formula, exists, &self.expander.draft.alphabet);
        run.retain(|variable| self.expander.draft.seen.contains(variable) && !picked.contains(variable));
        let sightings = run.into_iter().map(|variable| self.sighting(variable)).collect::<Lowered<Vec<_>>>()?;
        match exists {
            true => put_beside(formula, sightings, Formula::And),
            false => {
                put_beside(formula, sightings.into_iter().map(|it| Formula::Not(it.into())).collect(), Formula::Or)
            }
        }
        Ok(())
    }

    /// The formula matters only where the `known` variables, one bit each, have values that have been seen.
    fn comparisons(&mut self, formula: &mut Formula, known: u64) -> Lowered<()> {
        let picked = |formula: &Formula, truth| bits(guarding::picked(formula, truth, &self.expander.draft.alphabet));
        let known = match formula {
            Formula::Compare(..) => return self.comparison(formula, known),
            Formula::And(_) => known | picked(formula, true),
            Formula::Or(_) => known | picked(formula, false),
            Formula::Not(_) | Formula::Forall(..) | Formula::Exists(..) => known,
            Formula::Since(_, left, right) | Formula::SinceEarlier(_, left, right) => {
                let known = picked(right, true);
                self.comparisons(left, known)?;
                return self.comparisons(right, 0);
            }
            // What has been seen by now may not have been before.
            _ => 0,
        };
        operands_mut(formula).into_iter().try_for_each(|operand| self.comparisons(operand, known))
    }

    fn comparison(&mut self, formula: &mut Formula, known: u64) -> Lowered<()> {
        let Formula::Compare(_, left, right) = &*formula else { return Ok(()) };
        let mut conditions = Vec::new();
        for variable in BTreeSet::from_iter([left, right].into_iter().flat_map(Term::variables)) {
            if self.patterns_of(variable).next().is_none() {
                *formula = Formula::Constant(false);
                return Ok(());
            } else if known & bits([variable]) == 0 {
                conditions.push(self.sighting(variable)?);
            }
        }
        put_beside(formula, conditions, Formula::And);
        Ok(())
    }

    /// Each pattern that gives a variable values, with what stands for the variable there: itself, or what rules pass
    /// it to or take it from.
    fn patterns_of<'s>(&'s self, variable: VariableId) -> impl Iterator<Item = (usize, VariableId)> + 's {
        let closure = |mut set: u64, flows: &[(VariableId, VariableId)]| loop {
            let grown = set | bits(flows.iter().filter(|(from, _)| set & bits([*from]) != 0).map(|&(_, to)| to));
            if mem::replace(&mut set, grown) == grown {
                break set;
            }
        };
        let backwards = Vec::from_iter(self.flows.iter().map(|&(from, to)| (to, from)));
        let aliases = closure(closure(bits([variable]), &backwards), &self.flows);
        self.alphabet.iter().enumerate().flat_map(move |(index, pattern)| {
            pattern.variables().filter(move |&own| aliases & bits([own]) != 0).map(move |own| (index, own))
        })
    }

    fn sighting(&mut self, variable: VariableId) -> Lowered<Formula> {
        if !self.sightings.contains_key(&variable) {
            let mut ways = Vec::new();
            for (index, alias) in Vec::from_iter(self.patterns_of(variable)) {
                let way = self.projected(&self.alphabet[index], alias, variable)?;
                ways.extend((!ways.contains(&way)).then_some(way));
            }
            let sighting = match ways.len() {
                0 => Formula::Constant(false),
                1 => Formula::Once(Interval::ANY, ways.remove(0).into()),
                _ => Formula::Once(Interval::ANY, Formula::Or(ways).into()),
            };
            self.sightings.insert(variable, sighting);
        }
        self.expander.count_term("")?;
        Ok(self.sightings[&variable].clone())
    }

    /// That a pattern matches with `variable` for `alias`, and any values for its other variables.
    fn projected(&mut self, pattern: &Pattern, alias: VariableId, variable: VariableId) -> Lowered<Formula> {
        let (mut arguments, mut repeated) = (pattern.arguments.clone(), Vec::new());
        for own in BTreeSet::from_iter(pattern.variables()) {
            let places = || (0..pattern.arguments.len()).filter(|&it| pattern.arguments[it] == Argument::Variable(own));
            let replacement = if own == alias {
                Argument::Variable(variable)
            } else if places().count() == 1 {
                Argument::Any
            } else {
                let name = self.expander.facts(own).name();
                Argument::Variable(*repeated.push_mut(self.expander.declare(&name, Role::Bound)?))
            };
            places().for_each(|place| arguments[place] = replacement.clone());
        }
        let event = Formula::Event(self.expander.pattern_id(pattern.event, arguments)?);
        Ok(repeated.into_iter().rfold(event, |inner, own| Formula::Exists(own, inner.into())))
    }
}

fn put_beside(formula: &mut Formula, mut conditions: Vec<Formula>, join: fn(Vec<Formula>) -> Formula) {
    if !conditions.is_empty() {
        conditions.push(mem::replace(formula, Formula::Constant(false)));
        *formula = join(conditions);
    }
}
