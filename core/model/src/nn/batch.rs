//! Padded batches: sequences of different lengths, stored as the rows of one matrix.

use burn::prelude::*;
use ncdre_kernels::{Kernels, MASKED, SparseRows, floats};

/// Lengths are padded to a multiple of this, so that Burn compiles fewer variants of its shaders.
const BUCKET: usize = 8;
/// The most tokens in a batch of several sequences, padding included. It bounds a GPU's memory use.
pub const TOKENS_PER_BATCH: usize = 4096;
/// A token's share of the largest tensor of a batch, in bytes. That is a feed-forward layer, the
/// graph's masks, the pairs' attention or, in training, sixteen heads' attention to a full window.
const BYTES_PER_TOKEN: usize = 32 << 10;

/// The rows that each sequence has in a padded matrix. Only attention needs to know them, since
/// every other layer works on each row alone.
#[derive(Clone, Debug)]
pub struct Layout {
    pub lengths: Vec<usize>,
    /// How many rows each sequence has, with its padding.
    pub padded: usize,
}

/// How many tokens a batch may have before its tensors outgrow the device's buffers.
pub fn tokens_that_fit<B: Kernels>(device: &B::Device) -> usize {
    B::largest_buffer(device) / BYTES_PER_TOKEN
}

/// Groups `items` into batches of similar length. For a back end that does not prefer batches, each
/// item is a batch of its own, in the original order.
pub fn batch_by_length<B: Kernels, T>(
    mut items: Vec<T>,
    device: &B::Device,
    length: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    let token_budget =
        if B::PREFERS_BATCHES { TOKENS_PER_BATCH.min(tokens_that_fit::<B>(device)) } else { 0 };
    items.sort_by_key(|item| length(item).min(token_budget));
    let mut batches: Vec<Vec<T>> = Vec::new();
    for item in items {
        let padded = length(&item).max(1).next_multiple_of(BUCKET);
        match batches.last_mut() {
            Some(batch) if (batch.len() + 1) * padded <= token_budget => batch.push(item),
            _ => batches.push(vec![item]),
        }
    }
    batches
}

impl Layout {
    pub(crate) fn new<B: Kernels>(lengths: impl IntoIterator<Item = usize>) -> Self {
        let mut layout = Self::tight(lengths);
        if B::PREFERS_BATCHES {
            layout.padded = layout.padded.next_multiple_of(BUCKET);
        }
        layout
    }

    /// Pads to the longest sequence, without rounding up to `BUCKET`.
    pub(crate) fn tight(lengths: impl IntoIterator<Item = usize>) -> Self {
        let lengths = Vec::from_iter(lengths);
        Self { padded: lengths.iter().copied().max().unwrap_or(0), lengths }
    }

    pub fn row(&self, sequence: usize, at: usize) -> usize {
        sequence * self.padded + at
    }

    /// Each row's `(sequence, position)`, or `None` if it is padding.
    pub(crate) fn slots(&self) -> impl Iterator<Item = Option<(usize, usize)>> {
        self.lengths.iter().enumerate().flat_map(|(sequence, &length)| {
            (0..self.padded).map(move |at| (at < length).then_some((sequence, at)))
        })
    }

    /// A sparse matrix that makes each row the mean of the rows `sources(sequence, position)`, and
    /// each padding row zero.
    pub(crate) fn gather<I: IntoIterator<Item = usize>>(
        &self,
        sources: impl Fn(usize, usize) -> I,
    ) -> SparseRows {
        let rows = |slot: Option<_>| slot.map(|(sequence, at)| sources(sequence, at));
        SparseRows::means(self.slots().map(|slot| rows(slot).into_iter().flatten()))
    }

    /// Inserts the padding, as rows of zeros, into sequences that are concatenated without it.
    pub(crate) fn pad<B: Kernels>(&self, rows: Tensor<B, 2>) -> Tensor<B, 2> {
        let mut numbers = 0..;
        let sources = self.slots().map(|slot| slot.and_then(|_| numbers.next()));
        if self.is_padded() { SparseRows::means(sources).apply(rows) } else { rows }
    }

    pub(crate) fn unpad<B: Kernels>(&self, rows: Tensor<B, 2>) -> Tensor<B, 2> {
        let sources = self.slots().flatten().map(|(sequence, at)| self.row(sequence, at));
        if self.is_padded() { SparseRows::gather(sources).apply(rows) } else { rows }
    }

    /// The additive attention mask for the padding: `[sequences, 1, 1, padded]`. It is `None` only
    /// for one unpadded sequence, since [`Kernels::attend`] takes the number of sequences from it.
    pub(crate) fn mask<B: Backend>(&self, device: &B::Device) -> Option<Tensor<B, 4>> {
        let values = self.slots().map(|slot| if slot.is_some() { 0.0 } else { MASKED });
        let shape = [self.lengths.len(), 1, 1, self.padded];
        (self.lengths != [self.padded]).then(|| floats(values.collect(), shape, device))
    }

    fn is_padded(&self) -> bool {
        self.lengths.iter().any(|&length| length < self.padded)
    }
}

/// Concatenates the rows of `parts`. Unlike `Tensor::cat`, it does not copy a single part.
pub fn concatenate<B: Backend>(mut parts: Vec<Tensor<B, 2>>) -> Tensor<B, 2> {
    if parts.len() == 1 { parts.remove(0) } else { Tensor::cat(parts, 0) }
}
