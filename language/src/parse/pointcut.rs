//! Pointcuts.

use super::expression::Mode;
use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::lex::Kind;
use crate::limits;
use crate::pointcut::{FunctionPattern, Moment, Period, Subject, Target};
use crate::syntax::{Alternative, Clause, Expression, Term, TypedName, Watch};

impl Parser<'_> {
    pub(super) fn pointcut(&mut self) -> Parsed<Vec<Alternative>> {
        let mut alternatives = vec![self.alternative()?];
        while self.eat("|") {
            alternatives.push(self.alternative()?);
        }
        Ok(alternatives)
    }

    pub(super) fn watch(&mut self) -> Parsed<Watch> {
        let start = self.peek().span;
        let target = self.named_set(Subject::Variable)?;
        if self.at(".") || self.at("[") {
            let diagnostic = Diagnostic::new(self.peek().span, "only a whole variable can be watched");
            return self.fail(diagnostic.help("for a field, use `never concurrent` on the functions that touch it"));
        }
        Ok(Watch { target, span: self.since(start) })
    }

    fn alternative(&mut self) -> Parsed<Alternative> {
        let start = self.peek().span;
        let (moment, mut target) = self.moment_of_target()?;
        let arguments = if target.subject == Subject::Variable { Vec::new() } else { self.arguments()? };
        let span = start.to(self.previous().span);
        let result = if self.eat("->") { Some(self.typed_name("a name for the result")?) } else { None };
        let (mut clauses, mut from_outside) = (Vec::new(), None);
        loop {
            if self.eat("if") {
                clauses.push(Clause::If(self.expression(Mode::Pointcut)?));
            } else if self.eat("let") {
                clauses.push(Clause::Let(self.definition(Mode::Pointcut)?));
            } else if self.eat("longer") {
                clauses.push(Clause::Longer(self.expression(Mode::Pointcut)?));
            } else if self.eat("except") {
                loop {
                    let Some(glob) = self.eat_text() else { return self.expected("a quoted glob", &[]) };
                    target.except.push(glob.text);
                    if !self.eat(",") {
                        break;
                    }
                }
            } else if self.at("from") && self.ahead(1).text == "outside" {
                from_outside = Some(self.advance().span.to(self.advance().span));
            } else {
                return Ok(Alternative { span, moment, target, arguments, result, from_outside, clauses });
            }
        }
    }

    fn moment_of_target(&mut self) -> Parsed<(Moment, Target)> {
        if self.at("lock") && self.ahead(1).text == ":" {
            self.position += 2;
            let Some((name, period)) =
                [("held", Period::Hold), ("waited", Period::Wait)].into_iter().find(|(name, _)| self.eat(name))
            else {
                return self.expected("`held` or `waited`", &["held", "waited"]);
            };
            return Ok((Moment::Return, Target::new(Subject::Lock(period), None, FunctionPattern::Name(name.into()))));
        }
        let moment = self.moment()?;
        let is_access = matches!(moment, Moment::Get | Moment::Set);
        Ok((moment, self.named_set(if is_access { Subject::Variable } else { Subject::Function })?))
    }

    fn moment(&mut self) -> Parsed<Moment> {
        if self.eat("call") {
            Ok(Moment::Call)
        } else if self.eat("return") {
            Ok(Moment::Return)
        } else if self.eat("get") {
            Ok(Moment::Get)
        } else if self.eat("set") {
            Ok(Moment::Set)
        } else {
            self.expected("`call`, `return`, `get` or `set`", &["call", "return", "get", "set"])
        }
    }

    /// A name with arguments, in an expression.
    pub(super) fn built_in(&mut self) -> Parsed<Expression> {
        let name = self.name("a name")?;
        let start = name.span;
        if !matches!(name.text.as_str(), "cflow" | "cflowbelow" | "depth" | "depthbelow") {
            let operands = self.parenthesised(|parser| parser.expression(Mode::PointcutGroup))?;
            return self.node(Term::Call(name, operands), start);
        }
        self.advance();
        let functions = self.named_set(Subject::Function)?;
        if !matches!(functions.subject, Subject::Function | Subject::KernelFunction) {
            let message = format!("no probe runs inside a {}", functions.subject.noun());
            return self.fail(Diagnostic::new(self.since(start), message));
        }
        self.expect(")")?;
        self.node(Term::Inside(name, Box::new(functions)), start)
    }

    /// `unprefixed` is what the set is of, unless its prefix says otherwise.
    fn named_set(&mut self, unprefixed: Subject) -> Parsed<Target> {
        let (start, is_word) = (self.peek().span, matches!(self.peek().kind, Kind::Word));
        let module = self.module();
        let Some(subject) = module.as_deref().filter(|_| is_word).and_then(Subject::of_prefix) else {
            return Ok(Target::new(unprefixed, module, self.function(unprefixed)?));
        };
        if unprefixed == Subject::Variable {
            return self.fail(Diagnostic::new(self.since(start), "`get` and `set` watch only a program's variables"));
        }
        let group = self.module();
        let mut target = Target::new(subject, None, self.function(subject)?);
        let Some(group) = group else { return Ok(target) };
        let (message, help) = match (subject, &target.function) {
            (Subject::Marker, _) => {
                target.provider = Some(group);
                return Ok(target);
            }
            (Subject::Tracepoint, _) if group == "syscalls" => (
                "the events of `syscalls` are not tracepoints of their own".into(),
                "write it like `call syscall:write(fd, ..)`".into(),
            ),
            // No two tracepoints have one name, and the kernel's types do not say what group each is in.
            (Subject::Tracepoint, FunctionPattern::Name(_)) => return Ok(target),
            (Subject::Tracepoint, FunctionPattern::Glob(_)) => (
                "a group cannot narrow a glob of tracepoints".into(),
                format!(r#"match their whole names, as in `tracepoint:"{group}_*"`"#),
            ),
            _ => (format!("a {} has only one prefix", subject.noun()), format!("write `{target}`")),
        };
        self.fail(Diagnostic::new(self.since(start), message).help(help))
    }

    /// A prefix is the start of a file name, such as `libglib-2.0` or `libstdc++`, so it may be many tokens.
    fn module(&mut self) -> Option<String> {
        let in_file_name = |distance: &usize| {
            let token = self.ahead(*distance);
            let adjacent = *distance == 0 || self.ahead(distance - 1).span.end == token.span.start;
            adjacent && (matches!(token.kind, Kind::Word | Kind::Number) || matches!(token.text, "-" | "+" | "."))
        };
        let (length, text) = match &self.peek().kind {
            Kind::QuotedName(text) => (1, text.clone()),
            _ => {
                let parts: Vec<_> = (0..).take_while(in_file_name).map(|distance| self.ahead(distance).text).collect();
                (parts.len(), parts.concat())
            }
        };
        if length == 0 || self.ahead(length).text != ":" {
            return None;
        }
        self.position += length + 1;
        Some(text)
    }

    fn function(&mut self, subject: Subject) -> Parsed<FunctionPattern> {
        if let Some(glob) = self.eat_text() {
            return Ok(FunctionPattern::Glob(glob.text));
        }
        let mut path = match subject {
            Subject::Variable => self.name("a variable's name, or a quoted glob")?.text,
            Subject::Tracepoint | Subject::Marker => self.name("a name, or a quoted glob")?.text,
            _ => self.name("a function's name, or a quoted glob")?.text,
        };
        while self.eat("::") {
            path += if self.eat("~") { "::~" } else { "::" };
            path += &self.name("a name")?.text;
        }
        if self.at("*") || self.at("?") {
            let diagnostic = Diagnostic::new(self.peek().span, "a glob needs quotes");
            return self.fail(diagnostic.help(r#"write it like `call "db_*"(..)`"#));
        }
        Ok(FunctionPattern::Name(path))
    }

    fn arguments(&mut self) -> Parsed<Vec<Option<TypedName>>> {
        self.expect("(")?;
        let mut arguments = Vec::new();
        while !self.at(")") && !self.eat("..") {
            if arguments.len() == limits::ARGUMENTS {
                let message = format!("a pointcut may list at most {} arguments", limits::ARGUMENTS);
                return self.fail(Diagnostic::new(self.peek().span, message));
            }
            arguments.push(if self.eat("_") { None } else { Some(self.typed_name("a name, `_` or `..`")?) });
            if !self.at(")") && !self.eat(",") {
                return self.expected("`,` or `)`", &[]);
            }
        }
        self.expect(")")?;
        Ok(arguments)
    }
}
