//! Reads JSON Lines.

mod object;
mod report;

use bumpalo::Bump;
use jiter::Peek;
use language::spec::Event;
use language::value::Type;
use monitor_core::Value;

use super::Fault;
use super::batch::{Records, Stamps};
use super::error::{Misfit, Signature, excerpt};
use super::lines::Cursor;
use super::names::{Names, missing};
use super::number::Comma;
use super::value::{self, Stamp};
use object::{Member, Object, find};

const SHAPE: &str = r#"each line is one object, such as {"event":"open","args":["a.txt",3],"time":0.5}"#;

/// Stops at a bad line.
pub fn read<'t>(
    cursor: &mut Cursor<'t>,
    names: &mut Names,
    arena: &'t Bump,
    records: &mut Records<'t>,
) -> Result<(), Fault> {
    let mut object = Object::new();
    while let Some((line, next)) = cursor.whole_line() {
        if !line.trim_ascii().is_empty() {
            object.parse(line, arena)?;
            record(&object, cursor.line, names, records)?;
        }
        *cursor = next;
    }
    Ok(())
}

fn record<'t>(object: &Object<'t>, line: u64, names: &mut Names, records: &mut Records<'t>) -> Result<(), Fault> {
    let name = match find(&object.members, "event")? {
        Some(member) if member.kind == Peek::String => member.text,
        Some(member) => return Err(misshapen("event", member, "a string")),
        None => return report::read(object, names, records),
    };
    let (event, missing) = match names.get(name) {
        Some(event) => (event, None),
        None => (None, missing(name)?.map_or_else(|| names.examine(name, line).map(|()| None), |it| Ok(Some(it)))?),
    };
    // What `--events` marks as derived is no record, unless the spec declares it as a plain event.
    if event.is_none_or(|id| names.spec.is_derived(id)) && is_marked_derived(object) {
        return Ok(());
    }
    if let Some(id) = event.filter(|&id| !names.spec.is_derived(id)) {
        arguments(object, names.event(id), &mut records.arguments)?;
    }
    let stamps = records.stamps.push_mut(Stamps::default());
    for stamp in Stamp::ALL {
        if let Some(member) = find(&object.members, stamp.name())?.filter(|member| member.kind != Peek::Null) {
            stamp.read(member.text, Comma::Unlikely, names.spec, stamps)?;
        }
    }
    match missing {
        Some(events) => records.push_missing(events),
        None => records.push(event, line),
    }
    Ok(())
}

fn is_marked_derived(object: &Object<'_>) -> bool {
    let has = |key, text| find(&object.members, key).is_ok_and(|member| member.is_some_and(|it| it.text == text));
    has("type", "event") && has("derived", "true")
}

fn arguments<'t>(object: &Object<'t>, event: &Event, arguments: &mut Vec<Value<'t>>) -> Result<(), Fault> {
    match (object.shape, find(&object.members, "args")?) {
        (Some(_), Some(_)) => return Err(object::repeated("args")),
        (None, Some(args)) if args.kind != Peek::Null && !event.parameters.iter().any(|it| it.name == "args") => {
            return Err(misshapen("args", args, "an array or an object"));
        }
        (Some(Peek::Array), _) if object.args.len() != event.parameters.len() => {
            return Err(Fault::arity(event, object.args.len(), ""));
        }
        _ => {}
    }
    for (index, parameter) in event.parameters.iter().enumerate() {
        let member = match object.shape {
            Some(Peek::Array) => object.args.get(index),
            Some(_) => find(&object.args, &parameter.name)?,
            None => find(&object.members, &parameter.name)?,
        };
        let member = member.ok_or_else(|| {
            let help = format!("it is declared as `{}`; write null for a value that is missing", Signature(event));
            Fault::new(format!("`{}` of `{}` is missing", parameter.name, event.name), help)
        })?;
        arguments.push(scalar(member, parameter.ty).map_err(|misfit| misfit.in_argument(member.text, event, index))?);
    }
    Ok(())
}

#[inline(always)]
fn scalar<'t>(&Member { kind, text, .. }: &Member<'t>, ty: Option<Type>) -> Result<Value<'t>, Misfit> {
    let ty = match (kind, ty) {
        (Peek::Null, _) => return Ok(Value::Null),
        (Peek::Array | Peek::Object, _) => return Err(Misfit::Nested),
        (_, Some(ty)) => ty,
        (Peek::String, None) => Type::Text,
        (_, None) => match value::untyped(text, Comma::Unlikely)? {
            Value::Text(_) if text.contains(['.', 'e', 'E']) => Type::Double,
            // Rounding could make two ids one.
            Value::Text(_) => return Err(Misfit::TooLarge),
            plain => return Ok(plain),
        },
    };
    value::typed(text, ty, Comma::Unlikely)
}

#[cold]
fn misshapen(key: &str, member: &Member, wanted: &str) -> Fault {
    Fault::new(format!("`{key}` is `{}`, which is not {wanted}", excerpt(member.text)), SHAPE)
}
