//! Compares intervals with their reference evaluator on seeded specs, and checks what they keep in memory.

use std::collections::BTreeSet;

use fastrand::Rng;
use language::value::Literal;
use libtest_mimic::{Failed, Trial};
use rvtrace_monitor_core::{BlindSpot, Monitor};

use crate::differential::scale;
use crate::observation::feed;
use crate::reference::intervals::{Definition, Item, run};
use crate::trace;

const SEEDS: u64 = 300;
const EVENTS: [&str; 3] = ["a", "b", "c"];
const RELATIONS: [&str; 12] = [
    "before",
    "meet",
    "during",
    "coincide",
    "start",
    "finish",
    "overlap",
    "slice",
    "also",
    "unless after",
    "unless follow",
    "unless contain",
];

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("differential/intervals", compare), Trial::test("memory/intervals", memory_is_flat)]
}

fn compare() -> Result<(), Failed> {
    let (mut fruitful, mut late) = (BTreeSet::new(), 0);
    for seed in 0..SEEDS * scale() {
        let random = &mut Rng::with_seed(seed);
        let (definitions, events) = (definitions(random), events(random));
        let (text, mut expected) = (written(&definitions), run(&definitions, &events));
        expected.iter_mut().for_each(|item| (item.begin.1, item.end.1) = (0, 0));
        expected.sort();
        let case = format!("seed {seed}\n{text}\n{}", Vec::from_iter(events.iter().map(record)).join(" "));
        assert_eq!(observe(&text, &events, 0), expected, "{case}");

        // What is hidden ends before what is seen begins.
        let middle = events[random.usize(..events.len())].begin.0;
        let found = observe(&text, &events, events.partition_point(|event| event.begin.0 < middle));
        assert!(found.iter().all(|item| expected.contains(item)), "{case}\nfrom {middle}: {found:?}");
        late += found.len();
        let has_made = |definition: &&Definition| expected.iter().any(|item| item.name == definition.name);
        fruitful.extend(definitions.iter().filter(has_made).map(|definition| definition.relation));
    }
    assert!(fruitful.len() == RELATIONS.len() && late > SEEDS as usize, "only {fruitful:?} and {late}");
    Ok(())
}

/// Each round has a new key, and leaves parts behind that nothing will use.
fn memory_is_flat() -> Result<(), Failed> {
    let text = "event up(k) event done(k) event link(k)
                interval boot(k) = up(k) before done(k)
                interval twice(k) = boot(k) before boot(k) if end - begin <= 20
                interval risk(k) = link(k) during twice(k)
                interval calm(k) = boot(k) unless contain link(k)
                interval gap() = link(_) before up(_)";
    let mut monitor = Monitor::new(&language::load_text("boots.rv", text, &[])?)?;
    for round in 0..1000 {
        let names = ["up", "done", "link", "up", "done", "link"].into_iter().zip(6 * round..);
        names.for_each(|(name, time)| feed(&mut monitor, &trace::parse(&format!("{name}({round})@{time}"))[0], 0));
        assert!(monitor.slices() < 100, "{} are kept after {round} rounds", monitor.slices());
    }
    Ok(())
}

/// A spec, with a property that needs all of one interval and a property that needs none, and a trace.
pub fn case(random: &mut Rng) -> (String, Vec<trace::Entry>) {
    let (definitions, events) = (definitions(random), events(random));
    let name = &definitions[random.usize(..definitions.len())].name;
    let properties = format!("property all {{ assert eventually {name}(..) }} property none {{ never {name}(..) }}");
    (written(&definitions) + &properties, trace::parse(&Vec::from_iter(events.iter().map(record)).join(" ")))
}

fn record(Item { name, key, value, begin, .. }: &Item) -> String {
    format!("{name}({key},{value})@{}", begin.0)
}

/// The first records are `hidden` from the monitor.
fn observe(text: &str, events: &[Item], hidden: usize) -> Vec<Item> {
    let spec = language::load_text("generated.rv", text, &[]).unwrap_or_else(|error| panic!("{text}\n{error}"));
    let mut monitor = Monitor::new(&spec).unwrap();
    monitor.keep_derived();
    if hidden > 0 {
        monitor.allow_for(&BlindSpot::UnknownPast { process: None });
    }
    events[hidden..].iter().for_each(|event| feed(&mut monitor, &trace::parse(&record(event))[0], event.index));
    let mut made = Vec::from_iter(monitor.derived().into_iter().map(|derived| {
        let mut numbers = derived.arguments.iter().rev().map(Literal::to_string).map(|text| text.parse().unwrap());
        let [end, begin, key] = [(); 3].map(|()| numbers.next().unwrap_or(0));
        let name = spec.events[derived.event.0].name.clone();
        Item { index: derived.index + hidden as u64, name, key, value: 0, begin: (begin, 0), end: (end, 0) }
    }));
    made.sort();
    made
}

fn events(random: &mut Rng) -> Vec<Item> {
    let mut time = 0;
    let event = |index| {
        time += random.i64(0..3);
        let name = EVENTS[random.usize(..EVENTS.len())].into();
        Item { index, name, key: random.i64(0..2), value: random.i64(0..3), begin: (time, index), end: (time, index) }
    };
    (1..40).map(event).collect()
}

fn definitions(random: &mut Rng) -> Vec<Definition> {
    let mut all = Vec::<Definition>::new();
    for number in 0..5 {
        let relation = if number < 2 { "before" } else { RELATIONS[random.usize(..RELATIONS.len())] };
        let sources = [(); 2].map(|()| all.get(random.usize(..=number)).filter(|_| random.u8(..6) > 0));
        let sides =
            sources.map(|it| it.map_or_else(|| EVENTS[random.usize(..EVENTS.len())].into(), |it| it.name.clone()));
        let is_keyed = sources.iter().flatten().all(|source| source.is_keyed) && random.u8(..4) > 0;
        let compares = sources.iter().all(Option::is_none) && random.bool();
        let longest = (random.u8(..4) == 0).then(|| random.i64(0..12));
        // The names are in no order.
        all.push(Definition {
            name: format!("{}{number}", random.lowercase()),
            sides,
            relation,
            is_keyed,
            compares,
            longest,
        });
    }
    all
}

/// The last definition comes first.
fn written(definitions: &[Definition]) -> String {
    let lines = definitions.iter().rev().map(|Definition { name, sides, relation, is_keyed, compares, longest }| {
        let [left, right] = [0, 1].map(|side| match (EVENTS.contains(&sides[side].as_str()), is_keyed) {
            (true, _) => format!("{}({}, v{side})", sides[side], if *is_keyed { "k" } else { "_" }),
            (false, _) => format!("{}({})", sides[side], if *is_keyed { "k" } else { ".." }),
        });
        let (key, comparison) = (if *is_keyed { "k" } else { "" }, if *compares { "if v0 <= v1" } else { "" });
        let bound = longest.map_or(String::new(), |longest| format!("if end - begin <= {longest}"));
        format!("interval {name}({key}) = {left} {relation} {right} {comparison} {bound}\n")
    });
    lines.chain(EVENTS.map(|name| format!("event {name}(k, v) "))).collect()
}
