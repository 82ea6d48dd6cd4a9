//! Eq. 5, and the adaptive threshold that eq. 6 trains.
//!
//! A full `W_r` for each relation would be 57M weights at BERT-base width. So this is ATLOP's
//! grouped bilinear: `z_s` and `z_o` are cut into blocks, and only matching blocks interact.

use burn::prelude::*;
use ncdre_kernels::{Kernels, SparseRows};

use crate::config::ModelConfig;
use crate::nn::{Projection, visit_projections};
use crate::relabel::{LabelMap, Reindexing};

/// The adaptive threshold's class, `TH`. Relation `r` is class `r + 1`.
pub const THRESHOLD_CLASS: usize = 0;

/// The name of the parameter that holds each class's bias.
pub const CLASS_BIASES: &str = "ncdre.classifier.bilinear.bias";

/// Each relation's logit minus the threshold's, from one pair's logits. A fact holds above 0.
pub fn margins(logits: &[f32]) -> impl Iterator<Item = f32> {
    logits[1..].iter().map(|logit| logit - logits[THRESHOLD_CLASS])
}

/// How to reindex the bilinear layer, which has a row for each class, for new labels.
pub(super) fn reindexing(labels: &LabelMap) -> Reindexing {
    // The threshold was trained against the old relations, so it is kept only if one of them is.
    let threshold = labels.relations.iter().any(Option::is_some).then_some(THRESHOLD_CLASS);
    let relations = labels.relations.iter().map(|relation| relation.map(|index| index + 1));
    Reindexing::rows(std::iter::once(threshold).chain(relations))
}

/// The indices of the three parts of the classifier's input, `[h_e; c_{s,o}; h_doc]`.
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

visit_projections!(Classifier: head, tail, bilinear);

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

    /// The terms of `z_s` and `z_o` that do not depend on the pair, `[entities, d]` each.
    /// `documents` has a row for each passage, and `entity_passages` selects each entity's row of
    /// it.
    pub fn entity_terms(
        &self,
        entities: Tensor<B, 2>,
        documents: Tensor<B, 2>,
        entity_passages: &SparseRows,
    ) -> [Tensor<B, 2>; 2] {
        [&self.head, &self.tail].map(|side| {
            side.forward_part(entities.clone(), ENTITY)
                + entity_passages.apply(side.forward_part(documents.clone(), DOCUMENT))
        })
    }

    /// `z_s` and `z_o`, from each pair's two entity terms and its clue vector `c_{s,o}`. All are
    /// `[pairs, d]`.
    pub fn sides(&self, terms: [Tensor<B, 2>; 2], clues: Tensor<B, 2>) -> [Tensor<B, 2>; 2] {
        let [heads, tails] = terms;
        [(&self.head, heads), (&self.tail, tails)]
            .map(|(side, terms)| B::tanh(side.forward_part(clues.clone(), CLUE) + terms))
    }

    /// The logits `[pairs, 1 + relations]`, from `z_s` and `z_o`.
    pub fn forward(&self, sides: [Tensor<B, 2>; 2]) -> Tensor<B, 2> {
        self.bilinear.forward_outer(sides, self.block)
    }
}
