//! Eq. 4: the attention `a_{s,o}` of a pair of entities to the tokens.
//!
//! The paper prints `softmax(A_s ⊙ A_o)`, but products of probabilities are all near 0, so their
//! softmax is almost flat. Dividing the product by its sum keeps its peaks, and that equals one
//! softmax over the sum of the two entities' scores.

use burn::prelude::*;
use ncdre_kernels::backend::Cpu;
use ncdre_kernels::{Kernels, SparseRows, floats};

use crate::config::{ClueForm, ModelConfig};
use crate::encoder::BertOutput;
use crate::nn::Projection;

#[derive(Module, Debug)]
pub(super) struct ClueAttention<B: Backend> {
    /// Projects an entity's vector to its query. It is `None` for `ClueForm::Printed`.
    query: Option<Projection<B>>,
}

impl<B: Kernels> ClueAttention<B> {
    pub fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let width = config.encoder.width;
        let normalised = config.clue_form == ClueForm::Normalised;
        Self { query: normalised.then(|| Projection::without_bias(width, width, device)) }
    }

    /// Each entity's attention to its passage's tokens, `[entities, tokens]`: logits in the
    /// normalised form, and probabilities in the printed one. Every passage has equally many rows
    /// of `entities`.
    pub fn affinities(&self, entities: Tensor<B, 2>, encoded: &BertOutput<B>) -> Tensor<B, 2> {
        let ([rows, width], passages) = (entities.dims(), encoded.layout.lengths.len());
        let dot_tokens = |x| B::batched_matmul([x, encoded.tokens.clone()], passages, true);
        match &self.query {
            Some(query) => dot_tokens(query.forward(entities) * (width as f32).sqrt().recip()),
            None => {
                let row_passages = (0..rows).map(|row| row / (rows / passages));
                B::softmax_rows(mask_padding(dot_tokens(entities), row_passages, encoded))
            }
        }
    }

    /// The scores whose softmax is `a_{s,o}`, from the heads' and the tails' affinities.
    pub fn scores(
        &self,
        sides: [Tensor<B, 2>; 2],
        row_passages: impl Iterator<Item = usize>,
        encoded: &BertOutput<B>,
    ) -> Tensor<B, 2> {
        mask_padding(combined(sides, self.query.is_some()), row_passages, encoded)
    }
}

/// Computes `a_{s,o}` on the host, from the head's affinities and the tail's.
pub fn attention_on_host(sides: [&[f32]; 2], form: ClueForm) -> Vec<f32> {
    let sides = sides.map(|row| floats(row.to_vec(), [1, row.len()], &Default::default()));
    let attention = Cpu::softmax_rows(combined(sides, form == ClueForm::Normalised));
    attention.into_data().into_vec().expect("the CPU's floats are f32")
}

fn combined<B: Backend>([heads, tails]: [Tensor<B, 2>; 2], normalised: bool) -> Tensor<B, 2> {
    if normalised { heads + tails } else { heads * tails }
}

/// Masks the scores of padding tokens. `row_passages` has the passage of each row of `scores`.
fn mask_padding<B: Kernels>(
    scores: Tensor<B, 2>,
    row_passages: impl Iterator<Item = usize>,
    encoded: &BertOutput<B>,
) -> Tensor<B, 2> {
    match encoded.layout.mask(&scores.device()) {
        Some(mask) => scores + SparseRows::gather(row_passages).apply(mask.flatten(0, 2)),
        None => scores,
    }
}
