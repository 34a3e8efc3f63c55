//! Properties, and the `def`s and constants that they use.
//!
//! `scope` replaces each `def` and parameter as it is met. What is left is read as a `formula`, a `regex`, an event
//! `pattern` or a `term`, according to where it stands.

mod aggregate;
mod call;
mod command;
mod comparison;
mod concurrent;
mod constant;
mod def;
mod doubts;
mod emit;
mod fact;
mod flow;
mod formula;
mod grammar;
mod interval;
mod kinds;
mod lets;
mod machine;
mod message;
mod pattern;
mod property;
mod qtl;
mod reaction;
mod recursion;
mod regex;
mod rules;
mod scope;
mod seen;
mod stretches;
mod temporal;
mod term;
mod variables;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

pub(super) use constant::Constant;
pub(super) use recursion::Cycles;
use recursion::{Instance, Use, Within};
use scope::Place;
use variables::{Read, Variables};

use super::{Lowered, Lowerer};
use crate::aggregate::Let;
use crate::diagnostic::{Diagnostic, Reported};
use crate::doubt::Doubtful;
use crate::limits;
use crate::property::{Pattern, PatternId, Recursion, VariableId};
use crate::qtl::Definitions;
use crate::source::Span;
use crate::spec::EventId;

/// Lowers one property, `def` or constant.
struct Expander<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    /// The name of what it lowers.
    owner: Span,
    context: Context,
    /// The macros and rules, if it is a property of a `.qtl` file.
    qtl: Option<&'a Definitions>,
    cycles: Rc<Cycles>,
    within: Within,
    /// Whether what is being resolved stands where a formula or a pattern does.
    stops_at_recursion: bool,
    depth: usize,
    terms: usize,
    draft: Draft<'a>,
    /// That of a trial run, which knows what comes later in the property.
    trial: Draft<'a>,
}

/// What an expression is part of, which decides what it may have.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Formula,
    Guard,
    Action,
    /// Outside its aggregates, and inside one.
    Let,
    Aggregate,
    /// With the rule that asks for one.
    Constant(&'static str),
    /// A `def` by itself, which could be part of anything.
    Def,
}

/// What has been collected of a property.
#[derive(Default)]
struct Draft<'a> {
    variables: Variables,
    lets: Vec<Let>,
    alphabet: Vec<Pattern>,
    /// By their arguments as text, since floats have no hash.
    pattern_ids: HashMap<(EventId, String), PatternId>,
    /// Those that are written outside aggregates.
    outside_aggregates: BTreeSet<PatternId>,
    /// One bit for each variable that a guard, an action or a formula reads.
    judged: u64,
    /// If so, the alphabet is not whole.
    has_bad_pattern: bool,
    /// Whether it uses a `def` whose error has been reported.
    has_bad_def: bool,
    /// The free variables that stand for `_`.
    unread: BTreeSet<&'a str>,
    /// The variable that stands for the thread of an event.
    thread: Option<VariableId>,
    /// Whether it has rules or intervals, and so may compute with times.
    has_times: bool,
    reads: Vec<Read>,
    rules: grammar::Rules<'a>,
    /// With the uses of recursions. Each comes after those inside it.
    comparisons: Vec<Place>,
    recursions: Vec<Recursion>,
    /// One for each of those.
    instances: Vec<Instance<'a>>,
    uses: Vec<Use>,
    /// The variables that range over the values seen so far.
    seen: BTreeSet<VariableId>,
    /// One for each place, however often a `def` is used.
    doubts: BTreeMap<Span, Doubtful>,
}

impl<'l, 'a> Expander<'l, 'a> {
    fn new(lowerer: &'l mut Lowerer<'a>, owner: Span, context: Context) -> Self {
        Self {
            cycles: Rc::clone(&lowerer.cycles),
            qtl: None,
            within: Within::default(),
            stops_at_recursion: false,
            lowerer,
            owner,
            context,
            depth: 0,
            terms: 0,
            draft: Draft::default(),
            trial: Draft::default(),
        }
    }

    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Lowered<T> {
        self.lowerer.fail(diagnostic)
    }

    fn refuse<T>(&mut self, place: Place, cause: &str) -> Lowered<T> {
        self.fail(place.error(cause))
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.lowerer.diagnostics.report(diagnostic)
    }

    fn within<T>(&mut self, context: Context, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let lowered = lower(self);
        self.context = outer;
        lowered
    }

    /// Lowers what will be so many levels further down in the result.
    fn below<T>(&mut self, levels: usize, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if self.depth + levels > limits::NESTING {
            return Err(self.too_large(limits::NESTING, "levels"));
        }
        self.depth += levels;
        let lowered = lower(self);
        self.depth -= levels;
        lowered
    }

    /// Counts a term. One with a long text counts as several, since it costs as much to copy or look up.
    fn count_term(&mut self, text: &str) -> Lowered<()> {
        let terms = 1 + text.len() / 64;
        self.terms += terms;
        if self.terms > limits::PROPERTY_TERMS {
            return Err(self.too_large(limits::PROPERTY_TERMS, "terms"));
        }
        self.lowerer.count_terms(terms, self.owner)
    }

    fn too_large(&mut self, limit: usize, unit: &str) -> Reported {
        self.report(Diagnostic::new(self.owner, format!("this expands to over {limit} {unit}, which is the limit")))
    }
}

/// Lowers every element before it gives up, so that each one's errors are reported.
fn every<T>(lowered: impl Iterator<Item = Lowered<T>>) -> Lowered<Vec<T>> {
    lowered.collect::<Vec<_>>().into_iter().collect()
}
