//! Damage to the values in JSON, which leaves it well formed.

use anyhow::{Context, Result};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{edge, rearrange, text};

pub fn lines(sound: &[u8], rng: &mut Rng) -> Result<Vec<u8>> {
    let mut records: Vec<Value> = serde_json::Deserializer::from_slice(sound).into_iter().collect::<Result<_, _>>()?;
    for _ in 0..rng.usize(1..=4) {
        if records.is_empty() || rng.u8(..8) == 0 {
            rearrange(&mut records, rng);
        } else {
            let at = rng.usize(..records.len());
            if rng.u8(..4) == 0 {
                flood(&mut records[at], &edge(rng).into(), rng);
            } else {
                damage(&mut records[at], rng);
            }
        }
    }
    Ok(records.iter().flat_map(|record| format!("{record}\n").into_bytes()).collect())
}

/// Some faults take several odd values at once, as a sum does to overflow.
fn flood(value: &mut Value, odd: &Value, rng: &mut Rng) {
    match value {
        Value::Array(items) if rng.u8(..8) == 0 => items.clear(),
        Value::Array(items) => items.iter_mut().for_each(|item| flood(item, odd, rng)),
        Value::Object(fields) => fields.values_mut().for_each(|field| flood(field, odd, rng)),
        Value::Number(_) if rng.bool() => *value = odd.clone(),
        Value::String(address) if address.starts_with("0x") => *address = format!("{:#x}", edge(rng)),
        Value::String(string) if rng.u8(..12) == 0 => *string = text::once(string, rng),
        _ => {}
    }
}

/// Its checksum is made right again.
pub fn model(sound: &[u8], rng: &mut Rng) -> Result<Vec<u8>> {
    let (header, body) = str::from_utf8(sound)?.split_once('\n').context("a model has two lines")?;
    let (mut header, body) = (serde_json::from_str::<Value>(header)?, lines(body.as_bytes(), rng)?);
    header["crc32"] = crc32fast::hash(body.trim_ascii()).into();
    Ok([format!("{header}\n").into_bytes(), body].concat())
}

pub fn damage(value: &mut Value, rng: &mut Rng) {
    let goes_deeper = rng.u8(..6) > 0;
    match value {
        Value::Array(items) if goes_deeper && !items.is_empty() => {
            let at = rng.usize(..items.len());
            damage(&mut items[at], rng);
        }
        Value::Array(items) if rng.bool() => items.clear(),
        Value::Array(items) => rearrange(items, rng),
        Value::Object(fields) if !fields.is_empty() => {
            // Most of a record is in its few lists and objects.
            let weight = |field: &Value| if field.is_array() || field.is_object() { 4 } else { 1 };
            let keys = fields.iter().flat_map(|(key, field)| std::iter::repeat_n(key.clone(), weight(field)));
            let key = rng.choice(Vec::from_iter(keys)).unwrap_or_default();
            if rng.u8(..16) == 0 { drop(fields.remove(&key)) } else { damage(&mut fields[&key], rng) }
        }
        Value::String(string) if goes_deeper => *string = text::once(string, rng),
        Value::Bool(truth) if goes_deeper => *truth = !*truth,
        Value::Number(number) if number.is_f64() => *value = [-1.0, 0.0, 1e-300, 1e19, 1e308][rng.usize(..5)].into(),
        Value::Number(_) | Value::Null if goes_deeper => *value = edge(rng).into(),
        _ => *value = json!([null, "", "", -1, 0, [], {}])[rng.usize(..7)].take(),
    }
}
