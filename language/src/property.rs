//! Checked properties. No `def` or constant is left in them.

use crate::aggregate::{Let, Tallied};
use crate::doubt::Doubt;
use crate::formula::{Formula, Regex, Term};
use crate::grammar::Grammar;
use crate::pointcut::Origin;
use crate::reaction::Reactions;
use crate::rules::{Emit, Rules};
use crate::spec::EventId;
use crate::value::{Literal, Type};

/// An index into [`Property::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub usize);

/// An index into [`Property::alphabet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PatternId(pub usize);

/// An index into [`Machine::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub usize);

/// An index into [`Property::recursions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecursionId(pub usize);

/// Which orders of events are right.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    /// Unique in a run.
    pub name: String,
    /// Its name in the spec.
    pub origin: Origin,
    /// How much a violation matters.
    pub severity: Severity,
    /// What to say of a violation that has no message of its own.
    pub report: Option<Message>,
    /// What is done about its violations and matches.
    pub reactions: Reactions,
    /// Whether all processes share its slices.
    pub across_processes: bool,
    /// One for each of the first variables, outermost first.
    pub quantifiers: Vec<Quantifier>,
    /// Each `forall`, `exists` and `count` has its own, which comes after those of the ones around it.
    pub variables: Vec<Variable>,
    /// In the order in which to work them out.
    pub lets: Vec<Let>,
    /// How far those concern its body.
    pub tallied: Tallied,
    /// The `let`s after `answer`.
    pub answers: Vec<VariableId>,
    /// Every event pattern in it, once each. Every quantified variable is in one of them.
    pub alphabet: Vec<Pattern>,
    /// How many of the last of those only make every record a step. Only a property of a `.qtl` file has any.
    pub filler_patterns: usize,
    /// What each slice must do.
    pub body: Body,
    /// What the [recursive uses](Formula::Recursive) in its formula mean.
    pub recursions: Vec<Recursion>,
    /// Only a [`Body::Assert`] has another than the default.
    pub semantics: Semantics,
    /// What follows `assuming`. It has no quantifier, comparison or time bound.
    pub assumption: Option<Formula>,
    /// In the order of the text. They change nothing in how it is checked.
    pub doubts: Vec<Doubt>,
}

/// A `def` that uses itself, with its formulas filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Recursion {
    /// Each is [`Role::Bound`], and comes before the variables that the body binds.
    pub parameters: Vec<VariableId>,
    /// Its only other free variables are those of `for`.
    pub body: Formula,
}

/// How much a violation matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Severity {
    /// It fails the run.
    #[default]
    Error,
    /// It fails a strict run.
    Warning,
    /// It fails a strict run too, but may be harmless.
    Note,
}

/// For how many values of a variable the rest must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// `for each`
    Each,
    /// `for some`
    Some,
    /// `for at least`, with the share in millionths, from 0 to a million.
    AtLeast(u32),
}

/// A name for a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// As it was written, so not unique.
    pub name: String,
    /// That of the first typed parameter that it stands for.
    pub ty: Option<Type>,
    /// Where its value comes from.
    pub role: Role,
}

/// Where the value of a variable comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// The slice's binding.
    Quantified,
    /// A `forall`, `exists` or `count`.
    Bound,
    /// The last transition whose pattern has it. One that nothing reads is [`Argument::Any`] instead.
    Free,
    /// `var`, with its first value. A pattern that has it binds it again, as if it were free.
    Local(Literal),
    /// `global var`, with its first value. No pattern has it.
    Global(Literal),
    /// `let`. No pattern has it.
    Let,
    /// A part of a `let`: an aggregate, or an argument of an event that one takes. No pattern has it.
    Part,
}

/// `name(argument, …)`
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// The event.
    pub event: EventId,
    /// One for each of its parameters.
    pub arguments: Vec<Argument>,
    /// The variable of `for each thread`, which stands for the event's thread. `startup` and `shutdown` have none.
    pub thread: Option<VariableId>,
}

/// What an argument of an event must be.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// `_`
    Any,
    /// This value.
    Literal(Literal),
    /// The value of a quantified or bound variable. Any other variable matches anything, and takes its value.
    Variable(VariableId),
}

/// What each slice must do.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// `state …`
    Machine(Machine),
    /// `fact …` and `rule …`
    Rules(Rules),
    /// `match R`
    Match(Regex),
    /// `never R`
    Never(Regex),
    /// `match R` or `never R`, where `R` has a recursive `def` or a local variable.
    Grammar(Grammar),
    /// `assert F`
    Assert(Formula),
    /// `never concurrent(A, B)`, with the patterns that `|` joins on each side. All quantifiers are `for each`.
    Concurrent([Vec<PatternId>; 2]),
}

/// How a formula is read on a trace that has an end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Semantics {
    /// Four verdicts, by every finite continuation.
    #[default]
    Anticipatory,
    /// Two verdicts, as if the trace ended here.
    Fltl,
    /// Four verdicts, by the formula's structure alone.
    Fltl4,
    /// True unless the events so far refute it.
    Weak,
    /// False unless the events so far prove it.
    Strong,
    /// Three verdicts, by every infinite continuation.
    Ltl3,
    /// As `Ltl3`, with `Fltl` to say which way an open verdict leans.
    RvLtl,
}

/// A state machine.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// The first is the initial one. Anonymous states are among them.
    pub states: Vec<State>,
}

/// A state of a machine.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// `None` for an anonymous one.
    pub name: Option<String>,
    /// Its name in the spec, or its `{`.
    pub origin: Origin,
    /// Whether it stays if no transition applies.
    pub skips: bool,
    /// Whether ending here fails.
    pub is_pending: bool,
    /// What to say then.
    pub message: Option<Message>,
    /// The first that applies is taken.
    pub transitions: Vec<Transition>,
}

/// `pattern if guard do actions -> target`
#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    /// The events that it takes.
    pub pattern: PatternId,
    /// Comparisons, joined by `and`, `or` and `not`.
    pub guard: Option<Formula>,
    /// Assignments to local and global variables, in order. `x += e` is `x = x + e`.
    pub actions: Vec<(VariableId, Term)>,
    /// The events that it raises, after its assignments.
    pub emits: Vec<Emit>,
    /// Where it leads.
    pub target: Target,
    /// From its pattern to the end of its actions.
    pub origin: Origin,
}

/// Where a transition leads.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// To a state.
    State(StateId),
    /// The slice has succeeded for good.
    Ok,
    /// The slice has failed.
    Error(Option<Message>),
}

/// Text with the values of variables in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Message(pub Vec<Piece>);

/// A part of a [`Message`].
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// As it stands.
    Text(String),
    /// `{name}`: a quantified variable, a `let`, one of a machine, or one of a formula's
    /// [outer `forall`](Formula::outer_variables).
    Variable(VariableId),
}

impl Property {
    /// Whether it is of a `.qtl` file, so that it is judged afresh at every record.
    pub fn is_qtl(&self) -> bool {
        self.filler_patterns > 0
    }

    /// The patterns of the events that it names.
    pub fn named_patterns(&self) -> &[Pattern] {
        &self.alphabet[..self.alphabet.len() - self.filler_patterns]
    }

    /// Whether it needs the times of events.
    pub fn is_timed(&self) -> bool {
        matches!(&self.body, Body::Assert(formula) if formula.is_timed())
            || self.has_window()
            || self.recursions.iter().any(|recursion| recursion.body.is_timed())
    }

    /// One with no clause but its body.
    pub(crate) fn bare(name: &str, origin: Origin, body: Body) -> Self {
        Self {
            reactions: Reactions::default(),
            name: name.into(),
            origin,
            severity: Severity::default(),
            report: None,
            across_processes: false,
            quantifiers: Vec::new(),
            variables: Vec::new(),
            alphabet: Vec::new(),
            filler_patterns: 0,
            lets: Vec::new(),
            tallied: Tallied::default(),
            answers: Vec::new(),
            recursions: Vec::new(),
            body,
            semantics: Semantics::default(),
            assumption: None,
            doubts: Vec::new(),
        }
    }

    /// Whether it is a `never concurrent`, which needs the locks and the order of threads.
    pub fn is_of_races(&self) -> bool {
        matches!(self.body, Body::Concurrent(_))
    }
}

impl Piece {
    /// Its text. A variable that has no value stays as it was written.
    pub fn shown(&self, property: &Property, value: impl FnOnce(VariableId) -> Option<Literal>) -> String {
        match *self {
            Self::Text(ref text) => text.clone(),
            Self::Variable(id) => {
                let variable = &property.variables[id.0];
                value(id).map_or_else(|| format!("{{{}}}", variable.name), |value| value.shown(variable.ty))
            }
        }
    }
}

impl Message {
    /// Those that it shows.
    pub fn variables(&self) -> impl Iterator<Item = VariableId> {
        self.0.iter().filter_map(|piece| if let Piece::Variable(id) = piece { Some(*id) } else { None })
    }
}

impl Pattern {
    /// Its variables of any role, with that of the thread.
    pub fn variables(&self) -> impl Iterator<Item = VariableId> {
        let of_argument = |argument: &Argument| if let Argument::Variable(id) = argument { Some(*id) } else { None };
        self.arguments.iter().filter_map(of_argument).chain(self.thread)
    }
}
