//! Tiles of rows. A tile stays in one core's cache from its quantisation to its last product.

use std::cell::Cell;
use std::ops::Range;

use rayon::prelude::*;

use super::PackedInt8;
use super::matmul::{Activation, KERNEL_ROWS};
use crate::cpu::buffers;
use crate::vector::{self, vectorised};

/// The approximate number of values in the widest matrix of a tile.
const TILE_VALUES: usize = 1 << 16;
/// Each tile reads all of the weights, so it has at least this many rows to use them on.
const MIN_TILE_ROWS: usize = 8 * KERNEL_ROWS;

/// A thread's buffers, which it keeps so that it need not clear new ones for every tile.
#[derive(Default)]
pub struct Scratch {
    pub input: QuantisedRows,
    pub hidden: Vec<f32>,
}

thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());

/// Cuts `rows` into tiles, and runs `work` on them in parallel to write one whole matrix for each of
/// `widths`. `widest` is the width of the widest matrix that `work` reads or writes.
pub fn fill_by_tiles<const N: usize>(
    rows: usize,
    widest: usize,
    widths: [usize; N],
    work: impl Fn(Range<usize>, [&mut [f32]; N], &mut Scratch) + Sync,
) -> [Vec<f32>; N] {
    let rows_in_cache = (TILE_VALUES / widest).max(MIN_TILE_ROWS);
    let count = rows.div_ceil(rows_in_cache).next_multiple_of(rayon::current_num_threads()).max(1);
    let size = rows.div_ceil(count).next_multiple_of(KERNEL_ROWS).max(1);
    let mut results = widths.map(|width| buffers::take(rows * width));
    let mut chunks = results.each_mut().map(|it| {
        let width = it.len() / rows.max(1);
        it.chunks_mut(size * width.max(1))
    });
    let tiles = (0..rows).step_by(size).map(|first| {
        let results = chunks.each_mut().map(|it| it.next().unwrap_or_default());
        (first..rows.min(first + size), results)
    });
    Vec::from_iter(tiles).into_par_iter().for_each(|(rows, results)| {
        // The buffers are taken and not borrowed, since a thread that waits may start another tile.
        let mut scratch = SCRATCH.take();
        work(rows, results, &mut scratch);
        SCRATCH.set(scratch);
    });
    results
}

/// The first `length` values of `buffer`, which grows if it must. Their contents are arbitrary.
pub fn reuse<T: Copy + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    if buffer.len() < length {
        *buffer = vec![T::default(); length];
    }
    &mut buffer[..length]
}

/// A quantised activation `q` of a row stands for `offset + scale × q`.
#[derive(Clone, Copy)]
pub struct Dequantisation {
    pub offset: f32,
    pub scale: f32,
}

/// The input of one tile's product.
#[derive(Default)]
pub struct QuantisedRows {
    buffer: Vec<Activation>,
    width: usize,
    dequantisations: Vec<Dequantisation>,
}

impl QuantisedRows {
    /// The row-major activations.
    pub fn activations(&self) -> &[Activation] {
        &self.buffer[..self.dequantisations.len() * self.width]
    }

    pub fn dequantisations(&self) -> &[Dequantisation] {
        &self.dequantisations
    }

    /// Quantises each row of `x` to its own range, as an input of `weight`.
    pub fn quantise(&mut self, x: &[f32], weight: &PackedInt8) {
        let (width, max_activation) = (weight.inputs, weight.panels.max_activation());
        self.fill(
            [x.len() / width, width],
            #[inline(always)]
            |row, activations| {
                let x = &x[row * width..][..width];
                let (low, high) = vector::min_max(x);
                let inverse_scale = max_activation / (high - low).max(f32::EPSILON);
                for (activation, value) in activations.iter_mut().zip(x) {
                    *activation = vector::round((value - low) * inverse_scale) as Activation;
                }
                Dequantisation { offset: low, scale: inverse_scale.recip() }
            },
        );
    }

    /// Quantises the outer products of matching `block`s of two sides, whose values are in -1..1.
    pub fn quantise_outer(&mut self, sides: [&[f32]; 2], block: usize, weight: &PackedInt8) {
        // Zero must be exactly representable, because many products are near it.
        let zero_point = (weight.panels.max_activation() / 2.0).floor().min(255.0);
        // The factors are in 16 bits, such that their product's high half has six fraction bits.
        let (scales, offset) = ([128.0 * zero_point, 32_767.0], 64 * zero_point as i16 + 32);
        let width = weight.inputs / block;
        let mut factors = [vec![0; width], vec![0; width]];
        self.fill(
            [sides[0].len() / width, weight.inputs],
            #[inline(always)]
            |row, activations| {
                for ((factors, side), scale) in factors.iter_mut().zip(sides).zip(scales) {
                    for (factor, value) in factors.iter_mut().zip(&side[row * width..]) {
                        *factor = vector::round(value * scale) as i16;
                    }
                }
                let blocks = factors[0].chunks(block).zip(factors[1].chunks(block));
                for (activations, (a, b)) in activations.chunks_mut(block * block).zip(blocks) {
                    outer_product(a, b, offset, activations);
                }
                Dequantisation { offset: -1.0, scale: zero_point.recip() }
            },
        );
    }

    /// Replaces the rows with those that `quantise_row` writes.
    #[inline(always)]
    fn fill(
        &mut self,
        [rows, width]: [usize; 2],
        mut quantise_row: impl FnMut(usize, &mut [Activation]) -> Dequantisation,
    ) {
        self.width = width;
        self.dequantisations.clear();
        let activations = reuse(&mut self.buffer, rows * width);
        vectorised(
            #[inline(always)]
            || {
                for (row, activations) in activations.chunks_mut(width).enumerate() {
                    self.dequantisations.push(quantise_row(row, activations));
                }
            },
        );
    }
}

/// The high half of each product of `a` and `b`, plus `offset`, without its six fraction bits.
#[inline(always)]
fn outer_product(a: &[i16], b: &[i16], offset: i16, products: &mut [Activation]) {
    const LANES: usize = 16;
    let product = |a: i16, b: i16| {
        let high = ((i32::from(a) * i32::from(b)) >> 16) as i16;
        (high.wrapping_add(offset) >> 6) as Activation
    };
    // A block is too short for the compiler's own vector loop, so it is cut into fixed lengths.
    let (b_vectors, b_rest) = b.as_chunks::<LANES>();
    for (products, &a) in products.chunks_exact_mut(b.len()).zip(a) {
        let (vectors, rest) = products.as_chunks_mut::<LANES>();
        for (products, &b) in vectors.iter_mut().zip(b_vectors) {
            for lane in 0..LANES {
                products[lane] = product(a, b[lane]);
            }
        }
        rest.iter_mut().zip(b_rest).for_each(|(slot, &b)| *slot = product(a, b));
    }
}
