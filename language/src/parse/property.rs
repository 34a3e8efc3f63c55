//! The clauses of a property.

use super::expression::Mode;
use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::habits;
use crate::property::Quantifier;
use crate::source::Span;
use crate::syntax::{Body, Clauses, Expression, Property, Share, Variable};

const CLAUSES: &[&str] = &[
    "for",
    "var",
    "global",
    "let",
    "answer",
    "state",
    "pending",
    "skip",
    "fact",
    "rule",
    "match",
    "never",
    "assert",
    "alphabet",
    "report",
    "severity",
    "semantics",
    "assuming",
    "across",
];

impl Parser<'_> {
    pub(super) fn property(&mut self) -> Parsed<Property> {
        let name = self.name("the property's name")?;
        if self.at("(") {
            return self.expected_with("`{`", "a property has no parameters; write `for each x` inside it");
        }
        let mut clauses = Clauses::default();
        let resumes = |parser: &Self| parser.at_clause() && parser.peek().starts_line;
        self.braced(|parser| parser.clause(&mut clauses), Self::at_item, resumes)?;
        Ok(Property { name, clauses })
    }

    pub(super) fn at_clause(&self) -> bool {
        self.at_reactions()
            || CLAUSES.contains(&self.peek().text) && !matches!(self.ahead(1).text, "->" | "=" | "==" | "," | ")")
            // An event may have any name, and only these clauses go on with a parenthesis.
            && (self.ahead(1).text != "(" || matches!(self.peek().text, "match" | "never" | "assert" | "assuming"))
    }

    fn clause(&mut self, clauses: &mut Clauses) -> Parsed<()> {
        let keyword = self.peek();
        match keyword.text {
            _ if self.at_fact_or_rule() => return self.fact_or_rule(clauses),
            "state" | "pending" | "skip" => {
                return match clauses.body.get_or_insert((keyword.span, Body::Machine(Vec::new()))) {
                    (_, Body::Machine(states)) => self.named_state(states),
                    (first, _) => {
                        self.named_state(&mut Vec::new())?;
                        self.second_body(keyword.span, *first)
                    }
                };
            }
            "on" if self.ahead(1).text != "(" && self.eat("on") => return self.reactions(&mut clauses.reactions),
            "enforce" if self.eat("enforce") => return self.enforcement(&mut clauses.reactions),
            other if !CLAUSES.contains(&other) => return self.unknown_clause(),
            _ => self.advance(),
        };
        let earlier = match keyword.text {
            "for" => return self.quantifier(clauses),
            "var" | "global" => return self.variables(clauses),
            "let" => return self.list(Self::let_clause).map(|all| clauses.lets.extend(all)),
            "answer" => {
                let names = self.list(|parser| parser.name("the name of a `let`"))?;
                return self.set_body(keyword.span, Body::Answer(names), clauses);
            }
            "match" => return self.body(Body::Match, Mode::Regex, clauses),
            "never" => return self.body(Body::Never, Mode::Regex, clauses),
            "assert" => return self.body(Body::Assert, Mode::Formula, clauses),
            "alphabet" => {
                return self.list(|parser| parser.expression(Mode::Regex)).map(|all| clauses.alphabet.extend(all));
            }
            "across" => return self.expect("processes").map(|_| clauses.across_processes = true),
            "report" => {
                let Some(text) = self.eat_text() else { return self.expected("a message in quotes", &[]) };
                clauses.report.replace(text).map(|first| first.span)
            }
            "severity" => clauses.severity.replace(self.name("`error`, `warning` or `note`")?).map(|first| first.span),
            "semantics" => clauses.semantics.replace(self.name("a name such as `ltl3`")?).map(|first| first.span),
            _ => clauses.assumption.replace(self.expression(Mode::Formula)?).map(|first| first.span),
        };
        let Some(first) = earlier else { return Ok(()) };
        let diagnostic =
            Diagnostic::new(self.since(keyword.span), format!("a property has only one `{}`", keyword.text));
        self.fail(diagnostic.related(first, "first given here"))
    }

    fn unknown_clause(&mut self) -> Parsed<()> {
        const WANTED: &str = "a clause, such as `for each`, `state`, `match` or `assert`";
        let is_pattern = self.name_ahead(0) && self.ahead(1).text == "(";
        match self.peek().text {
            "forall" | "exists" | "always" | "eventually" | "not" => {
                self.expected_with(WANTED, "a formula comes after `assert`")
            }
            "within" => self.expected_with(WANTED, "a time bound follows its operator: `eventually[0, 2s] F`"),
            "initial" => self.expected_with(WANTED, "the first state is the initial one"),
            "foreach" => self.expected_with(WANTED, "`foreach` is written `for each`"),
            _ if is_pattern && self.expression_end == self.position && habits::infix(self.peek().text).is_none() => {
                self.expected_with(
                    "an operator",
                    "join formulas with `and` or `or`, patterns with `;` or `|`, and a list with `,`",
                )
            }
            _ => self.expected(WANTED, CLAUSES),
        }
    }

    fn body(&mut self, kind: fn(Expression) -> Body, mode: Mode, clauses: &mut Clauses) -> Parsed<()> {
        let keyword = self.previous().span;
        let body = kind(self.expression(mode)?);
        self.set_body(keyword, body, clauses)
    }

    fn set_body(&mut self, keyword: Span, body: Body, clauses: &mut Clauses) -> Parsed<()> {
        if let Some((first, _)) = clauses.body {
            return self.second_body(keyword, first);
        }
        clauses.body = Some((keyword, body));
        Ok(())
    }

    pub(super) fn second_body(&mut self, second: Span, first: Span) -> Parsed<()> {
        let diagnostic =
            Diagnostic::new(second, "a property has only one body").related(first, "the first starts here");
        self.fail(diagnostic.help("give each body a property of its own"))
    }

    fn quantifier(&mut self, clauses: &mut Clauses) -> Parsed<()> {
        let quantifier = if self.eat("each") {
            Quantifier::Each
        } else if self.eat("some") {
            Quantifier::Some
        } else if self.eat("at") {
            self.expect("least")?;
            let percent = self.atom(Mode::Value)?;
            if !(self.eat("%") && self.eat("of")) {
                return self.expected_with("`% of`", "write it like `for at least 75% of x`");
            }
            clauses.quantifiers.push((Share::Percent(percent), self.name("a variable")?));
            if self.at(",") {
                let diagnostic = Diagnostic::new(self.peek().span, "`for at least` has one variable");
                return self.fail(diagnostic.help("give each variable a `for` of its own"));
            }
            return Ok(());
        } else if self.at("all") || self.at("every") {
            return self.expected_with("`each`, `some` or `at least`", "write `for each x`");
        } else {
            return self.expected("`each`, `some` or `at least`", &["each", "some"]);
        };
        let names = self.list(|parser| parser.name("a variable"))?;
        clauses.quantifiers.extend(names.into_iter().map(|name| (Share::Fixed(quantifier), name)));
        Ok(())
    }

    fn variables(&mut self, clauses: &mut Clauses) -> Parsed<()> {
        let is_global = self.previous().text == "global";
        if is_global {
            self.expect("var")?;
        }
        clauses.variables.extend(self.list(|parser| {
            let name = parser.name("a variable")?;
            if !parser.eat("=") {
                return parser.expected_with("`=`", "a variable has a first value and no type: `var total = 0`");
            }
            Ok(Variable { name, is_global, value: parser.expression(Mode::Value)? })
        })?);
        Ok(())
    }
}
