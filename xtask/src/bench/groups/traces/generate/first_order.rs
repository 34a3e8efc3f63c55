//! Traces for the first-order properties.

use anyhow::Result;

use super::Writer;

const THREADS: usize = 50;
const LOCKS: usize = 200;

/// The property that a trace is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Three quarters of the events open a file, and the rest close one.
    File,
    /// Two fifths log a user in, two fifths open a file, and the rest are accesses.
    Access,
    /// A thread takes two locks, gives them back and sleeps.
    Locking,
    /// A thread takes two locks, the lower one first.
    Deadlock,
    /// A thread reads and writes a variable under that variable's lock.
    Datarace,
    /// Half of the events fill a queue, and the rest drain it.
    Fifo,
}

impl Writer<'_> {
    pub(super) fn first_order(&mut self, shape: Shape) -> Result<()> {
        let events = self.wanted as usize;
        match shape {
            Shape::File => self.closings(events),
            Shape::Access => self.accesses(events * 2 / 5),
            Shape::Locking | Shape::Deadlock => self.nestings(shape == Shape::Deadlock),
            Shape::Datarace => self.guarded_variables(),
            Shape::Fifo => self.queue(events / 2 + 2),
        }
    }

    /// Each value is a letter and a number.
    fn numbered(&mut self, name: &str, values: &[(char, usize)]) -> Result<()> {
        let values = Vec::from_iter(values.iter().map(|(letter, number)| format!("{letter}{number}")));
        self.event(name, &Vec::from_iter(values.iter().map(|value| value as _)))
    }

    fn shuffled(&mut self, count: usize) -> Vec<usize> {
        let mut numbers = Vec::from_iter(0..count);
        self.random.shuffle(&mut numbers);
        numbers
    }

    fn closings(&mut self, events: usize) -> Result<()> {
        for file in 0..events * 3 / 4 {
            let mode = if self.random.bool() { "read" } else { "write" };
            self.event("open", &[&format_args!("f{file}"), &mode])?;
        }
        let files = self.shuffled(events * 3 / 4);
        files[..events / 4].iter().chain(&files[..1]).try_for_each(|&file| self.numbered("close", &[('f', file)]))
    }

    fn accesses(&mut self, each: usize) -> Result<()> {
        (0..each).try_for_each(|user| self.numbered("login", &[('u', user)]))?;
        (0..each).try_for_each(|file| self.numbered("open", &[('f', file)]))?;
        while self.goes_on() {
            let values = ['u', 'f'].map(|letter| (letter, self.random.usize(..each)));
            self.numbered("access", &values)?;
        }
        self.numbered("logout", &[('u', 0)])?;
        self.numbered("access", &[('u', 0), ('f', 0)])
    }

    fn nestings(&mut self, is_ordered: bool) -> Result<()> {
        let (mut outer, mut inner) = (0, 0);
        while self.goes_on() {
            let thread = ('t', self.random.usize(..THREADS));
            outer = self.random.usize(..LOCKS);
            inner = (outer + self.random.usize(1..LOCKS)) % LOCKS;
            if is_ordered && outer > inner {
                (outer, inner) = (inner, outer);
            }
            for (name, lock) in [("acq", outer), ("acq", inner), ("rel", inner), ("rel", outer)] {
                self.numbered(name, &[thread, ('l', lock)])?;
            }
            if !is_ordered {
                self.numbered("sleep", &[thread])?;
            }
        }
        let newcomer = ('t', THREADS);
        self.numbered("acq", &[newcomer, ('l', inner)])?;
        if is_ordered { self.numbered("acq", &[newcomer, ('l', outer)]) } else { self.numbered("sleep", &[newcomer]) }
    }

    fn guarded_variables(&mut self) -> Result<()> {
        let mut variable = 0;
        while self.goes_on() {
            let thread = ('t', self.random.usize(..THREADS));
            variable = self.random.usize(..LOCKS);
            for (name, letter) in [("acq", 'l'), ("read", 'x'), ("write", 'x'), ("rel", 'l')] {
                self.numbered(name, &[thread, (letter, variable)])?;
            }
        }
        self.numbered("write", &[('t', THREADS), ('x', variable)])
    }

    /// The last item overtakes the one before it.
    fn queue(&mut self, length: usize) -> Result<()> {
        let mut items = self.shuffled(length);
        items.iter().try_for_each(|item| self.event("enter", &[item]))?;
        items.remove(length - 2);
        items.iter().try_for_each(|item| self.event("exit", &[item]))
    }
}
