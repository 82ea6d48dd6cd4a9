//! Whether a fact really rests on its clue words: how far its score falls when they are masked.

use ncdre_document::{Span, WeightedWord};
use ncdre_kernels::Kernels;
use ncdre_model::Result;
use ncdre_pipeline::{Pipeline, Reading};

use crate::scoring::nearest_words;

const MASKED_WORDS: usize = 5;
/// Each takes three more readings of its passage.
const FACTS_A_DOCUMENT: usize = 2;

/// The fall of one fact's score without its top clue words, without as many other words drawn at
/// random, and without those nearest to its entities. None of them is in a mention.
pub type ScoreDrops = [f64; 3];

/// For a few of the reported facts, which the text's checksum draws.
pub async fn measure<B: Kernels>(
    extractor: &Pipeline<B>,
    reading: &mut Reading,
) -> Result<Vec<ScoreDrops>> {
    let document = reading.document().clone();
    let mut random = fastrand::Rng::with_seed(crc32fast::hash(document.text.as_bytes()).into());
    let mut all = Vec::new();
    for fact in random.choose_multiple(&document.facts, FACTS_A_DOCUMENT) {
        let (pair, relation) = ([fact.head, fact.tail], Some(fact.relation.id.as_str()));
        let words = extractor.explain(reading, pair, relation).await?.words;
        let ranked = WeightedWord::top_clues(&words, &document.text, usize::MAX);
        let ranked: Vec<Span> = ranked.iter().map(|word| word.span).collect();
        if ranked.len() < 2 * MASKED_WORDS {
            continue;
        }
        let (top, others) = ranked.split_at(MASKED_WORDS);
        let nearest = nearest_words(&document, fact, &words).into_iter().map(|at| words[at].span);
        let choices = [
            top.to_vec(),
            random.choose_multiple(others.iter().copied(), MASKED_WORDS),
            nearest.filter(|span| ranked.contains(span)).take(MASKED_WORDS).collect(),
        ];
        let mut falls = ScoreDrops::default();
        for (fall, hidden) in falls.iter_mut().zip(choices) {
            let scores = extractor.what_if(reading, pair, relation, &hidden).await?.scores;
            let after = scores.iter().find(|it| it.relation == fact.relation).map(|it| it.score);
            *fall = f64::from(fact.score.unwrap_or(0.0) - after.unwrap_or(0.0));
        }
        all.push(falls);
    }
    Ok(all)
}
