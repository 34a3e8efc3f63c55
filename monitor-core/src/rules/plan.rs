//! Orders the parts of each guard, so that every fact is looked up by as many values as are known.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use language::formula::Term;
use language::property::{Property, VariableId};
use language::rules::{FactPattern, Rule, Rules};
use language::spec::EventId;

use super::facts::Facts;
use super::terms::Terms;
use crate::Refused;
use crate::alphabet::{Alphabet, Matcher};
use crate::atom::Atoms;
use crate::formula::{Expression, Lowering, NodeId};
use crate::log::Log;

pub struct Plan {
    /// As they were written.
    pub written: Rules,
    pub terms: Terms,
    pub rules: Vec<Planned>,
    /// By event, the numbers of its rules.
    by_event: Vec<Vec<usize>>,
    /// By kind of fact, the columns of each of its indexes.
    pub indexes: Vec<Vec<Vec<usize>>>,
    foreseen: Foreseen,
}

/// By kind of fact and index, the events that have a whole key for it, and where.
type Foreseen = BTreeMap<(usize, usize), BTreeSet<(EventId, Vec<usize>)>>;

pub struct Planned {
    pub matcher: Matcher,
    pub time: Option<VariableId>,
    pub steps: Vec<Step>,
    pub removes: Vec<Lookup>,
    pub adds: Vec<(usize, Vec<Expression>)>,
    pub emits: Vec<(EventId, Vec<Expression>)>,
    pub is_error: bool,
    /// One bit for each variable that has a value when it fires.
    pub bound: u64,
}

pub enum Step {
    Test(NodeId),
    Absent(Lookup),
    Present(Lookup),
}

pub struct Lookup {
    pub fact: usize,
    pub index: usize,
    pub key: Vec<Expression>,
    /// By column, the variables that it gives a value, and those that it has a second time.
    pub binds: Vec<(usize, VariableId)>,
    pub repeats: Vec<(usize, VariableId)>,
}

struct Planner<'a, 'l> {
    lowering: &'a mut Lowering<'l>,
    indexes: &'a mut [Vec<Vec<usize>>],
    bound: u64,
}

impl Plan {
    pub fn new(written: Rules, property: &Property, atoms: &mut Atoms) -> Result<Self, Refused> {
        let mut indexes: Vec<_> = written.facts.iter().map(|it| vec![Vec::from_iter(0..it.parameters.len())]).collect();
        let (terms, rules) = Terms::new(property, atoms, |lowering, alphabet| {
            let plan = |rule| Planner { lowering, indexes: &mut indexes, bound: 0 }.rule(rule, alphabet);
            Vec::from_iter(written.rules.iter().map(plan))
        })?;
        let binding = Vec::from_iter(0..property.quantifiers.len());
        for own in indexes.iter_mut().filter(|own| property.reactions.resets_on_violation() && !own.contains(&binding))
        {
            own.push(binding.clone());
        }
        let mut by_event = vec![Vec::new(); rules.iter().map(|rule| rule.matcher.event.0 + 1).max().unwrap_or(0)];
        rules.iter().enumerate().for_each(|(number, rule)| by_event[rule.matcher.event.0].push(number));
        Ok(Self { foreseen: foreseen(&rules, &indexes), written, terms, rules, by_event, indexes })
    }

    /// Brings the facts that some records will look up into the cache.
    pub fn warm(&self, facts: &[Facts], log: &Log, records: Range<usize>) {
        for (&(kind, index), keys) in self.foreseen.iter().filter(|&(&(kind, _), _)| facts[kind].is_large()) {
            let of_moments = records.clone().filter_map(|number| log.moment(number)).flat_map(|moment| {
                let own = keys.iter().filter(move |(event, _)| *event == moment.event);
                own.map(move |(_, positions)| positions.iter().map(move |&position| moment.arguments[position]))
            });
            facts[kind].warm(index, of_moments);
        }
    }

    #[inline]
    pub fn of_event(&self, event: EventId) -> &[usize] {
        self.by_event.get(event.0).map_or(&[], Vec::as_slice)
    }
}

fn foreseen(rules: &[Planned], indexes: &[Vec<Vec<usize>>]) -> Foreseen {
    let mut foreseen = Foreseen::new();
    for Planned { matcher, steps, removes, adds, .. } in rules {
        let mut foresee = |place, key: Vec<&Expression>| {
            let position =
                |value: &Expression| Some(matcher.variables.iter().find(|own| Some(own.1) == value.variable())?.0);
            let positions: Option<_> = key.into_iter().map(position).collect();
            foreseen.entry(place).or_default().extend(positions.map(|positions| (matcher.event, positions)));
        };
        let tested = steps
            .iter()
            .filter_map(|step| if let Step::Absent(own) | Step::Present(own) = step { Some(own) } else { None });
        tested.chain(removes).for_each(|lookup| foresee((lookup.fact, lookup.index), lookup.key.iter().collect()));
        for (kind, values) in adds {
            for (index, columns) in indexes[*kind].iter().enumerate() {
                foresee((*kind, index), columns.iter().map(|&column| &values[column]).collect());
            }
        }
    }
    foreseen
}

impl Planner<'_, '_> {
    fn rule(mut self, rule: &Rule, alphabet: &Alphabet) -> Planned {
        let matcher = alphabet.matchers[rule.pattern.0].clone();
        let given = matcher.variables.iter().map(|&(_, variable)| variable).chain(rule.time);
        self.bound = given.fold(0, |bound, variable| bound | 1 << variable.0);
        let (mut present, mut absent) = (Vec::from_iter(&rule.present), Vec::from_iter(&rule.absent));
        let (mut conditions, mut steps) = (Vec::from_iter(&rule.conditions), Vec::new());
        loop {
            let open = !self.bound;
            let tests = conditions.extract_if(.., |condition| condition.reads() & open == 0);
            steps.extend(tests.map(|condition| Step::Test(self.lowering.formula(condition))));
            let ready = absent.extract_if(.., |fact| fact.arguments.iter().flatten().all(|it| it.reads() & open == 0));
            steps.extend(ready.map(|fact| Step::Absent(self.lookup(fact))));
            let promising = (0..present.len()).rev().max_by_key(|&place| self.promise(present[place]));
            let Some(place) = promising else { break };
            steps.push(Step::Present(self.lookup(present.remove(place))));
        }
        let removes = rule.removes.iter().map(|fact| self.lookup(fact)).collect();
        let mut term = |term| self.lowering.term(term);
        let adds =
            rule.adds.iter().map(|it| (it.fact, it.arguments.iter().flatten().map(&mut term).collect())).collect();
        let emits = rule.emits.iter().map(|it| (it.event, it.arguments.iter().map(&mut term).collect())).collect();
        Planned { matcher, time: rule.time, steps, removes, adds, emits, is_error: rule.is_error, bound: self.bound }
    }

    /// Whether it binds nothing, and how many of its columns are known. `None` if it computes with what is not.
    fn promise(&self, fact: &FactPattern) -> Option<(bool, usize)> {
        let (known, open): (Vec<_>, Vec<_>) = fact.arguments.iter().flatten().partition(|it| self.knows(it));
        open.iter().all(|term| matches!(term, Term::Variable(_))).then_some((open.is_empty(), known.len()))
    }

    fn knows(&self, term: &Term) -> bool {
        term.reads() & !self.bound == 0
    }

    fn lookup(&mut self, &FactPattern { fact, ref arguments }: &FactPattern) -> Lookup {
        let (mut columns, mut key, mut binds, mut repeats) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (column, term) in arguments.iter().enumerate().filter_map(|(column, term)| Some((column, term.as_ref()?))) {
            match *term {
                Term::Variable(id) if binds.iter().any(|&(_, earlier)| earlier == id) => repeats.push((column, id)),
                Term::Variable(id) if !self.knows(term) => binds.push((column, id)),
                _ => {
                    columns.push(column);
                    key.push(self.lowering.term(term));
                }
            }
        }
        binds.iter().for_each(|(_, variable)| self.bound |= 1 << variable.0);
        let indexes = &mut self.indexes[fact];
        let index = indexes.iter().position(|known| *known == columns).unwrap_or_else(|| {
            indexes.push(columns);
            indexes.len() - 1
        });
        Lookup { fact, index, key, binds, repeats }
    }
}
