//! Eq. 1: `H = BERT(w_1 … w_l)`, with typed markers round each mention.

use burn::module::Param;
use burn::prelude::*;
use ncdre_kernels::Kernels;

use super::input::{Input, Token};
use crate::config::{ModelConfig, NORM_EPSILON};
use crate::encoder::{Bert, BertOutput, Embeddings, Symbol};
use crate::nn::{Dropout, Init, Norm, visit_projections};

#[derive(Module, Debug)]
pub(super) struct Encoder<B: Backend> {
    /// Row `2t` opens a mention of type `t`, and row `2t + 1` closes it. They have a table of their
    /// own so that they train while the word embeddings stay frozen.
    markers: Param<Tensor<B, 2>>,
    bert: Bert<B>,
    norm: Norm<B>,
}

visit_projections!(Encoder: bert);

impl<B: Kernels> Encoder<B> {
    pub fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let width = config.encoder.width;
        Self {
            markers: Init::SmallNormal.init([2 * config.entity_types.len(), width], device),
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
