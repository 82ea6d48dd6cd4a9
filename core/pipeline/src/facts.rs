//! Turns the scores of every pair into the facts that are reported.

use ncdre_document::{Clue, Document, Fact, Status, WeightedWord};
use ncdre_model::{Error, Result};
use std::cell::LazyCell;
use std::collections::BTreeMap;

use crate::odds::{Odds, RelationOdds};

/// With a threshold near 0, every relation of every pair is a fact, which would fill memory.
const MAX_FACTS: usize = 300_000;

/// Which facts are reported, and with how many clue words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// A fact is reported if its score is above this.
    pub threshold: f32,
    /// Which words each fact carries.
    pub clues: Clues,
    /// Whether a given entity of a type that the model lacks is skipped, rather than an error.
    pub skip_unknown_types: bool,
    /// Whether the model's own relations are reported beside those of a schema.
    pub all_relations: bool,
}

/// Which words each fact carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clues {
    /// This many words outside mentions, by descending attention weight.
    Top(usize),
    /// Every word of the passage, in order.
    All,
}

/// How far a relation's logit lies above its pair's threshold, before calibration.
pub struct Margin {
    pub head: usize,
    pub tail: usize,
    /// An index into the model's relations.
    pub relation: usize,
    pub margin: f32,
}

/// Each fact once, from the passage that scores it highest. The key is head, tail and relation.
#[derive(Default)]
pub(crate) struct Facts(BTreeMap<[usize; 3], Fact>);

impl Default for Options {
    fn default() -> Self {
        Self {
            threshold: 0.5,
            clues: Clues::Top(5),
            skip_unknown_types: false,
            all_relations: false,
        }
    }
}

impl Facts {
    pub fn add(&mut self, odds: &Odds, document: &Document, options: Options) -> Result<()> {
        let Odds { passage, scored, config, .. } = *odds;
        // This is a little below the threshold's log odds, so that rounding decides nothing.
        let floor = (options.threshold / (1.0 - options.threshold)).ln() - 0.1;
        for (pair, _) in scored.pairs() {
            let [head, tail] = pair.map(|entity| passage.entities[entity]);
            let attention = LazyCell::new(|| scored.attention(pair, config.clue_form));
            // Twins are ordered by name, so that every document reports the same one.
            let rank = |entity: usize| (&document.entities()[entity].name, entity);
            let is_twin = |it: &RelationOdds| it.has_twin && rank(head) > rank(tail);
            for found in odds.of(pair).filter(|it| it.log_odds > floor && !is_twin(it)) {
                let (key, score) = ([head, tail, found.index], found.score());
                let is_best = || self.0.get(&key).is_none_or(|known| known.score < Some(score));
                if score > options.threshold && is_best() {
                    let fact = Fact {
                        head,
                        tail,
                        relation: found.relation.clone(),
                        status: Status::Predicted,
                        suggested: found.is_suggestion,
                        score: Some(score),
                        passage: Some(passage.span),
                        evidence: passage.evidence(pair, &attention),
                        clues: options.clues.pick(passage.heatmap(&attention), &document.text),
                    };
                    self.0.insert(key, fact);
                }
            }
            if self.0.len() > MAX_FACTS {
                return Err(Error::TooManyFacts(MAX_FACTS));
            }
        }
        Ok(())
    }

    /// The facts by descending score.
    pub fn ranked(self) -> Vec<Fact> {
        let mut facts: Vec<_> = self.0.into_values().collect();
        facts.sort_by(|a, b| b.score.unwrap_or(0.0).total_cmp(&a.score.unwrap_or(0.0)));
        facts
    }
}

impl Clues {
    fn pick(self, heatmap: Vec<WeightedWord>, text: &str) -> Vec<Clue> {
        let words = match self {
            Self::Top(count) => WeightedWord::top_clues(&heatmap, text, count),
            Self::All => heatmap,
        };
        words.iter().map(|word| Clue { span: word.span, weight: word.weight }).collect()
    }
}
