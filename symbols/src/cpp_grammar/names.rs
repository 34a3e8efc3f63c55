//! The names of functions, variables and classes.

use super::expressions::arity;
use super::{Links, Scan};

/// The crate prints no name that has more.
const MOST_LINKS: Links = 128;

fn linked(links: Links) -> Option<Links> {
    (links < MOST_LINKS).then_some(links + 1)
}

impl Scan<'_> {
    pub fn encoding(&mut self) -> Option<()> {
        if matches!(self.peek(), b'T' | b'G') {
            return self.deeper(Self::special_name);
        }
        self.name()?;
        if matches!(self.peek(), 0 | b'E' | b'.') {
            return Some(());
        }
        self.ty()?;
        while !matches!(self.peek(), 0 | b'E' | b'.' | b'Q') {
            self.ty()?;
        }
        self.constraint()
    }

    fn special_name(&mut self) -> Option<()> {
        match &self.take()? {
            b"TV" | b"TT" | b"TI" | b"TS" | b"TF" => self.ty(),
            b"TH" | b"TW" | b"GV" => self.name().map(drop),
            b"GR" => self.name().and_then(|_| self.ordinal(36)).map(drop),
            b"GT" => self.take::<1>().and_then(|_| self.encoding()),
            b"TC" => {
                self.ty()?;
                self.number(10)?;
                self.expect(b"_")?.ty()
            }
            b"Tc" => {
                for _ in 0..2 {
                    self.take().and_then(|[kind]| self.call_offset(kind))?;
                }
                self.encoding()
            }
            &[b'T', kind] => self.call_offset(kind).and_then(|()| self.encoding()),
            _ => None,
        }
    }

    fn call_offset(&mut self, kind: u8) -> Option<()> {
        match kind {
            b'h' => self.signed_number()?.end(b"_"),
            b'v' => self.signed_number()?.expect(b"_")?.signed_number()?.end(b"_"),
            _ => None,
        }
    }

    pub fn name(&mut self) -> Option<Links> {
        self.deeper(|scan| match scan.rest {
            [b'N', ..] => scan.skip(1).nested_name(),
            [b'Z', ..] => scan.skip(1).local_name(),
            [b'S', b't', ..] => scan.skip(2).unscoped_name(),
            [b'S', ..] => {
                let links = scan.substitution()?;
                scan.template_arguments().and(linked(links))
            }
            [b'F', ..] => None,
            _ => scan.unscoped_name(),
        })
    }

    fn unscoped_name(&mut self) -> Option<Links> {
        self.unqualified_name()?;
        if self.peek() == b'I' {
            self.substitutions.push(0);
        }
        self.optional_template_arguments().and(Some(0))
    }

    fn nested_name(&mut self) -> Option<Links> {
        if !self.eat(b"H") {
            self.qualifiers();
            _ = self.eat(b"R") || self.eat(b"O");
        }
        let mut so_far = None;
        loop {
            let may_be_last = match self.rest {
                [b'S', ..] => {
                    so_far = Some(self.substitution()?);
                    continue;
                }
                [b'T', ..] => self.template_parameter().and(Some(false))?,
                [b'D', b't' | b'T', ..] => self.decltype().and(Some(false))?,
                [b'I', ..] => so_far.and_then(|_| self.template_arguments()).and(Some(true))?,
                [b'F', ..] if so_far.is_none() => return None,
                _ => {
                    let may_be_member = so_far.is_none() || matches!(self.peek(), b'0'..=b'9' | b'L' | b'F');
                    self.unqualified_name()?;
                    !(may_be_member && self.eat(b"M"))
                }
            };
            let links = linked(so_far.unwrap_or(0))?;
            if self.eat(b"E") {
                return may_be_last.then_some(links);
            }
            self.substitutions.push(links);
            so_far = Some(links);
        }
    }

    fn local_name(&mut self) -> Option<Links> {
        self.encoding()?;
        if self.expect(b"E")?.eat(b"d") {
            self.ordinal(10)?;
            return linked(self.name()?);
        }
        let links = if self.eat(b"s") { 0 } else { self.name()? };
        self.discriminator().and(linked(links))
    }

    fn discriminator(&mut self) -> Option<()> {
        match self.rest {
            [b'_', b'0'..=b'9', ..] => _ = self.skip(2),
            [b'_', b'_', b'1'..=b'9', b'0'..=b'9', ..] => _ = self.skip(2).ordinal(10)?,
            _ => {}
        }
        Some(())
    }

    pub fn unqualified_name(&mut self) -> Option<()> {
        match self.rest {
            [b'0'..=b'9', ..] => self.source_name()?,
            [b'F', ..] => self.skip(1).source_name()?,
            [b'L', ..] => self.skip(1).source_name().and_then(|()| self.discriminator())?,
            [b'C', b'1'..=b'4', ..] | [b'D', b'0' | b'1' | b'2' | b'4', ..] => _ = self.skip(2),
            [b'C', b'I', b'1'..=b'4', ..] => self.skip(3).ty()?,
            [b'U', b't', ..] => _ = self.skip(2).ordinal(10)?,
            [b'U', b'l', b'v', ..] => _ = self.skip(3).expect(b"E")?.ordinal(10)?,
            [b'U', b'l', ..] => {
                self.skip(2).ty()?;
                self.until(b"E", Self::ty)?;
                self.ordinal(10)?;
            }
            [b'o', b'n', ..] => self.skip(2).operator_name()?,
            _ => self.operator_name()?,
        }
        while self.eat(b"B") {
            self.source_name()?;
        }
        Some(())
    }

    pub fn operator_name(&mut self) -> Option<()> {
        match &self.take()? {
            b"cv" => {
                let was_in_conversion = std::mem::replace(&mut self.in_conversion, true);
                self.ty().map(|()| self.in_conversion = was_in_conversion)
            }
            b"li" | [b'v', b'0'..=b'9'] => self.source_name(),
            code => arity(code).map(drop),
        }
    }

    pub fn source_name(&mut self) -> Option<()> {
        let length = self.number(10).filter(|&length| length > 0)?;
        let (identifier, rest) = self.rest.split_at_checked(length as usize)?;
        self.rest = rest;
        identifier.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(byte)).then_some(())
    }

    pub fn substitution(&mut self) -> Option<Links> {
        if b"tabsiod".contains(&self.expect(b"S")?.peek()) {
            return self.take::<1>().and(Some(0));
        }
        let index = self.ordinal(36)?;
        self.substitutions.get(index as usize).copied()
    }
}
