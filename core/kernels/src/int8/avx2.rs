//! The integer matrix product on AVX2. Four products at a time are summed in 16 bits, which saves a
//! quarter of the multiplications. The few weights that could overflow such a sum are multiplied
//! separately.

use std::arch::x86_64::*;
use std::ops::Range;

use bytemuck::{Zeroable, cast, cast_ref, cast_slice_mut};

use super::attention::{self, Pair};
use super::matmul::{IntegerMatmul, KERNEL_ROWS};
use crate::cpu::attention::Head;
use crate::quantised::QuantisedMatrix;
use crate::tile;

/// Three rows by two vectors of eight outputs, with their operands, take 15 of the 16 registers.
const ROWS: usize = KERNEL_ROWS / 2;
const VECTORS: usize = 2;
const LANES: usize = 8;
const MAX_ACTIVATION: i32 = 127;
/// The two groups, among eight consecutive inputs, whose products share a 16-bit sum.
const SUMMED: [[usize; 4]; 2] = [[0, 1, 4, 5], [2, 3, 6, 7]];

pub struct Panels {
    /// The weights of each panel of outputs, laid out as `[inputs / 4, outputs, 4]`.
    panels: Vec<Vec<__m256i>>,
    /// The weights that could overflow a 16-bit sum. The panels have 0 in their place.
    outliers: Vec<Weight>,
    inputs: usize,
    outputs: usize,
}

struct Weight {
    output: usize,
    input: usize,
    value: i8,
}

impl Panels {
    /// Returns `None` unless the CPU has AVX2 and the number of columns is a multiple of 8.
    pub fn new(matrix: &QuantisedMatrix, columns: Range<usize>) -> Option<Self> {
        let ([outputs, _], inputs) = (matrix.shape(), columns.len());
        if !is_x86_feature_detected!("avx2") || !inputs.is_multiple_of(8) {
            return None;
        }
        let mut outliers = Vec::new();
        let panel = |first: usize| {
            let count = (outputs - first).min(VECTORS * LANES);
            let stride = count.next_multiple_of(LANES);
            let mut panel = vec![__m256i::zeroed(); inputs / 4 * stride / LANES];
            let slots: &mut [[i8; 4]] = cast_slice_mut(&mut panel);
            for (lane, output) in (first..first + count).enumerate() {
                let eights = matrix.row(output)[columns.clone()].as_chunks::<8>().0;
                for (index, mut eight) in eights.iter().copied().enumerate() {
                    while let Some(at) = overflowing(&eight) {
                        let value = std::mem::take(&mut eight[at]);
                        outliers.push(Weight { output, input: 8 * index + at, value });
                    }
                    let at = 2 * index * stride + lane;
                    [slots[at], slots[at + stride]] = cast(eight);
                }
            }
            panel
        };
        let panels = (0..outputs).step_by(VECTORS * LANES).map(panel).collect();
        Some(Self { panels, outliers, inputs, outputs })
    }

    #[target_feature(enable = "avx2")]
    fn multiply_panel<const N: usize>(&self, index: usize, activations: &[u8], totals: &mut [i32]) {
        let Self { inputs, outputs, .. } = *self;
        let panel = self.panels[index].as_chunks::<N>().0.as_chunks::<2>().0;
        // The weights do not fit in the cache, so the first rows prefetch the next panel.
        let mut prefetch =
            self.panels.get(index + 1).map_or(&[][..], Vec::as_slice).iter().step_by(2);
        for (activations, totals) in
            activations.chunks(ROWS * inputs).zip(totals.chunks_mut(ROWS * outputs))
        {
            // A partial tile repeats its last row, and the extra results are not stored.
            let last = activations.len() / inputs - 1;
            let mut rows: [&[[u8; 8]]; ROWS] = [&[]; ROWS];
            for (row, eights) in rows.iter_mut().enumerate() {
                *eights = &activations[row.min(last) * inputs..].as_chunks().0[..panel.len()];
            }
            for line in prefetch.by_ref().take(panel.len() / 2) {
                _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(line).cast());
            }
            let mut sums = [[_mm256_setzero_si256(); N]; ROWS];
            for (at, [first, second]) in panel.iter().enumerate() {
                for row in 0..ROWS {
                    let [low, high]: &[[u8; 4]; 2] = cast_ref(&rows[row][at]);
                    let (low, high) =
                        (_mm256_set1_epi32(cast(*low)), _mm256_set1_epi32(cast(*high)));
                    for (vector, sum) in sums[row].iter_mut().enumerate() {
                        let fours = _mm256_add_epi16(
                            _mm256_maddubs_epi16(low, first[vector]),
                            _mm256_maddubs_epi16(high, second[vector]),
                        );
                        *sum =
                            _mm256_add_epi32(*sum, _mm256_madd_epi16(fours, _mm256_set1_epi16(1)));
                    }
                }
            }
            tile::store(sums, totals, outputs, index * VECTORS * LANES);
        }
    }
}

/// Finds a group of four weights whose 16-bit sum could overflow, and returns its largest's index.
#[inline]
fn overflowing(eight: &[i8; 8]) -> Option<usize> {
    // The worst case is the larger of the positive weights' and the negative weights' sums.
    let worst_case = |group: &[usize; 4]| {
        let (mut positive, mut sum) = (0, 0);
        for &at in group {
            positive += i32::from(eight[at]).max(0);
            sum += i32::from(eight[at]);
        }
        positive.max(positive - sum)
    };
    let group = SUMMED.iter().find(|it| worst_case(it) > i32::from(i16::MAX) / MAX_ACTIVATION)?;
    group.iter().copied().max_by_key(|&at| eight[at].unsigned_abs())
}

impl IntegerMatmul for Panels {
    fn max_activation(&self) -> f32 {
        MAX_ACTIVATION as f32
    }

    fn multiply(&self, activations: &[u8], totals: &mut [i32]) {
        for (index, panel) in self.panels.iter().enumerate() {
            // SAFETY: `new` found AVX2.
            #[allow(unsafe_code)]
            unsafe {
                match panel.len() / (self.inputs / 4) {
                    1 => self.multiply_panel::<1>(index, activations, totals),
                    _ => self.multiply_panel::<VECTORS>(index, activations, totals),
                }
            }
        }
        for (activations, totals) in
            activations.chunks(self.inputs).zip(totals.chunks_mut(self.outputs))
        {
            for &Weight { output, input, value } in &self.outliers {
                totals[output] += i32::from(activations[input]) * i32::from(value);
            }
        }
    }

    fn attend(&self, head: Head, context: &mut [f32]) {
        // SAFETY: `new` found AVX2.
        #[allow(unsafe_code)]
        unsafe {
            attend(head, context);
        }
    }
}

#[target_feature(enable = "avx2")]
fn attend(head: Head, context: &mut [f32]) {
    attention::attend(head, context, |rows, panel| pair_products(rows, panel));
}

#[inline]
#[target_feature(enable = "avx2")]
fn pair_products(
    mut rows: [&[Pair]; KERNEL_ROWS],
    panel: &[[Pair; 2 * LANES]],
) -> [[i32; 2 * LANES]; KERNEL_ROWS] {
    rows.iter_mut().for_each(|row| *row = &row[..panel.len()]);
    let mut sums = [[_mm256_setzero_si256(); 2]; KERNEL_ROWS];
    for at in 0..panel.len() {
        let columns: [__m256i; 2] = cast(panel[at]);
        for row in 0..KERNEL_ROWS {
            let pair = _mm256_set1_epi32(rows[row][at]);
            for (sum, columns) in sums[row].iter_mut().zip(columns) {
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pair, columns));
            }
        }
    }
    cast(sums)
}
