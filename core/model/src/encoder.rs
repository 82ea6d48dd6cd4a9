//! BERT, and its word-piece embeddings. The relation model and the tagger each have their own BERT
//! layers, and share the embeddings.

use std::ops::Range;
use std::sync::Arc;

use burn::module::{Param, ParamId};
use burn::prelude::*;
use ncdre_kernels::{Kernels, QuantisedMatrix, SparseRows, floats};
use serde::{Deserialize, Serialize};

use crate::nn::{
    Attention, Dropout, FeedForward, Init, Layout, Norm, concatenate, visit_projections,
};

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
    /// The f32 table, `[vocabulary, d]`. It is `None` when `stored` holds the table instead.
    table: Option<Param<Tensor<B, 2>>>,
    /// The int8 table from a model file. A text uses few rows, so it stays quantised on the host.
    #[module(skip)]
    stored: Option<Arc<QuantisedMatrix>>,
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

visit_projections!(Bert: layers);
visit_projections!(BertLayer: attention, feed_forward);

/// The input at one position. Its embedding is the sum of a word piece's and of a row of the
/// caller's `extras` table, which holds casings for the tagger and entity markers for NC-DRE.
#[derive(Clone, Copy, Default)]
pub struct Symbol {
    pub piece: Option<usize>,
    pub extra: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct BertOutput<B: Backend> {
    /// `[sequences × padded length, d]`, without `[CLS]` and `[SEP]`.
    pub tokens: Tensor<B, 2>,
    pub layout: Layout,
    /// `[sequences, d]`: `[CLS]`, averaged over the windows.
    pub cls: Tensor<B, 2>,
}

/// A sliding window: the tokens that are encoded together, and those whose outputs are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub read: Range<usize>,
    pub kept: Range<usize>,
}

impl BertConfig {
    pub fn init_embeddings<B: Backend>(&self, device: &B::Device) -> Embeddings<B> {
        let table = Init::SmallNormal.init([self.vocabulary, self.width], device);
        Embeddings { table: Some(table), stored: None, frame: self.frame }
    }

    pub fn init<B: Kernels>(&self, device: &B::Device) -> Bert<B> {
        let Self { width, norm_epsilon, .. } = *self;
        let layer = |_| BertLayer {
            attention: Attention::new(width, self.heads, norm_epsilon, device),
            feed_forward: FeedForward::new(width, self.feed_forward_width, norm_epsilon, device),
        };
        Bert {
            positions: Init::SmallNormal.init([self.positions, width], device),
            norm: Norm::new(width, norm_epsilon, device),
            layers: (0..self.layers).map(layer).collect(),
        }
    }
}

impl<B: Kernels> Embeddings<B> {
    /// Replaces the f32 table with the int8 one, if `stored` has a matrix for its id and shape.
    pub(crate) fn keep_quantised(
        &mut self,
        stored: &mut impl FnMut(ParamId, Shape) -> Option<QuantisedMatrix>,
    ) {
        self.stored =
            self.table.as_ref().and_then(|it| stored(it.id, it.lazy_shape())).map(Arc::new);
        self.table.take_if(|_| self.stored.is_some());
    }

    /// The embedding of each piece on the host, scaled to length 1.
    pub fn on_host(&self, pieces: &[usize]) -> Vec<Vec<f32>> {
        let rows = pieces.iter().copied().map(Some);
        let values = match (&self.table, &self.stored) {
            _ if pieces.is_empty() => return Vec::new(),
            (_, Some(stored)) => stored.rows(rows),
            (table, None) => {
                let device = table.as_ref().expect("one has it").device();
                self.forward(rows, &device).into_data().iter().collect()
            }
        };
        let unit = |row: &[f32]| {
            let length = row.iter().map(|it| it * it).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            row.iter().map(|value| value / length).collect()
        };
        values.chunks(values.len() / pieces.len()).map(unit).collect()
    }

    /// Looks up the embeddings, `[pieces, d]`. A `None` gives a row of zeros.
    pub(crate) fn forward(
        &self,
        pieces: impl ExactSizeIterator<Item = Option<usize>>,
        device: &B::Device,
    ) -> Tensor<B, 2> {
        let count = pieces.len();
        match (&self.table, &self.stored) {
            (Some(table), _) => SparseRows::means(pieces).apply(table.val()),
            (None, stored) => {
                let stored = stored.as_ref().expect("one has it");
                floats(stored.rows(pieces), [count, stored.shape()[1]], device)
            }
        }
    }
}

impl<B: Kernels> Bert<B> {
    /// Encodes non-empty sequences of any length. `Symbol::extra` is a row of `extras`.
    pub fn forward(
        &self,
        sequences: &[Vec<Symbol>],
        (embeddings, extras): (&Embeddings<B>, Tensor<B, 2>),
        dropout: &mut Dropout,
    ) -> BertOutput<B> {
        let [cls, sep] = embeddings.frame.map(|it| [Symbol { piece: Some(it), extra: None }]);
        let windows: Vec<_> = sequences.iter().map(|it| self.windows(it.len())).collect();
        let framed = sequences.iter().zip(&windows).flat_map(|(symbols, windows)| {
            windows.iter().map(|it| [&cls[..], &symbols[it.read.clone()], &sep].concat())
        });
        let framed: Vec<_> = framed.collect();
        let mut encode = |windows: &[_]| self.encode(windows, (embeddings, &extras), dropout);
        let hidden = if B::PREFERS_BATCHES || sequences.len() > 1 {
            encode(&framed)
        } else {
            // One sequence's windows are equally long, so these rows have the layout of a batch.
            concatenate(framed.chunks(1).map(encode).collect())
        };

        let mut starts = (0..).step_by(hidden.dims()[0] / framed.len());
        let (mut cls_rows, mut rows) = (Vec::new(), Vec::new());
        for windows in &windows {
            let starts = Vec::from_iter(starts.by_ref().take(windows.len()));
            let kept = windows.iter().zip(&starts).flat_map(|(Window { read, kept }, start)| {
                kept.clone().map(move |token| start + 1 + token - read.start)
            });
            rows.push(Vec::from_iter(kept));
            cls_rows.push(starts);
        }
        let layout = Layout::new::<B>(sequences.iter().map(Vec::len));
        let tokens = layout.gather(|sequence, at| [rows[sequence][at]]).apply(hidden.clone());
        BertOutput { tokens, layout, cls: SparseRows::means(cls_rows).apply(hidden) }
    }

    /// Full-size windows that cover `tokens` and overlap by at least a quarter, the last one flush
    /// with the end. Each overlap is split at its middle, so every token has context on both sides.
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

    /// Runs BERT on windows that have their `[CLS]` and `[SEP]`: `[windows × padded length, d]`.
    fn encode(
        &self,
        windows: &[Vec<Symbol>],
        (embeddings, extras): (&Embeddings<B>, &Tensor<B, 2>),
        dropout: &mut Dropout,
    ) -> Tensor<B, 2> {
        let (layout, device) = (Layout::new::<B>(windows.iter().map(Vec::len)), extras.device());
        let symbol = |slot: Option<(usize, usize)>| slot.map(|(window, at)| windows[window][at]);
        let symbols: Vec<_> = layout.slots().map(|it| symbol(it).unwrap_or_default()).collect();
        let extras =
            SparseRows::means(symbols.iter().map(|symbol| symbol.extra)).apply(extras.clone());
        let positions = layout.gather(|_, at| [at]).apply(self.positions.val());
        let pieces = embeddings.forward(symbols.iter().map(|symbol| symbol.piece), &device);
        let embedded = self.norm.forward_sum(pieces + extras, positions);
        let mask = layout.mask(&device);
        self.layers.iter().fold(dropout.forward(embedded), |x, layer| {
            let attended = layer.attention.forward(x, None, mask.clone(), dropout);
            layer.feed_forward.forward(attended, dropout)
        })
    }
}
