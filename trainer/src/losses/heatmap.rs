//! The two losses that tie the heatmap to what people marked. Each is a KL from an even spread over
//! a pair's marks to the model's, averaged over the pairs of a passage that have any.

use std::collections::BTreeSet;

use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use ncdre_kernels::{Kernels, MASKED, SparseRows, floats};
use ncdre_pipeline::Passage;

use super::total::total;

/// A pair that has marks.
pub struct Target<'a> {
    passage: &'a Passage,
    row: usize,
    /// Sentences, or tokens.
    marks: &'a BTreeSet<usize>,
    /// Its share of the passage's average.
    weight: f32,
}

impl<'a> Target<'a> {
    /// From the marks of a passage's pairs, whose rows start at `first`.
    pub fn each(
        passage: &'a Passage,
        first: usize,
        marks: impl Iterator<Item = &'a BTreeSet<usize>>,
        least_pairs: usize,
    ) -> impl Iterator<Item = Self> {
        let marked: Vec<_> = (first..).zip(marks).filter(|(_, marks)| !marks.is_empty()).collect();
        let weight = 1.0 / marked.len().max(least_pairs) as f32;
        marked.into_iter().map(move |(row, marks)| Self { passage, row, marks, weight })
    }

    fn weight_of_a_mark(&self) -> f32 {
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
    let shares = (rows * floats(in_sentence, [cited.len(), tokens], &device)).sum_dim(1);
    let weights = cited.iter().map(|(target, _)| target.weight_of_a_mark()).collect();
    -((shares + 1e-12).log() * floats(weights, [cited.len(), 1], &device)).sum() - entropy(targets)
}

/// A pair's attention, renormalised over the tokens outside mentions, against its clue words.
pub fn clue_loss<B: Kernels>(scores: Tensor<B, 2>, targets: &[Target]) -> Tensor<B, 1> {
    let (shape, device) = ([targets.len(), scores.dims()[1]], scores.device());
    let [mut hidden, mut weights] = [(); 2].map(|()| vec![0.0; shape[0] * shape[1]]);
    for (row, target) in (0..).step_by(shape[1]).zip(targets) {
        for word in target.passage.words.iter().filter(|word| word.in_mention) {
            hidden[row..][word.tokens.clone()].fill(MASKED);
        }
        target.marks.iter().for_each(|token| weights[row + token] = target.weight_of_a_mark());
    }
    let rows = SparseRows::gather(targets.iter().map(|target| target.row)).apply(scores);
    let log_shares = log_softmax(rows + floats(hidden, shape, &device), 1);
    -total(log_shares * floats(weights, shape, &device)) - entropy(targets)
}

fn entropy(targets: &[Target]) -> f32 {
    targets.iter().map(|target| target.weight * (target.marks.len() as f32).ln()).sum()
}
