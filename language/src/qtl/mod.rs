//! DejaVu's `.qtl` files, as the same syntax tree that a `.rv` file has.
//!
//! `lex` and the parser give a [`Document`], `wellformed` holds it to DejaVu's rules and finds its events, and lowering
//! treats its macros and rules as `def`s.

pub mod lex;
mod ticks;
mod wellformed;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use crate::diagnostic::Diagnostics;
use crate::formula::Formula;
use crate::imports::Unit;
use crate::lex::Kind;
use crate::source::SourceId;
use crate::syntax::{Body, Clauses, Def, Event, Expression, File, Name, Property};
use crate::{parse, property, spec};

/// A `.qtl` file as it is written.
#[derive(Default)]
pub struct Document {
    pub events: Vec<Event>,
    pub macros: Vec<Def>,
    pub props: Vec<Prop>,
}

/// `prop name : formula where rules`
pub struct Prop {
    pub name: Name,
    /// With `always` before it.
    pub formula: Expression,
    pub rules: Vec<Def>,
}

/// The `def`s of one `prop`. A macro may use the rules of whichever `prop` uses it.
#[derive(Debug)]
pub struct Definitions {
    pub macros: Rc<HashMap<String, Def>>,
    pub rules: HashMap<String, Def>,
}

impl Definitions {
    pub fn find(&self, name: &str) -> Option<&Def> {
        self.rules.get(name).or_else(|| self.macros.get(name))
    }
}

pub fn is_name_of_one(file: &str) -> bool {
    Path::new(file).extension().is_some_and(|ending| ending.eq_ignore_ascii_case("qtl"))
}

pub fn file(source: SourceId, text: &str, diagnostics: &mut Diagnostics) -> File {
    let errors = diagnostics.count();
    let tokens = lex::tokens(source, text, diagnostics);
    let document = parse::qtl_document(&tokens, diagnostics);
    if diagnostics.count() > errors {
        return File::default();
    }
    let inferred = wellformed::check(&document, diagnostics);
    let by_name = |defs: Vec<Def>| HashMap::from_iter(defs.into_iter().map(|def| (def.name.text.clone(), def)));
    let macros = Rc::new(by_name(document.macros));
    let property = |Prop { name, formula, rules }| {
        let qtl = Some(Definitions { macros: Rc::clone(&macros), rules: by_name(rules) });
        let body = Some((formula.span, Body::Assert(formula)));
        Property { name, clauses: Clauses { body, qtl, ..Clauses::default() } }
    };
    File {
        events: document.events.into_iter().chain(inferred).collect(),
        properties: document.props.into_iter().map(property).collect(),
        is_qtl: true,
        // Only a bound may be a number that ends in a letter.
        time_unit: tokens
            .iter()
            .find(|it| matches!(it.kind, Kind::Number) && it.text.ends_with(char::is_alphabetic))
            .map(|it| it.span),
        ..File::default()
    }
}

/// An event of a `.qtl` file gives way to one of the same name in a `.rv` file, which may have types and a pointcut.
pub fn share_events(units: &mut [Unit]) {
    let (qtl, others): (Vec<_>, Vec<_>) = units.iter_mut().map(|unit| &mut unit.syntax).partition(|file| file.is_qtl);
    let declared = others.iter().flat_map(|file| &file.events).filter(|_| !qtl.is_empty());
    let mut known: HashSet<_> = declared.map(|event| event.name.text.clone()).collect();
    for file in qtl {
        file.events.retain(|event| known.insert(event.name.text.clone()));
    }
}

/// A derived event is no record, so it is a step only for a `prop` that names it.
pub fn skip_derived_events(property: &mut property::Property, events: &[spec::Event]) {
    let mut fillers = property.alphabet.split_off(property.named_patterns().len());
    let is_named = |event| property.alphabet.iter().any(|named| named.event == event);
    fillers.retain(|filler| events[filler.event.0].derivation.is_none() || is_named(filler.event));
    property.filler_patterns = fillers.len();
    property.alphabet.extend(fillers);
}

/// The formulas directly inside one that a `prop` may have.
pub fn operands_mut(formula: &mut Formula) -> Vec<&mut Formula> {
    use Formula::{Always, And, Exists, Forall, Historically, Not, Once, Or, Previous, Since, SinceEarlier};
    match formula {
        And(operands) | Or(operands) => operands.iter_mut().collect(),
        Since(_, left, right) | SinceEarlier(_, left, right) => vec![left, right],
        Not(inner) | Previous(inner) | Forall(_, inner) | Exists(_, inner) => vec![inner],
        Always(_, inner) | Once(_, inner) | Historically(_, inner) => vec![inner],
        _ => Vec::new(),
    }
}
