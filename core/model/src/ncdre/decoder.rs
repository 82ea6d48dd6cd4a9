//! Eq. 2: `X' = I-Decoder(X, E, H)`.

use burn::module::Param;
use burn::nn::Initializer;
use burn::prelude::*;

use super::NORM_EPSILON;
use super::graph::{EDGE_KINDS, Graph, NODE_KINDS};
use crate::Kernels;
use crate::ModelConfig;
use crate::bert::BertOutput;
use crate::layers::{Attention, Dropout, FeedForward, Projection, indices};

#[derive(Module, Debug)]
pub(super) struct Decoder<B: Backend> {
    /// Added to each node, so that the fully connected head can tell the kinds apart.
    node_kinds: Param<Tensor<B, 2>>,
    layers: Vec<DecoderLayer<B>>,
}

#[derive(Module, Debug)]
struct DecoderLayer<B: Backend> {
    /// Nodes attend to nodes, each head along one kind of edge (Figure 4).
    sm_msa: Attention<B>,
    /// Nodes attend to all tokens, and so gather clues from outside the mentions.
    c_msa: Attention<B>,
    feed_forward: FeedForward<B>,
}

impl<B: Kernels> Decoder<B> {
    pub fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let width = config.encoder.width;
        let layer = |_| DecoderLayer {
            sm_msa: Attention::new(width, EDGE_KINDS, NORM_EPSILON, device),
            c_msa: Attention::new(width, EDGE_KINDS, NORM_EPSILON, device),
            feed_forward: FeedForward::new(width, 2 * width, NORM_EPSILON, device),
        };
        Self {
            node_kinds: Initializer::Zeros.init([NODE_KINDS, width], device),
            layers: (0..config.decoder_layers).map(layer).collect(),
        }
    }

    pub(crate) fn projections(&mut self) -> Vec<&mut Projection<B>> {
        let layers = self.layers.iter_mut();
        layers
            .flat_map(|it| {
                [it.sm_msa.projections(), it.c_msa.projections(), it.feed_forward.projections()]
            })
            .flatten()
            .collect()
    }

    /// `[nodes, d]`.
    pub fn forward(
        &self,
        graph: &Graph,
        encoded: &BertOutput<B>,
        dropout: &mut Dropout,
    ) -> Tensor<B, 2> {
        let device = encoded.tokens.device();
        let masks = graph.masks(&device);
        let kinds = self.node_kinds.val().select(0, indices(graph.kinds(), &device));
        self.layers.iter().fold(graph.features(encoded) + kinds, |nodes, layer| {
            let nodes = layer.sm_msa.forward(nodes.clone(), nodes, Some(masks.clone()), dropout);
            let nodes = layer.c_msa.forward(nodes, encoded.tokens.clone(), None, dropout);
            layer.feed_forward.forward(nodes, dropout)
        })
    }
}
