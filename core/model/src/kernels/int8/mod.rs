//! Products with weights that stay int8. Each row of the input is rounded to its own range, so a
//! row's result does not depend on the rows beside it.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(not(target_arch = "wasm32"))]
mod rten;
#[cfg(target_arch = "x86_64")]
mod vnni;
#[cfg(target_arch = "wasm32")]
mod wasm;

use std::fmt;
use std::ops::Range;

use rayon::prelude::*;

use super::vector::{self, vectorised};
use crate::Rounded;

/// A rounded input value.
#[cfg(not(target_arch = "wasm32"))]
type Level = u8;
#[cfg(target_arch = "wasm32")]
type Level = i16;

/// About how many values are rounded, multiplied and scaled at once, so that they stay in the cache.
const TILE_VALUES: usize = 1 << 16;
/// The rows that our kernels take at once.
const KERNEL_ROWS: usize = if cfg!(target_arch = "wasm32") { 4 } else { 6 };

/// Weights laid out for one kind of CPU.
trait Product: Send + Sync {
    /// Levels go from 0 to this.
    fn top_level(&self) -> f32;

    /// Row-major `[rows, inputs]` to `[rows, outputs]`.
    fn multiply(&self, levels: &[Level], totals: &mut [i32]);
}

fn fastest_product(matrix: &Rounded, columns: Range<usize>) -> Box<dyn Product> {
    #[cfg(target_arch = "x86_64")]
    if let Some(panels) = vnni::Panels::new(matrix, columns.clone()) {
        return Box::new(panels);
    } else if let Some(panels) = avx2::Panels::new(matrix, columns.clone()) {
        return Box::new(panels);
    }
    #[cfg(not(target_arch = "wasm32"))]
    return Box::new(rten::Panels::new(matrix, columns));
    #[cfg(target_arch = "wasm32")]
    return wasm::fastest_product(matrix, columns);
}

/// Weights `[outputs, inputs]`, laid out for this CPU's kernel.
pub struct Packed {
    panels: Box<dyn Product>,
    inputs: usize,
    /// For each output, the size of its weights' step, and the sum of its weights.
    scales: Vec<f32>,
    sums: Vec<f32>,
}

/// What a row's levels stand for: `low + step × level`.
struct Ruler {
    low: f32,
    step: f32,
}

impl Packed {
    pub fn new(matrix: &Rounded, columns: Range<usize>) -> Self {
        let sum = |(row, scale): (usize, &f32)| {
            let steps = matrix.row(row)[columns.clone()].iter();
            steps.map(|&step| i32::from(step)).sum::<i32>() as f32 * scale
        };
        Self {
            sums: matrix.scales.iter().enumerate().map(sum).collect(),
            scales: matrix.scales.clone(),
            inputs: columns.len(),
            panels: fastest_product(matrix, columns),
        }
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    /// `x Wᵀ + b`, for row-major `x`, and then GELU if `activate`.
    pub fn project(&self, x: &[f32], bias: Option<&[f32]>, activate: bool) -> Vec<f32> {
        let top = self.panels.top_level();
        self.multiply(
            x.len() / self.inputs,
            (bias, activate),
            #[inline(always)]
            |row, levels| {
                let x = &x[row * self.inputs..][..self.inputs];
                let (low, high) = vector::range(x);
                let density = top / (high - low).max(f32::EPSILON);
                for (level, value) in levels.iter_mut().zip(x) {
                    *level = vector::round((value - low) * density) as Level;
                }
                Ruler { low, step: density.recip() }
            },
        )
    }

    /// The projection of the outer products of each `block` of `a` with the same block of `b`. All
    /// values are in -1..1, so the products go straight to levels and are never stored as floats.
    pub fn bilinear(&self, [a, b]: [&[f32]; 2], block: usize, bias: Option<&[f32]>) -> Vec<f32> {
        // Zero must be a level of its own, because many products are near it.
        let (width, middle) = (self.inputs / block, (self.panels.top_level() / 2.0).floor());
        self.multiply(
            a.len() / width,
            (bias, false),
            #[inline(always)]
            |row, levels| {
                let [a, b] = [a, b].map(|values| &values[row * width..][..width]);
                let blocks = a.chunks(block).zip(b.chunks(block));
                for (levels, (a, b)) in levels.chunks_mut(block * block).zip(blocks) {
                    for (levels, a) in levels.chunks_mut(block).zip(a) {
                        for (level, b) in levels.iter_mut().zip(b) {
                            *level = vector::round(a * middle * b + middle) as Level;
                        }
                    }
                }
                Ruler { low: -1.0, step: middle.recip() }
            },
        )
    }

    /// `round` writes the levels of one row of the input. Threads that are free share the tiles.
    #[inline(always)]
    fn multiply(
        &self,
        rows: usize,
        (bias, activate): (Option<&[f32]>, bool),
        round: impl Fn(usize, &mut [Level]) -> Ruler + Sync,
    ) -> Vec<f32> {
        let (inputs, outputs, threads) =
            (self.inputs, self.outputs(), rayon::current_num_threads());
        let cached = (TILE_VALUES / inputs.max(outputs)).max(8 * KERNEL_ROWS);
        let tiles = rows.div_ceil(cached).next_multiple_of(threads).max(1);
        let tile = rows.div_ceil(tiles).next_multiple_of(KERNEL_ROWS).max(1);
        let bias = bias.map_or_else(|| vec![0.0; outputs], <[f32]>::to_vec);
        let mut result = vec![0.0_f32; rows * outputs];
        result.par_chunks_mut(tile * outputs).enumerate().for_each(|(index, result)| {
            let count = result.len() / outputs;
            let (mut levels, mut rulers) = (vec![0; count * inputs], Vec::with_capacity(count));
            vectorised(
                #[inline(always)]
                || {
                    for (row, levels) in levels.chunks_mut(inputs).enumerate() {
                        rulers.push(round(index * tile + row, levels));
                    }
                },
            );
            self.panels.multiply(&levels, bytemuck::cast_slice_mut(result));
            vectorised(
                #[inline(always)]
                || {
                    for (row, &Ruler { low, step }) in result.chunks_mut(outputs).zip(&rulers) {
                        let (scales, sums, bias) = (
                            &self.scales[..row.len()],
                            &self.sums[..row.len()],
                            &bias[..row.len()],
                        );
                        for at in 0..row.len() {
                            let total = row[at].to_bits().cast_signed() as f32;
                            row[at] = total * (step * scales[at]) + (low * sums[at] + bias[at]);
                        }
                        if activate {
                            vector::gelu(row);
                        }
                    }
                },
            );
        });
        result
    }
}

impl fmt::Debug for Packed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Packed[{}, {}]", self.outputs(), self.inputs)
    }
}
