//! How well a heatmap ranks the words that people marked as a fact's clues.

use ncdre_document::{Document, Fact, WeightedWord};

/// The average precision of two rankings of the words outside mentions: by the heatmap, and by the
/// nearest-words baseline.
pub struct ClueRanking {
    pub(super) heatmap: f64,
    pub(super) nearest: f64,
}

impl ClueRanking {
    /// Returns `None` if none of the fact's clues is among the `words` outside mentions.
    pub fn of(document: &Document, fact: &Fact, words: &[WeightedWord]) -> Option<Self> {
        let spans: Vec<_> = words.iter().map(|word| word.span).collect();
        let is_clue =
            |at: usize| fact.clues.iter().any(|clue| clue.span.overlapping(&spans).contains(&at));
        let mut order = nearest_words(document, fact, words);
        let average_precision = |order: &[usize]| {
            let ranks =
                (1..).zip(order).filter(|&(_, &at)| is_clue(at)).map(|(rank, _)| f64::from(rank));
            let precisions: Vec<_> =
                (1..).zip(ranks).map(|(hits, rank)| f64::from(hits) / rank).collect();
            (!precisions.is_empty())
                .then(|| precisions.iter().sum::<f64>() / precisions.len() as f64)
        };
        let nearest = average_precision(&order)?;
        order.sort_by(|&a, &b| words[b].weight.total_cmp(&words[a].weight).then(a.cmp(&b)));
        Some(Self { heatmap: average_precision(&order)?, nearest })
    }
}

/// A baseline ranking: the indices of the `words` outside mentions, sorted by their distance to the
/// head's nearest mention plus their distance to the tail's.
pub fn nearest_words(document: &Document, fact: &Fact, words: &[WeightedWord]) -> Vec<usize> {
    let spans: Vec<_> = words.iter().map(|word| word.span).collect();
    let distance = |at: usize, entity: usize| {
        let mentions =
            document.entities()[entity].mentions.iter().map(|span| span.overlapping(&spans));
        mentions.flatten().map(|word| word.abs_diff(at)).min().unwrap_or(0)
    };
    let mut order: Vec<_> = (0..words.len()).filter(|&at| !words[at].in_mention).collect();
    order.sort_by_cached_key(|&at| distance(at, fact.head) + distance(at, fact.tail));
    order
}
