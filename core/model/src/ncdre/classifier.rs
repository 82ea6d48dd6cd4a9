//! Eq. 5, and the adaptive threshold that eq. 6 trains.
//!
//! A full `W_r` for each relation would be 57M weights at BERT-base width. As in ATLOP, `z_s` and
//! `z_o` are cut into blocks, and only matching blocks meet.

use burn::prelude::*;

use crate::layers::Projection;
use crate::{Kernels, ModelConfig, Sums};

/// The class `TH`. Relation `r` is class `r + 1`.
pub const THRESHOLD_CLASS: usize = 0;

/// The parts of `[h_e; c_{s,o}; h_doc]`.
const ENTITY: usize = 0;
const CLUE: usize = 1;
const DOCUMENT: usize = 2;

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
            head: Projection::new(3 * width, width, device).in_parts(3),
            tail: Projection::new(3 * width, width, device).in_parts(3),
            bilinear: Projection::new(width * block, 1 + config.relations.len(), device),
            block,
        }
    }

    pub fn projections(&mut self) -> Vec<&mut Projection<B>> {
        vec![&mut self.head, &mut self.tail, &mut self.bilinear]
    }

    /// What each entity brings to `z_s` as a head and to `z_o` as a tail, whatever the pair:
    /// `[entities, d]` each. `documents` has a row for each passage, which `owners` gives its entities.
    pub fn entity_terms(
        &self,
        entities: Tensor<B, 2>,
        documents: Tensor<B, 2>,
        owners: &Sums,
    ) -> [Tensor<B, 2>; 2] {
        [&self.head, &self.tail].map(|side| {
            side.forward_part(entities.clone(), ENTITY)
                + owners.of(side.forward_part(documents.clone(), DOCUMENT))
        })
    }

    /// From each pair's two entity terms and its clue vector, all `[pairs, d]`, the logits
    /// `[pairs, 1 + relations]`.
    pub fn forward(&self, [heads, tails]: [Tensor<B, 2>; 2], clues: Tensor<B, 2>) -> Tensor<B, 2> {
        let z_s = B::squash(self.head.forward_part(clues.clone(), CLUE) + heads);
        let z_o = B::squash(self.tail.forward_part(clues, CLUE) + tails);
        self.bilinear.forward_outer([z_s, z_o], self.block)
    }
}
