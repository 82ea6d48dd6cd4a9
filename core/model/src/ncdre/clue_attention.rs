//! Eq. 4: the attention `a_{s,o}` of a pair of entities to the tokens.
//!
//! The paper prints `softmax(A_s ⊙ A_o)`, but products of probabilities are all near 0, so their
//! softmax is almost flat. Dividing the product by its sum keeps its peaks, and that equals one
//! softmax over the sum of the two entities' scores.

use burn::prelude::*;

use crate::Kernels;
use crate::layers::Projection;
use crate::{ClueForm, ModelConfig};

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

    /// The part that needs only one entity: `[entities, tokens]`.
    pub fn affinities(&self, entities: Tensor<B, 2>, tokens: Tensor<B, 2>) -> Tensor<B, 2> {
        let scale = (tokens.dims()[1] as f32).sqrt().recip();
        match &self.query {
            Some(query) => B::multiply(query.forward(entities) * scale, tokens.transpose()),
            None => B::share_out(B::multiply(entities, tokens.transpose())),
        }
    }

    /// From the heads' and the tails' affinities, the scores whose softmax is `a_{s,o}`.
    pub fn scores(&self, [heads, tails]: [Tensor<B, 2>; 2]) -> Tensor<B, 2> {
        match self.query {
            Some(_) => heads + tails,
            None => heads * tails,
        }
    }
}
