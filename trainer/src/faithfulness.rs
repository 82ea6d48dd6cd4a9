//! Measures faithfulness: how far a fact's score drops when its clue words are masked.

use ncdre_document::{Span, WeightedWord};
use ncdre_kernels::Kernels;
use ncdre_model::Result;
use ncdre_pipeline::{Pipeline, Reading};

use crate::scoring::nearest_words;

const MASKED_WORDS: usize = 5;
/// Each fact costs three more forward passes over its passage.
const FACTS_PER_DOCUMENT: usize = 2;

/// The drop in one fact's score from masking its top clue words, as many other words drawn at
/// random, and the words nearest to its entities. Words in mentions are never masked.
pub type ScoreDrops = [f64; 3];

/// Measures the drops for a few of the reported facts, sampled with the text's checksum as seed.
pub async fn measure<B: Kernels>(
    pipeline: &Pipeline<B>,
    reading: &mut Reading,
) -> Result<Vec<ScoreDrops>> {
    let document = reading.document().clone();
    let mut random = fastrand::Rng::with_seed(crc32fast::hash(document.text.as_bytes()).into());
    let mut all = Vec::new();
    for fact in random.choose_multiple(&document.facts, FACTS_PER_DOCUMENT) {
        let (pair, relation) = ([fact.head, fact.tail], Some(fact.relation.id.as_str()));
        let words = pipeline.explain(reading, pair, relation).await?.words;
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
        let mut drops = ScoreDrops::default();
        for (score_drop, masked) in drops.iter_mut().zip(choices) {
            let scores = pipeline.what_if(reading, pair, relation, &masked).await?.scores;
            let after = scores.iter().find(|it| it.relation == fact.relation).map(|it| it.score);
            *score_drop = f64::from(fact.score.unwrap_or(0.0) - after.unwrap_or(0.0));
        }
        all.push(drops);
    }
    Ok(all)
}
