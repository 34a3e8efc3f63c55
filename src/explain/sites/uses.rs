//! The lines of a spec that each target of its plan serves.

use language::expression::{BuiltIn, Expression};
use language::pointcut::{Alternative, Origin};
use language::spec::{EventId, Spec};
use probes::{Compiled, Form, Moment, Plan, Probed};

/// One alternative of a pointcut, or a `cflow` or `depth` in it.
pub struct Use<'a> {
    /// Such as `return libc:open`.
    pub pointcut: String,
    /// Such as `event opened` or `lock mutex`.
    pub owner: String,
    pub origin: &'a Origin,
    /// `None` for a block's line, and for what only counts calls.
    raises: Option<EventId>,
    moment: Moment,
    from_outside: bool,
}

pub struct Uses<'a> {
    /// Those of blocks, and then those of events, each in the order of the spec.
    pub all: Vec<Use<'a>>,
    /// Indices into `all`.
    by_target: Vec<Vec<usize>>,
}

impl<'a> Uses<'a> {
    pub fn new(spec: &'a Spec, plan: &Plan) -> Self {
        let mut uses = Self { all: Vec::new(), by_target: vec![Vec::new(); plan.targets().len()] };
        for lock in &spec.locks {
            let alternatives = lock.operations.iter().flat_map(|operation| &operation.pointcut.alternatives);
            alternatives.for_each(|written| uses.add(plan, written, &format!("lock {}", lock.name), None));
        }
        let alternatives = spec.orderings.iter().flat_map(|operation| &operation.pointcut.alternatives);
        alternatives.for_each(|written| uses.add(plan, written, "ordering", None));
        for (id, event) in (0..).map(EventId).zip(&spec.events) {
            let alternatives = event.pointcut.iter().flat_map(|pointcut| &pointcut.alternatives);
            for written in alternatives {
                uses.add(plan, written, &format!("event {}", event.name), Some(id));
                uses.add_timed(spec, plan, written, id);
            }
        }
        uses
    }

    fn add(&mut self, plan: &Plan, written: &'a Alternative, owner: &str, raises: Option<EventId>) {
        let Alternative { moment, ref target, from_outside, ref origin, .. } = *written;
        let mut push = |target, pointcut, raises, moment, from_outside| {
            self.by_target[plan.id_of(target).0].push(self.all.len());
            self.all.push(Use { pointcut, owner: owner.into(), origin, raises, moment, from_outside });
        };
        let keyword = match moment {
            Moment::Call => "call",
            Moment::Return => "return",
            Moment::Get => "get",
            Moment::Set => "set",
        };
        let outside = if from_outside { " from outside" } else { "" };
        if written.period().is_none() {
            push(target, format!("{keyword} {target}{outside}"), raises, moment, from_outside);
        }
        for expression in written.expressions() {
            expression.walk(&mut |part| {
                if let Expression::BuiltIn(built_in @ BuiltIn::Depth { .. }, _) = part
                    && let Some(counted) = built_in.target()
                {
                    push(counted, format!("depth({counted})"), None, Moment::Return, false);
                }
            });
        }
    }

    /// A wait or hold is raised where it ends, in the functions of `lock` blocks.
    fn add_timed(&mut self, spec: &Spec, plan: &Plan, written: &'a Alternative, event: EventId) {
        let Some(period) = written.period() else { return };
        let (owner, origin) = (format!("event {}", spec.events[event.0].name), &written.origin);
        for moment in [Moment::Call, Moment::Return] {
            let targets = plan.ends_of(period, moment);
            targets.iter().for_each(|target| self.by_target[target.0].push(self.all.len()));
            let pointcut = format!("lock:{}", written.target);
            let timed =
                Use { pointcut, owner: owner.clone(), origin, raises: Some(event), moment, from_outside: false };
            self.all.extend((!targets.is_empty()).then_some(timed));
        }
    }

    /// The indices of those for which a probe is where it is.
    pub fn served_by(&self, probed: &Probed, module: &Compiled) -> Vec<usize> {
        let found = &module.found[probed.found];
        let is_possible = |it: &Use| {
            it.raises.is_none_or(|event| module.events.contains(&event))
                && !(matches!(found.form, Form::Inlined(..)) && (it.moment == Moment::Return || it.from_outside))
        };
        let at = |moment| {
            let indices = self.by_target[found.target.0].iter().copied();
            Vec::from_iter(indices.filter(|&index| self.all[index].moment == moment && is_possible(&self.all[index])))
        };
        match at(probed.moment) {
            // The entry is probed only to keep something for the return.
            none if none.is_empty() => at(Moment::Return),
            some => some,
        }
    }
}
