//! Lowers one probe of the plan, for one function, variable or system call.

use abi::event::{Source, Tag};
use language::expression::{Expression, Operator};
use language::value::Type;

use super::locks::Blocks;
use super::steps::{Call, Raise, Step};
use super::{Function, timing};
use crate::bpf::support;
use crate::plan::{Effect, Probe};
use crate::typing::Typing;
use crate::{Backend, EventId, Fetch, Form, Obstacle, Shape, Term, system_calls};

/// Where a probe stands.
pub struct Setting<'a> {
    pub typing: Typing<'a>,
    pub function: &'a Function<'a>,
    pub blocks: &'a Blocks<'a>,
    /// The module's code, unless all callers count as outside it.
    pub inside: Option<&'a std::ops::Range<u64>>,
}

impl Setting<'_> {
    /// `None` if it has nothing to do here.
    pub fn step(&self, probe: &Probe) -> Result<Option<Step>, Obstacle> {
        let step = self.lower(probe)?;
        step.iter().filter(|_| self.is_in_ebpf()).try_for_each(support::check).map(|()| step)
    }

    fn is_in_ebpf(&self) -> bool {
        self.typing.plan.backend() == Backend::Ebpf
    }

    fn lower(&self, probe: &Probe) -> Result<Option<Step>, Obstacle> {
        match &self.typing.found.form {
            Form::Hidden(obstacle) => return Err(obstacle.clone()),
            Form::Clone(_) | Form::Inlined(..) if probe.from_outside && self.inside.is_some() => return Ok(None),
            _ => {}
        }
        match probe.effect {
            Effect::Raise(event) => Ok(Some(Step::Raise(vec![self.raise(event, probe)?]))),
            Effect::Time(kind, timing) => self.time(probe, kind, timing),
            Effect::Count => Ok(Some(Step::Call(Call::plain("leave", probe.target.0 as u64)))),
            _ => {
                let Some((routine, operation)) = self.blocks.call(self.function, probe)? else { return Ok(None) };
                let value = probe.values.first().map_or(Ok(Term::Constant(0)), |value| self.typing.word(value))?;
                let request = Expression::Argument(2, Some(Type::Pointer));
                let detail = (routine == "lock_range").then(|| self.typing.word(&request)).transpose()?;
                Ok(Some(Step::Call(Call { routine, operation, conditions: self.conditions(probe)?, value, detail })))
            }
        }
    }

    pub(super) fn raise(&self, event: EventId, probe: &Probe) -> Result<Raise, Obstacle> {
        let (typing, planned) = (&self.typing, &self.typing.plan.events[event.0]);
        let (mut values, mut sources, mut meanings) = (Vec::new(), 0, Vec::new());
        for (expression, &ty) in probe.values.iter().zip(&planned.types) {
            let (value, source, meaning) = typing.parameter(expression, ty)?;
            let (value, meaning) =
                if self.is_in_ebpf() { support::defer_conversion(value, meaning) } else { (value, meaning) };
            sources |= (source as u64) << (values.len() * Source::BITS);
            values.push(value);
            meanings.push(meaning);
        }
        let period = typing.plan.timed.iter().find(|(_, timed)| std::ptr::eq(timed, probe)).map(|&(period, _)| period);
        for &(word, ref meaning) in period.filter(|_| planned.flags & Tag::STACKED != 0).map_or(&[][..], timing::notes)
        {
            values.push(Term::of_span(word));
            meanings.push(meaning.clone());
        }
        let flags = planned.flags | if typing.is_at_boundary() { Tag::AT_BOUNDARY } else { 0 };
        let tag = Tag::new(typing.plan.shapes().number(Shape { event, meanings }), values.len() as u8, flags);
        let waits = period.is_none() && planned.hold.waits_at(probe.moment);
        Ok(Raise { conditions: self.conditions(probe)?, tag, caller: typing.caller(), values, sources, waits })
    }

    pub(super) fn conditions(&self, probe: &Probe) -> Result<Vec<Term>, Obstacle> {
        let outside = self.inside.filter(|_| probe.from_outside).map(|inside| {
            let offset = self.typing.caller().with(Operator::Subtract, Term::Address(inside.start));
            Term::Constant(inside.end - inside.start).with(Operator::Less, offset)
        });
        let no_tail_call = self.function.tail_call_key().filter(|_| outside.is_some()).map(|key| {
            let is_marked = Term::Routine("is_remembered", vec![Term::Address(key)]);
            self.typing.on_entry(is_marked).with(Operator::Equal, Term::Constant(0))
        });
        let implied = self.is_its_system_call(probe).into_iter().chain(outside).chain(no_tail_call).map(Ok);
        implied.chain(probe.conditions.iter().map(|condition| self.typing.condition(condition))).collect()
    }

    /// For an instruction that can make any.
    fn is_its_system_call(&self, probe: &Probe) -> Option<Term> {
        let Form::SystemCall(None) = self.typing.found.form else { return None };
        let number = self.typing.on_entry(Fetch::SystemCallNumber.into()).narrow(crate::Integer::INT);
        let target = &self.typing.plan.targets()[probe.target.0];
        let wanted: Vec<_> = system_calls::all().filter(|(name, _)| target.matches(name)).map(|(_, it)| it).collect();
        let is_in = |run: &[u32]| {
            let offset = number.clone().with(Operator::Subtract, Term::Constant(run[0].into()));
            offset.with(Operator::Less, Term::Constant(run.len() as u64))
        };
        wanted.chunk_by(|before, after| before + 1 == *after).map(is_in).reduce(|all, run| all.with(Operator::Or, run))
    }
}
