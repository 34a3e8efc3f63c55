//! What a formula still asks of the future: `and`s and `or`s of literals, each kept in one canonical form.
//!
//! These are binary decision diagrams of monotone functions. A literal and its negation are unrelated variables, so a
//! diagram is constant only if its formula's structure says so, which is what the readings with no anticipation need.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::Refused;
use crate::refusal::Budget;

/// Diagrams are no deeper than this, since they are walked recursively.
const MOST_DEPTH: u16 = 600;

/// Says that a part of a formula holds, or does not, at the next event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    pub part: usize,
    pub is_negated: bool,
    /// Whether it is false if there is no next event.
    pub is_strong: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Obligation(u32);

impl Obligation {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn of(truth: bool) -> Self {
        Self(truth.into())
    }
}

/// Holds if `without` does, or if the literal and `with` do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Choice {
    pub literal: Literal,
    pub without: Obligation,
    pub with: Obligation,
    depth: u16,
}

#[derive(Default)]
pub struct Obligations {
    choices: IndexSet<Choice, RandomState>,
    joined: HashMap<(bool, Obligation, Obligation), Obligation>,
    negated: HashMap<Obligation, Obligation>,
}

impl Obligations {
    /// `None` for a constant.
    pub fn choice(&self, obligation: Obligation) -> Option<Choice> {
        Some(self.choices[(obligation.0 as usize).checked_sub(2)?])
    }

    fn add(&mut self, literal: Literal, without: Obligation, with: Obligation) -> Result<Obligation, Refused> {
        let depth = 1 + [without, with].iter().filter_map(|&side| Some(self.choice(side)?.depth)).max().unwrap_or(0);
        match depth {
            _ if without == with => Ok(with),
            MOST_DEPTH.. => Err(Refused::States),
            _ => Ok(Obligation(2 + self.choices.insert_full(Choice { literal, without, with, depth }).0 as u32)),
        }
    }

    pub fn literal(&mut self, literal: Literal) -> Result<Obligation, Refused> {
        self.add(literal, Obligation::FALSE, Obligation::TRUE)
    }

    pub fn and(&mut self, left: Obligation, right: Obligation, budget: &mut Budget) -> Result<Obligation, Refused> {
        self.join(true, left, right, budget)
    }

    pub fn or(&mut self, left: Obligation, right: Obligation, budget: &mut Budget) -> Result<Obligation, Refused> {
        self.join(false, left, right, budget)
    }

    /// Both, or else either.
    pub fn join(
        &mut self,
        both: bool,
        left: Obligation,
        right: Obligation,
        budget: &mut Budget,
    ) -> Result<Obligation, Refused> {
        let (left, right) = (left.min(right), left.max(right));
        let (Some(one), Some(other), true) = (self.choice(left), self.choice(right), left != right) else {
            return Ok(if left == Obligation::of(both) { right } else { left });
        };
        budget.spend(1)?;
        if let Some(&known) = self.joined.get(&(both, left, right)) {
            return Ok(known);
        }
        let literal = one.literal.min(other.literal);
        let sides =
            |choice: Choice, whole| if choice.literal == literal { [choice.without, choice.with] } else { [whole; 2] };
        let ([left_without, left_with], [right_without, right_with]) = (sides(one, left), sides(other, right));
        let without = self.join(both, left_without, right_without, budget)?;
        let with = self.join(both, left_with, right_with, budget)?;
        let joined = self.add(literal, without, with)?;
        self.joined.insert((both, left, right), joined);
        Ok(joined)
    }

    pub fn not(&mut self, obligation: Obligation, budget: &mut Budget) -> Result<Obligation, Refused> {
        let Some(Choice { literal, without, with, .. }) = self.choice(obligation) else {
            return Ok(Obligation::of(obligation == Obligation::FALSE));
        };
        if let Some(&known) = self.negated.get(&obligation) {
            return Ok(known);
        }
        let opposite =
            self.literal(Literal { is_negated: !literal.is_negated, is_strong: !literal.is_strong, ..literal })?;
        let (without, with) = (self.not(without, budget)?, self.not(with, budget)?);
        let with = self.or(opposite, with, budget)?;
        let negated = self.and(without, with, budget)?;
        self.negated.insert(obligation, negated);
        Ok(negated)
    }

    /// Whether it holds if there is no next event.
    pub fn holds_at_end(&self, mut obligation: Obligation) -> bool {
        while let Some(choice) = self.choice(obligation) {
            obligation = if choice.literal.is_strong { choice.without } else { choice.with };
        }
        obligation == Obligation::TRUE
    }

    /// The ways to meet it, each as a conjunction of literals and as that of the strong ones among them.
    pub fn ways(&mut self, obligation: Obligation, budget: &mut Budget) -> Result<Vec<[Obligation; 2]>, Refused> {
        let Some(Choice { literal, without, with, .. }) = self.choice(obligation) else {
            return Ok(Vec::from_iter((obligation == Obligation::TRUE).then_some([obligation; 2])));
        };
        let mut ways = self.ways(without, budget)?;
        for [all, strong] in self.ways(with, budget)? {
            budget.spend(1)?;
            // What is enough without the literal need not be tried with it.
            if !ways.iter().any(|way| way[0] == all) {
                let strong = if literal.is_strong { self.add(literal, Obligation::FALSE, strong)? } else { strong };
                ways.push([self.add(literal, Obligation::FALSE, all)?, strong]);
            }
        }
        Ok(ways)
    }
}
