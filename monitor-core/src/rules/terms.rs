//! The conditions and values of rules and intervals, which the evaluator of guards works out.

use language::property::Property;

use crate::Refused;
use crate::alphabet::{Alphabet, Letter, Matcher};
use crate::atom::{Atom, Atoms};
use crate::body::{Moment, Turn, World};
use crate::formula::{Evaluator, Lowering, Nodes, Program};
use crate::scope::Scope;
use crate::table::{Key, Layout};

pub struct Terms {
    program: Program,
    /// They are empty, since every variable has a value of its own and none is generic.
    layout: Layout,
    key: Key,
}

impl Terms {
    /// Also returns what `lower` makes.
    pub fn new<T>(
        property: &Property,
        atoms: &mut Atoms,
        lower: impl FnOnce(&mut Lowering<'_>, &Alphabet) -> T,
    ) -> Result<(Self, T), Refused> {
        let (alphabet, mut nodes) = (Alphabet::new(property, atoms), Nodes::default());
        let lowered = lower(&mut Lowering { nodes: &mut nodes, atoms, alphabet: None }, &alphabet);
        let program = Program::of_conditions(&nodes, property, &alphabet)?;
        Ok((Self { program, layout: Layout::default(), key: Key::default() }, lowered))
    }

    #[inline]
    pub fn evaluate<T>(
        &self,
        (world, scope): (&mut World, &mut Scope),
        moment: &Moment<'_>,
        work: impl FnOnce(&mut Evaluator<'_>) -> T,
    ) -> T {
        let (Self { program, layout, key }, letter, failures) = (self, Letter::default(), &mut Vec::new());
        let mut turn = Turn { world, scope, layout, key, moment, letter, may_write_globals: false, failures };
        work(&mut Evaluator::new(program, &mut turn))
    }
}

/// Gives the variables of a pattern the values that an event has in their places.
#[inline]
pub fn bind(matcher: &Matcher, arguments: &[Atom], scope: &mut Scope) {
    matcher.variables.iter().for_each(|&(position, variable)| scope.set(variable, arguments[position]));
}
