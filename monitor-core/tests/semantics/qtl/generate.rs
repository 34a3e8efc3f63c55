//! Makes up `.qtl` files, each with what it means, and logs for them.

use fastrand::Rng;
use language::value::Literal;

use super::reference::{Bound, Formula, Operand, Prop, VALUES};
use crate::trace::{Entry, SECOND};

/// No formula names the last.
const EVENTS: [(&str, usize); 6] = [("a", 1), ("b", 1), ("c", 2), ("d", 2), ("e", 0), ("other", 1)];

/// The text of a formula, and what it means.
type Written = (String, Formula);

pub struct Generator {
    rng: Rng,
    has_time: bool,
    /// How many variables have been named.
    names: usize,
    macros: Vec<(Vec<String>, Formula)>,
    /// How many parameters each rule has.
    rules: Vec<usize>,
}

#[derive(Clone, Default)]
struct Scope {
    variables: Vec<String>,
    /// How many of the first are a rule's parameters, which are not compared.
    parameters: usize,
    may_use_rules: bool,
    is_in_rule: bool,
}

impl Generator {
    pub fn new(rng: Rng, has_time: bool) -> Self {
        Self { rng, has_time, names: 0, macros: Vec::new(), rules: Vec::new() }
    }

    pub fn document(&mut self, has_rules: bool) -> (String, Prop) {
        let mut items = Vec::new();
        for index in 0..self.rng.usize(..3) {
            let (parameters, (text, body)) = self.definition(self.rng.clone().usize(..3), Scope::default());
            items.push(format!("pred m{index}({}) = {text}", parameters.join(",")));
            self.macros.push((parameters, body));
        }
        self.rules = (0..if has_rules { self.rng.usize(1..3) } else { 0 }).map(|_| self.rng.usize(..3)).collect();
        let (mut definitions, mut rules) = (Vec::new(), Vec::new());
        for (index, count) in self.rules.clone().into_iter().enumerate() {
            let scope = Scope { parameters: count, is_in_rule: true, ..Scope::default() };
            let (parameters, (text, body)) = self.definition(count, scope);
            definitions.push(format!("r{index}({}) := {text}", parameters.join(",")));
            rules.push((parameters, body));
        }
        let size = self.rng.usize(3..9);
        let (text, formula) = self.formula(&Scope { may_use_rules: true, ..Scope::default() }, size);
        items.push(format!("prop p : {text} {} {}", if has_rules { "where" } else { "" }, definitions.join(",\n  ")));
        self.rng.shuffle(&mut items);
        (items.join("\n"), Prop { formula, rules })
    }

    pub fn log(&mut self) -> Vec<Entry> {
        let mut seconds = 0;
        Vec::from_iter((0..self.rng.usize(1..10)).map(|_| {
            let (name, count) = self.pick(&EVENTS);
            seconds += self.rng.i64(0..3);
            let arguments = (0..count).map(|_| Literal::Integer(self.rng.i128(1..=VALUES))).collect();
            let time = self.has_time.then_some(seconds * SECOND);
            Entry { name: name.into(), arguments, time, thread: None, process: None }
        }))
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("x{}", self.names)
    }

    fn definition(&mut self, count: usize, scope: Scope) -> (Vec<String>, Written) {
        let scope = Scope { variables: (0..count).map(|_| self.name()).collect(), ..scope };
        let mut body = self.formula(&scope, 3);
        if scope.is_in_rule {
            let (text, inner) = self.formula(&Scope { may_use_rules: true, ..scope.clone() }, 2);
            let earlier = (format!("@{text}"), Formula::Unary("@", Bound::None, inner.into()));
            body = self.join(&["&", "|", "|", "<->"], body, earlier);
        }
        let body = scope.variables.iter().fold(body, |body, name| self.using(name, body));
        (scope.variables, body)
    }

    /// An unused variable is an error.
    fn using(&mut self, name: &str, body: Written) -> Written {
        if body.0.split(|character: char| !character.is_alphanumeric()).any(|word| word == name) {
            return body;
        }
        let event = (format!("a({name})"), Formula::Event("a", vec![Operand::Variable(name.into())]));
        self.join(&["&", "|", "->"], event, body)
    }

    fn formula(&mut self, scope: &Scope, size: usize) -> Written {
        if size <= 1 {
            return self.atom(scope);
        }
        if self.rng.usize(..2 + scope.variables.len()) < 2 && scope.variables.len() < 3 {
            let (quantifier, name, mut scope) =
                (self.pick(&["Forall", "Exists", "forall", "exists"]), self.name(), scope.clone());
            scope.variables.push(name.clone());
            let body = self.formula(&scope, size - self.rng.clone().usize(..2));
            let (text, body) = self.using(&name, body);
            return (format!("({quantifier} {name} . {text})"), Formula::Quantified(quantifier, name, body.into()));
        }
        if self.rng.u8(..5) < 2 {
            let operator = self.pick(&["!", "@", "P", "P", "H"]);
            let scope =
                Scope { may_use_rules: scope.may_use_rules || scope.is_in_rule && operator == "@", ..scope.clone() };
            let ((suffix, bound), (text, inner)) = (self.bound(operator), self.formula(&scope, size - 1));
            return (format!("{operator}{suffix} {text}"), Formula::Unary(operator, bound, inner.into()));
        }
        let left = self.rng.usize(1..size);
        let (left, right) = (self.formula(scope, left), self.formula(scope, size - left));
        self.join(&["&", "&", "|", "->", "->", "<->", "S", "Z", "["], left, right)
    }

    fn join(&mut self, operators: &[&'static str], (left, first): Written, (right, second): Written) -> Written {
        let operator = self.pick(operators);
        let (suffix, bound) = self.bound(operator);
        let text =
            if operator == "[" { format!("[{left}, {right})") } else { format!("({left} {operator}{suffix} {right})") };
        (text, Formula::Binary(operator, bound, Box::new([first, second])))
    }

    fn bound(&mut self, operator: &str) -> (String, Bound) {
        let limit = self.rng.i64(0..4);
        match self.rng.u8(..4) {
            0 if self.has_time && "PHSZ".contains(operator) => (format!("[>{limit}]"), Bound::Over(limit)),
            1 | 2 if self.has_time && "PHSZ".contains(operator) => (format!("[<={limit}]"), Bound::AtMost(limit)),
            _ => (String::new(), Bound::None),
        }
    }

    fn operands(&mut self, variables: &[String], count: usize) -> Vec<Operand> {
        Vec::from_iter((0..count).map(|_| match variables.is_empty() || self.rng.u8(..6) == 0 {
            true => Operand::Constant(self.rng.i128(1..=VALUES)),
            false => Operand::Variable(self.pick(variables)),
        }))
    }

    fn atom(&mut self, scope: &Scope) -> Written {
        let call = |name: &str, operands: &[Operand]| match operands {
            [] => name.to_owned(),
            _ => format!("{name}({})", Vec::from_iter(operands.iter().map(spelled)).join(",")),
        };
        let comparable = &scope.variables[scope.parameters..];
        let rules = Vec::from_iter((0..self.rules.len()).filter(|&rule| self.rules[rule] <= scope.variables.len()));
        match self.rng.u8(..12) {
            ..7 if scope.may_use_rules && !rules.is_empty() => {
                let (index, mut variables) = (self.pick(&rules), scope.variables.clone());
                self.rng.shuffle(&mut variables);
                let operands = Vec::from_iter(variables.into_iter().take(self.rules[index]).map(Operand::Variable));
                (call(&format!("r{index}"), &operands), Formula::Rule(index, operands))
            }
            7 | 8 if !comparable.is_empty() => {
                let operator = self.pick(&["<", "<=", "=", ">", ">="]);
                let sides = [Operand::Variable(self.pick(comparable)), self.operands(comparable, 1).remove(0)];
                (format!("{} {operator} {}", spelled(&sides[0]), spelled(&sides[1])), Formula::Compare(operator, sides))
            }
            9 | 10 if !self.macros.is_empty() => {
                let index = self.rng.usize(..self.macros.len());
                let (parameters, body) = self.macros[index].clone();
                let operands = self.operands(comparable, parameters.len());
                (call(&format!("m{index}"), &operands), substituted(body, &parameters, &operands))
            }
            11 if self.rng.bool() => {
                self.pick(&[true, false].map(|truth| (truth.to_string(), Formula::Constant(truth))))
            }
            _ => {
                let (name, count) = self.pick(&EVENTS[..EVENTS.len() - 1]);
                let operands = self.operands(&scope.variables, count);
                (call(name, &operands), Formula::Event(name, operands))
            }
        }
    }
}

fn spelled(operand: &Operand) -> String {
    match operand {
        Operand::Variable(name) => name.clone(),
        Operand::Constant(2) => "\"2\"".into(),
        Operand::Constant(value) => value.to_string(),
    }
}

/// No two variables have one name, so nothing is captured.
fn substituted(formula: Formula, parameters: &[String], arguments: &[Operand]) -> Formula {
    let inside = |inner| substituted(inner, parameters, arguments);
    let replaced = |operand: Operand| {
        let place = parameters.iter().position(|name| operand == Operand::Variable(name.clone()));
        place.map_or(operand, |place| arguments[place].clone())
    };
    match formula {
        Formula::Constant(_) | Formula::Rule(..) => formula,
        Formula::Event(name, operands) => Formula::Event(name, operands.into_iter().map(replaced).collect()),
        Formula::Compare(operator, sides) => Formula::Compare(operator, sides.map(replaced)),
        Formula::Unary(operator, bound, inner) => Formula::Unary(operator, bound, inside(*inner).into()),
        Formula::Binary(operator, bound, sides) => Formula::Binary(operator, bound, Box::new(sides.map(inside))),
        Formula::Quantified(quantifier, name, body) => Formula::Quantified(quantifier, name, inside(*body).into()),
    }
}
