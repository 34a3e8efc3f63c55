//! Puts a property's recursions in the form that the engine takes.
//!
//! A recursion about the past is left only right under `previous`, with variables as its arguments, where a table
//! answers for it. Elsewhere its body takes its place. One about the future is copied for each use from outside it, so
//! that its variables come after those around that use.

use std::borrow::Cow;

use language::formula::{Comparison, Formula, Regex, Tense, Term};
use language::guarding::unguarded;
use language::limits;
use language::property::{Argument, Body, PatternId, Property, Recursion, RecursionId, Role, VariableId};
use language::variables::free_variables;

use super::program::members;
use crate::Refused;

type Unfolded<T> = Result<T, Refused>;

pub fn unfolded(source: &Property) -> Unfolded<Cow<'_, Property>> {
    let Body::Assert(formula) = &source.body else { return Ok(Cow::Borrowed(source)) };
    if source.recursions.is_empty() {
        return Ok(Cow::Borrowed(source));
    }
    let result = Property { recursions: Vec::new(), ..source.clone() };
    let mut unfolder =
        Unfolder { source, result, tables: Vec::new(), open: Vec::new(), spare: Vec::new(), terms: 0, depth: 0 };
    let body = Body::Assert(unfolder.formula(formula, &Names { is_outside: true, ..Names::default() })?);
    Ok(Cow::Owned(Property { body, ..unfolder.result }))
}

/// That of each recursion of an unfolded property.
pub fn tenses(property: &Property) -> impl Iterator<Item = Tense> {
    property.recursions.iter().map(|recursion| if recursion.body.looks_ahead() { Tense::Future } else { Tense::Past })
}

/// What the variables of a formula are called in its copy.
#[derive(Clone, Default)]
struct Names {
    renamed: Vec<(VariableId, VariableId)>,
    /// Whether what it binds needs new variables, since it may be there more than once.
    is_copy: bool,
    /// Whether it is in no recursion's body.
    is_outside: bool,
    /// The last of the new variables in scope. An inner one must come after it.
    newest: Option<VariableId>,
}

impl Names {
    fn of_copy(parameters: &[VariableId], arguments: &[VariableId], newest: Option<VariableId>) -> Self {
        Self {
            renamed: parameters.iter().copied().zip(arguments.iter().copied()).collect(),
            is_copy: true,
            is_outside: false,
            newest,
        }
    }

    fn of(&self, variable: VariableId) -> VariableId {
        self.renamed.iter().rfind(|(old, _)| *old == variable).map_or(variable, |&(_, new)| new)
    }
}

struct Unfolder<'s> {
    source: &'s Property,
    result: Property,
    /// The formulas that have become recursions about the past.
    tables: Vec<(&'s Formula, RecursionId)>,
    /// The recursions about the future whose copies are being made, and those copies.
    open: Vec<(RecursionId, RecursionId)>,
    /// The variables that copies bind. Those that are not inside each other share them.
    spare: Vec<VariableId>,
    terms: usize,
    depth: usize,
}

impl<'s> Unfolder<'s> {
    fn formula(&mut self, formula: &'s Formula, names: &Names) -> Unfolded<Formula> {
        (self.terms, self.depth) = (self.terms + 1, self.depth + 1);
        if self.terms > limits::PROPERTY_TERMS || self.depth > limits::NESTING {
            return Err(Refused::LargeRecursion);
        }
        let mut of = |inner: &'s Formula| self.formula(inner, names).map(Box::new);
        let copy = match *formula {
            Formula::Constant(truth) => Formula::Constant(truth),
            Formula::Not(ref inner) => Formula::Not(of(inner)?),
            Formula::And(ref all) => Formula::And(all.iter().map(|one| Ok(*of(one)?)).collect::<Unfolded<_>>()?),
            Formula::Or(ref any) => Formula::Or(any.iter().map(|one| Ok(*of(one)?)).collect::<Unfolded<_>>()?),
            Formula::Next(ref inner) => Formula::Next(of(inner)?),
            Formula::WeakNext(ref inner) => Formula::WeakNext(of(inner)?),
            Formula::Always(bounds, ref inner) => Formula::Always(bounds, of(inner)?),
            Formula::Eventually(bounds, ref inner) => Formula::Eventually(bounds, of(inner)?),
            Formula::Historically(bounds, ref inner) => Formula::Historically(bounds, of(inner)?),
            Formula::Once(bounds, ref inner) => Formula::Once(bounds, of(inner)?),
            Formula::Unless(ref left, ref right) => Formula::Unless(of(left)?, of(right)?),
            Formula::Until(bounds, ref left, ref right) => Formula::Until(bounds, of(left)?, of(right)?),
            Formula::Since(bounds, ref left, ref right) => Formula::Since(bounds, of(left)?, of(right)?),
            Formula::SinceEarlier(bounds, ref left, ref right) => Formula::SinceEarlier(bounds, of(left)?, of(right)?),
            Formula::AfterMatch(ref regex, ref then) => {
                let (mut regex, then) = (regex.clone(), of(then)?);
                self.regex(&mut regex, names)?;
                Formula::AfterMatch(regex, then)
            }
            Formula::Event(pattern) => Formula::Event(self.pattern(pattern, names)?),
            Formula::Compare(comparison, ref left, ref right) => {
                Formula::Compare(comparison, self.term(left, names)?, self.term(right, names)?)
            }
            Formula::Forall(variable, ref inner) | Formula::Exists(variable, ref inner) => {
                let names = self.bind(variable, names)?;
                let quantify = if let Formula::Forall(..) = formula { Formula::Forall } else { Formula::Exists };
                quantify(names.of(variable), self.formula(inner, &names)?.into())
            }
            Formula::Previous(ref inner) => self.previous(inner, names)?,
            Formula::Recursive(Tense::Past, id, ref arguments) => {
                let Recursion { parameters, body } = &self.source.recursions[id.0];
                self.with_variables(id, arguments, names, |this, own, newest| {
                    this.formula(body, &Names::of_copy(parameters, &own, newest))
                })?
            }
            Formula::Recursive(Tense::Future, id, ref arguments) => {
                let arguments = arguments.iter().map(|argument| self.term(argument, names)).collect::<Unfolded<_>>()?;
                Formula::Recursive(Tense::Future, self.future(id)?, arguments)
            }
        };
        self.depth -= 1;
        Ok(copy)
    }

    /// `previous inner`, with the `previous` moved in to the recursions.
    fn previous(&mut self, inner: &'s Formula, names: &Names) -> Unfolded<Formula> {
        let once_begun = |formula| Formula::And(vec![Formula::Previous(Formula::Constant(true).into()), formula]);
        let recall = |id, variables| Formula::Previous(Formula::Recursive(Tense::Past, id, terms(variables)).into());
        let is_recursive = inner.any(&|part| matches!(part, Formula::Recursive(Tense::Past, ..)));
        Ok(match inner {
            _ if !is_recursive || inner.looks_ahead() => Formula::Previous(self.formula(inner, names)?.into()),
            Formula::Not(operand) => once_begun(Formula::Not(self.previous(operand, names)?.into())),
            Formula::And(operands) | Formula::Or(operands) => {
                let operands = operands.iter().map(|operand| self.previous(operand, names)).collect::<Unfolded<_>>()?;
                if let Formula::And(_) = inner { Formula::And(operands) } else { Formula::Or(operands) }
            }
            Formula::Forall(variable, body) | Formula::Exists(variable, body) => {
                let names = self.bind(*variable, names)?;
                let (variable, body) = (names.of(*variable), self.previous(body, &names)?.into());
                if let Formula::Forall(..) = inner {
                    once_begun(Formula::Forall(variable, body))
                } else {
                    Formula::Exists(variable, body)
                }
            }
            Formula::Recursive(_, id, arguments) if arguments.iter().all(|it| it.formulas().is_empty()) => {
                let Recursion { parameters, body } = &self.source.recursions[id.0];
                let table = self.table(body, |_| Ok((parameters.clone(), Names::default())))?;
                self.with_variables(*id, arguments, names, |_, variables, _| Ok(recall(table, variables)))?
            }
            _ if names.is_outside => Formula::Previous(self.formula(inner, names)?.into()),
            // A copy of it would have itself inside.
            _ => {
                let mut free = Vec::from_iter(members(free_variables(inner, &self.source.alphabet)));
                free.retain(|id| self.source.variables[id.0].role == Role::Bound);
                let table = self.table(inner, |this| this.parameters(&free))?;
                recall(table, free.into_iter().map(|variable| names.of(variable)).collect())
            }
        })
    }

    /// The recursion that remembers a formula. `declare` gives its parameters, the first time.
    fn table(
        &mut self,
        body: &'s Formula,
        declare: impl FnOnce(&mut Self) -> Unfolded<(Vec<VariableId>, Names)>,
    ) -> Unfolded<RecursionId> {
        if let Some(&(_, id)) = self.tables.iter().find(|(known, _)| std::ptr::eq(*known, body)) {
            return Ok(id);
        }
        let ((parameters, names), id) = (declare(self)?, RecursionId(self.result.recursions.len()));
        self.tables.push((body, id));
        self.define(parameters, body, &names)?;
        let is_guarded = unguarded(&self.result.recursions[id.0].body, &self.result.alphabet).is_empty();
        if is_guarded { Ok(id) } else { Err(Refused::ReplayedRecursion) }
    }

    fn future(&mut self, source: RecursionId) -> Unfolded<RecursionId> {
        if let Some(&(_, id)) = self.open.iter().find(|(own, _)| *own == source) {
            return Ok(id);
        }
        let Recursion { parameters, body } = &self.source.recursions[source.0];
        let ((parameters, names), id) = (self.parameters(parameters)?, RecursionId(self.result.recursions.len()));
        self.open.push((source, id));
        self.define(parameters, body, &names)?;
        self.open.pop();
        Ok(id)
    }

    fn define(&mut self, parameters: Vec<VariableId>, body: &'s Formula, names: &Names) -> Unfolded<()> {
        let index = self.result.recursions.len();
        self.result.recursions.push(Recursion { parameters, body: Formula::Constant(false) });
        self.result.recursions[index].body = self.formula(body, names)?;
        Ok(())
    }

    fn parameters(&mut self, old: &[VariableId]) -> Unfolded<(Vec<VariableId>, Names)> {
        let new = old.iter().map(|&variable| self.fresh(variable)).collect::<Unfolded<Vec<_>>>()?;
        Ok((new.clone(), Names::of_copy(old, &new, new.last().copied())))
    }

    /// Gives `make` a bound variable for each argument of a recursion.
    fn with_variables(
        &mut self,
        id: RecursionId,
        arguments: &'s [Term],
        names: &Names,
        make: impl FnOnce(&mut Self, Vec<VariableId>, Option<VariableId>) -> Unfolded<Formula>,
    ) -> Unfolded<Formula> {
        let (mut variables, mut equations, mut names) = (Vec::new(), Vec::new(), names.clone());
        for (argument, &parameter) in arguments.iter().zip(&self.source.recursions[id.0].parameters) {
            variables.push(match *argument {
                Term::Variable(variable) if self.source.variables[variable.0].role == Role::Bound => names.of(variable),
                _ => equations.push_mut((self.inner(parameter, &mut names)?, self.term(argument, &names)?)).0,
            });
        }
        Ok(equations.into_iter().rfold(make(self, variables, names.newest)?, |inner, (variable, value)| {
            let equation = Formula::Compare(Comparison::Equal, Term::Variable(variable), value);
            Formula::Exists(variable, Formula::And(vec![equation, inner]).into())
        }))
    }

    fn fresh(&mut self, like: VariableId) -> Unfolded<VariableId> {
        self.result.variables.push(self.source.variables[like.0].clone());
        let id = self.result.variables.len() - 1;
        if id < limits::VARIABLES { Ok(VariableId(id)) } else { Err(Refused::LargeRecursion) }
    }

    /// Puts a variable in scope that is none of the others there.
    fn inner(&mut self, like: VariableId, names: &mut Names) -> Unfolded<VariableId> {
        let variable = match self.spare.iter().find(|&&spare| Some(spare) > names.newest) {
            // A recursion about the future may enter its body again from inside it.
            _ if !self.open.is_empty() => self.fresh(like)?,
            Some(&spare) => spare,
            None => self.fresh(like).map(|new| *self.spare.push_mut(new))?,
        };
        Ok(*names.newest.insert(variable))
    }

    fn bind(&mut self, variable: VariableId, names: &Names) -> Unfolded<Names> {
        let mut names = names.clone();
        if names.is_copy {
            let new = self.inner(variable, &mut names)?;
            names.renamed.push((variable, new));
        }
        Ok(names)
    }

    fn term(&mut self, term: &'s Term, names: &Names) -> Unfolded<Term> {
        Ok(match term {
            Term::Variable(variable) => Term::Variable(names.of(*variable)),
            Term::Arithmetic(operation, left, right) => {
                Term::Arithmetic(*operation, self.term(left, names)?.into(), self.term(right, names)?.into())
            }
            Term::Count(variable, inner) => {
                let names = self.bind(*variable, names)?;
                Term::Count(names.of(*variable), self.formula(inner, &names)?.into())
            }
            Term::Call(function, arguments) => {
                Term::Call(*function, arguments.iter().map(|it| self.term(it, names)).collect::<Unfolded<_>>()?)
            }
            _ => term.clone(),
        })
    }

    fn pattern(&mut self, id: PatternId, names: &Names) -> Unfolded<PatternId> {
        let (mut pattern, alphabet) = (self.source.alphabet[id.0].clone(), &mut self.result.alphabet);
        for argument in &mut pattern.arguments {
            if let Argument::Variable(variable) = argument {
                *variable = names.of(*variable);
            }
        }
        let index = alphabet.iter().position(|known| *known == pattern).unwrap_or(alphabet.len());
        alphabet.extend((index == alphabet.len()).then_some(pattern));
        if index < limits::PATTERNS { Ok(PatternId(index)) } else { Err(Refused::LargeRecursion) }
    }

    fn regex(&mut self, regex: &mut Regex, names: &Names) -> Unfolded<()> {
        match regex {
            Regex::Event(pattern) => self.pattern(*pattern, names).map(|renamed| *pattern = renamed),
            Regex::Sequence(parts) | Regex::Either(parts) | Regex::Both(parts) => {
                parts.iter_mut().try_for_each(|part| self.regex(part, names))
            }
            Regex::Complement(inner) | Regex::Repeat(inner, ..) | Regex::Prefixes(inner) => self.regex(inner, names),
            _ => Ok(()),
        }
    }
}

fn terms(variables: Vec<VariableId>) -> Vec<Term> {
    variables.into_iter().map(Term::Variable).collect()
}
