//! Matrix products for training on AVX-512 BF16, which has twice the throughput of f32. Both
//! operands are rounded to bfloat16's eight significant bits, and the sums are f32.

use std::arch::x86_64::*;

use super::lines::Lines;
use crate::tile;

/// Six rows by four vectors of 16 columns take 24 of the 32 registers.
const ROWS: usize = 6;
const COLUMNS: usize = 64;

/// The dot product of each line of `a` with each line of `b`, row-major.
#[target_feature(enable = "avx512f,avx512bf16")]
pub fn dot_products(a: Lines, b: Lines) -> Vec<f32> {
    let ([rows, length], [columns, _]) = (a.shape(), b.shape());
    let depth = length.div_ceil(2);
    let mut bands = vec![[0; ROWS]; rows.div_ceil(ROWS) * depth];
    for (index, band) in bands.chunks_mut(depth).enumerate() {
        a.pack(index * ROWS, band, pair);
    }
    let mut panel = vec![[_mm512_setzero_si512(); COLUMNS / 16]; depth];
    let mut product = vec![0.0; rows * columns];
    for first in (0..columns).step_by(COLUMNS) {
        b.pack::<COLUMNS>(first, bytemuck::cast_slice_mut(&mut panel), pair);
        for (band, product) in bands.chunks(depth).zip(product.chunks_mut(ROWS * columns)) {
            let mut sums = [[_mm512_setzero_ps(); COLUMNS / 16]; ROWS];
            for (band, panel) in band.iter().zip(&panel) {
                for row in 0..ROWS {
                    let pair = bytemuck::cast(_mm512_set1_epi32(band[row].cast_signed()));
                    for (sum, &pairs) in sums[row].iter_mut().zip(panel) {
                        *sum = _mm512_dpbf16_ps(*sum, pair, bytemuck::cast(pairs));
                    }
                }
            }
            tile::store(sums, product, columns, first);
        }
    }
    product
}

/// Rounds two values to bfloat16, which is the upper half of an f32, and packs them in a `u32`.
#[inline(always)]
fn pair(_line: usize, low: f32, high: f32) -> u32 {
    let rounded = |value: f32| value.to_bits().wrapping_add(0x8000);
    rounded(low) >> 16 | rounded(high) & 0xffff_0000
}
