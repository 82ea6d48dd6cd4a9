//! Sequences of different lengths in one matrix, which is how a GPU likes them.

use burn::prelude::*;

use super::{BLOCKED, floats};
use crate::Kernels;

/// Lengths are rounded up to a multiple of this, so that few shapes, and so few shaders, occur.
const BUCKET: usize = 32;
/// With padding. This bounds what a batch needs of a GPU's memory, whatever the corpus.
pub const TOKENS_PER_BATCH: usize = 4096;

pub(crate) struct Batch<B: Backend> {
    /// `[sequences × padded length, d]`. All but attention works a row at a time.
    pub rows: Tensor<B, 2>,
    lengths: Vec<usize>,
}

/// Gives `work` all of `items` at once if the back end takes batches, and else one at a time.
pub(crate) fn in_batches<B: Kernels, T, U>(
    items: &[T],
    work: impl FnMut(&[T]) -> Vec<U>,
) -> Vec<U> {
    items.chunks(if B::TAKES_BATCHES { items.len().max(1) } else { 1 }).flat_map(work).collect()
}

/// `items` in batches of like length if the back end takes batches, and else one by one, in order.
pub(crate) fn by_length<B: Kernels, T>(
    mut items: Vec<T>,
    length: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    let room = if B::TAKES_BATCHES { TOKENS_PER_BATCH } else { 0 };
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

impl<B: Kernels> Batch<B> {
    /// From at least one `[length, d]`.
    pub fn new(sequences: impl IntoIterator<Item = Tensor<B, 2>>) -> Self {
        let sequences: Vec<_> = sequences.into_iter().collect();
        let lengths: Vec<_> = sequences.iter().map(|rows| rows.dims()[0]).collect();
        let longest = lengths.iter().copied().max().unwrap_or(0);
        let padded = if B::TAKES_BATCHES { longest.next_multiple_of(BUCKET) } else { longest };
        let parts = sequences.into_iter().flat_map(|rows| {
            let [length, width] = rows.dims();
            let padding =
                (length < padded).then(|| Tensor::zeros([padded - length, width], &rows.device()));
            [Some(rows), padding].into_iter().flatten()
        });
        Self { rows: joined(parts.collect()), lengths }
    }

    pub fn padded_length(&self) -> usize {
        self.rows.dims()[0] / self.lengths.len()
    }

    /// Hides the padding from attention: `[sequences, 1, 1, padded length]`.
    pub fn mask(&self) -> Option<Tensor<B, 4>> {
        let padded = self.padded_length();
        let of = |&length| (0..padded).map(move |at| if at < length { 0.0 } else { BLOCKED });
        let shape = [self.lengths.len(), 1, 1, padded];
        (self.lengths != [padded])
            .then(|| floats(self.lengths.iter().flat_map(of).collect(), shape, &self.rows.device()))
    }

    /// The sequences of `rows`, which are laid out as this batch's, without their padding.
    pub fn split(&self, rows: Tensor<B, 2>) -> Vec<Tensor<B, 2>> {
        let padded = self.padded_length();
        if self.lengths == [padded] {
            return vec![rows];
        }
        let sequence = |(index, &length)| rows.clone().narrow(0, index * padded, length);
        self.lengths.iter().enumerate().map(sequence).collect()
    }
}

/// The rows of all `parts`. Burn would copy a lone one.
pub(crate) fn joined<B: Backend>(mut parts: Vec<Tensor<B, 2>>) -> Tensor<B, 2> {
    if parts.len() == 1 { parts.remove(0) } else { Tensor::cat(parts, 0) }
}
