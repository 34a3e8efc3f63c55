//! Which sides of which `never concurrent` an event is on, and in which slice.

use language::property::{Argument, Body, Pattern, PatternId, Property};
use language::spec::Spec;
use language::value::Literal;
use lock_graph::Side;
use monitor_core::Value;

/// One side of one pair of patterns.
pub struct Role {
    pub property: usize,
    pub pattern: PatternId,
    pub side: Side,
    /// Tells the pair from all others of the spec, from 1.
    pair: u32,
    /// What the argument at each of these places must be.
    tests: Vec<(usize, Test)>,
    /// The places of the variables that both patterns have. Two events are in one slice if they agree on those.
    shared: Vec<usize>,
}

enum Test {
    Is(Literal),
    SameAs(usize),
}

/// A value, such that equal numbers are equal whatever their types.
#[derive(Clone, Copy, PartialEq)]
enum Plain<'a> {
    Null,
    Bool(bool),
    Whole(i128),
    Real(u64),
    Text(&'a str),
}

/// By event.
pub fn roles(spec: &Spec) -> Vec<Vec<Role>> {
    let (mut roles, mut pair) = (Vec::from_iter(spec.events.iter().map(|_| Vec::new())), 0);
    for (index, property) in spec.properties.iter().enumerate() {
        let Body::Concurrent([firsts, seconds]) = &property.body else { continue };
        for patterns in firsts.iter().flat_map(|&first| seconds.iter().map(move |&second| [first, second])) {
            pair += 1;
            let sides = if patterns[0] == patterns[1] { &[Side::Both][..] } else { &[Side::First, Side::Second] };
            for &side in sides {
                let role = Role::new((index, property), pair, patterns, side);
                roles[property.alphabet[role.pattern.0].event.0].push(role);
            }
        }
    }
    roles
}

/// Where a pattern first has a quantified variable.
pub fn place_of(pattern: &Pattern, variable: usize) -> Option<usize> {
    pattern.arguments.iter().position(|argument| matches!(argument, Argument::Variable(id) if id.0 == variable))
}

impl Role {
    fn new((index, property): (usize, &Property), pair: u32, patterns: [PatternId; 2], side: Side) -> Self {
        let [id, other] = if side == Side::Second { [patterns[1], patterns[0]] } else { patterns };
        let (own, other) = (&property.alphabet[id.0], &property.alphabet[other.0]);
        let test = |(place, argument): (usize, &Argument)| match argument {
            Argument::Any => None,
            Argument::Literal(literal) => Some((place, Test::Is(literal.clone()))),
            Argument::Variable(id) => place_of(own, id.0).filter(|&it| it < place).map(|it| (place, Test::SameAs(it))),
        };
        let tests = own.arguments.iter().enumerate().filter_map(test).collect();
        let shared = (0..property.quantifiers.len()).filter_map(|it| place_of(other, it).and(place_of(own, it)));
        Self { property: index, pattern: id, side, pair, tests, shared: shared.collect() }
    }

    /// Whether an event with these arguments has it. If so, `slice` is left with the name of its slice.
    pub fn matches<'a>(&self, argument: impl Fn(usize) -> Value<'a>, slice: &mut Vec<u8>) -> bool {
        let argument = |place| Plain::from(argument(place));
        let passes = |(place, test): &(usize, Test)| match test {
            Test::Is(literal) => argument(*place) == literal.into(),
            &Test::SameAs(other) => argument(*place) == argument(other),
        };
        if !self.tests.iter().all(passes) {
            return false;
        }
        slice.clear();
        slice.extend(self.pair.to_ne_bytes());
        self.shared.iter().for_each(|&place| argument(place).add_to(slice));
        true
    }
}

impl Plain<'_> {
    fn of_float(number: f64) -> Self {
        let is_whole = number.fract() == 0.0 && number.abs() < i128::MAX as f64;
        if is_whole { Self::Whole(number as i128) } else { Self::Real(number.to_bits()) }
    }

    fn add_to(self, bytes: &mut Vec<u8>) {
        let (tag, number, text) = match self {
            Self::Null => (0, 0, ""),
            Self::Bool(truth) => (1, truth.into(), ""),
            Self::Whole(number) => (2, number, ""),
            Self::Real(bits) => (3, bits.into(), ""),
            Self::Text(text) => (4, text.len() as i128, text),
        };
        bytes.push(tag);
        bytes.extend_from_slice(&number.to_ne_bytes());
        bytes.extend_from_slice(text.as_bytes());
    }
}

impl<'a> From<Value<'a>> for Plain<'a> {
    fn from(value: Value<'a>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(truth) => Self::Bool(truth),
            Value::Signed(number) => Self::Whole(number.into()),
            Value::Unsigned(number) => Self::Whole(number.into()),
            Value::Float(number) => Self::of_float(number),
            Value::Text(text) => Self::Text(text),
        }
    }
}

impl<'a> From<&'a Literal> for Plain<'a> {
    fn from(literal: &'a Literal) -> Self {
        match *literal {
            Literal::Null => Self::Null,
            Literal::Bool(truth) => Self::Bool(truth),
            Literal::Integer(number) => Self::Whole(number),
            Literal::Float(number) => Self::of_float(number),
            Literal::Text(ref text) => Self::Text(text),
        }
    }
}
