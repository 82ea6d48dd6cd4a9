//! Eq. 1: `H = BERT(w_1 … w_l)`, with typed markers round each mention.

use burn::module::Param;
use burn::prelude::*;

use super::{Input, NORM_EPSILON, Token};
use crate::Kernels;
use crate::ModelConfig;
use crate::bert::{Bert, BertOutput, Embeddings};
use crate::layers::{Dropout, Norm, Start, indices};

#[derive(Module, Debug)]
pub(super) struct Encoder<B: Backend> {
    /// Row `2t` opens a mention of type `t`, and row `2t + 1` closes it. They have a table of their
    /// own so that they train while the word embeddings stay frozen.
    markers: Param<Tensor<B, 2>>,
    pub bert: Bert<B>,
    norm: Norm<B>,
}

impl<B: Kernels> Encoder<B> {
    pub fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let width = config.encoder.width;
        Self {
            markers: Start::SmallNormal.init([2 * config.entity_types.len(), width], device),
            bert: config.encoder.init(device),
            norm: Norm::new(width, NORM_EPSILON, device),
        }
    }

    pub fn forward(
        &self,
        inputs: &[&Input],
        embeddings: &Embeddings<B>,
        dropout: &mut Dropout,
    ) -> Vec<BertOutput<B>> {
        let embedded: Vec<_> = inputs.iter().map(|it| self.embed(&it.tokens, embeddings)).collect();
        let normalise = |BertOutput { tokens, cls }| BertOutput {
            tokens: self.norm.forward(tokens),
            cls: self.norm.forward(cls),
        };
        self.bert.forward(&embedded, embeddings, dropout).into_iter().map(normalise).collect()
    }

    fn embed(&self, tokens: &[Token], embeddings: &Embeddings<B>) -> Tensor<B, 2> {
        let markers = self.markers.val();
        let [marker_rows, _] = markers.dims();
        // Look tokens up in one table: the markers, then a row for each token's piece.
        let (rows, pieces): (Vec<_>, Vec<_>) = (tokens.iter().enumerate())
            .map(|(position, token)| match *token {
                Token::Piece(piece) => (marker_rows + position, piece),
                Token::Open(kind) => (2 * kind, 0),
                Token::Close(kind) => (2 * kind + 1, 0),
            })
            .unzip();
        let rows = indices(rows, &markers.device());
        let pieces = embeddings.forward(pieces.into_iter(), &markers.device());
        Tensor::cat(vec![markers, pieces], 0).select(0, rows)
    }
}
