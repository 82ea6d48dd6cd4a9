//! NC-DRE, in the order of the paper's Figure 2: encoder (eq. 1), graph, I-Decoder (eq. 2),
//! pooling (eq. 3), clue attention (eq. 4) and classifier (eq. 5).

mod classifier;
mod clue_attention;
mod decoder;
mod encoder;
mod graph;
mod input;
mod pooling;

use burn::prelude::*;

pub use classifier::{THRESHOLD_CLASS, best_score, score};
pub use decoder::Trace;
pub use graph::{EDGE_KINDS, Graph};
pub use input::{Input, Mention, Token};

use crate::Kernels;
use crate::ModelConfig;
use crate::bert::{BertOutput, Embeddings};
use crate::layers::{Dropout, Projection, in_batches, indices};
use classifier::Classifier;
use clue_attention::ClueAttention;
use decoder::Decoder;
use encoder::Encoder;

/// Of the norms that are not part of the pretrained encoder.
const NORM_EPSILON: f64 = 1e-5;

#[derive(Module, Debug)]
pub struct NcDre<B: Backend> {
    encoder: Encoder<B>,
    decoder: Decoder<B>,
    clue_attention: ClueAttention<B>,
    classifier: Classifier<B>,
}

/// One reading of a passage, from which any pair of its entities can be scored.
#[derive(Clone, Debug)]
pub struct Encoding<B: Backend> {
    /// `H`, and `[CLS]`.
    pub encoded: BertOutput<B>,
    /// `X'`: `[nodes, d]`, in the order of [`Graph`].
    pub nodes: Tensor<B, 2>,
    /// `h_e`: `[entities, d]`.
    pub entities: Tensor<B, 2>,
    /// How much each entity attends to each token: `[entities, tokens]`.
    affinities: Tensor<B, 2>,
    /// What each entity brings to the classifier as a head, and as a tail.
    terms: [Tensor<B, 2>; 2],
}

pub struct PairOutput<B: Backend> {
    /// `[pairs, 1 + relations]`; column [`THRESHOLD_CLASS`] is the pair's own threshold.
    pub logits: Tensor<B, 2>,
    /// `[pairs, tokens]`. Their softmax is `attention`.
    pub attention_scores: Tensor<B, 2>,
    /// `a_{s,o}`: `[pairs, tokens]`. This is the heatmap.
    pub attention: Tensor<B, 2>,
}

impl<B: Kernels> NcDre<B> {
    pub(crate) fn new(config: &ModelConfig, device: &B::Device) -> Self {
        Self {
            encoder: Encoder::new(config, device),
            decoder: Decoder::new(config, device),
            clue_attention: ClueAttention::new(config, device),
            classifier: Classifier::new(config, device),
        }
    }

    /// Those that may run in int8. The clue attention's is small, and the heatmap is sensitive to it.
    pub(crate) fn projections(&mut self) -> Vec<&mut Projection<B>> {
        let Self { encoder, decoder, classifier, .. } = self;
        [encoder.bert.projections(), decoder.projections(), classifier.projections()]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Eqs. 1 to 3. `input` has at least one mention.
    pub fn encode(
        &self,
        input: &Input,
        embeddings: &Embeddings<B>,
        dropout: &mut Dropout,
    ) -> Encoding<B> {
        self.encode_all(&[input], embeddings, dropout).remove(0)
    }

    /// [`Self::encode`] for several inputs, which a GPU takes as one padded batch.
    pub fn encode_all(
        &self,
        inputs: &[&Input],
        embeddings: &Embeddings<B>,
        dropout: &mut Dropout,
    ) -> Vec<Encoding<B>> {
        if inputs.is_empty() {
            return Vec::new();
        }
        let encoded = self.encoder.forward(inputs, embeddings, &mut dropout.for_encoder());
        let graphs: Vec<_> = inputs.iter().map(|input| Graph::new(input)).collect();
        let passages: Vec<_> = graphs.iter().zip(&encoded).collect();
        let nodes = in_batches::<B, _, _>(&passages, |it| self.decoder.forward(it, dropout, None));
        let pool = |((input, encoded), nodes): ((&&Input, BertOutput<B>), Tensor<B, 2>)| {
            let entities = pooling::log_sum_exp(nodes.clone(), &input.mentions_by_entity());
            let affinities =
                self.clue_attention.affinities(entities.clone(), encoded.tokens.clone());
            let terms =
                self.classifier.entity_terms(entities.clone(), nodes.clone().slice(s![-1..]));
            Encoding { encoded, nodes, entities, affinities, terms }
        };
        inputs.iter().zip(encoded).zip(nodes).map(pool).collect()
    }

    /// Runs the I-Decoder again, which is quick, to see its attention.
    pub fn trace(&self, graph: &Graph, encoding: &Encoding<B>) -> Trace<B> {
        let mut trace = Trace::default();
        self.decoder.forward(&[(graph, &encoding.encoded)], &mut Dropout::off(), Some(&mut trace));
        trace
    }

    /// Eqs. 4 and 5, for `[head, tail]` pairs of the encoded input's entities.
    pub fn classify(&self, encoding: &Encoding<B>, pairs: &[[usize; 2]]) -> PairOutput<B> {
        let device = encoding.nodes.device();
        let sides = [0, 1].map(|side| indices::<B>(pairs.iter().map(|pair| pair[side]), &device));
        let by_side = |rows: [&Tensor<B, 2>; 2]| {
            [0, 1].map(|at| rows[at].clone().select(0, sides[at].clone()))
        };

        let attention_scores = self.clue_attention.scores(by_side([&encoding.affinities; 2]));
        let attention = B::share_out(attention_scores.clone());
        let clues = B::multiply(attention.clone(), encoding.encoded.tokens.clone());
        let logits = self.classifier.forward(by_side(encoding.terms.each_ref()), clues);
        PairOutput { logits, attention_scores, attention }
    }
}
