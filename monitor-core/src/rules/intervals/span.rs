//! Spans of time, and where one must lie to have a relation with another.

use language::interval::Relation;

use crate::Time;

/// A time in nanoseconds, and in the lower half the index of a record, which orders those of one time.
pub type Point = i128;

const LAST_RECORD: Point = u64::MAX as Point;

pub fn point(Time(time): Time, record: u64) -> Point {
    Point::from(time) << u64::BITS | Point::from(record)
}

pub fn time_of(point: Point) -> Time {
    Time((point >> u64::BITS) as i64)
}

/// With both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub begin: Point,
    pub end: Point,
}

/// The spans whose beginning is within one span, and whose end is within another.
#[derive(Clone, Copy)]
pub struct Region {
    pub begins: Span,
    pub ends: Span,
}

/// The sides of a relation.
pub const LEFT: usize = 0;
pub const RIGHT: usize = 1;

impl Span {
    pub const ALL: Self = Self { begin: Point::MIN, end: Point::MAX };

    pub fn at(point: Point) -> Self {
        Self { begin: point, end: point }
    }

    /// All the points that have the same time.
    fn around(point: Point) -> Self {
        Self { begin: point & !LAST_RECORD, end: point | LAST_RECORD }
    }

    fn since(begin: Point) -> Self {
        Self { begin, ..Self::ALL }
    }

    fn until(end: Point) -> Self {
        Self { end, ..Self::ALL }
    }

    /// In nanoseconds.
    pub fn length(self) -> i64 {
        time_of(self.end).0.saturating_sub(time_of(self.begin).0)
    }

    fn has(self, point: Point) -> bool {
        (self.begin..=self.end).contains(&point)
    }

    /// That of the interval which two related spans make.
    pub fn joined(self, relation: Relation, other: Self) -> Self {
        match relation {
            Relation::Slice => Self { begin: self.begin.max(other.begin), end: self.end.min(other.end) },
            _ => Self { begin: self.begin.min(other.begin), end: self.end.max(other.end) },
        }
    }

    /// The spans that it has a relation with, when they are on this side of it.
    #[inline]
    pub fn partners(self, relation: Relation, side: usize) -> Region {
        let Self { begin, end } = self;
        let (begins, ends) = match (relation, side) {
            (Relation::Before, LEFT) => (Self::ALL, Self::until(begin.saturating_sub(1))),
            (Relation::Before, _) => (Self::since(end.saturating_add(1)), Self::ALL),
            (Relation::Meet, LEFT) => (Self::ALL, Self::around(begin)),
            (Relation::Meet, _) => (Self::around(end), Self::ALL),
            (Relation::During, LEFT) => (Self::since(begin), Self::until(end)),
            (Relation::During, _) => (Self::until(begin), Self::since(end)),
            (Relation::Coincide, _) => (Self::around(begin), Self::around(end)),
            (Relation::Start, _) => (Self::around(begin), Self::ALL),
            (Relation::Finish, _) => (Self::ALL, Self::around(end)),
            (Relation::Overlap | Relation::Slice, _) => {
                (Self::until(end.saturating_sub(1)), Self::since(begin.saturating_add(1)))
            }
            (Relation::Also, _) => (Self::ALL, Self::ALL),
        };
        Region { begins, ends }
    }
}

impl Region {
    #[inline]
    pub fn has(self, span: Span) -> bool {
        self.begins.has(span.begin) && self.ends.has(span.end)
    }

    /// Whether it has a span that begins and ends no earlier than this one.
    #[inline]
    pub fn reaches(self, earliest: Span) -> bool {
        let begin = earliest.begin.max(self.begins.begin);
        begin <= self.begins.end && begin.max(earliest.end) <= self.ends.end
    }
}
