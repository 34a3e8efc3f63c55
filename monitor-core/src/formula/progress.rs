//! Rewrites a formula that looks ahead into what it asks of the events to come.

use language::formula::{Comparison, Interval};
use language::property::VariableId;
use smallvec::SmallVec;

use super::evaluate::Evaluator;
use super::nodes::{Expression, Node, NodeId};
use super::program::bit;
use super::residual::{Cases, INFINITE, Residual, Rule, Stage, Waiting};
use crate::Time;
use crate::atom::{Atom, Number};

type Rewrite<'a> = fn(&mut Evaluator<'a>, Waiting) -> Residual;

impl<'a> Evaluator<'a> {
    /// What a node asks for, if it is to hold at this event.
    pub fn progress(&mut self, id: NodeId) -> Residual {
        if !self.program.facts[id.0].looks_ahead || self.known[id.0].is_some() {
            return Residual::Known(self.holds(id));
        }
        match self.program.nodes[id.0] {
            Node::Not(inner) => self.progress(inner).negated(),
            Node::Junction(all, ref operands) => self.junction(all, operands, |this, &operand| this.progress(operand)),
            Node::Forall(variable, body) => self.quantify(variable, Rule::Junction(true), body),
            Node::Compare(comparison, ref sides) => self.compare_count(comparison, sides),
            Node::Next(inner) => Residual::next(inner, Stage::Start, true),
            Node::Until(..) | Node::AfterMatch(..) => self.resume(id, Stage::Start),
            Node::Previous { .. } | Node::Since { .. } => self.replay(id),
            Node::Recur(id, ref arguments) => self.recur(id, arguments),
            Node::Constant(_) | Node::Event(_) | Node::Recall(..) => unreachable!("these do not look ahead"),
        }
    }

    /// What is left of a residual after this event.
    pub fn advance(&mut self, residual: Residual) -> Residual {
        self.rewrite(residual, |this, Waiting { node, stage, is_negated, .. }| {
            let result = if stage == Stage::Start { this.progress(node) } else { this.resume(node, stage) };
            if is_negated { result.negated() } else { result }
        })
    }

    /// What is left of a residual once this time has come with no event.
    pub fn expire(&mut self, residual: Residual) -> Residual {
        self.rewrite(residual, |this, waiting| match deadline(&this.program.nodes, &waiting) {
            Some(deadline) if deadline < this.moment.time => Residual::Known(waiting.is_negated),
            _ => Residual::Waiting(waiting),
        })
    }

    fn rewrite(&mut self, residual: Residual, rewrite: Rewrite<'a>) -> Residual {
        match residual {
            Residual::Known(_) => residual,
            Residual::Waiting(waiting) => rewrite(self, waiting),
            Residual::Junction(all, parts) => self.junction(all, parts, |this, part| this.rewrite(part, rewrite)),
            Residual::Cases(cases) if self.plans.recurring & bit(cases.variable) != 0 => {
                let (variable, outer) = (cases.variable, self.scope.get(cases.variable));
                let residual = self.rewrite_cases(cases, rewrite);
                self.scope.set(variable, outer);
                self.flattened(residual)
            }
            Residual::Cases(cases) => self.rewrite_cases(cases, rewrite),
        }
    }

    pub fn junction<T>(
        &mut self,
        all: bool,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&mut Self, T) -> Residual,
    ) -> Residual {
        let (guesses, mut parts) = (self.guesses, SmallVec::<[Residual; 2]>::new());
        for item in items {
            let before = self.guesses;
            match work(self, item) {
                Residual::Known(truth) if truth == all => {}
                decisive @ Residual::Known(_) if self.guesses == before => {
                    self.guesses = guesses;
                    return decisive;
                }
                part => parts.push(part),
            }
        }
        if parts.len() > 1 {
            Residual::junction(all, parts.into_vec())
        } else {
            parts.pop().unwrap_or(Residual::Known(all))
        }
    }

    fn resume(&mut self, id: NodeId, stage: Stage) -> Residual {
        match self.program.nodes[id.0] {
            Node::Until(bounds, left, right) => self.until(id, bounds, [left, right], stage),
            Node::AfterMatch(pattern, then) => self.after_match(id, pattern, then, stage),
            _ => unreachable!("only these have stages"),
        }
    }

    fn until(&mut self, id: NodeId, bounds: Interval, [left, right]: [NodeId; 2], stage: Stage) -> Residual {
        let (now, is_new) = (self.moment.time, stage == Stage::Start && bounds != Interval::ANY);
        let stage = match if is_new { Stage::Since(now) } else { stage } {
            Stage::Since(start) if now.0.saturating_sub(start.0) >= bounds.from => Stage::Due(end_of(bounds, start)),
            stage => stage,
        };
        let opening =
            if let Stage::Since(start) = stage { Some(Time(start.0.saturating_add(bounds.from))) } else { None };
        match &mut self.sleep {
            // At any later event it would start another clock.
            Some(sleep) if is_new => sleep.stay_awake(),
            Some(sleep) => sleep.wake_at(opening),
            None => {}
        }
        if matches!(stage, Stage::Due(end) if end < now) {
            return Residual::Known(false);
        }
        let is_open = opening.is_none();
        self.junction(false, [true, false], |this, is_now| match is_now {
            true if is_open => this.progress(right),
            true => Residual::Known(false),
            false => this.junction(true, [Some(left), None], |this, node| {
                node.map_or(Residual::next(id, stage, true), |left| this.progress(left))
            }),
        })
    }

    fn after_match(&mut self, id: NodeId, pattern: usize, then: NodeId, stage: Stage) -> Residual {
        let (pattern, state) =
            (&self.program.patterns[pattern], if let Stage::Matching(state) = stage { state } else { 0 });
        let matched: SmallVec<[_; 4]> = pattern.events.iter().copied().filter(|&event| self.matches(event)).collect();
        let next = pattern.dfa.next(state, pattern.letters.of(&matched));
        let later = pattern.dfa.is_live[next].then(|| Residual::next(id, Stage::Matching(next), false));
        let now = pattern.dfa.accepts[state].then(|| self.progress(then));
        Residual::junction(true, now.into_iter().chain(later).collect())
    }

    fn quantify(&mut self, variable: VariableId, rule: Rule, body: NodeId) -> Residual {
        let (others, open, closed) = (Residual::next(body, Stage::Start, true), Default::default(), Default::default());
        self.advance(Residual::Cases(Box::new(Cases { variable, rule, open, closed, others })))
    }

    /// If that is decided by one value, the variable is left with it.
    fn rewrite_cases(&mut self, mut cases: Box<Cases>, rewrite: Rewrite<'a>) -> Residual {
        let (variable, before, mut guesses) = (cases.variable, cases.others.clone(), self.guesses);
        let (others, mut special) = self.try_generic(variable, |this| this.rewrite(before.clone(), rewrite));
        if matches!((&others, &cases.rule), (Residual::Known(truth), Rule::Junction(all)) if truth != all)
            && self.guesses == guesses
        {
            return others;
        }
        cases.others = others;
        let mut all = Vec::from_iter(std::mem::take(&mut cases.open));
        let known = all.len();
        for value in special.drain(..) {
            if !self.is_among(value, &all, known, &cases) {
                all.push((value, before.clone()));
            }
        }
        let mut guessed = None;
        for (value, case) in all {
            guesses = self.guesses;
            self.scope.restore(variable, value);
            let case = self.rewrite(case, rewrite);
            match cases.note(value, case) {
                Some(truth) if self.guesses == guesses => return Residual::Known(truth),
                result => guessed = guessed.or(result),
            }
        }
        guessed.map_or_else(|| cases.simplified(), Residual::Known)
    }

    /// Whether a value has a case already. The first `sorted` of the `open` ones are in order.
    fn is_among(&mut self, value: Atom, open: &[(Atom, Residual)], sorted: usize, cases: &Cases) -> bool {
        if cases.closed.contains(&value) || open[..sorted].binary_search_by_key(&value, |case| case.0).is_ok() {
            return true;
        }
        // An outer variable's generic value may be any of the others.
        let from = if value.generic_of().is_some() { Atom::LEAST } else { Atom::FIRST_GENERIC };
        let open = open[open[..sorted].partition_point(|case| case.0 < from)..if from == Atom::LEAST {
            open.len()
        } else {
            sorted
        }]
            .iter();
        let mut others = open.map(|case| case.0).chain(cases.closed.range(from..).copied());
        others.any(|other| self.scope.equal(value, self.scope.resolve(other)))
    }

    /// One side is a count that looks ahead.
    fn compare_count(&mut self, comparison: Comparison, sides: &[Expression; 2]) -> Residual {
        let looking_ahead = |side: &Expression| match *side {
            Expression::Count(variable, body) if self.program.facts[body.0].looks_ahead => Some((variable, body)),
            _ => None,
        };
        let is_left = looking_ahead(&sides[0]).is_some();
        let count = looking_ahead(&sides[usize::from(!is_left)]).zip(self.value(&sides[usize::from(is_left)]));
        let Some(((variable, body), limit)) = count else { return Residual::Known(false) };
        let Some(limit) = self.number(limit).map(Number::float).filter(|limit| !limit.is_nan()) else {
            return Residual::Known(comparison == Comparison::NotEqual);
        };
        let (reaching, passing) = match limit {
            f64::INFINITY => (INFINITE, INFINITE + 1),
            _ => ((limit.ceil() as u64).min(INFINITE), ((limit.floor() + 1.0) as u64).min(INFINITE)),
        };
        let (least, beyond) = match (comparison, is_left) {
            (Comparison::Equal | Comparison::NotEqual, _) => (reaching, passing),
            (Comparison::Less, true) => (0, reaching),
            (Comparison::LessOrEqual, true) => (0, passing),
            (Comparison::Less, false) => (passing, INFINITE + 1),
            (Comparison::LessOrEqual, false) => (reaching, INFINITE + 1),
        };
        self.quantify(
            variable,
            Rule::Count { so_far: 0, least, beyond, is_wanted: comparison != Comparison::NotEqual },
            body,
        )
    }
}

/// The last time at which an event can still satisfy a bounded `until`.
pub fn deadline(nodes: &[Node], waiting: &Waiting) -> Option<Time> {
    let end = match (waiting.stage, &nodes[waiting.node.0]) {
        (Stage::Since(start), &Node::Until(bounds, ..)) => end_of(bounds, start),
        (Stage::Due(end), _) => end,
        _ => return None,
    };
    (end.0 < i64::MAX).then_some(end)
}

fn end_of(bounds: Interval, start: Time) -> Time {
    Time(if bounds.to == i64::MAX { i64::MAX } else { start.0.saturating_add(bounds.to) })
}
