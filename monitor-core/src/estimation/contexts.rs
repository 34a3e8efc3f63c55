//! All that the model remembers of a slice: the state of its automaton, whether it has failed, and its last letter.

use indexmap::IndexSet;
use language::property::{Argument, PatternId, Property, Quantifier};
use language::spec::Spec;

use super::{Fate, NoEstimate};
use crate::alphabet::{Alphabet, Letter, Letters};
use crate::atom::Atoms;
use crate::refusal::Budget;
use crate::table::Mask;
use crate::{Verdict, automaton, compile};

/// The time of an estimate grows with the square of their number.
const MOST_CONTEXTS: usize = 128;

pub struct Context {
    /// The shortest way to it, in symbols.
    pub word: Vec<usize>,
    /// By symbol.
    pub next: Vec<usize>,
    pub fate: Fate,
    /// Whether the automaton is as if the slice had not begun.
    pub is_at_rest: bool,
}

/// A letter that can change something.
pub struct Symbol {
    /// It does not depend on the order of the patterns, or on the names of the variables.
    pub name: String,
    /// Whether its events give every variable a value.
    pub is_whole: bool,
}

pub struct Contexts {
    /// The first is that of an empty slice.
    pub all: Vec<Context>,
    pub symbols: Vec<Symbol>,
    pub alphabet: Alphabet,
    letters: Letters,
    symbol_of: Vec<Option<usize>>,
    /// By pattern, whether its events matter to slices that they do not name in full.
    pub spreads: Vec<bool>,
    pub variables: usize,
    pub is_shared: bool,
}

impl Contexts {
    pub fn new(spec: &Spec, property: &Property, atoms: &mut Atoms) -> Result<Self, NoEstimate> {
        if !compile::is_finite(property) {
            return Err(NoEstimate::NoAutomaton);
        } else if property.quantifiers.iter().any(|&quantifier| quantifier != Quantifier::Each) {
            return Err(NoEstimate::Quantifier);
        } else if property.alphabet.iter().any(|pattern| spec.is_derived(pattern.event)) {
            return Err(NoEstimate::Derived);
        }
        let (alphabet, variables) = (Alphabet::new(property, atoms), property.quantifiers.len());
        let (letters, kinds) = compile::letters(spec, property, &alphabet).or(Err(NoEstimate::TooLarge))?;
        let graph = automaton::graph(property, &letters, &kinds.any, &mut Budget::default());
        let graph = graph.or(Err(NoEstimate::TooLarge))?;

        let total: Mask = (1 << variables) - 1;
        let is_whole = |letter: Letter| alphabet.mask_of(letters.patterns(letter)) == total;
        let reacts = |node: usize, letter: Letter| graph.reactions(node).any(|own| own == letter);
        let mut used = letters.continuing(&kinds.any);
        used.retain(|&letter| is_whole(letter) || (0..graph.nodes.len()).any(|node| reacts(node, letter)));
        let partial = || used.iter().copied().filter(|&letter| !is_whole(letter));
        let joins = |letter: &Letter| letters.patterns(*letter).iter().all(|id| alphabet.matchers[id.0].mask != total);
        if used.iter().copied().filter(joins).any(|letter| reacts(graph.start.target, letter)) {
            return Err(NoEstimate::PartialStart);
        }
        let spreads = |id| partial().any(|letter| letters.patterns(letter).contains(&id));
        let spreads = (0..property.alphabet.len()).map(PatternId).map(spreads).collect();

        let mut found = IndexSet::<_>::from([(graph.start.target, graph.start.fails(), None)]);
        let (mut words, mut all) = (vec![Vec::new()], Vec::<Context>::new());
        while let Some(&(node, has_failed, _)) = found.get_index(all.len()) {
            let (word, mut next) = (words[all.len()].clone(), Vec::new());
            for (symbol, letter) in used.iter().enumerate() {
                let own = graph.nodes[node].moves[letter.0];
                let (index, is_new) = found.insert_full((own.target, has_failed || own.fails(), Some(symbol)));
                words.extend(is_new.then(|| [&word[..], &[symbol]].concat()));
                next.push(index);
            }
            if found.len() > MOST_CONTEXTS {
                return Err(NoEstimate::TooLarge);
            }
            let fate = match graph.verdict(node) {
                _ if has_failed => Fate::Failed,
                Verdict::PresumablyFalse => Fate::Pending,
                _ => Fate::Holds,
            };
            all.push(Context { word, next, fate, is_at_rest: node == graph.start.target && fate == Fate::Holds });
        }

        let symbol = |&letter: &Letter| {
            let mut names = Vec::from_iter(letters.patterns(letter).iter().map(|id| name(spec, property, *id)));
            names.sort_unstable();
            Symbol { name: names.join(" & "), is_whole: is_whole(letter) }
        };
        let symbols = used.iter().map(symbol).collect();
        let symbol_of = letters.all().map(|letter| used.iter().position(|&own| own == letter)).collect();
        Ok(Self {
            all,
            symbols,
            alphabet,
            letters,
            symbol_of,
            spreads,
            variables,
            is_shared: property.across_processes,
        })
    }

    /// That of an event which matches these patterns in a slice.
    #[inline]
    pub fn symbol(&self, patterns: &[PatternId]) -> Option<usize> {
        self.symbol_of[self.letters.of(patterns).0]
    }
}

/// Models are stored with these names, so they cannot change.
fn name(spec: &Spec, property: &Property, id: PatternId) -> String {
    let pattern = &property.alphabet[id.0];
    let arguments = pattern.arguments.iter().map(|argument| match argument {
        Argument::Any => "_".into(),
        Argument::Literal(literal) => literal.to_string(),
        Argument::Variable(variable) => format!("#{}", variable.0),
    });
    let thread = pattern.thread.map(|variable| format!(" in #{}", variable.0)).unwrap_or_default();
    format!("{}({}){thread}", spec.events[pattern.event.0].name, Vec::from_iter(arguments).join(", "))
}
