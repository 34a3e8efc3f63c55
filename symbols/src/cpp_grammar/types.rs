//! Types and template arguments.

use super::Scan;

/// Each may read the rest of the name once more, and has the crate copy all that it has built.
const MOST_LOOKS_AHEAD: u8 = 8;

impl Scan<'_> {
    pub fn ty(&mut self) -> Option<()> {
        self.deeper(|scan| {
            let links = match scan.rest {
                [b'a'..=b'j' | b'l'..=b'o' | b's' | b't' | b'v'..=b'z', ..] => return scan.take::<1>().map(drop),
                [b'D', b'a' | b'c'..=b'f' | b'h' | b'i' | b'n' | b's' | b'u', ..] => return scan.take::<2>().map(drop),
                [b'D', b'A' | b'R', ..] => return scan.fixed_point(),
                [b'D', b'S', ..] => return scan.skip(2).fixed_point(),
                [b'D', b'F', ..] => {
                    let bits = scan.skip(2).number(10)?;
                    return (scan.eat(b"_") || scan.eat(b"x") || bits == 16 && scan.eat(b"b")).then_some(());
                }
                [b'N' | b'Z' | b'L' | b'0'..=b'9', ..] | [b'S', b't', ..] => scan.name()?,
                [b'T', b's' | b'u' | b'e', ..] => scan.skip(2).name()?,
                [b'S', ..] => {
                    let start = scan.rest;
                    scan.substitution()?;
                    if scan.peek() != b'I' {
                        return Some(());
                    }
                    scan.rest = start;
                    scan.name()?
                }
                _ => scan.unnamed_type().and(Some(0))?,
            };
            scan.substitutions.push(links);
            Some(())
        })
    }

    fn fixed_point(&mut self) -> Option<()> {
        matches!(self.take()?, [b'D', b'A' | b'R', b's' | b't' | b'i' | b'j' | b'l' | b'm']).then_some(())
    }

    fn unnamed_type(&mut self) -> Option<()> {
        let is_qualified = self.qualifiers();
        match self.rest {
            [b'F', ..] | [b'D', b'o' | b'O' | b'x', ..] => self.function_type(),
            _ if is_qualified => self.ty(),
            // The crate takes these for constructors.
            [b'C', b'1'..=b'4' | b'I', ..] => None,
            [b'P' | b'R' | b'O' | b'C' | b'G', ..] => self.skip(1).ty(),
            [b'D', b'p', ..] => self.skip(2).ty(),
            [b'M', ..] => self.skip(1).ty().and_then(|()| self.ty()),
            [b'A', b'_', ..] => self.skip(2).ty(),
            [b'A', ..] => self.skip(1).dimension().and_then(|()| self.ty()),
            [b'D', b'v', ..] => self.skip(2).dimension().and_then(|()| self.ty()),
            [b'D', b'B' | b'U', ..] => self.skip(2).dimension(),
            [b'u', ..] => self.skip(1).source_name(),
            [b'U', ..] => self.skip(1).simple_id().and_then(|()| self.ty()),
            [b'T', ..] => {
                self.template_parameter()?;
                if self.peek() != b'I' || self.in_conversion && !self.has_two_argument_lists()? {
                    return Some(());
                }
                self.substitutions.push(0);
                self.template_arguments()
            }
            _ => self.decltype(),
        }
    }

    /// After the `T` of `operator T`, a single list belongs to the operator.
    fn has_two_argument_lists(&mut self) -> Option<bool> {
        self.looks_ahead = Some(self.looks_ahead + 1).filter(|&count| count <= MOST_LOOKS_AHEAD)?;
        let (start, known) = (self.rest, self.substitutions.len());
        self.template_arguments()?;
        let has_second = self.peek() == b'I';
        self.rest = start;
        self.substitutions.truncate(known);
        Some(has_second)
    }

    pub fn qualifiers(&mut self) -> bool {
        self.eat(b"r") | self.eat(b"V") | self.eat(b"K")
    }

    fn function_type(&mut self) -> Option<()> {
        if !self.eat(b"Do") && self.eat(b"DO") {
            self.expression()?;
            self.end(b"E")?;
        }
        self.eat(b"Dx");
        self.expect(b"F")?.eat(b"Y");
        self.ty()?;
        while !(self.eat(b"E") || self.eat(b"RE") || self.eat(b"OE")) {
            self.ty()?;
        }
        Some(())
    }

    fn dimension(&mut self) -> Option<()> {
        if self.peek().is_ascii_digit() { self.number(10).map(drop) } else { self.expression() }?;
        self.end(b"_")
    }

    pub fn decltype(&mut self) -> Option<()> {
        matches!(&self.take()?, b"Dt" | b"DT").then(|| self.expression())??;
        self.end(b"E")
    }

    pub fn template_parameter(&mut self) -> Option<()> {
        self.expect(b"T")?.ordinal(10).map(drop)
    }

    pub fn optional_template_arguments(&mut self) -> Option<()> {
        if self.peek() == b'I' { self.template_arguments() } else { Some(()) }
    }

    pub fn template_arguments(&mut self) -> Option<()> {
        self.expect(b"I")?.template_argument()?;
        while !matches!(self.peek(), b'E' | b'Q') {
            self.template_argument()?;
        }
        self.constraint()?;
        self.end(b"E")
    }

    pub fn template_argument(&mut self) -> Option<()> {
        self.deeper(|scan| match scan.rest {
            [b'X', ..] => scan.skip(1).expression().and_then(|()| scan.end(b"E")),
            [b'L', ..] => scan.literal(),
            [b'J' | b'I', ..] => scan.skip(1).until(b"E", Self::template_argument),
            [b'T', b'n' | b'p', ..] => {
                while scan.eat(b"Tp") {}
                scan.expect(b"Tn")?.ty()?;
                scan.template_argument()
            }
            _ => scan.ty(),
        })
    }
}
