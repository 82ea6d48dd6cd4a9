//! Sequences of different lengths in one matrix, which is how a GPU likes them.

use burn::prelude::*;
use ncdre_kernels::{Kernels, MASKED, SparseRows, floats};

/// Lengths are rounded up to a multiple of this, so that Burn's own shaders meet few alignments.
const BUCKET: usize = 8;
/// With padding. This bounds what a batch needs of a GPU's memory, whatever the corpus.
pub const TOKENS_PER_BATCH: usize = 4096;

/// Where some sequences lie among the rows of a matrix. All but attention works a row at a time.
#[derive(Clone, Debug)]
pub struct Layout {
    pub lengths: Vec<usize>,
    /// How many rows each sequence has, with its padding.
    pub padded: usize,
}

/// `items` in batches of like length if the back end takes batches, and else one by one, in order.
pub fn batch_by_length<B: Kernels, T>(
    mut items: Vec<T>,
    length: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    let room = if B::PREFERS_BATCHES { TOKENS_PER_BATCH } else { 0 };
    items.sort_by_key(|item| length(item).min(room));
    let mut batches: Vec<Vec<T>> = Vec::new();
    for item in items {
        let padded = length(&item).max(1).next_multiple_of(BUCKET);
        match batches.last_mut() {
            Some(batch) if (batch.len() + 1) * padded <= room => batch.push(item),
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

    /// Padded only to the longest.
    pub(crate) fn tight(lengths: impl IntoIterator<Item = usize>) -> Self {
        let lengths = Vec::from_iter(lengths);
        Self { padded: lengths.iter().copied().max().unwrap_or(0), lengths }
    }

    pub fn row(&self, sequence: usize, at: usize) -> usize {
        sequence * self.padded + at
    }

    /// For each row its sequence and its place there, or `None` if it is padding.
    pub(crate) fn slots(&self) -> impl Iterator<Item = Option<(usize, usize)>> {
        self.lengths.iter().enumerate().flat_map(|(sequence, &length)| {
            (0..self.padded).map(move |at| (at < length).then_some((sequence, at)))
        })
    }

    /// Makes each row that is not padding the mean of the rows that `sources` gives for its slot.
    pub(crate) fn gather<I: IntoIterator<Item = usize>>(
        &self,
        sources: impl Fn(usize, usize) -> I,
    ) -> SparseRows {
        let rows = |slot: Option<_>| slot.map(|(sequence, at)| sources(sequence, at));
        SparseRows::means(self.slots().map(|slot| rows(slot).into_iter().flatten()))
    }

    /// From rows that follow each other with no padding.
    pub(crate) fn pad<B: Kernels>(&self, rows: Tensor<B, 2>) -> Tensor<B, 2> {
        let mut numbers = 0..;
        let sources = self.slots().map(|slot| slot.and_then(|_| numbers.next()));
        if self.is_padded() { SparseRows::means(sources).apply(rows) } else { rows }
    }

    pub(crate) fn unpad<B: Kernels>(&self, rows: Tensor<B, 2>) -> Tensor<B, 2> {
        let sources = self.slots().flatten().map(|(sequence, at)| self.row(sequence, at));
        if self.is_padded() { SparseRows::gather(sources).apply(rows) } else { rows }
    }

    /// Hides the padding from attention: `[sequences, 1, 1, padded]`.
    pub(crate) fn mask<B: Backend>(&self, device: &B::Device) -> Option<Tensor<B, 4>> {
        let values = self.slots().map(|slot| if slot.is_some() { 0.0 } else { MASKED });
        let shape = [self.lengths.len(), 1, 1, self.padded];
        (self.lengths != [self.padded]).then(|| floats(values.collect(), shape, device))
    }

    fn is_padded(&self) -> bool {
        self.lengths.iter().any(|&length| length < self.padded)
    }
}

/// The rows of all `parts`. Burn would copy a lone one.
pub fn concatenate<B: Backend>(mut parts: Vec<Tensor<B, 2>>) -> Tensor<B, 2> {
    if parts.len() == 1 { parts.remove(0) } else { Tensor::cat(parts, 0) }
}
