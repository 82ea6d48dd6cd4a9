//! BERT above its word embeddings, which the relation model and the tagger share.

use std::ops::Range;
use std::sync::Arc;

use burn::module::{Param, ParamId};
use burn::prelude::*;
use serde::{Deserialize, Serialize};

use crate::layers::{
    Attention, Batch, Dropout, FeedForward, Norm, Projection, Start, in_batches, indices, joined,
};
use crate::{Kernels, Rounded};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BertConfig {
    pub vocabulary: usize,
    pub width: usize,
    pub layers: usize,
    pub heads: usize,
    pub feed_forward_width: usize,
    pub positions: usize,
    pub norm_epsilon: f64,
    /// The ids of `[CLS]` and `[SEP]`.
    pub frame: [usize; 2],
}

/// The word-piece embeddings.
#[derive(Module, Debug)]
pub struct Embeddings<B: Backend> {
    /// `None` once `stored` has it.
    table: Option<Param<Tensor<B, 2>>>,
    /// A text uses few rows, so a stored table stays on the host, as it is.
    #[module(skip)]
    stored: Option<Arc<Rounded>>,
    #[module(skip)]
    frame: [usize; 2],
}

#[derive(Module, Debug)]
pub struct Bert<B: Backend> {
    /// `[positions, d]`, with the embedding of the first token type added in.
    positions: Param<Tensor<B, 2>>,
    norm: Norm<B>,
    layers: Vec<BertLayer<B>>,
}

#[derive(Module, Debug)]
struct BertLayer<B: Backend> {
    attention: Attention<B>,
    feed_forward: FeedForward<B>,
}

#[derive(Clone, Debug)]
pub struct BertOutput<B: Backend> {
    /// `[tokens, d]`, without `[CLS]` and `[SEP]`.
    pub tokens: Tensor<B, 2>,
    /// `[1, d]`: `[CLS]`, averaged over the windows.
    pub cls: Tensor<B, 2>,
}

/// A stretch of tokens that is encoded at once, and the part of it whose vectors are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub read: Range<usize>,
    pub kept: Range<usize>,
}

impl BertConfig {
    pub fn init_embeddings<B: Backend>(&self, device: &B::Device) -> Embeddings<B> {
        let table = Start::SmallNormal.init([self.vocabulary, self.width], device);
        Embeddings { table: Some(table), stored: None, frame: self.frame }
    }

    pub fn init<B: Kernels>(&self, device: &B::Device) -> Bert<B> {
        let Self { width, norm_epsilon, .. } = *self;
        let layer = |_| BertLayer {
            attention: Attention::new(width, self.heads, norm_epsilon, device),
            feed_forward: FeedForward::new(width, self.feed_forward_width, norm_epsilon, device),
        };
        Bert {
            positions: Start::SmallNormal.init([self.positions, width], device),
            norm: Norm::new(width, norm_epsilon, device),
            layers: (0..self.layers).map(layer).collect(),
        }
    }
}

impl<B: Kernels> Embeddings<B> {
    pub(crate) fn keep_rounded(
        &mut self,
        stored: &mut impl FnMut(ParamId, Shape) -> Option<Rounded>,
    ) {
        self.stored =
            self.table.as_ref().and_then(|it| stored(it.id, it.lazy_shape())).map(Arc::new);
        self.table.take_if(|_| self.stored.is_some());
    }

    /// `[pieces, d]`.
    pub fn forward(
        &self,
        pieces: impl ExactSizeIterator<Item = usize>,
        device: &B::Device,
    ) -> Tensor<B, 2> {
        match (&self.table, &self.stored) {
            (Some(table), _) => table.val().select(0, indices(pieces, device)),
            (None, stored) => {
                Tensor::from_data(stored.as_ref().expect("one has it").rows(pieces), device)
            }
        }
    }
}

impl<B: Kernels> Bert<B> {
    /// Encodes each of `embedded`: `[tokens, d]`, with any number of tokens but zero.
    pub fn forward(
        &self,
        embedded: &[Tensor<B, 2>],
        embeddings: &Embeddings<B>,
        dropout: &mut Dropout,
    ) -> Vec<BertOutput<B>> {
        let device = self.positions.device();
        let [cls, sep] =
            embeddings.frame.map(|piece| embeddings.forward([piece].into_iter(), &device));
        let windows: Vec<_> =
            embedded.iter().map(|tokens| self.windows(tokens.dims()[0])).collect();
        let mut framed = Vec::new();
        for (tokens, windows) in embedded.iter().zip(&windows) {
            framed.extend(windows.iter().map(|Window { read, .. }| {
                let body = tokens.clone().narrow(0, read.start, read.len());
                Tensor::cat(vec![cls.clone(), body, sep.clone()], 0)
            }));
        }
        let mut hidden = in_batches::<B, _, _>(&framed, |it| self.encode(it, dropout)).into_iter();
        let stitch = |windows: &Vec<Window>| {
            let (tokens, summaries) = (windows.iter().zip(hidden.by_ref()))
                .map(|(Window { read, kept }, hidden)| {
                    let kept = hidden.clone().narrow(0, 1 + kept.start - read.start, kept.len());
                    (kept, hidden.narrow(0, 0, 1))
                })
                .unzip();
            let cls = joined(summaries);
            BertOutput {
                tokens: joined(tokens),
                cls: if windows.len() > 1 { cls.mean_dim(0) } else { cls },
            }
        };
        windows.iter().map(stitch).collect()
    }

    /// Full windows that cover `tokens` and overlap by at least a quarter, the last one flush with
    /// the end. Each overlap is shared out at its middle, so every token has context on both sides.
    pub fn windows(&self, tokens: usize) -> Vec<Window> {
        let size = (self.positions.lazy_shape()[0] - 2).min(tokens);
        let stride = (size - size / 4).max(1);
        let last = tokens - size;
        let starts: Vec<_> = (0..last).step_by(stride).chain([last]).collect();
        let mut kept_until = 0;
        let window = |(index, &start): (usize, &usize)| {
            let kept_from = kept_until;
            kept_until = starts.get(index + 1).map_or(tokens, |next| (next + start + size) / 2);
            Window { read: start..start + size, kept: kept_from..kept_until }
        };
        starts.iter().enumerate().map(window).filter(|window| !window.kept.is_empty()).collect()
    }

    pub(crate) fn projections(&mut self) -> Vec<&mut Projection<B>> {
        let layers = self.layers.iter_mut();
        layers
            .flat_map(|it| [it.attention.projections(), it.feed_forward.projections()])
            .flatten()
            .collect()
    }

    fn encode(&self, windows: &[Tensor<B, 2>], dropout: &mut Dropout) -> Vec<Tensor<B, 2>> {
        let placed =
            |it: &Tensor<B, 2>| it.clone() + self.positions.val().narrow(0, 0, it.dims()[0]);
        let batch = Batch::new(windows.iter().map(placed));
        let (mask, embedded) = (batch.mask(), self.norm.forward(batch.rows.clone()));
        batch.split(self.layers.iter().fold(dropout.forward(embedded), |x, layer| {
            let attended = layer.attention.forward(x.clone(), x, mask.clone(), dropout);
            layer.feed_forward.forward(attended, dropout)
        }))
    }
}
