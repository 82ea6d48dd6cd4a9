//! The heterogeneous mention-level graph (section 2.1, Figure 3).

use std::ops::Range;

use burn::prelude::*;
use ncdre_document::SubGraph;
use ncdre_kernels::{Kernels, MASKED, floats};

use super::input::{Input, Mention};
use crate::config::EDGE_KINDS;
use crate::encoder::BertOutput;
use crate::nn::Layout;

const EDGE_NAMES: [&str; EDGE_KINDS] = [
    "intra-entity",
    "inter-entity",
    "sentence-mention",
    "sentence-order",
    "sentence-document",
    "fully connected",
];
pub(super) const NODE_KINDS: usize = 3;

/// The mention nodes, then the sentence nodes, then the document node.
pub struct Graph {
    nodes: Vec<Node>,
}

enum Node {
    Mention(Mention),
    Sentence { index: usize, tokens: Range<usize> },
    Document,
}

impl Graph {
    pub fn new(input: &Input) -> Self {
        let mentions = input.mentions.iter().copied().map(Node::Mention);
        let sentences = (input.sentences.iter().cloned().enumerate())
            .map(|(index, tokens)| Node::Sentence { index, tokens });
        Self { nodes: mentions.chain(sentences).chain([Node::Document]).collect() }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// `E` for each of `graphs`, padded to `size` nodes: `[graphs, 6, size, size]`, 0 on an edge
    /// and [`MASKED`] elsewhere. Every mask has self-loops, since most nodes have no edge of a
    /// given kind, and a softmax needs at least one unmasked score.
    pub fn masks<'a, B: Backend>(
        graphs: impl ExactSizeIterator<Item = &'a Self>,
        size: usize,
        device: &B::Device,
    ) -> Tensor<B, 4> {
        let shape = [graphs.len(), EDGE_KINDS, size, size];
        let mut masks = vec![MASKED; shape.iter().product()];
        for (masks, graph) in masks.chunks_mut(EDGE_KINDS * size * size).zip(graphs) {
            for (mask, SubGraph { edges, .. }) in
                masks.chunks_mut(size * size).zip(graph.sub_graphs())
            {
                for [a, b] in edges.into_iter().chain((0..size).map(|node| [node; 2])) {
                    (mask[a * size + b], mask[b * size + a]) = (0.0, 0.0);
                }
            }
        }
        floats(masks, shape, device)
    }

    /// The edges of each kind. Each kind is the mask of one head of SM-MSA.
    pub fn sub_graphs(&self) -> Vec<SubGraph> {
        let mut graphs = EDGE_NAMES.map(|name| SubGraph { name, edges: Vec::new() });
        for (a, first) in self.nodes.iter().enumerate() {
            for (b, second) in self.nodes.iter().enumerate().skip(a + 1) {
                for (graph, joined) in graphs.iter_mut().zip(edges(first, second)) {
                    graph.edges.extend(joined.then_some([a, b]));
                }
            }
        }
        graphs.into()
    }

    /// `X` for each of `graphs`, in the rows of `layout`. A mention is its opening marker, a
    /// sentence the mean of its tokens, and the document `[CLS]`.
    pub(super) fn features<B: Kernels>(
        graphs: &[Self],
        layout: &Layout,
        encoded: &BertOutput<B>,
    ) -> Tensor<B, 2> {
        let tokens = layout.gather(|graph, node| {
            let tokens = match &graphs[graph].nodes[node] {
                Node::Mention(mention) => mention.marker..mention.marker + 1,
                Node::Sentence { tokens, .. } => tokens.clone(),
                Node::Document => 0..0,
            };
            tokens.map(move |token| encoded.layout.row(graph, token))
        });
        let documents = layout.gather(|graph, node| {
            matches!(graphs[graph].nodes[node], Node::Document).then_some(graph)
        });
        tokens.apply(encoded.tokens.clone()) + documents.apply(encoded.cls.clone())
    }

    pub(super) fn kind(&self, node: usize) -> usize {
        match self.nodes[node] {
            Node::Mention(_) => 0,
            Node::Sentence { .. } => 1,
            Node::Document => 2,
        }
    }
}

/// Whether two nodes are joined by each kind of edge, in the paper's order.
fn edges(a: &Node, b: &Node) -> [bool; EDGE_KINDS] {
    use Node::{Document, Mention, Sentence};
    let intra_entity = matches!((a, b), (Mention(a), Mention(b)) if a.entity == b.entity);
    let inter_entity = matches!(
        (a, b),
        (Mention(a), Mention(b)) if a.entity != b.entity && a.sentence == b.sentence
    );
    let sentence_mention = matches!(
        (a, b),
        (Mention(mention), Sentence { index, .. }) | (Sentence { index, .. }, Mention(mention))
            if mention.sentence == *index
    );
    let sentence_order = matches!(
        (a, b),
        (Sentence { index: a, .. }, Sentence { index: b, .. }) if a.abs_diff(*b) == 1
    );
    let sentence_document =
        matches!((a, b), (Sentence { .. }, Document) | (Document, Sentence { .. }));
    let fully_connected = true;
    [
        intra_entity,
        inter_entity,
        sentence_mention,
        sentence_order,
        sentence_document,
        fully_connected,
    ]
}
