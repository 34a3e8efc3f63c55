//! What a file holds: imports, constants, `def`s, events, properties and blocks.

use super::expression::{Mode, infix};
use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::lex::Kind;
use crate::limits;
use crate::syntax::{Block, BlockOption, Def, Definition, Event, File, Import, Operation};

const ITEMS: &[&str] = &["event", "property", "def", "const", "import", "lock", "ordering", "watch", "interval"];
const BLOCK_OPTIONS: &[&str] = &["lenient", "static_only", "slow_path", "wraps", "writers_first"];

impl Parser<'_> {
    pub(super) fn file(&mut self) -> File {
        let mut file = File::default();
        while !self.at_end() && !self.diagnostics.is_full() {
            let start = self.position;
            self.entry_start = start;
            if self.item(&mut file).is_err() {
                if self.position == start {
                    self.advance();
                }
                self.skip_to_item();
            }
        }
        file
    }

    fn item(&mut self, file: &mut File) -> Parsed<()> {
        if self.eat("watch") {
            file.watches.extend(self.list(Self::watch)?);
        } else if self.at("lock") && self.ahead(1).text == "order" && self.ahead(2).text != "(" {
            file.lock_orders.push(self.lock_order()?);
        } else if self.eat("import") {
            file.imports.push(self.import()?);
        } else if self.eat("const") {
            file.constants.push(self.definition(Mode::Value)?);
        } else if self.eat("def") {
            file.defs.push(self.def()?);
        } else if self.eat("event") {
            file.events.push(self.event()?);
        } else if self.eat("interval") {
            self.interval(file)?;
        } else if self.eat("property") {
            file.properties.push(self.property()?);
        } else if self.eat("lock") {
            file.locks.push(self.block()?);
        } else if self.eat("ordering") {
            file.orderings.push(self.block()?);
        } else {
            return self.expected("`event`, `property`, `def`, `const`, `import`, `lock` or `ordering`", ITEMS);
        }
        Ok(())
    }

    pub(super) fn at_item(&self) -> bool {
        self.item_ahead(0)
    }

    /// Keywords are contextual, so one starts an item only if the next two tokens fit.
    pub(super) fn item_ahead(&self, distance: usize) -> bool {
        let (keyword, name, after) = (self.ahead(distance), self.ahead(distance + 1), self.ahead(distance + 2).text);
        let fits = match keyword.text {
            "import" | "watch" => true,
            "event" | "interval" | "ordering" => after == "(",
            "lock" => after == "(" || name.text == "order",
            "property" => matches!(after, "{" | "("),
            "def" | "const" => matches!(after, "(" | "=" | ":"),
            _ => false,
        };
        // As in `event until (…)`, where `event` is a parameter.
        let is_operand = infix(name.text, Mode::Formula).is_some() && !keyword.starts_line;
        fits && !is_operand && matches!(name.kind, Kind::Word | Kind::QuotedName(_) | Kind::Text(_))
    }

    fn skip_to_item(&mut self) {
        while !(self.at_end() || self.at_item() && (self.braces == 0 || self.peek().starts_line)) {
            self.advance();
        }
        self.braces = 0;
    }

    fn event(&mut self) -> Parsed<Event> {
        let name = self.name("the event's name")?;
        if !self.at("(") {
            return self.expected_with("`(`", &format!("an event with no parameters is `event {}()`", name.text));
        }
        let parameters = self.parameters(|parser| parser.typed_name("a parameter"))?;
        let signature = self.since(name.span);
        let pointcut = if self.eat("=") { Some(self.pointcut()?) } else { None };
        Ok(Event { name, parameters, signature, pointcut })
    }

    fn def(&mut self) -> Parsed<Def> {
        let name = self.name("a name")?;
        let parameters = if self.at("(") { self.parameters(|parser| parser.name("a parameter"))? } else { Vec::new() };
        let signature = self.since(name.span);
        self.expect("=")?;
        Ok(Def { name, parameters, signature, body: self.expression(Mode::Formula)? })
    }

    pub(super) fn parameters<T>(&mut self, parameter: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let name = self.previous();
        let parameters = self.parenthesised(parameter)?;
        if parameters.len() > limits::PARAMETERS {
            let message = format!("`{}` may have at most {} parameters", name.text, limits::PARAMETERS);
            return self.fail(Diagnostic::new(name.span, message));
        }
        Ok(parameters)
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

    pub(super) fn definition(&mut self, mode: Mode) -> Parsed<Definition> {
        let name = self.typed_name("a name")?;
        self.expect("=")?;
        Ok(Definition { name, value: self.expression(mode)? })
    }

    fn block(&mut self) -> Parsed<Block> {
        let name = self.name("the block's name")?;
        self.expect("(")?;
        let parameter = if self.at(")") { None } else { Some(self.typed_name("the block's parameter")?) };
        self.expect(")")?;
        let mut block = Block { name, parameter, layouts: Vec::new(), options: Vec::new(), operations: Vec::new() };
        let at_role = |parser: &Self| parser.ahead(1).text == "=" && matches!(parser.ahead(2).text, "call" | "return");
        self.braced(|parser| parser.line(&mut block), Self::at_item, at_role)?;
        Ok(block)
    }

    fn line(&mut self, block: &mut Block) -> Parsed<()> {
        if self.eat("layout") {
            block.layouts.push(self.name("a C type")?);
        } else if self.ahead(1).text == "=" {
            let role = self.name("a role")?;
            self.advance();
            block.operations.push(Operation { role, alternatives: self.pointcut()? });
        } else if BLOCK_OPTIONS.iter().any(|option| self.at(option)) {
            let keyword = self.name("an option")?;
            let operand = (keyword.text == "wraps").then(|| self.name("the name of a `lock` block")).transpose()?;
            block.options.push(BlockOption { keyword, operand });
        } else {
            let keywords = [&["layout", "except", "if", "let"], BLOCK_OPTIONS].concat();
            return self.expected("`role = pointcut` or `}`", &keywords);
        }
        Ok(())
    }
}
