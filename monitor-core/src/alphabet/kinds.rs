//! Which letters can occur in a slice, given which of its values are equal.
//!
//! Where `x` and `y` are the same value, no event matches `a(x)` without `a(y)`. That can settle a verdict earlier.

use std::collections::{BTreeMap, BTreeSet};

use language::property::{Property, Role, VariableId};
use language::spec::Spec;
use language::value::Type;

use super::letters::{Demands, Place};
use super::{Alphabet, Letter, Letters};
use crate::Refused;
use crate::atom::Atom;
use crate::scope::Scope;

/// With more ways for values to be equal than this, all slices count on the same letters.
const MOST_WAYS: usize = 256;

/// Gives each variable a constant or the generic value of the first variable that it equals.
type Partition = BTreeMap<Atom, Atom>;

#[derive(Clone, Debug)]
pub struct Kinds {
    /// A variable's generic value, and what it shares a place with.
    questions: Vec<(Atom, Atom)>,
    /// For each kind of slice, which questions are equalities, and its letters.
    pub each: Vec<(Vec<bool>, Vec<Letter>)>,
    /// The letters of all kinds together.
    pub any: Vec<Letter>,
}

impl Kinds {
    pub fn new(spec: &Spec, property: &Property, alphabet: &Alphabet, letters: &Letters) -> Result<Self, Refused> {
        let demands = Demands::new(alphabet.matchers.iter(), |id| property.variables[id.0].role == Role::Quantified);
        let is_bool = |(event, position): Place| {
            spec.events[event.0].parameters.get(position).is_some_and(|parameter| parameter.ty == Some(Type::Bool))
        };
        let values_at = |place| {
            let mut values = demands.wanted_at(place);
            values.extend(if is_bool(place) { [Atom::TRUE, Atom::FALSE].as_slice() } else { &[] });
            values
        };
        let mut questions = BTreeSet::new();
        for values in demands.by_place.keys().map(|&place| values_at(place)) {
            for &variable in values.range(Atom::FIRST_GENERIC..) {
                questions.extend(values.range(..variable).map(|&other| (variable, other)));
            }
        }
        let questions = Vec::from_iter(questions);
        let is_step = |&letter: &Letter| {
            let patterns = letters.patterns(letter);
            patterns.is_empty() || !patterns.iter().all(|id| property.tallied.stepless.contains(id))
        };
        let Some(partitions) = partitions(&questions) else {
            return Ok(Self { questions, each: Vec::new(), any: letters.all().filter(is_step).collect() });
        };
        let mut each = BTreeMap::new();
        for partition in partitions {
            let class = |value: &Atom| partition.get(value).copied().unwrap_or(*value);
            let meetable = |place| {
                let mut classes = BTreeMap::<_, Vec<_>>::new();
                values_at(place).into_iter().for_each(|value| classes.entry(class(&value)).or_default().push(value));
                classes.into_values().chain((!is_bool(place)).then(Vec::new)).collect()
            };
            let answers = questions.iter().map(|(left, right)| class(left) == class(right)).collect();
            if let std::collections::btree_map::Entry::Vacant(kind) = each.entry(answers) {
                kind.insert(Vec::from_iter(
                    demands.matchable(meetable)?.iter().filter_map(|set| letters.find(set)).filter(is_step),
                ));
            }
        }
        let any = BTreeSet::from_iter(each.values().flatten().copied()).into_iter().collect();
        Ok(Self { questions, each: each.into_iter().collect(), any })
    }

    pub fn compares(&self, left: VariableId, right: VariableId) -> bool {
        self.questions.contains(&(Atom::generic(left.max(right)), Atom::generic(left.min(right))))
    }

    /// The kind of the slice that is in scope.
    pub fn of_slice(&self, scope: &mut Scope) -> Option<usize> {
        let mut answer = |&(left, right): &(Atom, Atom)| scope.equal(scope.resolve(left), scope.resolve(right));
        let answers: Vec<_> = self.questions.iter().map(&mut answer).collect();
        self.each.iter().position(|(own, _)| *own == answers)
    }
}

fn partitions(questions: &[(Atom, Atom)]) -> Option<Vec<Partition>> {
    let values: BTreeSet<_> = questions.iter().flat_map(|&(left, right)| [left, right]).collect();
    let mut partitions = vec![Partition::new()];
    for &variable in values.range(Atom::FIRST_GENERIC..) {
        let extended = |partition: &Partition| {
            let classes =
                values.range(..=variable).filter(|&value| partition.get(value).is_none_or(|class| class == value));
            Vec::from_iter(classes.map(|&class| partition.clone().into_iter().chain([(variable, class)]).collect()))
        };
        partitions = partitions.iter().flat_map(extended).take(MOST_WAYS + 1).collect();
        if partitions.len() > MOST_WAYS {
            return None;
        }
    }
    Some(partitions)
}
