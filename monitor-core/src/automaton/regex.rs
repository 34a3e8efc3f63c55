//! Compiles a pattern to a deterministic automaton by Brzozowski's derivatives, which make `&` and `~` as easy as `|`.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use language::formula::Regex;
use language::property::PatternId;

use super::search::{reaches_goal, spread_backwards};
use crate::Refused;
use crate::alphabet::{Letter, Letters};
use crate::refusal::Budget;

/// Starts in state 0.
#[derive(Clone, Debug)]
pub struct Dfa {
    /// By state and letter.
    next: Vec<Vec<usize>>,
    pub accepts: Vec<bool>,
    /// Whether any word of the expected letters leads to an accepting state.
    pub is_live: Vec<bool>,
}

impl Dfa {
    /// `expected` are the letters that can extend a prefix to a match.
    pub fn new(regex: &Regex, letters: &Letters, expected: &[Letter], budget: &mut Budget) -> Result<Self, Refused> {
        let mut terms = Terms::new(letters, expected, budget);
        let mut states = IndexSet::<_, RandomState>::from_iter([terms.of_regex(regex)?]);
        let mut next = Vec::new();
        while let Some(&term) = states.get_index(next.len()) {
            let row = letters.all().map(|letter| Ok(states.insert_full(terms.derive(term, letter)?).0));
            next.push(row.collect::<Result<Vec<_>, _>>()?);
        }
        let accepts: Vec<_> = states.iter().map(|&term| terms.all[term]).collect();
        let mut is_live = accepts.clone();
        spread_backwards(
            &mut is_live,
            (0..).zip(&next).flat_map(|(from, row)| expected.iter().map(move |letter| (from, row[letter.0]))),
        );
        Ok(Self { next, accepts, is_live })
    }

    pub fn next(&self, state: usize, letter: Letter) -> usize {
        self.next[state][letter.0]
    }
}

type TermId = usize;

const NOTHING: TermId = 0;
const EVERYTHING: TermId = 1;
const EMPTY: TermId = 2;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Empty,
    /// `None` for any.
    Event(Option<PatternId>),
    Then(TermId, TermId),
    /// All of them, or else any of them. Sorted.
    Junction(bool, Vec<TermId>),
    Complement(TermId),
    Repeat(TermId, u32, Option<u32>),
    Prefixes(TermId),
}

struct Terms<'a> {
    /// Each with whether it matches the empty word.
    all: IndexMap<Term, bool, RandomState>,
    derivatives: HashMap<(TermId, Letter), TermId>,
    inhabited: HashMap<TermId, bool>,
    letters: &'a Letters,
    expected: &'a [Letter],
    budget: &'a mut Budget,
}

impl<'a> Terms<'a> {
    fn new(letters: &'a Letters, expected: &'a [Letter], budget: &'a mut Budget) -> Self {
        let first =
            [(Term::Junction(false, Vec::new()), false), (Term::Junction(true, Vec::new()), true), (Term::Empty, true)];
        let all = first.into_iter().collect();
        Self { all, derivatives: HashMap::default(), inhabited: HashMap::default(), letters, expected, budget }
    }

    fn of_regex(&mut self, regex: &Regex) -> Result<TermId, Refused> {
        let mut of_all = |parts: &[Regex]| parts.iter().map(|part| self.of_regex(part)).collect::<Result<Vec<_>, _>>();
        let term = match regex {
            Regex::Event(pattern) => Term::Event(Some(*pattern)),
            Regex::Any => Term::Event(None),
            Regex::Sequence(parts) => {
                return of_all(parts)?.into_iter().try_rfold(EMPTY, |rest, part| self.add(Term::Then(part, rest)));
            }
            Regex::Either(parts) => Term::Junction(false, of_all(parts)?),
            Regex::Both(parts) => Term::Junction(true, of_all(parts)?),
            Regex::Complement(inner) => Term::Complement(self.of_regex(inner)?),
            Regex::Repeat(inner, least, most) => Term::Repeat(self.of_regex(inner)?, *least, *most),
            Regex::Prefixes(inner) => Term::Prefixes(self.of_regex(inner)?),
        };
        self.add(term)
    }

    fn get(&self, id: TermId) -> &Term {
        self.all.get_index(id).expect("ids are places in the map").0
    }

    /// Simplifies enough that a term has finitely many derivatives.
    fn add(&mut self, mut term: Term) -> Result<TermId, Refused> {
        match &mut term {
            Term::Then(NOTHING, _) | Term::Then(_, NOTHING) | Term::Prefixes(NOTHING) => return Ok(NOTHING),
            Term::Then(EMPTY, only) | Term::Then(only, EMPTY) => return Ok(*only),
            Term::Complement(inner @ (NOTHING | EVERYTHING)) => return Ok(*inner ^ 1),
            Term::Repeat(_, _, Some(0)) => return Ok(EMPTY),
            Term::Junction(all, parts) => {
                let flat = |&part: &TermId| match self.get(part) {
                    Term::Junction(inner, parts) if inner == all => parts.clone(),
                    _ => vec![part],
                };
                *parts = parts.iter().flat_map(flat).collect();
                parts.sort_unstable();
                parts.dedup();
                self.budget.spend(parts.len() / 2)?;
                let decisive = if *all { NOTHING } else { EVERYTHING };
                match parts[..] {
                    _ if parts.contains(&decisive) => return Ok(decisive),
                    [only] => return Ok(only),
                    _ => {}
                }
            }
            _ => {}
        }
        if let Some(known) = self.all.get_index_of(&term) {
            return Ok(known);
        }
        let matches_empty = match term {
            Term::Empty => true,
            Term::Event(_) => false,
            Term::Then(first, rest) => self.all[first] && self.all[rest],
            Term::Junction(all, ref parts) => parts.iter().all(|&part| self.all[part] == all) == all,
            Term::Complement(inner) => !self.all[inner],
            Term::Repeat(inner, least, _) => least == 0 || self.all[inner],
            Term::Prefixes(inner) => self.is_inhabited(inner)?,
        };
        Ok(self.all.insert_full(term, matches_empty).0)
    }

    fn is_inhabited(&mut self, term: TermId) -> Result<bool, Refused> {
        let mut known = std::mem::take(&mut self.inhabited);
        let answer = reaches_goal(term, &mut known, |term| {
            (!self.all[term])
                .then(|| self.expected.iter().map(|&letter| self.derive(term, letter)).collect())
                .transpose()
        });
        self.inhabited = known;
        answer
    }

    /// What may follow a letter.
    fn derive(&mut self, id: TermId, letter: Letter) -> Result<TermId, Refused> {
        self.budget.spend(1)?;
        if let Some(&known) = self.derivatives.get(&(id, letter)) {
            return Ok(known);
        }
        self.budget.spend(4)?;
        let term = match self.get(id).clone() {
            Term::Event(pattern) if pattern.is_none_or(|own| self.letters.patterns(letter).contains(&own)) => {
                Term::Empty
            }
            Term::Empty | Term::Event(_) => return Ok(NOTHING),
            Term::Then(..) => Term::Junction(false, self.derive_sequence(id, letter)?),
            Term::Junction(all, parts) => {
                Term::Junction(all, parts.into_iter().map(|part| self.derive(part, letter)).collect::<Result<_, _>>()?)
            }
            Term::Complement(inner) => Term::Complement(self.derive(inner, letter)?),
            Term::Repeat(inner, least, most) => {
                let rest = self.add(Term::Repeat(inner, least.saturating_sub(1), most.map(|most| most - 1)))?;
                Term::Then(self.derive(inner, letter)?, rest)
            }
            Term::Prefixes(inner) => Term::Prefixes(self.derive(inner, letter)?),
        };
        let derivative = self.add(term)?;
        self.derivatives.insert((id, letter), derivative);
        Ok(derivative)
    }

    /// A loop, since a sequence is as deep as it is long.
    fn derive_sequence(&mut self, mut id: TermId, letter: Letter) -> Result<Vec<TermId>, Refused> {
        let mut ways = Vec::new();
        while let Term::Then(first, rest) = *self.get(id) {
            let started = self.derive(first, letter)?;
            ways.push(self.add(Term::Then(started, rest))?);
            if !self.all[first] {
                return Ok(ways);
            }
            id = rest;
        }
        ways.push(self.derive(id, letter)?);
        Ok(ways)
    }
}
