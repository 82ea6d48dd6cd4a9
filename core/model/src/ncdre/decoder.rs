//! Eq. 2: `X' = I-Decoder(X, E, H)`.

use burn::module::Param;
use burn::prelude::*;
use ncdre_kernels::Kernels;

use super::graph::{Graph, NODE_KINDS};
use crate::config::{EDGE_KINDS, ModelConfig, NORM_EPSILON};
use crate::encoder::BertOutput;
use crate::nn::{Attention, Dropout, FeedForward, Init, Layout, visit_projections};

#[derive(Module, Debug)]
pub(super) struct Decoder<B: Backend> {
    /// An embedding for each kind of node, so that the fully connected head can tell them apart.
    node_kinds: Param<Tensor<B, 2>>,
    layers: Vec<DecoderLayer<B>>,
    structured_masks: bool,
}

#[derive(Module, Debug)]
struct DecoderLayer<B: Backend> {
    /// Nodes attend to nodes, each head along one kind of edge (Figure 4).
    sm_msa: Attention<B>,
    /// Nodes attend to all tokens, and so gather clues from outside the mentions.
    c_msa: Option<Attention<B>>,
    feed_forward: FeedForward<B>,
}

visit_projections!(Decoder: layers);
visit_projections!(DecoderLayer: sm_msa, c_msa, feed_forward);

/// The attention weights of one passage's nodes, with a tensor for each layer.
#[derive(Default)]
pub struct Trace<B: Backend> {
    /// `[heads × nodes, nodes]`.
    pub sm_msa: Vec<Tensor<B, 2>>,
    /// `[heads × nodes, tokens]`.
    pub c_msa: Vec<Tensor<B, 2>>,
}

impl<B: Kernels> Decoder<B> {
    pub fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let width = config.encoder.width;
        let attention = || Attention::new(width, EDGE_KINDS, NORM_EPSILON, device);
        let layer = |_| DecoderLayer {
            sm_msa: attention(),
            c_msa: config.ablations.c_msa.then(attention),
            feed_forward: FeedForward::new(width, 2 * width, NORM_EPSILON, device),
        };
        Self {
            node_kinds: Init::Zeros.init([NODE_KINDS, width], device),
            layers: (0..config.decoder_layers).map(layer).collect(),
            structured_masks: config.ablations.structured_masks,
        }
    }

    /// Returns `X'`, `[graphs × padded nodes, d]`, and its layout. A `trace` needs a single graph.
    pub fn forward(
        &self,
        graphs: &[Graph],
        encoded: &BertOutput<B>,
        dropout: &mut Dropout,
        mut trace: Option<&mut Trace<B>>,
    ) -> (Tensor<B, 2>, Layout) {
        let (device, tokens) = (encoded.tokens.device(), &encoded.tokens);
        let layout = Layout::new::<B>(graphs.iter().map(Graph::node_count));
        let kinds = layout.gather(|graph, node| [graphs[graph].kind(node)]);
        let edges = if self.structured_masks {
            Some(Graph::masks(graphs.iter(), layout.padded, &device))
        } else {
            layout.mask(&device)
        };
        let padding = encoded.layout.mask(&device);
        let traced = [layout.lengths[0], encoded.layout.lengths[0]];

        let mut nodes =
            Graph::features(graphs, &layout, encoded) + kinds.apply(self.node_kinds.val());
        for DecoderLayer { sm_msa, c_msa, feed_forward } in &self.layers {
            if let Some(trace) = &mut trace {
                trace.sm_msa.push(sm_msa.weights([&nodes, &nodes], edges.clone(), [traced[0]; 2]));
            }
            nodes = sm_msa.forward(nodes, None, edges.clone(), dropout);
            if let Some(c_msa) = c_msa {
                if let Some(trace) = &mut trace {
                    trace.c_msa.push(c_msa.weights([&nodes, tokens], padding.clone(), traced));
                }
                nodes = c_msa.forward(nodes, Some(tokens.clone()), padding.clone(), dropout);
            }
            nodes = feed_forward.forward(nodes, dropout);
        }
        (nodes, layout)
    }
}
