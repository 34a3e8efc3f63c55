//! Spans of time, and where one must lie to have a relation with another.

use language::interval::Relation;

/// In nanoseconds, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub begin: i64,
    pub end: i64,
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
    pub const ALL: Self = Self { begin: i64::MIN, end: i64::MAX };

    pub fn at(time: i64) -> Self {
        Self { begin: time, end: time }
    }

    fn since(begin: i64) -> Self {
        Self { begin, ..Self::ALL }
    }

    fn until(end: i64) -> Self {
        Self { end, ..Self::ALL }
    }

    pub fn length(self) -> i64 {
        self.end.saturating_sub(self.begin)
    }

    fn has(self, time: i64) -> bool {
        (self.begin..=self.end).contains(&time)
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
            (Relation::Meet, LEFT) => (Self::ALL, Self::at(begin)),
            (Relation::Meet, _) => (Self::at(end), Self::ALL),
            (Relation::During, LEFT) => (Self::since(begin), Self::until(end)),
            (Relation::During, _) => (Self::until(begin), Self::since(end)),
            (Relation::Coincide, _) => (Self::at(begin), Self::at(end)),
            (Relation::Start, _) => (Self::at(begin), Self::ALL),
            (Relation::Finish, _) => (Self::ALL, Self::at(end)),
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
