//! Attention in 16-bit integers, which multiply twice as fast as f32. Each kind of CPU supplies only
//! the innermost product.

use bytemuck::{cast_slice, cast_slice_mut};

use super::matmul::KERNEL_ROWS;
use crate::cpu::attention::Head;
use crate::vector;

/// Two `i16`s that share a lane. A product of pairs is the sum of their two products.
pub type Pair = i32;

const ROWS: usize = KERNEL_ROWS;
/// The weight of a query's most attended key.
const MAX_WEIGHT: f32 = 16_000.0;
const MAX_VALUE: f32 = 1000.0;
/// So many pairs of weights and values, each at its largest, add up to less than `i32::MAX`.
const PAIRS_PER_SUM: usize = 64;

/// Writes one head's context, `[queries, head width]`. `products` multiplies some rows with a panel
/// of `COLUMNS` columns. Like [`vector`], this is to be inlined where vector instructions are on.
#[inline(always)]
pub fn attend<const COLUMNS: usize>(
    head: Head,
    context: &mut [f32],
    products: impl Fn([&[Pair]; ROWS], &[[Pair; COLUMNS]]) -> [[i32; COLUMNS]; ROWS],
) {
    let (width, key_count) = (head.width, head.key.len().div_ceil(head.stride));
    let (depth, padded_keys) = (width.div_ceil(2), key_count.next_multiple_of(COLUMNS));
    // Not even the difference of two scores can overflow.
    let limit = (i32::MAX as f32 / (2 * width) as f32).sqrt().floor() - 1.0;
    let queries = Rounded::new(head, head.query, limit, 2 * depth);
    let keys = Rounded::new(head, head.key, limit, 2 * depth);
    let values = Rounded::new(head, head.value, MAX_VALUE, width.next_multiple_of(COLUMNS));
    let (key_panels, value_panels) =
        (keys.as_columns::<COLUMNS>(), values.as_rows::<COLUMNS>(padded_keys));
    let score_scale = queries.scale * keys.scale / (width as f32).sqrt();

    let mut scores = vec![[0; COLUMNS]; ROWS * padded_keys / COLUMNS];
    let mut weights = vec![0; ROWS * padded_keys / 2];
    for (queries, context) in
        queries.pairs.chunks(ROWS * depth).zip(context.chunks_mut(ROWS * width))
    {
        let queries = tile_rows(queries, depth);
        for (index, panel) in key_panels.chunks_exact(depth).enumerate() {
            for (row, products) in products(queries, panel).into_iter().enumerate() {
                scores[row * padded_keys / COLUMNS + index] = products;
            }
        }
        let mut scales = [values.scale; ROWS];
        let rows = scores.as_flattened_mut().chunks_mut(padded_keys);
        for ((scores, weights), scale) in
            rows.zip(weights.chunks_mut(padded_keys / 2)).zip(&mut scales)
        {
            *scale /= exponentiate(scores, key_count, score_scale, weights);
        }
        for (index, panel) in value_panels.chunks_exact(padded_keys / 2).enumerate() {
            let mut totals = [[0.0; COLUMNS]; ROWS];
            for (part, panel) in panel.chunks(PAIRS_PER_SUM).enumerate() {
                let mut weights = tile_rows(&weights, padded_keys / 2);
                weights.iter_mut().for_each(|row| *row = &row[part * PAIRS_PER_SUM..]);
                let sums = products(weights, panel);
                for (total, &sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                    *total += sum as f32;
                }
            }
            for (totals, scale) in totals.iter_mut().zip(scales) {
                totals.iter_mut().for_each(|total| *total *= scale);
            }
            crate::tile::store(totals, context, width, index * COLUMNS);
        }
    }
}

/// The rows of a tile. A partial tile repeats its last row, and the extra results are not stored.
#[inline(always)]
fn tile_rows(pairs: &[Pair], width: usize) -> [&[Pair]; ROWS] {
    let mut rows = [pairs; ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &pairs[(index * width).min(pairs.len() - width)..][..width];
    }
    rows
}

/// Writes the numerators of a softmax over the first `count` scores, and returns their sum. The two
/// halves of the row are paired, which needs no shuffle. The padding is worked on too, since that
/// costs less than a scalar loop over the last few scores would.
#[inline(always)]
fn exponentiate(scores: &mut [i32], count: usize, scale: f32, weights: &mut [Pair]) -> f32 {
    let first = scores[0];
    scores[count..].fill(first);
    let max = scores.iter().copied().fold(first, i32::max);
    let scale = scale * std::f32::consts::LOG2_E;
    let weigh = |score: i32| {
        let weight = vector::fast_exp2(score.wrapping_sub(max) as f32 * scale, MAX_WEIGHT);
        vector::round(weight).wrapping_sub(vector::round(0.0))
    };
    let ((lows, highs), mut sum) = (scores.split_at(weights.len()), 0);
    for (pair, (&low, &high)) in weights.iter_mut().zip(lows.iter().zip(highs)) {
        let (low, high) = (weigh(low), weigh(high));
        *pair = (low | high << 16).cast_signed();
        sum += low + high;
    }
    // The padding has the first key's weight, and meets values of 0.
    (sum - (scores.len() - count) as u32 * (weights[0].cast_unsigned() & 0xffff)) as f32
}

/// One head's part of a matrix, rounded with one scale.
struct Rounded {
    /// The rows, each padded with zeros to `width` values.
    pairs: Vec<Pair>,
    width: usize,
    scale: f32,
}

impl Rounded {
    /// The largest magnitude in the head's columns of `matrix` becomes `limit`. `width` is even.
    #[inline(always)]
    fn new(head: Head, matrix: &[f32], limit: f32, width: usize) -> Self {
        let rows = matrix.chunks(head.stride);
        // Magnitudes sort as their bits do, and integers' maxima vectorise.
        let mut peaks = vec![f32::EPSILON.to_bits(); head.width];
        for row in rows.clone() {
            for (peak, value) in peaks.iter_mut().zip(row) {
                *peak = value.abs().to_bits().max(*peak);
            }
        }
        let inverse_scale = limit / f32::from_bits(peaks.into_iter().fold(0, u32::max));
        let mut pairs = vec![0; rows.len() * width / 2];
        for (rounded, row) in cast_slice_mut::<_, i16>(&mut pairs).chunks_mut(width).zip(rows) {
            for (rounded, value) in rounded.iter_mut().zip(&row[..head.width]) {
                *rounded = vector::round(value * inverse_scale) as i16;
            }
        }
        Self { pairs, width, scale: inverse_scale.recip() }
    }

    /// Panels in which each row is a column: `[rows / COLUMNS, width / 2, COLUMNS]`.
    #[inline(always)]
    fn as_columns<const COLUMNS: usize>(&self) -> Vec<[Pair; COLUMNS]> {
        let depth = self.width / 2;
        let groups = self.pairs.chunks(COLUMNS * depth);
        let mut panels = vec![[0; COLUMNS]; groups.len() * depth];
        for (panel, group) in panels.chunks_mut(depth).zip(groups) {
            for (column, row) in (0..COLUMNS).zip(group.chunks(depth)) {
                for (step, &pair) in panel.iter_mut().zip(row) {
                    step[column] = pair;
                }
            }
        }
        panels
    }

    /// Panels that pair the first half of the rows with the second, once they are padded to `rows`:
    /// `[width / COLUMNS, rows / 2, COLUMNS]`.
    #[inline(always)]
    fn as_rows<const COLUMNS: usize>(&self, rows: usize) -> Vec<[Pair; COLUMNS]> {
        let (parts, panel_count) =
            (cast_slice::<_, u16>(&self.pairs).as_chunks::<COLUMNS>().0, self.width / COLUMNS);
        let mut panels = vec![[0; COLUMNS]; panel_count * rows / 2];
        for (index, panel) in panels.chunks_mut(rows / 2).enumerate() {
            let part = |row| parts.get(row * panel_count + index).unwrap_or(&[0; COLUMNS]);
            for (row, step) in panel.iter_mut().enumerate() {
                let (low, high) = (*part(row), *part(rows / 2 + row));
                for column in 0..COLUMNS {
                    step[column] = Pair::from(low[column]) | Pair::from(high[column]) << 16;
                }
            }
        }
        panels
    }
}
