//! The two losses that supervise clue attention. Each is the KL divergence from a uniform
//! distribution over a pair's marks (its evidence sentences or clue tokens) to the model's
//! attention, averaged over the passage's pairs that have marks.

use std::collections::BTreeSet;

use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use ncdre_kernels::{Kernels, MASKED, SparseRows, floats};
use ncdre_pipeline::Passage;

use super::total::total;

/// An entity pair that has marks.
pub struct Target<'a> {
    passage: &'a Passage,
    row: usize,
    /// The indices of the pair's evidence sentences, or of its clue tokens.
    marks: &'a BTreeSet<usize>,
    /// The pair's weight in the passage's average.
    weight: f32,
}

impl<'a> Target<'a> {
    /// A target for each of a passage's pairs that has marks. The pairs' rows start at `first_row`.
    pub fn for_passage(
        passage: &'a Passage,
        first_row: usize,
        marks: impl Iterator<Item = &'a BTreeSet<usize>>,
        min_pairs: usize,
    ) -> impl Iterator<Item = Self> {
        let marked: Vec<_> =
            (first_row..).zip(marks).filter(|(_, marks)| !marks.is_empty()).collect();
        let weight = 1.0 / marked.len().max(min_pairs) as f32;
        marked.into_iter().map(move |(row, marks)| Self { passage, row, marks, weight })
    }

    fn weight_per_mark(&self) -> f32 {
        self.weight / self.marks.len() as f32
    }
}

/// DREEAM's loss: a pair's attention, summed by sentence, against its evidence.
pub fn evidence_loss<B: Kernels>(attention: Tensor<B, 2>, targets: &[Target]) -> Tensor<B, 1> {
    let ([_, tokens], device) = (attention.dims(), attention.device());
    let cited: Vec<_> =
        targets.iter().flat_map(|it| it.marks.iter().map(move |&at| (it, at))).collect();
    let mut in_sentence = vec![0.0; cited.len() * tokens];
    for (row, (target, sentence)) in in_sentence.chunks_mut(tokens).zip(&cited) {
        row[target.passage.input.sentences[*sentence].clone()].fill(1.0);
    }
    let rows = SparseRows::gather(cited.iter().map(|(target, _)| target.row)).apply(attention);
    let sentence_attention =
        (rows * floats(in_sentence, [cited.len(), tokens], &device)).sum_dim(1);
    let weights = cited.iter().map(|(target, _)| target.weight_per_mark()).collect();
    -((sentence_attention + 1e-12).log() * floats(weights, [cited.len(), 1], &device)).sum()
        - entropy(targets)
}

/// A pair's attention, renormalised over the tokens outside mentions, against its clue words.
pub fn clue_loss<B: Kernels>(scores: Tensor<B, 2>, targets: &[Target]) -> Tensor<B, 1> {
    let (shape, device) = ([targets.len(), scores.dims()[1]], scores.device());
    let [mut mask, mut weights] = [(); 2].map(|()| vec![0.0; shape[0] * shape[1]]);
    for (row, target) in (0..).step_by(shape[1]).zip(targets) {
        for word in target.passage.words.iter().filter(|word| word.in_mention) {
            mask[row..][word.tokens.clone()].fill(MASKED);
        }
        target.marks.iter().for_each(|token| weights[row + token] = target.weight_per_mark());
    }
    let rows = SparseRows::gather(targets.iter().map(|target| target.row)).apply(scores);
    let log_probs = log_softmax(rows + floats(mask, shape, &device), 1);
    -total(log_probs * floats(weights, shape, &device)) - entropy(targets)
}

/// The weighted entropy of the uniform targets. Cross-entropy minus this is the KL divergence.
fn entropy(targets: &[Target]) -> f32 {
    targets.iter().map(|target| target.weight * (target.marks.len() as f32).ln()).sum()
}
