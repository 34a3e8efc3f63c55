//! The rule of one interval: it joins each new part with those that are kept, and makes the minimal results.

use std::cmp::Reverse;

use foldhash::HashMap;
use language::interval::{Definition, Link, Relation};
use language::property::{PatternId, VariableId};
use language::spec::EventId;

use super::group::{Group, Part, Prospect, Values};
use super::span::{LEFT, RIGHT, Span, time_of};
use crate::alphabet::Matcher;
use crate::atom::{Atom, Atoms};
use crate::body::{Moment, World};
use crate::derivation::{Arguments, Emitted};
use crate::formula::{Evaluator, Expression, NodeId};
use crate::rules::terms::Terms;
use crate::scope::Scope;
use crate::{Refused, Time};

/// By the values of the variables that both sides have.
pub type Groups = HashMap<Values, Group>;

pub struct Maker {
    pub recipe: Recipe,
    terms: Terms,
    scope: Scope,
    /// The parts that the present record has brought, each with its key and side.
    pub arrivals: Vec<(Values, usize, Part)>,
    /// Empty, and kept for its room.
    candidates: Vec<(Span, Arguments)>,
}

pub struct Recipe {
    pub event: EventId,
    pub sides: Vec<Side>,
    pub link: Option<Link>,
    shared: Vec<VariableId>,
    parameters: Vec<VariableId>,
    ends: [Option<VariableId>; 2],
    lets: Vec<(VariableId, Expression)>,
    conditions: Vec<NodeId>,
    longest: i64,
}

pub struct Side {
    pub matcher: Matcher,
    /// The positions of the key's values.
    key: Vec<usize>,
    /// By position, the other variables.
    own: Vec<(usize, VariableId)>,
}

impl Maker {
    pub fn new(definition: &Definition, atoms: &mut Atoms) -> Result<Self, Refused> {
        let &Definition { event, ref frame, left, right, ends, longest, .. } = definition;
        let of_right = Vec::from_iter(right.iter().flat_map(|(_, right)| frame.alphabet[right.0].variables()));
        let shared = Vec::from_iter(frame.alphabet[left.0].variables().filter(|id| of_right.contains(id)));
        let (terms, recipe) = Terms::new(frame, atoms, |lowering, alphabet| {
            let side = |pattern: PatternId| {
                let matcher = alphabet.matchers[pattern.0].clone();
                let place = |id| matcher.variables.iter().find(|(_, own)| own == id).map(|&(position, _)| position);
                let own = matcher.variables.iter().copied().filter(|(_, id)| !shared.contains(id)).collect();
                Side { key: shared.iter().filter_map(place).collect(), own, matcher }
            };
            Recipe {
                event,
                sides: [left].into_iter().chain(right.map(|(_, right)| right)).map(side).collect(),
                link: right.map(|(link, _)| link),
                shared: shared.clone(),
                parameters: definition.parameters.clone(),
                ends,
                lets: definition.lets.iter().map(|(variable, term)| (*variable, lowering.term(term))).collect(),
                conditions: definition.conditions.iter().map(|condition| lowering.formula(condition)).collect(),
                longest,
            }
        })?;
        Ok(Self {
            recipe,
            terms,
            scope: Scope::new(frame.variables.len()),
            arrivals: Vec::new(),
            candidates: Vec::new(),
        })
    }

    #[inline]
    pub fn offer(&mut self, side: usize, arguments: &[Atom], span: Span, serial: u64) {
        let Side { matcher, key, own } = &self.recipe.sides[side];
        if matcher.has_constants_of(arguments) {
            let part = Part { span, serial, values: own.iter().map(|&(position, _)| arguments[position]).collect() };
            self.arrivals.push((key.iter().map(|&position| arguments[position]).collect(), side, part));
        }
    }

    /// Emits what the arrivals make. `coming` is as in a [`Prospect`].
    pub fn settle(&mut self, groups: &mut Groups, coming: [Span; 2], world: &mut World) {
        let Self { recipe, terms, scope, arrivals, candidates } = self;
        let moment = Moment { event: recipe.event, arguments: &[], time: Time::default(), origin: 0 };
        arrivals.sort_by(|one, other| one.0.cmp(&other.0));
        terms.evaluate((world, scope), &moment, |evaluator| {
            for arrivals in arrivals.chunk_by(|one, other| one.0 == other.0) {
                let key = &arrivals[0].0;
                recipe.shared.iter().zip(key).for_each(|(&variable, &value)| evaluator.scope.set(variable, value));
                let group = groups.entry(key.clone()).or_default();
                let is_joined = matches!(recipe.link, Some(Link::With(_)));
                for (_, side, part) in arrivals.iter().filter(|&&(_, side, _)| is_joined || side == RIGHT) {
                    group.sides[*side].insert(part.clone());
                }
                arrivals.iter().for_each(|(_, side, part)| recipe.search(group, (*side, part), evaluator, candidates));
                // No candidate then has an earlier one strictly around it.
                candidates.sort_by_key(|(span, _)| (Reverse(span.begin), span.end));
                for (span, mut arguments) in candidates.drain(..).filter(|(span, _)| !is_joined || group.make(*span)) {
                    arguments.extend(
                        [span.begin, span.end].map(|it| evaluator.world.atoms.of_number(time_of(it).seconds())),
                    );
                    let (event, span) = (recipe.event, Some(span));
                    evaluator.world.emitted.push(Emitted { event, arguments, span, rank: 0, property: None });
                }
                if !recipe.prospect(coming).is_some_and(|prospect| group.tidy(&prospect, false)) {
                    groups.remove(key);
                }
            }
        });
        arrivals.clear();
    }
}

impl Recipe {
    /// `None` if it has one side, and so keeps nothing.
    pub fn prospect(&self, coming: [Span; 2]) -> Option<Prospect> {
        let is_unconditional = self.conditions.is_empty() && self.lets.is_empty();
        Some(Prospect { link: self.link?, longest: self.longest, is_unconditional, coming })
    }

    /// Finds the intervals that a new part could make.
    fn search(
        &self,
        group: &Group,
        (side, part): (usize, &Part),
        evaluator: &mut Evaluator<'_>,
        found: &mut Vec<(Span, Arguments)>,
    ) {
        self.load(side, part, evaluator);
        let others = |relation, place| group.sides[1 - side].within(part.span.partners(relation, place));
        match self.link {
            None if part.span.length() <= self.longest => found.extend(self.candidate(part.span, evaluator)),
            Some(Link::Unless(relation)) if side == LEFT && self.prepare(part.span, evaluator) => {
                let is_excluded = others(relation, LEFT).filter(|other| other.serial != part.serial).any(|other| {
                    self.load(RIGHT, other, evaluator);
                    self.holds(evaluator)
                });
                found.extend((!is_excluded).then(|| (part.span, self.arguments(evaluator))));
            }
            Some(Link::With(relation)) => {
                let is_out = |span: Span| span.length() > self.longest || group.has_made_inside(span);
                // But for a slice, the result covers both parts, so it only grows as the other begins earlier.
                let covers = relation != Relation::Slice;
                for other in others(relation, 1 - side) {
                    let span = part.span.joined(relation, other.span);
                    if covers && is_out(Span { end: part.span.end, ..span }) {
                        break;
                    }
                    self.load(1 - side, other, evaluator);
                    if let Some(candidate) = (!is_out(span)).then(|| self.candidate(span, evaluator)).flatten() {
                        found.push(candidate);
                        if covers && span.end == part.span.end {
                            break;
                        }
                    }
                }
            }
            _ => {}
        }
    }

    fn load(&self, side: usize, part: &Part, evaluator: &mut Evaluator<'_>) {
        let own = self.sides[side].own.iter().zip(&part.values);
        own.for_each(|(&(_, variable), &value)| evaluator.scope.set(variable, value));
    }

    fn candidate(&self, span: Span, evaluator: &mut Evaluator<'_>) -> Option<(Span, Arguments)> {
        (self.prepare(span, evaluator) && self.holds(evaluator)).then(|| (span, self.arguments(evaluator)))
    }

    /// Gives values to `begin`, `end` and the names after `let`. Returns whether each has one.
    fn prepare(&self, span: Span, evaluator: &mut Evaluator<'_>) -> bool {
        for (variable, point) in self.ends.into_iter().zip([span.begin, span.end]) {
            if let Some(variable) = variable {
                evaluator.scope.set(variable, evaluator.world.atoms.of_number(time_of(point).seconds()));
            }
        }
        self.lets
            .iter()
            .all(|(variable, it)| evaluator.value(it).map(|it| evaluator.scope.set(*variable, it)).is_some())
    }

    fn holds(&self, evaluator: &mut Evaluator<'_>) -> bool {
        self.conditions.iter().all(|&condition| evaluator.holds(condition))
    }

    fn arguments(&self, evaluator: &Evaluator<'_>) -> Arguments {
        self.parameters.iter().map(|&variable| evaluator.scope.get(variable)).collect()
    }
}
