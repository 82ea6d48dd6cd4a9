//! The integer matrix product on wasm SIMD, where `rten-gemm` needs ten instructions for 16
//! products. With 16-bit activations, `i32x4.dot_i16x8` and an addition give eight products. With
//! 7-bit activations, relaxed SIMD's dot product gives 16.

use std::arch::wasm32::*;
use std::hint::black_box;
use std::ops::Range;

use bytemuck::{cast, cast_slice, pod_read_unaligned};

use super::attention::{self, Pair};
use super::matmul::{Activation, IntegerMatmul, KERNEL_ROWS};
use crate::cpu::attention::Head;
use crate::quantised::QuantisedMatrix;
use crate::tile;

/// Four rows by two vectors of outputs fit the registers that x86 leaves to wasm.
const ROWS: usize = KERNEL_ROWS;
const OUTPUTS: usize = 8;

/// How many activations share a 32-bit lane, in plain and in relaxed SIMD.
const PLAIN: usize = 2;
const RELAXED: usize = 4;

type Accumulators = [[v128; 2]; ROWS];

/// Packs for relaxed SIMD where it can. `ModelConfig::check` makes the number of `columns` even.
pub fn fastest_product(matrix: &QuantisedMatrix, columns: Range<usize>) -> Box<dyn IntegerMatmul> {
    if columns.len().is_multiple_of(RELAXED) && has_relaxed_dot() {
        Box::new(Panels::<RELAXED>::new(matrix, columns))
    } else {
        Box::new(Panels::<PLAIN>::new(matrix, columns))
    }
}

/// Whether this module still has the relaxed dot product. A browser refuses a whole module for one
/// instruction that it lacks, so `cargo xtask` makes a second module with `v128.bitselect` in its
/// place. In that module, this test sum comes out wrong.
fn has_relaxed_dot() -> bool {
    let sums =
        relaxed_sums(black_box(&[[0x0101_0101; ROWS]]), black_box(&[[[3; RELAXED]; OUTPUTS]]));
    i32x4_extract_lane::<0>(sums[0][0]) == 12
}

struct Panels<const GROUP: usize> {
    /// The weights, laid out as `[panels, inputs / GROUP, OUTPUTS, GROUP]`.
    weights: Vec<[[i8; GROUP]; OUTPUTS]>,
    inputs: usize,
    outputs: usize,
}

impl<const GROUP: usize> Panels<GROUP> {
    fn new(matrix: &QuantisedMatrix, columns: Range<usize>) -> Self {
        let ([outputs, _], inputs) = (matrix.shape(), columns.len());
        let mut weights = vec![[[0; GROUP]; OUTPUTS]; outputs.div_ceil(OUTPUTS) * (inputs / GROUP)];
        for output in 0..outputs {
            let panel = &mut weights[output / OUTPUTS * (inputs / GROUP)..];
            let groups = matrix.row(output)[columns.clone()].as_chunks().0;
            for (slot, group) in panel.iter_mut().zip(groups) {
                slot[output % OUTPUTS] = *group;
            }
        }
        Self { weights, inputs, outputs }
    }
}

impl<const GROUP: usize> IntegerMatmul for Panels<GROUP> {
    /// The largest activation with which no total can overflow an `i32`.
    fn max_activation(&self) -> f32 {
        let widest = if GROUP == RELAXED { i8::MAX as usize } else { Activation::MAX as usize };
        (i32::MAX as usize / (128 * self.inputs)).min(widest) as f32
    }

    fn multiply(&self, activations: &[Activation], totals: &mut [i32]) {
        let Self { inputs, outputs, .. } = *self;
        let mut interleaved = vec![[0; ROWS]; inputs / GROUP];
        for (activations, totals) in
            activations.chunks(ROWS * inputs).zip(totals.chunks_mut(ROWS * outputs))
        {
            for (row, activations) in activations.chunks(inputs).enumerate() {
                for (slot, group) in interleaved.iter_mut().zip(activations.as_chunks::<GROUP>().0)
                {
                    slot[row] = lane(group);
                }
            }
            for (index, panel) in self.weights.chunks(inputs / GROUP).enumerate() {
                let panel = panel.as_flattened().as_flattened();
                let sums = match GROUP {
                    RELAXED => relaxed_sums(&interleaved, cast_slice(panel)),
                    _ => plain_sums(&interleaved, cast_slice(panel)),
                };
                tile::store(sums, totals, outputs, index * OUTPUTS);
            }
        }
    }

    fn attend(&self, head: Head, context: &mut [f32]) {
        attention::attend(head, context, pair_products);
    }
}

/// Packs a group of activations into 32 bits.
#[inline(always)]
fn lane<const GROUP: usize>(group: &[Activation; GROUP]) -> i32 {
    if GROUP == RELAXED {
        let wide = i64x2_splat(pod_read_unaligned(cast_slice(group)));
        i32x4_extract_lane::<0>(u8x16_narrow_i16x8(wide, wide))
    } else {
        pod_read_unaligned(cast_slice(group))
    }
}

#[inline(never)]
fn pair_products(mut rows: [&[Pair]; ROWS], panel: &[[Pair; OUTPUTS]]) -> [[i32; OUTPUTS]; ROWS] {
    rows.iter_mut().for_each(|row| *row = &row[..panel.len()]);
    let mut sums = [[i32x4_splat(0); 2]; ROWS];
    for at in 0..panel.len() {
        let columns: [v128; 2] = cast(panel[at]);
        for row in 0..ROWS {
            let pair = i32x4_splat(rows[row][at]);
            for (sum, columns) in sums[row].iter_mut().zip(columns) {
                *sum = i32x4_add(*sum, i32x4_dot_i16x8(pair, columns));
            }
        }
    }
    cast(sums)
}

#[inline(never)]
fn plain_sums(activations: &[[i32; ROWS]], panel: &[[[i8; PLAIN]; OUTPUTS]]) -> Accumulators {
    let mut sums = [[i32x4_splat(0); 2]; ROWS];
    for (activations, &weights) in activations.iter().zip(panel) {
        let weights = cast(weights);
        let halves = [i16x8_extend_low_i8x16(weights), i16x8_extend_high_i8x16(weights)];
        for row in 0..ROWS {
            let activations = i32x4_splat(activations[row]);
            for half in 0..2 {
                sums[row][half] =
                    i32x4_add(sums[row][half], i32x4_dot_i16x8(activations, halves[half]));
            }
        }
    }
    sums
}

#[inline(never)]
#[target_feature(enable = "relaxed-simd")]
fn relaxed_sums(activations: &[[i32; ROWS]], panel: &[[[i8; RELAXED]; OUTPUTS]]) -> Accumulators {
    let mut sums = [[i32x4_splat(0); 2]; ROWS];
    for (activations, &weights) in activations.iter().zip(panel) {
        let halves: [v128; 2] = cast(weights);
        for row in 0..ROWS {
            let activations = i32x4_splat(activations[row]);
            for half in 0..2 {
                sums[row][half] =
                    i32x4_relaxed_dot_i8x16_i7x16_add(halves[half], activations, sums[row][half]);
            }
        }
    }
    sums
}
