//! Packs an operand of a matrix product as 16-bit values, in the order that a kernel reads them.

use crate::vector::dot;

/// A row-major matrix and its width. Its lines are the vectors whose dot products are taken: either
/// its rows or its columns.
#[derive(Clone, Copy)]
pub enum Lines<'a> {
    Rows(&'a [f32], usize),
    Columns(&'a [f32], usize),
}

/// Two consecutive 16-bit values from each of `N` lines.
pub type Slice<const N: usize> = [u32; N];

impl Lines<'_> {
    /// The number of lines, and the length of each.
    pub fn shape(self) -> [usize; 2] {
        match self {
            Self::Rows(values, width) => [values.len() / width, width],
            Self::Columns(values, width) => [width, values.len() / width],
        }
    }

    /// The sum of each line's squares.
    #[inline(always)]
    pub fn squared_norms(self) -> Vec<f32> {
        let mut sums = vec![0.0; self.shape()[0]];
        match self {
            Self::Rows(values, width) => {
                for (sum, row) in sums.iter_mut().zip(values.chunks(width)) {
                    *sum = dot(row, row);
                }
            }
            Self::Columns(values, width) => {
                for row in values.chunks(width) {
                    for (sum, value) in sums.iter_mut().zip(row) {
                        *sum += value * value;
                    }
                }
            }
        }
        sums
    }

    /// Packs `N` lines from `first` on. Where there are fewer, the rest of `slices` stays as it is.
    /// `pair` rounds and packs two consecutive values, given their line's index among the `N`.
    #[inline(always)]
    pub fn pack<const N: usize>(
        self,
        first: usize,
        slices: &mut [Slice<N>],
        pair: impl Fn(usize, f32, f32) -> u32,
    ) {
        match self {
            Self::Rows(values, width) => {
                let mut line = vec![0; slices.len()];
                for (index, row) in values[first * width..].chunks(width).take(N).enumerate() {
                    let (pairs, odd) = row.as_chunks();
                    for (slot, &[low, high]) in line.iter_mut().zip(pairs) {
                        *slot = pair(index, low, high);
                    }
                    if let [last] = *odd {
                        line[width / 2] = pair(index, last, 0.0);
                    }
                    for (slice, &slot) in slices.iter_mut().zip(&line) {
                        slice[index] = slot;
                    }
                }
            }
            Self::Columns(values, width) => {
                for (slice, rows) in slices.iter_mut().zip(values.chunks(2 * width)) {
                    let low = &rows[first..width];
                    let high = if rows.len() > width { &rows[width + first..] } else { &[0.0; N] };
                    if let (Some(low), Some(high)) =
                        (low.first_chunk::<N>(), high.first_chunk::<N>())
                    {
                        // A local array cannot alias the inputs, so the compiler vectorises this.
                        let mut pairs = [0; N];
                        for at in 0..N {
                            pairs[at] = pair(at, low[at], high[at]);
                        }
                        *slice = pairs;
                    } else {
                        for (at, (&low, &high)) in low.iter().zip(high).enumerate() {
                            slice[at] = pair(at, low, high);
                        }
                    }
                }
            }
        }
    }
}
