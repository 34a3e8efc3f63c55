//! Tells what may come next, from the tokens of an item so far.

use super::Sort;
use super::outline::is_in;
use crate::lex::{Kind, Token, is_of_word};

/// Some of what may come next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Choice {
    /// The words of a place in the vocabulary.
    Words(&'static str),
    /// The names of a sort.
    Names(Sort),
}

use Choice::{Names, Words};

const VALUES: &[Choice] = &[Names(Sort::Variable), Names(Sort::Constant), Names(Sort::Def), Words("value")];
const EVENTS: &[Choice] = &[Names(Sort::Event), Words("lifecycle"), Names(Sort::Def)];
const FORMULAS: &[Choice] = &[Names(Sort::Event), Words("lifecycle"), Words("formula"), Words("aggregate")];
/// The words after which an operand comes, beside those that start a formula or join two.
const LEADS: &[&str] =
    &["if", "do", "not", "longer", "match", "never", "assert", "assuming", "alphabet", "rule", "answer"];

struct Context<'a> {
    /// From the item's keyword on.
    before: &'a [Token<'a>],
    starts_line: bool,
    /// For each open parenthesis, the token before it.
    callers: Vec<&'a str>,
    braces: usize,
    /// In a property, the keyword of the last clause.
    clause: &'a str,
}

/// `before` is empty before the first item.
pub(super) fn choices(before: &[Token<'_>], starts_line: bool, is_qtl: bool) -> Vec<Choice> {
    let Some(keyword) = before.first() else { return vec![Words(if is_qtl { "qtl item" } else { "item" })] };
    let context = Context::new(before, starts_line);
    let mut choices = match (keyword.text, before.len()) {
        _ if is_qtl => context.in_qtl(),
        ("import", 1) => vec![Names(Sort::Spec)],
        ("lock", 1) => vec![Words("after lock")],
        (_, 1) => Vec::new(),
        _ if context.last(0) == ":" => context.after_colon(),
        ("property", _) if context.braces > 0 => context.in_property(),
        ("event", _) if before.iter().any(|token| token.text == "=") => context.in_pointcut(Words("item")),
        ("lock", _) if context.braces > 0 => context.in_pointcut(Words("lock line")),
        ("ordering", _) if context.braces > 0 => context.in_pointcut(Words("ordering line")),
        ("def" | "const" | "interval", _) if before.iter().any(|token| token.text == "=") => context.in_definition(),
        _ if context.callers.is_empty() && !context.wants_operand() => vec![Words("item")],
        _ => Vec::new(),
    };
    // A line break means nothing, but an item that seems unfinished may only end in a `*` or a name like a keyword.
    if starts_line && !is_qtl && context.braces == 0 && context.callers.is_empty() {
        choices.push(Words("item"));
    }
    choices
}

impl<'a> Context<'a> {
    fn new(before: &'a [Token<'a>], starts_line: bool) -> Self {
        let mut context = Self { before, starts_line, callers: Vec::new(), braces: 0, clause: "" };
        for (index, pair) in before.windows(2).enumerate() {
            // An event may be named like a clause, and only some clauses go on with a parenthesis.
            let is_event = before.get(index + 2).is_some_and(|next| next.text == "(") && !LEADS.contains(&pair[1].text);
            let (previous, token) = (pair[0].text, pair[1].text);
            let is_outermost = context.braces == 1 && (context.callers.is_empty() || pair[1].starts_line);
            match token {
                "(" => context.callers.push(previous),
                ")" => _ = context.callers.pop(),
                "{" => context.braces += 1,
                "}" => context.braces = context.braces.saturating_sub(1),
                _ if is_outermost
                    && !is_event
                    && is_in("clause", token)
                    && !matches!(previous, "on" | "," | "each" | "(") =>
                {
                    context.clause = token;
                    context.callers.clear();
                }
                _ => {}
            }
        }
        context
    }

    /// The token so far back.
    fn last(&self, distance: usize) -> &'a str {
        self.before.iter().rev().nth(distance).map_or("", |token| token.text)
    }

    fn wants_operand(&self) -> bool {
        let (last, is_symbol) = (self.last(0), matches!(self.before[self.before.len() - 1].kind, Kind::Symbol));
        match last {
            ")" | "}" | "?" | ".." => false,
            // These repeat a pattern, or compute.
            "*" | "+" => !matches!(self.clause, "match" | "never") || !self.callers.is_empty() && self.last(1) != ")",
            _ => {
                is_symbol
                    || LEADS.contains(&last)
                    || ["formula", "connective", "operator"].iter().any(|it| is_in(it, last))
            }
        }
    }

    /// The words that must follow the last one, if some must.
    fn sequel(&self) -> Option<Vec<Choice>> {
        let follows = |place: &&str| place.strip_prefix("after ") == Some(self.last(0));
        let place = super::words().iter().map(|word| word.place).find(follows);
        place.filter(|_| self.callers.is_empty() && self.last(0) != "lock").map(|place| vec![Words(place)])
    }

    fn after_colon(&self) -> Vec<Choice> {
        let is_in_list =
            self.callers.last().is_some_and(|caller| !is_in("built-in", caller) || self.last(3) != *caller);
        match (self.last(2), self.last(1)) {
            ("->" | "let" | "const", _) => vec![Names(Sort::Type)],
            _ if is_in_list => vec![Names(Sort::Type)],
            (_, "syscall") => vec![Names(Sort::SystemCall)],
            (_, "lock") => vec![Words("period")],
            _ => Vec::new(),
        }
    }

    /// `outside` is what may start once it has ended.
    fn in_pointcut(&self, outside: Choice) -> Vec<Choice> {
        let is_start = |pair: &[Token<'_>]| matches!(pair[0].text, "=" | "|") && is_in("moment", pair[1].text);
        let alternative = &self.before[self.before.windows(2).rposition(is_start).unwrap_or(0)..];
        let computes = alternative.iter().any(|token| matches!(token.text, "if" | "let" | "longer"));
        let is_assigned = self.last(2) == "let" || self.last(4) == "let" && self.last(2) == ":";
        match self.last(0) {
            "{" => vec![outside],
            "=" | "|" if self.callers.is_empty() && !is_assigned => vec![Words("moment")],
            "call" | "return" => vec![Words("prefix")],
            "wraps" => vec![Names(Sort::Block)],
            "->" | "let" => vec![Names(Sort::Variable)],
            "get" | "set" | "except" | "." | "::" => Vec::new(),
            "(" if self.last(1) == "holding" => [&[Names(Sort::Block)], VALUES].concat(),
            _ if let Some(sequel) = self.sequel().filter(|_| matches!(self.last(0), "from" | "layout")) => sequel,
            _ if self.wants_operand() && computes => [VALUES, &[Words("built-in")]].concat(),
            _ if self.wants_operand() => vec![Names(Sort::Variable)],
            _ => {
                let ends = [Words("pointcut"), outside].into_iter().filter(|_| self.callers.is_empty());
                computes.then_some(Words("operator")).into_iter().chain(ends).collect()
            }
        }
    }

    fn in_definition(&self) -> Vec<Choice> {
        let is_related = is_in("relation", self.last(0)) || is_in("exclusion", self.last(0));
        let (operand, operator): (&[_], &[_]) = match self.before[0].text {
            "const" => (VALUES, &[Words("operator")]),
            "def" => (&[FORMULAS, VALUES, &[Words("pattern")]].concat(), &[Words("operator"), Words("connective")]),
            _ if self.last(0) == "unless" => return vec![Words("exclusion")],
            _ if self.last(0) == "across" => return vec![Words("after across")],
            _ if is_related && !matches!(self.last(0), "if" | "let") && self.callers.is_empty() => {
                return EVENTS.into();
            }
            _ => (&[EVENTS, VALUES].concat(), &[Words("relation"), Words("operator")]),
        };
        self.operand_or(operand, operator, Words("item"))
    }

    fn in_property(&self) -> Vec<Choice> {
        let is_in_state = self.braces > 1 && matches!(self.clause, "state" | "pending" | "skip");
        let acts = is_in_state || self.clause == "rule";
        let marks = self.before.iter().rev().map(|token| token.text);
        let mark =
            marks.take_while(|text| !matches!(*text, "{" | "}" | "->" | "rule")).find(|it| matches!(*it, "if" | "do"));
        let is_listed = self.callers.is_empty() && matches!(self.last(0), "," | "do");
        let outside = if is_in_state { Words("transition") } else { Words("clause") };
        match (self.clause, self.last(0)) {
            (_, "{") if self.braces == 1 => vec![Words("clause")],
            _ if let Some(sequel) = self.sequel().filter(|_| !acts) => sequel,
            ("for", "each" | "some" | "of" | ",") => vec![Names(Sort::Variable), Words("slice")],
            ("for", "%") => vec![Words("share")],
            ("on", "violation" | "match" | ",") => vec![Words("reaction")],
            ("on", "signal") => vec![Names(Sort::Signal)],
            ("enforce", ",") => vec![Words("refusal")],
            ("enforce", "=") => vec![Names(Sort::Error), Names(Sort::Constant)],
            (_, "state" | "fact" | "var" | "let" | "report" | "forall" | "exists") if !is_in_state => Vec::new(),
            (_, "->") => vec![Names(Sort::State), Words("target")],
            (_, "emit") if acts => vec![Names(Sort::Event)],
            ("rule", "add" | "remove") => vec![Names(Sort::Fact)],
            ("rule", _) if is_listed && mark == Some("do") => vec![Words("rule action"), Words("action")],
            _ if acts && is_listed && mark == Some("do") => vec![Names(Sort::Variable), Words("action")],
            _ if acts && mark.is_some() => {
                let operand = [VALUES, &[Names(Sort::Fact)]].concat();
                self.operand_or(&operand, &[Words("operator"), Words("transition")], outside)
            }
            _ if is_in_state && self.starts_transition() => [EVENTS, &[Words("pattern")]].concat(),
            (clause, _) if acts || matches!(clause, "match" | "never" | "alphabet") => {
                let operator: &[_] = if acts { &[Words("transition")] } else { &[] };
                self.operand_or(&[EVENTS, &[Words("pattern")]].concat(), operator, outside)
            }
            ("assert" | "assuming" | "let", _) => {
                let operator = [Words("operator"), Words("connective")];
                self.operand_or(&[FORMULAS, VALUES].concat(), &operator, Words("clause"))
            }
            _ => self.operand_or(VALUES, &[], Words("clause")),
        }
    }

    /// Whether the last one is complete, if there is one.
    fn starts_transition(&self) -> bool {
        let is_message = matches!(self.before[self.before.len() - 1].kind, Kind::Text(_)) && self.last(1) == "error";
        self.callers.is_empty() && (matches!(self.last(0), "{" | "}") || self.last(1) == "->" || is_message)
    }

    fn operand_or(&self, operand: &[Choice], operator: &[Choice], outside: Choice) -> Vec<Choice> {
        let is_name = |caller: &&str| caller.starts_with(|it| is_of_word(it) || it == '`') && !LEADS.contains(caller);
        let is_argument = self.callers.last().is_some_and(is_name);
        match self.wants_operand() {
            true if is_argument => [operand, VALUES].concat(),
            true => operand.into(),
            false if self.callers.is_empty() || self.starts_line => [operator, &[outside]].concat(),
            false => operator.into(),
        }
    }

    fn in_qtl(&self) -> Vec<Choice> {
        let is_formula = self.before.iter().any(|token| matches!(token.text, ":" | "="));
        let last = self.last(0);
        let is_led = is_in("qtl connective", last) || matches!(last, "P" | "H");
        match self.before[self.before.len() - 1].kind {
            _ if self.before.len() == 1 || matches!(last, "Forall" | "Exists" | "forall" | "exists") => Vec::new(),
            _ if !is_formula => Vec::from_iter(self.callers.is_empty().then_some(Words("qtl item"))),
            Kind::Symbol if last == ")" => vec![Words("qtl connective"), Words("qtl item")],
            ref kind if is_led || matches!(kind, Kind::Symbol) => {
                vec![Names(Sort::Event), Names(Sort::Def), Names(Sort::Variable), Words("qtl formula")]
            }
            _ => vec![Words("qtl connective"), Words("qtl item")],
        }
    }
}
