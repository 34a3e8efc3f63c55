//! Reads JSON Lines.

mod object;

use bumpalo::Bump;
use language::spec::Event;
use language::value::Type;
use monitor_core::Value;

use super::Fault;
use super::batch::{Records, Stamps};
use super::error::{Misfit, Signature, excerpt};
use super::lines::Cursor;
use super::names::Names;
use super::number::Comma;
use super::value::{self, Stamp};
use object::{Object, Shape, find};

const SHAPE: &str = r#"each line is one object, such as {"event":"open","args":["a.txt",3],"time":0.5}"#;

/// Stops at a bad line.
pub fn read<'t>(
    cursor: &mut Cursor<'t>,
    names: &mut Names,
    arena: &'t Bump,
    records: &mut Records<'t>,
) -> Result<(), Fault> {
    let mut object = Object::new(arena);
    while let Some((line, next)) = cursor.whole_line() {
        if !line.trim_ascii().is_empty() {
            object.parse(line)?;
            object.record(cursor.line, names, records)?;
        }
        *cursor = next;
    }
    Ok(())
}

impl<'t> Object<'t> {
    fn record(&self, line: u64, names: &mut Names, records: &mut Records<'t>) -> Result<(), Fault> {
        let Some(written) = find(&self.members, "event")? else { return self.skip_report(names) };
        if !written.starts_with('"') {
            return Err(Fault::new(format!("`event` is `{}`, which is not a string", excerpt(written)), SHAPE));
        }
        let name = self.text(written)?;
        let event = names.get(name).map_or_else(|| names.examine(name, line).map(|()| None), Ok)?;
        if let Some(id) = event {
            self.arguments(names.event(id), &mut records.arguments)?;
        }
        let stamps = records.stamps.push_mut(Stamps::default());
        for stamp in Stamp::ALL {
            if let Some(written) = find(&self.members, stamp.name())?.filter(|&written| written != "null") {
                stamp.read(self.text(written)?, Comma::Unlikely, names.spec, stamps)?;
            }
        }
        records.push(event, line);
        Ok(())
    }

    /// rvtrace's own output has lines of other types among its events.
    fn skip_report(&self, names: &mut Names) -> Result<(), Fault> {
        match find(&self.members, "type")? {
            None | Some(r#""event""#) => return Err(Fault::NoEvent),
            Some(r#""summary""#) => {
                let lost = find(&self.members, "lost")?.and_then(|lost| lost.parse().ok());
                names.census.lost = names.census.lost.saturating_add(lost.unwrap_or(0));
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn arguments(&self, event: &Event, arguments: &mut Vec<Value<'t>>) -> Result<(), Fault> {
        if self.shape == Shape::Array && self.args.len() != event.parameters.len() {
            return Err(Fault::arity(event, self.args.len(), ""));
        }
        for (index, parameter) in event.parameters.iter().enumerate() {
            let written = match self.shape {
                Shape::Array => Some(self.args[index].1),
                Shape::Object => find(&self.args, &parameter.name)?,
                Shape::Absent => find(&self.members, &parameter.name)?,
            };
            let written = written.ok_or_else(|| {
                let help = format!("it is declared as `{}`; write null for a value that is missing", Signature(event));
                Fault::new(format!("`{}` of `{}` is missing", parameter.name, event.name), help)
            })?;
            let text = self.text(written)?;
            arguments
                .push(scalar(written, text, parameter.ty).map_err(|misfit| misfit.in_argument(text, event, index))?);
        }
        Ok(())
    }
}

#[inline(always)]
fn scalar<'t>(written: &str, text: &'t str, ty: Option<Type>) -> Result<Value<'t>, Misfit> {
    match (written.as_bytes()[0], ty) {
        (b'n', _) => Ok(Value::Null),
        (b'[' | b'{', _) => Err(Misfit::Nested),
        (_, Some(ty)) => value::typed(text, ty, Comma::Unlikely),
        (b'"', None) => Ok(Value::Text(text)),
        (_, None) => match value::untyped(text, Comma::Unlikely)? {
            Value::Text(_) if text.contains(['.', 'e', 'E']) => value::typed(text, Type::Double, Comma::Unlikely),
            // Rounding could make two ids one.
            Value::Text(_) => Err(Misfit::TooLarge),
            number => Ok(number),
        },
    }
}
