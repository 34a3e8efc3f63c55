//! Has a thread wait for the verdict on the events of a site, if any of them asks for that.

use abi::hold::Way;

use super::Function;
use super::steps::{Held, Step};
use crate::{Fetch, Form, Moment, Term, TypeKind, Types};

impl Function<'_> {
    /// Makes one step of the events among `steps`. `undo` takes back what the steps before them have done.
    pub(super) fn hold(&self, mut steps: Vec<Step>, moment: Moment, types: &dyn Types, undo: Vec<Step>) -> Vec<Step> {
        let is_event = |step: &Step| matches!(step, Step::Raise(_));
        let waits = |step: &Step| matches!(step, Step::Raise(alternatives) if alternatives.iter().any(|it| it.waits));
        let Some(first) = steps.iter().position(is_event).filter(|_| steps.iter().any(waits)) else { return steps };
        let events = steps.extract_if(.., |step| is_event(step)).collect();
        let has_returned = moment == Moment::Return && self.is_at(self.found.address);
        let place = match self.found.form {
            _ if has_returned => Fetch::ReturnAddress.into(),
            Form::Variable(_) => Fetch::AccessEnd.into(),
            _ => Term::Address(self.found.address),
        };
        let way = if moment == Moment::Call { self.way_out(types) } else { Way::None };
        steps.insert(first, Step::Held(Held { events, place, has_returned, way, undo }));
        steps
    }

    /// The callers of a copy that the compiler made may expect anything of it.
    fn way_out(&self, types: &dyn Types) -> Way {
        let address = self.found.address;
        match self.found.form {
            Form::SystemCall(_) => Way::SkipSystemCall,
            Form::Function if types.lacks_result(address) => Way::ReturnNothing,
            Form::Function => match types.of_result(address).map(|ty| types.kind(ty)) {
                Some(TypeKind::Single | TypeKind::Double | TypeKind::Record) => Way::None,
                _ => Way::Return,
            },
            _ => Way::None,
        }
    }
}
