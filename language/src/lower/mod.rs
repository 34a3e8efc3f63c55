//! Checks syntax trees and turns them into a [`Spec`]. It goes on after an error, to find the others.

mod block;
mod built_in;
mod derivation;
mod event;
mod expression;
mod hierarchy;
mod logic;
mod pointcut;
mod subject;
mod timing;
mod value;
mod watch;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::diagnostic::{Diagnostic, Diagnostics, Reported, nearest};
use crate::imports::Unit;
use crate::resolve::{BUILT_IN_EVENTS, Declarations, Declared};
use crate::source::{Sources, Span};
use crate::spec::{Event, OTHER_EVENT, Spec};
use crate::syntax::{Definition, Name};
use crate::value::{Literal, Type};
use crate::{limits, qtl};
use expression::Scope;
use logic::{Constant, Cycles};

type Lowered<T> = Result<T, Reported>;

/// The spec, which is whole only if nothing was added to `diagnostics`.
pub fn spec<'a>(
    units: &'a [Unit],
    declarations: &'a Declarations<'a>,
    sources: &'a Sources,
    diagnostics: &'a mut Diagnostics,
) -> Spec {
    let (values, bad_defs) = (HashMap::new(), HashSet::new());
    let files = || units.iter().map(|unit| &unit.syntax);
    let lock_names = files().flat_map(|file| &file.locks).map(|block| block.name.text.as_str()).collect();
    let mut lowerer = Lowerer {
        declarations,
        sources,
        diagnostics,
        values,
        bad_defs,
        cycles: Rc::new(Cycles::of(files().flat_map(|file| &file.defs), |name| declarations.def(name))),
        lock_names,
        knows_threads: files().any(|file| !file.locks.is_empty()) && files().any(|file| !file.orderings.is_empty()),
        events: Vec::new(),
        expanded_terms: 0,
    };
    for constant in files().flat_map(|file| &file.constants) {
        let value = lowerer.constant(constant);
        lowerer.values.insert(constant.name.name.span, value);
    }
    let built_in = |name: &str| Event {
        name: name.to_owned(),
        parameters: Vec::new(),
        pointcut: None,
        derivation: None,
        origin: None,
    };
    let declared = files().flat_map(|file| &file.events).map(|event| lowerer.event(event));
    lowerer.events = BUILT_IN_EVENTS.into_iter().map(built_in).chain(declared).collect();
    lowerer.events.extend(files().any(|file| file.is_qtl).then(|| built_in(OTHER_EVENT)));
    files().flat_map(|file| &file.watches).for_each(|watch| lowerer.watch(watch));
    let locks = files().flat_map(|file| &file.locks).map(|block| lowerer.lock(block)).collect();
    let orderings = files().flat_map(|file| &file.orderings).flat_map(|block| lowerer.ordering(block)).collect();
    let hierarchy = lowerer.hierarchy(files().flat_map(|file| &file.lock_orders));
    files().flat_map(|file| &file.defs).for_each(|def| lowerer.check_def(def));
    let intervals = lowerer.intervals(files().flat_map(|file| &file.intervals));
    let mut properties = Vec::new();
    for property in files().flat_map(|file| &file.properties) {
        if !lowerer.diagnostics.is_full() {
            let lowered = lowerer.property(property);
            assert!(lowered.is_ok() || !lowerer.diagnostics.is_empty(), "a property is never left out in silence");
            properties.extend(lowered);
        }
    }
    properties.iter_mut().for_each(|property| qtl::skip_derived_events(property, &lowerer.events));
    watch::drop_idle(&mut properties, &lowerer.events);
    let mut spec = Spec {
        files: sources.files(),
        events: lowerer.events,
        properties,
        intervals,
        locks,
        hierarchy,
        orderings,
        counts_ticks: false,
        qtl_time_unit: files().find_map(|file| file.time_unit).map(|span| sources.origin(span)),
        sources: sources.clone(),
    };
    derivation::check(&mut spec, lowerer.diagnostics);
    spec
}

struct Lowerer<'a> {
    declarations: &'a Declarations<'a>,
    sources: &'a Sources,
    diagnostics: &'a mut Diagnostics,
    /// The constants computed so far, by the span of their name.
    values: HashMap<Span, Lowered<Constant>>,
    /// The `def`s that have an error whatever their arguments are, likewise.
    bad_defs: HashSet<Span>,
    cycles: Rc<Cycles>,
    /// Those of the `lock` blocks, in order.
    lock_names: Vec<&'a str>,
    /// Whether the spec watches both locks and the order of threads.
    knows_threads: bool,
    events: Vec<Event>,
    expanded_terms: usize,
}

impl<'a> Lowerer<'a> {
    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Lowered<T> {
        Err(self.diagnostics.report(diagnostic))
    }

    /// Looks a name up among fixed choices, such as the types. `noun` and `plural` say what they are.
    fn choose<T: Copy>(&mut self, name: &Name, noun: &str, plural: &str, choices: &[(&str, T)]) -> Lowered<T> {
        if let Some(&(_, chosen)) = choices.iter().find(|(choice, _)| *choice == name.text) {
            return Ok(chosen);
        }
        let names: Vec<_> = choices.iter().map(|&(choice, _)| choice).collect();
        let diagnostic = Diagnostic::new(name.span, format!("there is no {noun} `{}`", name.text));
        self.fail(diagnostic.choices(&name.text, plural, &names))
    }

    /// One with an integer type is computed as in a pointcut, and any other as in a property.
    fn constant(&mut self, constant: &'a Definition) -> Lowered<Constant> {
        let ty = self.type_of(&constant.name)?;
        if !matches!(ty, Some(Type::Integer(_) | Type::Pointer)) {
            return self.exact_constant(constant, ty);
        }
        match self.typed_expression(&constant.value, Ok(ty), &Scope::default())?.known() {
            Some(number) => Ok(Literal::Integer(number).into()),
            None => self
                .fail(Diagnostic::new(constant.value.span, "this is not a whole number that is known before the run")),
        }
    }

    fn declared(&mut self, name: &str, span: Span) -> Lowered<Option<Declared<'a>>> {
        self.declarations.find(name, span).or_else(|ambiguous| self.fail(ambiguous))
    }

    /// The value of the constant whose name is at `declaration`.
    fn value_of(&mut self, name: &Name, declaration: Span) -> Lowered<Constant> {
        self.values.get(&declaration).cloned().unwrap_or_else(|| {
            let diagnostic = Diagnostic::new(name.span, format!("`{}` is used before it has a value", name.text));
            self.fail(
                diagnostic.related(declaration, "declared here").help("a constant may use only the constants above it"),
            )
        })
    }

    fn near_constant(&mut self, name: &Name) -> Option<&'a str> {
        // A search costs as much as a term for every few names.
        self.count_terms(self.values.len() / 8, name.span).ok()?;
        let is_constant =
            |other: &&str| matches!(self.declarations.find(other, name.span), Ok(Some(Declared::Constant(_))));
        nearest(&name.text, self.declarations.visible_in(name.span.source)).filter(is_constant)
    }

    fn count_terms(&mut self, terms: usize, span: Span) -> Lowered<()> {
        let was_within_limit = self.expanded_terms <= limits::EXPANDED_TERMS;
        self.expanded_terms = self.expanded_terms.saturating_add(terms);
        if self.expanded_terms <= limits::EXPANDED_TERMS {
            return Ok(());
        }
        let message = format!("the spec expands to over {} terms, which is the limit", limits::EXPANDED_TERMS);
        if was_within_limit { self.fail(Diagnostic::new(span, message)) } else { Err(Reported::ELSEWHERE) }
    }
}
