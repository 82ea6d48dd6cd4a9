//! Eq. 5, and the adaptive threshold that eq. 6 trains.
//!
//! A full `W_r` for each relation would be 57M weights at BERT-base width. As in ATLOP, `z_s` and
//! `z_o` are cut into blocks, and only matching blocks meet.

use burn::prelude::*;

use crate::Kernels;
use crate::ModelConfig;
use crate::layers::Projection;

/// The class `TH`. Relation `r` is class `r + 1`.
pub const THRESHOLD_CLASS: usize = 0;

/// A relation's score from one pair's logits: in 0..1, with 0.5 at the pair's own threshold.
pub fn score(logits: &[f32], relation: usize) -> f32 {
    1.0 / (1.0 + (logits[THRESHOLD_CLASS] - logits[relation + 1]).exp())
}

#[derive(Module, Debug)]
pub(super) struct Classifier<B: Backend> {
    head: Projection<B>,
    tail: Projection<B>,
    bilinear: Projection<B>,
    block: usize,
}

impl<B: Kernels> Classifier<B> {
    pub fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let (width, block) = (config.encoder.width, config.bilinear_block);
        Self {
            head: Projection::new(3 * width, width, device),
            tail: Projection::new(3 * width, width, device),
            bilinear: Projection::new(width * block, 1 + config.relations.len(), device),
            block,
        }
    }

    /// `heads`, `tails` and `clues` are `[pairs, d]`, `document` is `[1, d]`, and the logits are
    /// `[pairs, 1 + relations]`.
    pub fn forward(
        &self,
        [heads, tails]: [Tensor<B, 2>; 2],
        clues: Tensor<B, 2>,
        document: Tensor<B, 2>,
    ) -> Tensor<B, 2> {
        let [pairs, width] = clues.dims();
        let document = document.expand([pairs, width]);
        let z = |projection: &Projection<B>, entities| {
            let joined = Tensor::cat(vec![entities, clues.clone(), document.clone()], 1);
            projection.forward(joined).tanh()
        };
        let blocks = [pairs * width / self.block, self.block];
        let (z_s, z_o) =
            (z(&self.head, heads).reshape(blocks), z(&self.tail, tails).reshape(blocks));
        self.bilinear.forward(B::outer(z_s, z_o).reshape([pairs, width * self.block]))
    }
}
