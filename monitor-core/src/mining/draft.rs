//! A proposed machine, and its text. Only the spec's own names go into that, and each is quoted for its place.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Write;

use language::spec::{EventId, Spec};

use super::kind::{Blank, Kind, Role};
use super::lives::Tally;

/// Words that may mean something else where a draft has a name.
const KEYWORDS: &[&str] = &[
    "_",
    "true",
    "false",
    "null",
    "if",
    "do",
    "not",
    "thread",
    "startup",
    "shutdown",
    "any",
    "next",
    "previous",
    "weak_next",
    "once",
    "always",
    "eventually",
    "historically",
    "forall",
    "exists",
    "count",
    "prefixes",
];

/// A property that the traces suggest.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// No other has it, nor has a property of the spec.
    pub name: String,
    /// The property, after a comment with its meaning and support.
    pub text: String,
    /// The events that it names.
    pub events: BTreeSet<EventId>,
}

#[derive(Default)]
pub struct Draft {
    pub name: String,
    pub meaning: String,
    pub support: String,
    pub variables: Vec<String>,
    pub states: Vec<State>,
}

pub struct State {
    pub name: &'static str,
    /// What to say if a process ends here.
    pub pending: Option<String>,
    pub transitions: Vec<(Pattern, Target)>,
}

#[derive(Clone)]
pub enum Target {
    State(&'static str),
    /// With a message, which may show variables.
    Error(String),
}

#[derive(Clone)]
pub struct Pattern {
    pub event: EventId,
    name: String,
    arguments: Vec<Option<String>>,
    /// Each value that is no object, and where it has been.
    blanks: Vec<(u32, Blank)>,
}

/// A kind of object, with the words for it.
pub struct Subject<'a> {
    spec: &'a Spec,
    pub kind: &'a Kind,
    pub tally: &'a Tally,
    pub variable: String,
}

impl<'a> Subject<'a> {
    /// It is called what most of its parameters are.
    pub fn new(spec: &'a Spec, kind: &'a Kind, tally: &'a Tally) -> Self {
        let names =
            kind.symbols.iter().map(|it| &spec.events[it.event.0].parameters[it.positions.ilog2() as usize].name);
        let usual = names.clone().min_by_key(|&name| Reverse(names.clone().filter(|&other| other == name).count()));
        let variable = usual.filter(|name| is_plain(name)).map_or("object", String::as_str).into();
        Self { spec, kind, tally, variable }
    }

    /// The same, with a variable that differs from that of its child.
    pub fn beside(&self, child: &Self) -> Self {
        let prefix = if self.variable == child.variable { "parent_" } else { "" };
        Self { variable: format!("{prefix}{}", self.variable), ..*self }
    }

    pub fn pattern(&self, symbol: usize) -> Pattern {
        self.add_to(Pattern::any(self.spec, self.kind.symbols[symbol].event), symbol)
    }

    /// Puts the object into a pattern of the symbol's event.
    pub fn add_to(&self, mut pattern: Pattern, symbol: usize) -> Pattern {
        let symbol = &self.kind.symbols[symbol];
        pattern.blanks.extend(symbol.blanks.iter().map(|&blank| (symbol.positions, blank)));
        pattern.with(symbol.positions, &self.variable)
    }

    /// A transition for each symbol of a role.
    pub fn each(&self, role: Role, target: impl Fn(&Pattern) -> Target) -> Vec<(Pattern, Target)> {
        let patterns = self.kind.with_role(role).map(|symbol| self.pattern(symbol));
        patterns.map(|pattern| (pattern.clone(), target(&pattern))).collect()
    }

    /// The events of some symbols, for a message.
    pub fn either(&self, symbols: impl IntoIterator<Item = usize>) -> String {
        let names = BTreeSet::from_iter(symbols.into_iter().map(|symbol| self.pattern(symbol).shown()));
        Vec::from_iter(names).join(" or ")
    }

    /// The object, for a message.
    pub fn shown(&self) -> String {
        format!("{0} {{{0}}}", self.variable)
    }
}

impl Pattern {
    pub fn any(spec: &Spec, event: EventId) -> Self {
        let declared = &spec.events[event.0];
        Self {
            event,
            name: declared.name.clone(),
            arguments: vec![None; declared.parameters.len()],
            blanks: Vec::new(),
        }
    }

    fn with(mut self, positions: u32, argument: &str) -> Self {
        let chosen = self.arguments.iter_mut().enumerate().filter(|(position, _)| positions >> position & 1 == 1);
        chosen.for_each(|(_, own)| *own = Some(argument.into()));
        self
    }

    /// Its event, for a message.
    pub fn shown(&self) -> String {
        format!("`{}`", self.name.replace('{', "{{").replace('}', "}}"))
    }

    /// Its event, for the name of a property.
    pub fn word(&self) -> String {
        self.name.replace(|character: char| !character.is_alphanumeric(), "_")
    }

    /// What matches the same event with no object. With a guard, that leaves an object at another position its turn.
    fn blanks(&self, needs_guard: bool) -> impl Iterator<Item = String> {
        self.blanks.iter().map(move |&(positions, blank)| {
            let bare = Self { arguments: vec![None; self.arguments.len()], ..self.clone() };
            match (blank, &self.arguments[positions.ilog2() as usize]) {
                (Blank::Number(number), Some(name)) if needs_guard => {
                    format!("{} if {name} == {number}", self.written())
                }
                (Blank::Number(number), _) => bare.with(positions, &number.to_string()).written(),
                (Blank::Null, _) => bare.with(positions, "null").written(),
            }
        })
    }

    fn written(&self) -> String {
        let arguments = Vec::from_iter(self.arguments.iter().map(|argument| argument.as_deref().unwrap_or("_")));
        format!("{}({})", spelt(&self.name), arguments.join(", "))
    }
}

impl Draft {
    /// Takes a name that is not among `names`.
    pub fn written(self, names: &mut BTreeSet<String>) -> Proposal {
        let mut candidates = std::iter::once(self.name.clone()).chain((2..).map(|it| format!("{}_{it}", self.name)));
        let name = candidates.find(|name| names.insert(name.clone())).unwrap_or_default();
        let mut text = format!("// {}\n// Support: {}.\nproperty {} {{\n", self.meaning, self.support, spelt(&name));
        if !self.variables.is_empty() {
            _ = writeln!(text, "    for each {}", self.variables.join(", "));
        }
        let mut events = BTreeSet::new();
        for (index, State { name, pending, mut transitions }) in self.states.into_iter().enumerate() {
            pending.iter().for_each(|message| _ = writeln!(text, "    pending {message:?}"));
            _ = writeln!(text, "    skip state {name} {{");
            // The first that matches is taken.
            transitions.sort_by_key(|(pattern, _)| Reverse(pattern.arguments.iter().flatten().count()));
            // The slice of a value that is no object never leaves the first state.
            let patterns = transitions.iter().map(|(pattern, _)| pattern).filter(|_| index == 0);
            let is_shared = |event| patterns.clone().filter(|other| other.event == event).count() > 1;
            for blank in BTreeSet::from_iter(patterns.clone().flat_map(|own| own.blanks(is_shared(own.event)))) {
                _ = writeln!(text, "        {blank} -> {name}");
            }
            for (pattern, target) in transitions {
                events.insert(pattern.event);
                _ = match target {
                    Target::State(state) => writeln!(text, "        {} -> {state}", pattern.written()),
                    Target::Error(message) => writeln!(text, "        {} -> error {message:?}", pattern.written()),
                };
            }
            text += "    }\n";
        }
        Proposal { name, text: text + "}\n", events }
    }
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || character == '_')
        && !KEYWORDS.contains(&name)
}

/// Any name as a spec must have it. One with a control character gives a spec that does not load.
pub fn spelt(name: &str) -> String {
    let escaped = |character: char| match character {
        '`' | '\\' => format!("\\{character}"),
        _ if character.is_control() => character.escape_unicode().to_string(),
        _ => character.into(),
    };
    if is_plain(name) { name.into() } else { format!("`{}`", name.chars().map(escaped).collect::<String>()) }
}
