//! The expressions in template arguments, `decltype` and constraints.

use super::Scan;

/// How many operands an operator has.
pub(super) fn arity(code: &[u8; 2]) -> Option<u8> {
    match code {
        b"dl" | b"da" | b"ps" | b"ng" | b"ad" | b"de" | b"co" | b"nt" | b"pp" | b"mm" | b"aw" => Some(1),
        b"pl" | b"mi" | b"ml" | b"dv" | b"rm" | b"an" | b"or" | b"eo" | b"ls" | b"rs" | b"aa" | b"oo" => Some(2),
        b"pL" | b"mI" | b"mL" | b"dV" | b"rM" | b"aN" | b"oR" | b"eO" | b"lS" | b"rS" | b"aS" => Some(2),
        b"eq" | b"ne" | b"lt" | b"gt" | b"le" | b"ge" | b"ss" | b"cm" | b"pm" | b"pt" | b"cl" | b"ix" => Some(2),
        b"nw" | b"na" | b"qu" => Some(3),
        _ => None,
    }
}

impl Scan<'_> {
    pub fn constraint(&mut self) -> Option<()> {
        if self.eat(b"Q") { self.expression() } else { Some(()) }
    }

    pub fn literal(&mut self) -> Option<()> {
        if self.expect(b"L")?.eat(b"_Z") {
            self.encoding()?;
        } else {
            self.ty()?;
            self.skip(self.rest.iter().position(|&byte| byte == b'E')?);
        }
        self.end(b"E")
    }

    pub fn expression(&mut self) -> Option<()> {
        self.deeper(|scan| match scan.rest {
            [b'L', ..] => scan.literal(),
            [b'T', ..] => scan.template_parameter(),
            [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => scan.function_parameter(),
            [b'0'..=b'9', ..] | [b'o' | b'd', b'n', ..] => scan.base_name(),
            [b'g', b's', b'n', b'w' | b'a', ..] | [b'g', b's', b'd', b'l' | b'a', ..] => scan.skip(2).operation(),
            [b'g', b's', b's', b'r', ..] => scan.skip(4).qualified_name(),
            [b'g', b's', ..] => scan.skip(2).base_name(),
            [b's', b'r', b'N', ..] => scan.skip(3).unresolved_type().and_then(|()| scan.qualified_name()),
            [b's', b'r', b'T' | b'D' | b'S', ..] => scan.skip(2).unresolved_type().and_then(|()| scan.base_name()),
            [b's', b'r', ..] => scan.skip(2).qualified_name(),
            _ => scan.operation(),
        })
    }

    fn operation(&mut self) -> Option<()> {
        match &self.take()? {
            b"pp" | b"mm" if self.eat(b"_") => self.operands(1),
            b"te" | b"sz" | b"az" | b"nx" | b"sp" | b"tw" => self.operands(1),
            b"ds" => self.operands(2),
            b"tr" => Some(()),
            b"ti" | b"st" | b"at" => self.ty(),
            b"dc" | b"sc" | b"cc" | b"rc" => self.ty().and_then(|()| self.operands(1)),
            b"cv" => self.ty().and_then(|()| if self.eat(b"_") { self.list() } else { self.operands(1) }),
            b"cl" => self.expression().and_then(|()| self.list()),
            b"tl" => self.ty().and_then(|()| self.list()),
            b"il" => self.list(),
            b"sZ" if self.peek() == b'T' => self.template_parameter(),
            b"sZ" => self.function_parameter(),
            b"sP" => self.until(b"E", Self::template_argument),
            b"dt" | b"pt" => {
                self.expression()?;
                self.unqualified_name()?;
                self.optional_template_arguments()
            }
            b"nw" | b"na" => {
                self.until(b"_", Self::expression)?;
                self.ty()?;
                if self.eat(b"pi") { self.list() } else { self.end(b"E") }
            }
            b"so" => {
                self.ty()?;
                self.expression()?;
                if self.peek() == b'E' { self } else { self.signed_number()? }.end(b"E")
            }
            [b'f', side @ (b'l' | b'r' | b'L' | b'R')] => {
                arity(&self.take()?).filter(|&arity| arity == 2)?;
                self.operands(if side.is_ascii_lowercase() { 1 } else { 2 })
            }
            b"li" => self.source_name().and_then(|()| self.operands(1)),
            [b'v', digit @ b'1'..=b'3'] => self.source_name().and_then(|()| self.operands(digit - b'0')),
            code => self.operands(arity(code)?),
        }
    }

    fn operands(&mut self, count: u8) -> Option<()> {
        (0..count).try_for_each(|_| self.expression())
    }

    fn list(&mut self) -> Option<()> {
        self.until(b"E", Self::expression)
    }

    fn function_parameter(&mut self) -> Option<()> {
        if self.expect(b"f")?.eat(b"L") {
            self.number(10)?;
        }
        self.expect(b"p")?.qualifiers();
        if self.eat(b"T") { Some(()) } else { self.ordinal(10).map(drop) }
    }

    fn unresolved_type(&mut self) -> Option<()> {
        match self.peek() {
            b'S' => return self.substitution().map(drop),
            b'T' => self.template_parameter().and_then(|()| self.optional_template_arguments())?,
            _ => self.decltype()?,
        }
        self.substitutions.push(0);
        Some(())
    }

    fn qualified_name(&mut self) -> Option<()> {
        self.simple_id()?;
        self.until(b"E", Self::simple_id)?;
        self.base_name()
    }

    fn base_name(&mut self) -> Option<()> {
        match self.rest {
            [b'o', b'n', ..] => self.skip(2).operator_name().and_then(|()| self.optional_template_arguments()),
            [b'd', b'n', b'T' | b'D' | b'S', ..] => self.skip(2).unresolved_type(),
            [b'd', b'n', ..] => self.skip(2).simple_id(),
            _ => self.simple_id(),
        }
    }

    pub fn simple_id(&mut self) -> Option<()> {
        self.source_name()?;
        self.optional_template_arguments()
    }
}
