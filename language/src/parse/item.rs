//! What a file holds: imports, constants and blocks.

use super::expression::Bar;
use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::lex::Kind;
use crate::syntax::{Block, Definition, File, Import, Operation};

const ITEMS: &[&str] = &["import", "const", "lock", "ordering"];
const UNSUPPORTED_ITEMS: &[&str] = &["event", "property", "def", "watch"];

impl Parser<'_> {
    pub(super) fn file(&mut self) -> File {
        let mut file = File::default();
        while !self.at_end() && !self.diagnostics.is_full() {
            let start = self.position;
            if self.item(&mut file).is_err() {
                self.position = self.position.max(start + 1);
                self.skip_to_item();
            }
        }
        file
    }

    fn item(&mut self, file: &mut File) -> Parsed<()> {
        let first = self.peek();
        if UNSUPPORTED_ITEMS.contains(&first.text) {
            return self.fail(Diagnostic::unsupported(first.span, format_args!("`{}`", first.text)));
        } else if self.at("lock") && self.ahead(1).text == "order" && self.ahead(2).text != "(" {
            return self.fail(Diagnostic::unsupported(first.span.to(self.ahead(1).span), "`lock order`"));
        } else if self.eat("import") {
            file.imports.push(self.import()?);
        } else if self.eat("const") {
            file.constants.push(self.definition(Bar::IsOperator)?);
        } else if self.eat("lock") {
            file.locks.push(self.block()?);
        } else if self.eat("ordering") {
            file.orderings.push(self.block()?);
        } else {
            return self.expected("`import`, `const`, `lock` or `ordering`", ITEMS);
        }
        Ok(())
    }

    /// Keywords are contextual, so one starts an item only outside braces, and before a name or a string.
    fn at_item(&self) -> bool {
        ITEMS.iter().chain(UNSUPPORTED_ITEMS).any(|keyword| self.at(keyword))
            && matches!(self.ahead(1).kind, Kind::Word | Kind::QuotedName(_) | Kind::Text(_))
    }

    fn skip_to_item(&mut self) {
        let mut braces = 0_usize;
        while !self.at_end() && (braces > 0 || !self.at_item()) {
            match self.advance().text {
                "{" => braces += 1,
                "}" => braces = braces.saturating_sub(1),
                _ => {}
            }
        }
    }

    fn import(&mut self) -> Parsed<Import> {
        if let Some(path) = self.eat_text() {
            return Ok(Import::File(path));
        }
        let name = self.name("the name of a bundled spec, or a quoted path")?;
        if self.at(".") || self.at("/") {
            let help = r#"write `import "other.rv"` for a file, or `import locks` for a bundled spec"#;
            return self.fail(Diagnostic::new(name.span, "the path of an import needs quotes").help(help));
        }
        Ok(Import::Bundled(name))
    }

    pub(super) fn definition(&mut self, bar: Bar) -> Parsed<Definition> {
        let name = self.typed_name("a name")?;
        self.expect("=")?;
        Ok(Definition { name, value: self.expression(bar)? })
    }

    fn block(&mut self) -> Parsed<Block> {
        let name = self.name("the block's name")?;
        self.expect("(")?;
        let parameter = self.typed_name("the block's parameter")?;
        self.expect(")")?;
        let brace = self.expect("{")?;
        let mut block = Block { name, parameter, layouts: Vec::new(), operations: Vec::new() };
        while !self.eat("}") {
            if self.at_end() || self.at_item() {
                return self.fail(Diagnostic::new(brace, "this `{` is never closed"));
            }
            let start = self.position;
            if self.line(&mut block).is_err() {
                self.position = self.position.max(start + 1);
                self.skip_to_line();
            }
        }
        Ok(block)
    }

    fn line(&mut self, block: &mut Block) -> Parsed<()> {
        if self.eat("layout") {
            block.layouts.push(self.name("a C type")?);
        } else if self.ahead(1).text == "=" {
            let role = self.name("a role")?;
            self.advance();
            block.operations.push(Operation { role, alternatives: self.pointcut()? });
        } else {
            return self.expected("`role = pointcut` or `}`", &["layout", "except", "if", "let"]);
        }
        Ok(())
    }

    fn skip_to_line(&mut self) {
        let at_role = |parser: &Self| parser.ahead(1).text == "=" && matches!(parser.ahead(2).text, "call" | "return");
        while !(self.at_end() || self.at("}") || at_role(self)) {
            self.advance();
        }
    }
}
