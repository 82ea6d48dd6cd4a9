//! The integer matrix product on AVX-512 VNNI. It reads the activations in place, whereas
//! `rten-gemm` first packs them a byte at a time.

use std::arch::x86_64::*;
use std::ops::Range;

use bytemuck::{Zeroable, cast, cast_slice_mut};

use super::attention::{self, Pair};
use super::matmul::{IntegerMatmul, KERNEL_ROWS};
use crate::cpu::attention::Head;
use crate::quantised::QuantisedMatrix;
use crate::tile;
use crate::vector::may_use_avx512;

/// Six rows by four vectors of 16 outputs take 24 of the 32 registers.
const ROWS: usize = KERNEL_ROWS;
const VECTORS: usize = 4;
const LANES: usize = 16;

pub struct Panels {
    /// The weights of each panel of outputs, laid out as `[inputs / 4, outputs, 4]`.
    panels: Vec<Vec<__m512i>>,
    inputs: usize,
    outputs: usize,
}

impl Panels {
    /// Returns `None` unless the CPU has VNNI and the number of columns is a multiple of 4.
    pub fn new(matrix: &QuantisedMatrix, columns: Range<usize>) -> Option<Self> {
        let ([outputs, _], inputs) = (matrix.shape(), columns.len());
        let panel = |first: usize| {
            let count = (outputs - first).min(VECTORS * LANES);
            let stride = count.next_multiple_of(LANES);
            let mut panel = vec![__m512i::zeroed(); inputs / 4 * stride / LANES];
            let slots: &mut [[i8; 4]] = cast_slice_mut(&mut panel);
            for output in 0..count {
                let quads = matrix.row(first + output)[columns.clone()].as_chunks().0;
                for (slots, quad) in slots.chunks_mut(stride).zip(quads) {
                    slots[output] = *quad;
                }
            }
            panel
        };
        let has_vnni =
            is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512bw");
        (has_vnni && may_use_avx512() && inputs.is_multiple_of(4)).then(|| Self {
            panels: (0..outputs).step_by(VECTORS * LANES).map(panel).collect(),
            inputs,
            outputs,
        })
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    fn multiply_panel<const N: usize>(&self, index: usize, activations: &[u8], totals: &mut [i32]) {
        let Self { inputs, outputs, .. } = *self;
        let panel = self.panels[index].as_chunks::<N>().0;
        // The weights do not fit in the cache, so the first rows prefetch the next panel.
        let mut prefetch = self.panels.get(index + 1).map_or(&[][..], Vec::as_slice).iter();
        for (activations, totals) in
            activations.chunks(ROWS * inputs).zip(totals.chunks_mut(ROWS * outputs))
        {
            // A partial tile repeats its last row, and the extra results are not stored.
            let last = activations.len() / inputs - 1;
            let mut rows: [&[[u8; 4]]; ROWS] = [&[]; ROWS];
            for (row, quads) in rows.iter_mut().enumerate() {
                *quads = &activations[row.min(last) * inputs..].as_chunks().0[..panel.len()];
            }
            let mut sums = [[_mm512_setzero_si512(); N]; ROWS];
            for at in 0..panel.len() {
                if let Some(line) = prefetch.next() {
                    _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(line).cast());
                }
                for row in 0..ROWS {
                    let activations = _mm512_set1_epi32(cast(rows[row][at]));
                    for (sum, &weights) in sums[row].iter_mut().zip(&panel[at]) {
                        *sum = _mm512_dpbusd_epi32(*sum, activations, weights);
                    }
                }
            }
            tile::store(sums, totals, outputs, index * VECTORS * LANES);
        }
    }
}

impl IntegerMatmul for Panels {
    fn max_activation(&self) -> f32 {
        255.0
    }

    fn multiply(&self, activations: &[u8], totals: &mut [i32]) {
        for (index, panel) in self.panels.iter().enumerate() {
            // SAFETY: `new` found VNNI, which implies AVX-512F.
            #[allow(unsafe_code)]
            unsafe {
                match panel.len() / (self.inputs / 4) {
                    1 => self.multiply_panel::<1>(index, activations, totals),
                    2 => self.multiply_panel::<2>(index, activations, totals),
                    3 => self.multiply_panel::<3>(index, activations, totals),
                    _ => self.multiply_panel::<VECTORS>(index, activations, totals),
                }
            }
        }
    }

    fn attend(&self, head: Head, context: &mut [f32]) {
        // SAFETY: `new` found VNNI and AVX-512BW.
        #[allow(unsafe_code)]
        unsafe {
            attend(head, context);
        }
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
fn attend(head: Head, context: &mut [f32]) {
    attention::attend(head, context, |rows, panel| pair_products(rows, panel));
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
fn pair_products(
    mut rows: [&[Pair]; KERNEL_ROWS],
    panel: &[[Pair; 2 * LANES]],
) -> [[i32; 2 * LANES]; KERNEL_ROWS] {
    rows.iter_mut().for_each(|row| *row = &row[..panel.len()]);
    let mut sums = [[_mm512_setzero_si512(); 2]; KERNEL_ROWS];
    for at in 0..panel.len() {
        let columns: [__m512i; 2] = cast(panel[at]);
        for row in 0..KERNEL_ROWS {
            let pair = _mm512_set1_epi32(rows[row][at]);
            for (sum, columns) in sums[row].iter_mut().zip(columns) {
                *sum = _mm512_dpwssd_epi32(*sum, pair, columns);
            }
        }
    }
    cast(sums)
}
