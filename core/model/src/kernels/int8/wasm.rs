//! The integer product on wasm SIMD. `rten-gemm`'s spends ten instructions on 16 products there;
//! with 16-bit levels, `i32x4.dot_i16x8` and an addition give eight.

use std::arch::wasm32::*;
use std::ops::Range;

use super::{Level, Product};
use crate::Rounded;

/// Four rows by two vectors of outputs fit the registers that x86 leaves to wasm.
const ROWS: usize = super::KERNEL_ROWS;
const OUTPUTS: usize = 8;

pub struct Panels {
    /// For each panel of outputs and each two inputs, each output's two weights.
    steps: Vec<[i8; 2 * OUTPUTS]>,
    inputs: usize,
    outputs: usize,
}

impl Panels {
    /// The number of `columns` is even, as `ModelConfig::check` sees to.
    pub fn new(matrix: &Rounded, columns: Range<usize>) -> Self {
        let ([outputs, _], inputs) = (matrix.shape(), columns.len());
        let mut steps = vec![[0; 2 * OUTPUTS]; outputs.div_ceil(OUTPUTS) * (inputs / 2)];
        for output in 0..outputs {
            let panel = &mut steps[output / OUTPUTS * (inputs / 2)..];
            for (slot, pair) in
                panel.iter_mut().zip(matrix.row(output)[columns.clone()].as_chunks::<2>().0)
            {
                slot.as_chunks_mut().0[output % OUTPUTS] = *pair;
            }
        }
        Self { steps, inputs, outputs }
    }
}

impl Product for Panels {
    /// As fine as it can be with no total passing 31 bits.
    fn top_level(&self) -> f32 {
        (i32::MAX as usize / (128 * self.inputs)).min(Level::MAX as usize) as f32
    }

    fn multiply(&self, levels: &[Level], totals: &mut [i32]) {
        let Self { inputs, outputs, .. } = *self;
        let mut interleaved = vec![[0; ROWS]; inputs / 2];
        for (levels, totals) in levels.chunks(ROWS * inputs).zip(totals.chunks_mut(ROWS * outputs))
        {
            for (row, levels) in levels.chunks(inputs).enumerate() {
                for (slot, &[a, b]) in interleaved.iter_mut().zip(levels.as_chunks().0) {
                    slot[row] = i32::from(a) | i32::from(b) << 16;
                }
            }
            for (index, panel) in self.steps.chunks(inputs / 2).enumerate() {
                let tile = tile(&interleaved, panel);
                for (totals, sums) in totals.chunks_mut(outputs).zip(tile) {
                    let (totals, sums) =
                        (&mut totals[index * OUTPUTS..], bytemuck::cast::<_, [i32; OUTPUTS]>(sums));
                    match totals.first_chunk_mut() {
                        Some(whole) => *whole = sums,
                        None => totals.copy_from_slice(&sums[..totals.len()]),
                    }
                }
            }
        }
    }
}

#[inline(never)]
fn tile(levels: &[[i32; ROWS]], panel: &[[i8; 2 * OUTPUTS]]) -> [[v128; 2]; ROWS] {
    let mut sums = [[i32x4_splat(0); 2]; ROWS];
    for (levels, &steps) in levels.iter().zip(panel) {
        let steps = bytemuck::cast(steps);
        let halves = [i16x8_extend_low_i8x16(steps), i16x8_extend_high_i8x16(steps)];
        for row in 0..ROWS {
            let levels = i32x4_splat(levels[row]);
            for half in 0..2 {
                sums[row][half] = i32x4_add(sums[row][half], i32x4_dot_i16x8(levels, halves[half]));
            }
        }
    }
    sums
}
