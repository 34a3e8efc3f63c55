//! Checks syntax trees and turns them into a [`Spec`]. It goes on after an error, to find the others.

mod block;
mod expression;
mod pointcut;
mod value;

use std::collections::BTreeMap;

use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::imports::Unit;
use crate::resolve::Constants;
use crate::source::{Sources, Span};
use crate::spec::{Event, Spec};
use crate::syntax::{Definition, Name};
use expression::Scope;
use value::Value;

type Lowered<T> = Result<T, Reported>;

/// The spec, which is whole only if nothing was added to `diagnostics`.
pub fn spec(units: &[Unit], constants: &Constants<'_>, sources: &Sources, diagnostics: &mut Diagnostics) -> Spec {
    let mut lowerer = Lowerer { constants, sources, diagnostics, values: BTreeMap::new(), expanded_terms: 0 };
    let files = || units.iter().map(|unit| &unit.syntax);
    for constant in files().flat_map(|file| &file.constants) {
        let value = lowerer.constant(constant);
        lowerer.values.insert(constant.name.name.span, value);
    }
    let locks = files().flat_map(|file| &file.locks).map(|block| lowerer.lock(block)).collect();
    let orderings = files().flat_map(|file| &file.orderings).flat_map(|block| lowerer.ordering(block)).collect();
    let built_in = |name: &str| Event { name: name.to_owned(), parameters: Vec::new(), pointcut: None, origin: None };
    let events = ["startup", "shutdown"].map(built_in).into();
    Spec { files: sources.files(), events, properties: Vec::new(), locks, orderings, sources: sources.clone() }
}

struct Lowerer<'a> {
    constants: &'a Constants<'a>,
    sources: &'a Sources,
    diagnostics: &'a mut Diagnostics,
    /// The constants computed so far, by the span of their name.
    values: BTreeMap<Span, Lowered<i128>>,
    expanded_terms: usize,
}

impl Lowerer<'_> {
    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Lowered<T> {
        Err(self.diagnostics.report(diagnostic))
    }

    /// Looks a name up among fixed choices, such as the types. `noun` says what they are.
    fn choose<T: Copy>(&mut self, name: &Name, noun: &str, choices: &[(&str, T)]) -> Lowered<T> {
        if let Some(&(_, chosen)) = choices.iter().find(|(choice, _)| *choice == name.text) {
            return Ok(chosen);
        }
        let names: Vec<_> = choices.iter().map(|&(choice, _)| choice).collect();
        let diagnostic = Diagnostic::new(name.span, format!("there is no {noun} `{}`", name.text));
        self.fail(diagnostic.choices(&name.text, &format!("{noun}s"), &names))
    }

    fn constant(&mut self, constant: &Definition) -> Lowered<i128> {
        let ty = self.type_of(&constant.name);
        match self.typed_expression(&constant.value, ty, &Scope::new())? {
            Value::Known(number) => Ok(number),
            Value::Computed { .. } => self.fail(Diagnostic::new(constant.value.span, "a constant cannot read memory")),
        }
    }
}
