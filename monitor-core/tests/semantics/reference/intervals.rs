//! Intervals, from every pair of parts that there has ever been.

use super::value::distinct;

/// An event, or an interval that has been made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    /// That of the record that brought it.
    pub index: u64,
    pub name: String,
    /// That of an interval with no key is 0, and so is the value of any interval.
    pub key: i64,
    pub value: i64,
    pub begin: Point,
    pub end: Point,
}

/// A time, and the index of the record that has it.
pub type Point = (i64, u64);

pub struct Definition {
    pub name: String,
    pub sides: [String; 2],
    pub relation: &'static str,
    /// Whether both sides must have the same key.
    pub is_keyed: bool,
    /// Whether the value of the left one must be at most that of the right.
    pub compares: bool,
    pub longest: Option<i64>,
}

/// Each definition uses only earlier ones.
pub fn run(definitions: &[Definition], events: &[Item]) -> Vec<Item> {
    let (mut all, mut made) = (Vec::new(), Vec::new());
    for event in events {
        all.push(event.clone());
        for definition in definitions {
            let new = distinct(definition.made(&all, event.index));
            all.extend(new.clone());
            made.extend(new);
        }
    }
    made
}

impl Definition {
    fn made(&self, all: &[Item], index: u64) -> Vec<Item> {
        let [lefts, rights] =
            self.sides.each_ref().map(|name| Vec::from_iter(all.iter().filter(|it| it.name == *name)));
        let item = |of: &Item, (begin, end)| Item {
            index,
            name: self.name.clone(),
            key: if self.is_keyed { of.key } else { 0 },
            value: 0,
            begin,
            end,
        };
        if self.relation.starts_with("unless") {
            let is_kept = |a: &&Item| !rights.iter().any(|&b| !std::ptr::eq(*a, b) && self.span(a, b).is_some());
            return lefts
                .into_iter()
                .filter(|a| a.index == index)
                .filter(is_kept)
                .map(|a| item(a, (a.begin, a.end)))
                .collect();
        }
        let pairs = lefts.iter().flat_map(|a| rights.iter().map(move |b| (a, b)));
        let new = pairs.filter(|(a, b)| a.index == index || b.index == index);
        let candidates = Vec::from_iter(new.filter_map(|(a, b)| Some(item(a, self.span(a, b)?))));
        let is_minimal = |own: &&Item| {
            let rivals = all.iter().filter(|it| it.name == self.name).chain(candidates.iter().filter(|it| it != own));
            !rivals.filter(|it| it.key == own.key).any(|it| own.begin <= it.begin && it.end <= own.end)
        };
        candidates.iter().filter(is_minimal).cloned().collect()
    }

    fn span(&self, a: &Item, b: &Item) -> Option<(Point, Point)> {
        let (whole, overlaps) = ((a.begin.min(b.begin), a.end.max(b.end)), a.begin < b.end && b.begin < a.end);
        let (holds, (begin, end)) = match self.relation {
            "before" => (a.end < b.begin, (a.begin, b.end)),
            "meet" => (a.end.0 == b.begin.0, whole),
            "during" => (b.begin <= a.begin && a.end <= b.end, (b.begin, b.end)),
            "coincide" => (a.begin.0 == b.begin.0 && a.end.0 == b.end.0, whole),
            "start" => (a.begin.0 == b.begin.0, whole),
            "finish" => (a.end.0 == b.end.0, whole),
            "overlap" => (overlaps, whole),
            "slice" => (overlaps, (a.begin.max(b.begin), a.end.min(b.end))),
            "also" => (true, whole),
            "unless after" => (b.end < a.begin, (a.begin, a.end)),
            "unless follow" => (b.end.0 == a.begin.0, (a.begin, a.end)),
            "unless contain" => (a.begin <= b.begin && b.end <= a.end, (a.begin, a.end)),
            other => panic!("`{other}` is no relation"),
        };
        let fits = (!self.is_keyed || a.key == b.key) && (!self.compares || a.value <= b.value);
        (holds && fits && self.longest.is_none_or(|longest| end.0 - begin.0 <= longest)).then_some((begin, end))
    }
}
