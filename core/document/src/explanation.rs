use serde::Serialize;
use ts_rs::TS;

use crate::{Relation, Span};

/// All that a model has to say about one ordered pair of entities.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Explanation {
    pub head: usize,
    pub tail: usize,
    /// `None`, with all lists empty, if the two share no passage and are too far apart to score.
    pub passage: Option<Span>,
    /// Every relation that the model knows, the likeliest first.
    pub scores: Vec<RelationScore>,
    /// Why `scores` is empty, if it is.
    pub unscored: Option<Unscored>,
    /// Sentence indices, ascending.
    pub evidence: Vec<usize>,
    /// The heatmap: every word of the passage, in order. The weights sum to 1.
    pub words: Vec<WeightedWord>,
}

/// Why a model gives a pair no scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Unscored {
    #[error("Too far apart to score: no passage holds both.")]
    TooFarApart,
    #[error("Not scored: the model does not relate entities of these two types.")]
    TypesNotRelated,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RelationScore {
    pub relation: Relation,
    /// In 0..1, with 0.5 at the pair's own threshold.
    pub score: f32,
    /// Whether it comes from the relation's name alone, with no examples to go by.
    pub suggested: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightedWord {
    pub span: Span,
    pub weight: f32,
    /// Whether the word is part of any entity's mention.
    pub in_mention: bool,
}

impl WeightedWord {
    /// The `count` heaviest of `words` outside mentions, heaviest first. Punctuation is no clue.
    pub fn top_clues(words: &[Self], text: &str, count: usize) -> Vec<Self> {
        let is_clue =
            |word: &&Self| !word.in_mention && word.span.of(text).contains(char::is_alphanumeric);
        let mut clues: Vec<_> = words.iter().filter(is_clue).copied().collect();
        clues.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        clues.truncate(count);
        clues
    }
}
