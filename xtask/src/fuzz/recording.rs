//! Damage to a recording, beneath its compression and checksums.

use anyhow::{Context, Result};
use fastrand::Rng;

use super::{edge, rearrange};

/// The signature and the version.
const PREAMBLE: usize = 12;

pub fn damage(sound: &[u8], rng: &mut Rng) -> Result<Vec<u8>> {
    let (preamble, mut rest) = sound.split_at(PREAMBLE);
    let mut frames = Vec::new();
    while let Some((length, after)) = rest.split_first_chunk() {
        let (frame, after) = after.split_at(u32::from_le_bytes(*length) as usize);
        frames.push(zstd::decode_all(frame)?);
        rest = after;
    }
    let (header, items) = frames.split_first().context("the recording is empty")?;
    let mut frames = [header.clone(), items.concat()];
    for _ in 0..rng.usize(1..=3) {
        let frame = &mut frames[usize::from(rng.u8(..12) > 0)];
        *frame = once(frame, rng);
    }
    let mut damaged = preamble.to_vec();
    for frame in frames {
        let frame = zstd::bulk::compress(&frame, 1)?;
        damaged.extend((frame.len() as u32).to_le_bytes().into_iter().chain(frame));
    }
    Ok(damaged)
}

/// Nearly all of a frame is numbers in LEB128, so a number for a number leaves the rest readable.
fn once(frame: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut numbers: Vec<_> = frame.split_inclusive(|byte| byte & 0x80 == 0).map(<[u8]>::to_vec).collect();
    let is_not_text = |&at: &usize| !matches!(numbers[at][..], [b' '..=b'~']);
    let places: Vec<_> = (0..numbers.len()).filter(is_not_text).collect();
    let Some(&at) = rng.choice(&places) else { return frame.to_vec() };
    match rng.u8(..8) {
        0 | 1 => numbers[at] = leb128(edge(rng)),
        2 => numbers[at][0] ^= 1 << rng.u8(..3),
        3 => {
            let as_long: Vec<_> = places.iter().filter(|&&other| numbers[other].len() == numbers[at].len()).collect();
            numbers[at] = numbers[*as_long[rng.usize(..as_long.len())]].clone();
        }
        // An address or a thread keeps its meaning only if it changes everywhere.
        4 | 5 => {
            let Some(old) = numbers[at..].iter().find(|number| number.len() > 1).cloned() else { return frame.into() };
            let new = leb128(edge(rng));
            numbers.iter_mut().filter(|number| **number == old).for_each(|number| number.clone_from(&new));
        }
        // Between two places that start alike are often whole items.
        _ => {
            let start = &numbers[at..numbers.len().min(at + 2)];
            let starts: Vec<_> = (0..numbers.len()).filter(|&other| numbers[other..].starts_with(start)).collect();
            let mut items: Vec<_> = starts.windows(2).map(|pair| numbers[pair[0]..pair[1]].concat()).collect();
            rearrange(&mut items, rng);
            numbers.splice(starts[0]..starts[starts.len() - 1], items);
        }
    }
    numbers.concat()
}

pub fn leb128(number: u64) -> Vec<u8> {
    match number >> 7 {
        0 => vec![number as u8],
        rest => [vec![number as u8 | 0x80], leb128(rest)].concat(),
    }
}
