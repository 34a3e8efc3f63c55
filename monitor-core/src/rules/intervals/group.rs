//! What an interval remembers for one key: the parts that it may still use, and the intervals that it has made.

use std::collections::VecDeque;

use language::interval::{Link, Relation};
use smallvec::SmallVec;

use super::span::{LEFT, Point, RIGHT, Region, Span};
use crate::atom::Atom;
use crate::shedding::spilled;

pub type Values = SmallVec<[Atom; 2]>;

/// An event or interval that has matched one side.
#[derive(Clone)]
pub struct Part {
    pub span: Span,
    /// Tells it from every other.
    pub serial: u64,
    /// Those of the side's variables that are not in the key.
    pub values: Values,
}

/// The parts of one side, by their beginnings and then by their arrival.
#[derive(Default)]
pub struct Shelf {
    pub parts: VecDeque<Part>,
    longest: Point,
}

#[derive(Default)]
pub struct Group {
    pub sides: [Shelf; 2],
    /// None has another inside it, so they are in the order of both their beginnings and their ends.
    made: SmallVec<[Span; 1]>,
}

/// What decides whether a part can still be of use.
#[derive(Clone, Copy)]
pub struct Prospect {
    pub link: Link,
    pub longest: i64,
    /// Whether parts that have the relation always make an interval.
    pub is_unconditional: bool,
    /// By side, the earliest beginning and the earliest end of a part that is yet to come.
    pub coming: [Span; 2],
}

impl Shelf {
    pub fn insert(&mut self, part: Part) {
        self.longest = self.longest.max(part.span.end.saturating_sub(part.span.begin));
        match self.parts.back() {
            Some(last) if last.span.begin > part.span.begin => {
                self.parts.insert(self.parts.partition_point(|other| other.span.begin <= part.span.begin), part);
            }
            _ => self.parts.push_back(part),
        }
    }

    /// From the one that begins last.
    #[inline]
    pub fn within(&self, region: Region) -> impl Iterator<Item = &Part> {
        let first = region.begins.begin.max(region.ends.begin.saturating_sub(self.longest));
        let end = self.parts.partition_point(|part| part.span.begin <= region.begins.end.min(region.ends.end));
        let near = self.parts.range(..end).rev().take_while(move |part| part.span.begin >= first);
        near.filter(move |part| region.has(part.span))
    }
}

impl Group {
    /// What it has on the heap.
    pub fn bytes(&self) -> usize {
        spilled(&self.made) + self.sides.iter().map(|shelf| shelf.parts.capacity() * size_of::<Part>()).sum::<usize>()
    }

    /// Whether an interval that was made lies inside a span.
    pub fn has_made_inside(&self, span: Span) -> bool {
        let first = self.made.partition_point(|made| made.begin < span.begin);
        self.made.get(first).is_some_and(|made| made.end <= span.end)
    }

    /// Returns whether it is minimal, and so is made.
    pub fn make(&mut self, span: Span) -> bool {
        if self.has_made_inside(span) {
            return false;
        }
        let end = self.made.partition_point(|made| made.begin <= span.begin);
        let start = self.made[..end].partition_point(|made| made.end < span.end);
        self.made.drain(start..end);
        self.made.insert(start, span);
        true
    }

    /// Frees what can no longer be of use: all of it if `is_thorough`, and else the oldest. Returns whether any is left.
    pub fn tidy(&mut self, prospect: &Prospect, is_thorough: bool) -> bool {
        let Prospect { link, coming, .. } = *prospect;
        for side in [LEFT, RIGHT] {
            let last = self.made.last().copied();
            let (parts, is_useful) =
                (&mut self.sides[side].parts, |part: &Part| prospect.has_use(part.span, side, last));
            if is_thorough {
                parts.retain(is_useful);
            }
            while parts.pop_front_if(|part| !is_useful(part)).is_some() {}
        }
        let [lefts, rights] = self.sides.each_mut().map(|shelf| &mut shelf.parts);
        match link {
            _ if !prospect.is_unconditional => {}
            // Whatever comes will prefer the later of two parts that are both before it.
            Link::With(Relation::Before) => {
                while lefts.get(1).is_some_and(|next| next.span.end < coming[RIGHT].begin) {
                    lefts.pop_front();
                }
            }
            Link::Unless(Relation::Before) if rights.front().is_some_and(|it| it.span.end < coming[LEFT].begin) => {
                rights.truncate(1);
            }
            _ => {}
        }
        let begin = self.earliest().min(coming[LEFT].begin).min(coming[RIGHT].begin);
        let end = if link == Link::With(Relation::Slice) { begin } else { coming[LEFT].end.min(coming[RIGHT].end) };
        // What has an earlier interval inside it will also have the last that has ended.
        let outdone = self.made.partition_point(|made| made.end <= end).saturating_sub(1);
        self.made.drain(..outdone.max(self.made.partition_point(|made| made.begin < begin)));
        self.len() > 0
    }

    /// The earliest beginning of a part.
    pub fn earliest(&self) -> Point {
        self.sides
            .iter()
            .filter_map(|shelf| shelf.parts.front())
            .map(|part| part.span.begin)
            .min()
            .unwrap_or(Point::MAX)
    }

    pub fn len(&self) -> usize {
        self.sides[LEFT].parts.len() + self.sides[RIGHT].parts.len() + self.made.len()
    }
}

impl Prospect {
    /// `last` is the last interval that was made.
    #[inline]
    fn has_use(&self, part: Span, side: usize, last: Option<Span>) -> bool {
        let coming = self.coming[1 - side];
        match self.link {
            Link::Unless(relation) => part.partners(relation, RIGHT).reaches(coming),
            Link::With(Relation::Slice) => part.partners(Relation::Slice, 1 - side).reaches(coming),
            Link::With(relation) => {
                let least = Span { begin: part.begin, end: coming.end };
                part.partners(relation, 1 - side).reaches(coming)
                    && least.length() <= self.longest
                    && !last.is_some_and(|last| least.begin <= last.begin && last.end <= least.end)
            }
        }
    }
}
