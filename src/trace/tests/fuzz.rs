//! Seeded random traces. `RVTRACE_FUZZ_ROUNDS` makes a run longer.

use fastrand::Rng;
use serde_json::json;

use super::*;

/// What is mixed into values, and thrown at whole traces.
const SHARDS: &[&str] = &[
    ",",
    ";",
    "\t",
    "|",
    "\"",
    "\"\"",
    "\n",
    "\r",
    "\r\n",
    " ",
    "\\",
    "\\u",
    "{",
    "}",
    "[",
    "]",
    ":",
    "é",
    "\u{feff}",
    "\0",
    "0",
    "-",
    ".",
    "e",
    "0x",
    "1,234",
    "99999999999999999999",
    "null",
    "true",
    "event",
    "time",
    "args",
    "open",
    "sep=",
    "a_name_that_is_longer_than_one_window",
];

fn seeds() -> impl Iterator<Item = (u64, Rng)> {
    let rounds = std::env::var("RVTRACE_FUZZ_ROUNDS").map_or(500, |rounds| rounds.parse().unwrap());
    (0..rounds).map(|seed| (seed, Rng::with_seed(seed)))
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// An `open`.
struct Planned {
    file: String,
    fd: i32,
    time: Seconds,
}

fn plan(random: &mut Rng) -> Vec<Planned> {
    let open = |random: &mut Rng| Planned {
        // In CSV every line break is read as LF.
        file: (0..random.usize(..4)).map(|_| pick(random, SHARDS)).collect::<String>().replace('\r', ""),
        fd: random.i32(..) >> random.u32(..32),
        time: Seconds(monitor_core::Time(random.i64(0..) >> random.u32(..63))),
    };
    (0..random.usize(1..8)).map(|_| open(random)).collect()
}

fn as_csv(plan: &[Planned], has_header: bool, random: &mut Rng) -> String {
    let (separator, line_break) = (pick(random, &[",", ";", "\t", "|"]), pick(random, &["\n", "\r\n", "\r"]));
    let header = has_header.then(|| ["Event", "file", "FD", "time"].map(String::from));
    let rows = plan.iter().map(|open| {
        let time = if has_header { open.time.to_string() } else { String::new() };
        ["open".into(), open.file.clone(), open.fd.to_string(), time]
    });
    let mut text = [pick(random, &["", "\u{feff}"]), pick(random, &["", "", "The trace of a run\n"])].concat();
    for row in header.into_iter().chain(rows) {
        let fields = row.map(|field| {
            // After the first name, a tab and then a comma would be a comma that is aligned.
            let looks_aligned = separator == "\t" && field.starts_with([',', ';', '|']);
            let needs_quotes = looks_aligned
                || field.contains(separator)
                || field.contains(['"', '\n'])
                || field.trim_ascii() != field;
            let field =
                if needs_quotes || random.bool() { format!("\"{}\"", field.replace('"', "\"\"")) } else { field };
            [pick(random, &["", "", " "]), &field, pick(random, &["", "", "  "])].concat()
        });
        text += &(fields.join(separator) + "\n");
        text += &if random.u8(..4) == 0 { separator.repeat(random.usize(..4)) + "\n" } else { String::new() };
    }
    text.truncate(text.len() - random.usize(..2));
    text.replace('\n', line_break)
}

fn as_json(plan: &[Planned], random: &mut Rng) -> String {
    let line = |open: &Planned| {
        let (file, fd) = (json!(open.file), if random.bool() { json!(open.fd) } else { json!(open.fd.to_string()) });
        let arguments = match random.u8(..3) {
            0 => format!(r#""args":[{file}, {fd}]"#),
            1 => format!(r#""args":{{"fd":{fd},"file":{file}}}"#),
            _ => format!(r#""file":{file},"fd":{fd}"#),
        };
        let mut members =
            [arguments, r#""event":"open""#.into(), format!(r#""time": {}"#, open.time), r#""x":[{}]"#.into()];
        random.shuffle(&mut members);
        format!("{{{}}}{}", members.join(","), pick(random, &["\n", "\r\n", "\n\n", "\r"]))
    };
    plan.iter().map(line).collect()
}

/// The text, and whether it has the times.
fn written(plan: &[Planned], random: &mut Rng) -> (String, bool) {
    match random.u8(..3) {
        0 => (as_csv(plan, false, random), false),
        1 => (as_csv(plan, true, random), true),
        _ => (as_json(plan, random), true),
    }
}

#[test]
fn every_spelling_of_a_trace_is_read_alike() {
    for (seed, mut random) in seeds() {
        let plan = plan(&mut random);
        let (text, has_times) = written(&plan, &mut random);
        let time = |open: &Planned| if has_times { format!("@{}", open.time) } else { String::new() };
        let expected: Vec<_> =
            plan.iter().map(|open| format!("open({:?}, {}){}", open.file, open.fd, time(open))).collect();
        let reading = read_in_pieces(text.as_bytes(), random.usize(1..200));
        assert_eq!((reading.records, reading.error), (expected, None), "seed {seed}: {text:?}");
    }
}

#[test]
fn a_damaged_trace_is_read_alike_however_it_arrives() {
    for (seed, mut random) in seeds() {
        let mut bytes = written(&plan(&mut random), &mut random).0.into_bytes();
        for _ in 0..random.usize(1..6) {
            let start = random.usize(..=bytes.len());
            let end = bytes.len().min(start + random.usize(..4));
            let shard = if random.u8(..16) == 0 { vec![random.u8(..)] } else { pick(&mut random, SHARDS).into() };
            bytes.splice(start..end, shard);
        }
        let [whole, pieces] = [usize::MAX, random.usize(1..40)].map(|piece| read_in_pieces(&bytes, piece));
        let context = format!("seed {seed}: {}", bytes.escape_ascii());
        assert_eq!(format!("{whole:?}"), format!("{pieces:?}"), "{context}");
        assert!(whole.lines.is_sorted_by(|earlier, later| earlier < later), "{context}");
    }
}
