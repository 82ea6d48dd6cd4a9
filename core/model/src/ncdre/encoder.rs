//! Eq. 1: `H = BERT(w_1 … w_l)`, with typed markers round each mention.

use burn::module::Param;
use burn::prelude::*;

use super::{Input, NORM_EPSILON, Token};
use crate::Kernels;
use crate::ModelConfig;
use crate::bert::{Bert, BertOutput, Embeddings, Symbol};
use crate::layers::{Dropout, Norm, Start};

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
    ) -> BertOutput<B> {
        let symbol = |token: &Token| match *token {
            Token::Piece(piece) => Symbol { piece: Some(piece), extra: None },
            Token::Open(kind) => Symbol { piece: None, extra: Some(2 * kind) },
            Token::Close(kind) => Symbol { piece: None, extra: Some(2 * kind + 1) },
        };
        let symbols: Vec<_> =
            inputs.iter().map(|it| it.tokens.iter().map(symbol).collect()).collect();
        let BertOutput { tokens, layout, cls } =
            self.bert.forward(&symbols, (embeddings, self.markers.val()), dropout);
        BertOutput { tokens: self.norm.forward(tokens), layout, cls: self.norm.forward(cls) }
    }
}
