//! Eq. 4: the attention `a_{s,o}` of a pair of entities to the tokens.
//!
//! The paper prints `softmax(A_s ⊙ A_o)`, but products of probabilities are all near 0, so their
//! softmax is almost flat. Dividing the product by its sum keeps its peaks, and that equals one
//! softmax over the sum of the two entities' scores.

use burn::prelude::*;

use crate::bert::BertOutput;
use crate::layers::Projection;
use crate::{ClueForm, Kernels, ModelConfig, Sums};

#[derive(Module, Debug)]
pub(super) struct ClueAttention<B: Backend> {
    /// `None` in the printed form.
    query: Option<Projection<B>>,
}

impl<B: Kernels> ClueAttention<B> {
    pub fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let width = config.encoder.width;
        let normalised = config.clue_form == ClueForm::Normalised;
        Self { query: normalised.then(|| Projection::without_bias(width, width, device)) }
    }

    /// The part that needs only one entity: `[entities, tokens]`, with as many entities for each passage.
    pub fn affinities(&self, entities: Tensor<B, 2>, encoded: &BertOutput<B>) -> Tensor<B, 2> {
        let ([rows, width], passages) = (entities.dims(), encoded.layout.lengths.len());
        let against_tokens = |x| B::multiply([x, encoded.tokens.clone()], passages, true);
        match &self.query {
            Some(query) => against_tokens(query.forward(entities) * (width as f32).sqrt().recip()),
            None => {
                let owners = (0..rows).map(|row| row / (rows / passages));
                B::share_out(without_padding(against_tokens(entities), owners, encoded))
            }
        }
    }

    /// From the heads' and the tails' affinities, the scores whose softmax is `a_{s,o}`.
    pub fn scores(
        &self,
        [heads, tails]: [Tensor<B, 2>; 2],
        owners: impl Iterator<Item = usize>,
        encoded: &BertOutput<B>,
    ) -> Tensor<B, 2> {
        let scores = if self.query.is_some() { heads + tails } else { heads * tails };
        without_padding(scores, owners, encoded)
    }
}

/// `owners` has the passage of each row of `scores`.
fn without_padding<B: Kernels>(
    scores: Tensor<B, 2>,
    owners: impl Iterator<Item = usize>,
    encoded: &BertOutput<B>,
) -> Tensor<B, 2> {
    match encoded.layout.mask(&scores.device()) {
        Some(mask) => scores + Sums::copies(owners).of(mask.flatten(0, 2)),
        None => scores,
    }
}
