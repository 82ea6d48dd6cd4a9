//! NC-DRE, in the order of the paper's Figure 2: encoder (eq. 1), graph, I-Decoder (eq. 2),
//! pooling (eq. 3), clue attention (eq. 4) and classifier (eq. 5).

mod classifier;
mod clue_attention;
mod decoder;
mod encoder;
mod graph;
mod input;
mod pooling;
mod prototypes;

use burn::prelude::*;

pub use classifier::{CLASS_BIASES, THRESHOLD_CLASS, margins};
pub use clue_attention::attention_on_host;
pub use decoder::Trace;
pub use graph::Graph;
pub use input::{Input, Mention, Token};
pub use prototypes::PrototypeHead;

use ncdre_kernels::{Kernels, SparseRows};

use crate::config::ModelConfig;
use crate::encoder::{BertOutput, Embeddings};
use crate::nn::{Dropout, Layout, visit_projections};
use crate::relabel::{LabelMap, Reindexing};
use classifier::Classifier;
use clue_attention::ClueAttention;
use decoder::Decoder;
use encoder::Encoder;

#[derive(Module, Debug)]
pub struct NcDre<B: Backend> {
    encoder: Encoder<B>,
    decoder: Decoder<B>,
    clue_attention: ClueAttention<B>,
    classifier: Classifier<B>,
    /// A model without this head has only its own relations.
    pub prototypes: Option<PrototypeHead<B>>,
}

// The clue attention's projection stays f32: it is small, and the heatmap is sensitive to it.
visit_projections!(NcDre: encoder, decoder, classifier, prototypes);

/// A batch of encoded passages, from which any pair of a passage's entities can be scored. Within
/// each tensor, every passage is padded to the same number of rows.
#[derive(Clone, Debug)]
pub struct Encoding<B: Backend> {
    /// `H`, and `[CLS]`.
    pub encoded: BertOutput<B>,
    /// `X'`: `[nodes, d]`, in the order of [`Graph`].
    pub nodes: Tensor<B, 2>,
    /// `h_e`: `[entities, d]`.
    pub entities: Tensor<B, 2>,
    /// How much each entity attends to each token: `[entities, tokens]`.
    pub affinities: Tensor<B, 2>,
    /// Each entity's term of `z_s` as a head, and of `z_o` as a tail: `[entities, d]` each.
    terms: [Tensor<B, 2>; 2],
}

pub struct PairOutput<B: Backend> {
    /// `[pairs, 1 + relations]`; column [`THRESHOLD_CLASS`] is the pair's own threshold.
    pub logits: Tensor<B, 2>,
    /// The scores whose softmax is `attention`: `[pairs, padded tokens]`.
    pub attention_scores: Tensor<B, 2>,
    /// `a_{s,o}`: `[pairs, padded tokens]`. This is the heatmap.
    pub attention: Tensor<B, 2>,
    /// `z_s`, `z_o` and `c_{s,o}`: `[pairs, d]` each.
    pub features: [Tensor<B, 2>; 3],
}

/// How to reindex an NC-DRE parameter for new labels, or `None` if it does not depend on them.
pub(crate) fn reindexing(parameter: &str, labels: &LabelMap) -> Option<Reindexing> {
    match parameter {
        "encoder.markers" => Some(Reindexing::rows(labels.two_per_entity_type(0))),
        _ => parameter.starts_with("classifier.bilinear").then(|| classifier::reindexing(labels)),
    }
}

impl<B: Kernels> NcDre<B> {
    pub(crate) fn new(config: &ModelConfig, device: &B::Device) -> Self {
        Self {
            encoder: Encoder::new(config, device),
            decoder: Decoder::new(config, device),
            clue_attention: ClueAttention::new(config, device),
            classifier: Classifier::new(config, device),
            prototypes: (config.prototype_width > 0)
                .then(|| PrototypeHead::new(config.encoder.width, config.prototype_width, device)),
        }
    }

    /// Eqs. 1 to 3. Each input must have a mention. CPU inference takes one input at a time.
    pub fn encode(
        &self,
        inputs: &[&Input],
        embeddings: &Embeddings<B>,
        dropout: &mut Dropout,
    ) -> Encoding<B> {
        let encoded = self.encoder.forward(inputs, embeddings, &mut dropout.for_encoder());
        let graphs: Vec<_> = inputs.iter().map(|input| Graph::new(input)).collect();
        let (nodes, node_layout) = self.decoder.forward(&graphs, &encoded, dropout, None);

        let mentions: Vec<_> = inputs.iter().map(|input| input.mentions_by_entity()).collect();
        let entity_layout = Layout::tight(mentions.iter().map(Vec::len));
        let members = entity_layout.slots().map(|slot| match slot {
            Some((at, entity)) => {
                mentions[at][entity].iter().map(|&it| node_layout.row(at, it)).collect()
            }
            // A padding row pools an arbitrary node, since no list may be empty.
            None => vec![0],
        });
        let entities = pooling::log_sum_exp(nodes.clone(), &Vec::from_iter(members));
        let affinities = self.clue_attention.affinities(entities.clone(), &encoded);
        let documents =
            graphs.iter().enumerate().map(|(at, it)| node_layout.row(at, it.node_count() - 1));
        let documents = SparseRows::gather(documents).apply(nodes.clone());
        let entity_passages = entity_layout.gather(|passage, _| [passage]);
        let terms = self.classifier.entity_terms(entities.clone(), documents, &entity_passages);
        Encoding { encoded, nodes, entities, affinities, terms }
    }

    /// Reruns the I-Decoder on a single encoded passage, to record its attention weights.
    pub fn trace(&self, graph: &Graph, encoding: &Encoding<B>) -> Trace<B> {
        let (mut trace, graphs) = (Trace::default(), std::slice::from_ref(graph));
        self.decoder.forward(graphs, &encoding.encoded, &mut Dropout::off(), Some(&mut trace));
        trace
    }

    /// Eqs. 4 and 5, for some `[head, tail]` pairs of each passage. The output has a row for each.
    pub fn classify(&self, encoding: &Encoding<B>, pairs: &[&[[usize; 2]]]) -> PairOutput<B> {
        let (encoded, pair_layout) =
            (&encoding.encoded, Layout::tight(pairs.iter().map(|it| it.len())));
        let entities = encoding.entities.dims()[0] / pairs.len();
        let each_pair = || pair_layout.slots().flatten();
        let sides = [0, 1].map(|side| {
            SparseRows::gather(
                each_pair().map(|(passage, at)| passage * entities + pairs[passage][at][side]),
            )
        });
        let by_side = |rows: [&Tensor<B, 2>; 2]| [0, 1].map(|at| sides[at].apply(rows[at].clone()));

        let row_passages = each_pair().map(|(passage, _)| passage);
        let attention_scores =
            self.clue_attention.scores(by_side([&encoding.affinities; 2]), row_passages, encoded);
        let attention = B::softmax_rows(attention_scores.clone());
        let sides = [pair_layout.pad(attention.clone()), encoded.tokens.clone()];
        let clues = pair_layout.unpad(B::batched_matmul(sides, pairs.len(), false));
        let [z_s, z_o] = self.classifier.sides(by_side(encoding.terms.each_ref()), clues.clone());
        let logits = self.classifier.forward([z_s.clone(), z_o.clone()]);
        PairOutput { logits, attention_scores, attention, features: [z_s, z_o, clues] }
    }
}
