//! Constants, and `def`s by themselves.

use super::scope::{Meaning, Node, Scope};
use super::{Constant, Context, Expander, Lowered, Lowerer, every};
use crate::resolve;
use crate::syntax::{Binary, Binder, Def, Definition, Expression, Term, Unary};
use crate::value::Type;

impl<'a> Lowerer<'a> {
    /// The value that a constant has by the arithmetic of properties.
    pub(in crate::lower) fn exact_constant(&mut self, written: &'a Definition, ty: Option<Type>) -> Lowered<Constant> {
        let mut expander = Expander::new(self, written.name.name.span, Context::Def);
        let rule = "a constant is made of literals and the constants above it";
        let node = expander.within(Context::Constant(rule), |this| this.resolve(&written.value, &Scope::default()))?;
        let place = node.place;
        let constant = expander.constant(node, rule)?;
        if ty.is_some() { expander.fit(&constant.literal, ty, place).map(Constant::from) } else { Ok(constant) }
    }

    /// Reports what is wrong with a `def` whatever its arguments are.
    pub(in crate::lower) fn check_def(&mut self, def: &'a Def) {
        let errors = self.diagnostics.count();
        resolve::distinct(&def.parameters, self.diagnostics);
        let mut expander = Expander::new(self, def.name.span, Context::Def);
        // It stops at each parameter, so its result says nothing.
        let _ = expander.anything(&def.body, &Scope::of(def));
        let _ = expander.check_recursions();
        if expander.draft.has_bad_def || self.diagnostics.count() > errors {
            self.bad_defs.insert(def.name.span);
        }
    }
}

impl<'a> Expander<'_, 'a> {
    /// Checks an expression as whichever of a formula, a pattern and a value it looks like.
    fn anything(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<()> {
        let node = self.resolve(written, scope)?;
        self.anything_of(node)
    }

    fn anything_of(&mut self, node: Node<'a>) -> Lowered<()> {
        match node.meaning {
            Meaning::Other(
                term @ (Term::Chain(Binary::BitOr | Binary::BitAnd, _) | Term::Unary(Unary::Complement, _)),
            ) => {
                let check = |this: &mut Self, operand| {
                    this.resolve_to_recursion(operand, &node.scope).and_then(|operand| this.anything_of(operand))
                };
                self.below(1, |this| every(term.operands().into_iter().map(|operand| check(this, operand))).map(drop))
            }
            Meaning::Other(Term::Quantified(Binder::Exists, _, body)) if self.is_pattern(body, &node.scope)? => {
                self.phrase_of(&node).map(drop)
            }
            Meaning::Other(Term::Any) => Ok(()),
            Meaning::Unknown(name) if name.keyword() == "any" || self.is_event(name) => self.phrase_of(&node).map(drop),
            Meaning::Operator("prefixes", _)
            | Meaning::Recursive(..)
            | Meaning::Other(Term::Sequence(_) | Term::Repeat(..)) => self.phrase_of(&node).map(drop),
            Meaning::Event(..) => self.formula_of(node).map(drop),
            _ => self.operand_of(node, true).map(drop),
        }
    }
}
