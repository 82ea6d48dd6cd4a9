//! Matrix products for training on AVX2, where 16-bit integers have twice the throughput of f32.
//!
//! Each line (a row of `a` or a column of `b`) is scaled to the same L2 norm before it is rounded.
//! No value is then too large for an `i16`, and by the Cauchy-Schwarz inequality no sum is too
//! large for an `i32`. On lines of a few thousand values the error is below that of bfloat16.

use std::arch::x86_64::*;

use super::lines::{Lines, Slice};
use crate::tile;

/// Six rows by two vectors of 8 columns take 12 of the 16 registers.
const ROWS: usize = 6;
const COLUMNS: usize = 16;
/// A block of `a` this large stays in the L2 cache while it is multiplied with all of `b`.
const BLOCK_BYTES: usize = 192 * 1024;
/// The L2 norm that each line is scaled to.
const TARGET_NORM: f32 = 32_000.0;
/// A line with a smaller squared norm counts as zero, since its squares may have underflowed.
const MIN_SQUARED_NORM: f32 = 1e-30;
/// Adding 1.5 × 2²³ to a small f32 leaves the nearest integer in its low bits.
const ROUNDER: f32 = 12_582_912.0;

/// A quantised operand, packed in groups of `N` lines.
struct Packed<const N: usize> {
    slices: Vec<Slice<N>>,
    /// For each line, the value that the integer 1 stands for.
    scales: Vec<[f32; N]>,
}

/// The dot product of each line of `a` with each line of `b`, row-major.
#[target_feature(enable = "avx2,fma")]
pub fn dot_products(a: Lines, b: Lines) -> Vec<f32> {
    let ([rows, length], [columns, _]) = (a.shape(), b.shape());
    let depth = length.div_ceil(2);
    let (a, b) = (Packed::<ROWS>::new(a), Packed::<COLUMNS>::new(b));
    let bands_per_block = (BLOCK_BYTES / (depth * size_of::<Slice<ROWS>>())).max(1);
    let mut product = vec![0.0; rows * columns];
    for (block, product) in product.chunks_mut(bands_per_block * ROWS * columns).enumerate() {
        for (index, (panel, scales)) in b.slices.chunks(depth).zip(&b.scales).enumerate() {
            let scales: [__m256; 2] = bytemuck::cast(*scales);
            for (band, product) in
                (block * bands_per_block..).zip(product.chunks_mut(ROWS * columns))
            {
                let sums = integer_sums(&a.slices[band * depth..][..depth], panel);
                let mut scaled = [scales; ROWS];
                for row in 0..ROWS {
                    let scale = _mm256_set1_ps(a.scales[band][row]);
                    for (scaled, sum) in scaled[row].iter_mut().zip(sums[row]) {
                        *scaled =
                            _mm256_mul_ps(_mm256_mul_ps(_mm256_cvtepi32_ps(sum), scale), *scaled);
                    }
                }
                tile::store(scaled, product, columns, index * COLUMNS);
            }
        }
    }
    product
}

#[target_feature(enable = "avx2")]
fn integer_sums(band: &[Slice<ROWS>], panel: &[Slice<COLUMNS>]) -> [[__m256i; 2]; ROWS] {
    let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
    for (band, &panel) in band.iter().zip(panel) {
        let panel: [__m256i; 2] = bytemuck::cast(panel);
        for row in 0..ROWS {
            let pair = _mm256_set1_epi32(band[row].cast_signed());
            for (sum, pairs) in sums[row].iter_mut().zip(panel) {
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pair, pairs));
            }
        }
    }
    sums
}

impl<const N: usize> Packed<N> {
    #[inline(always)]
    fn new(lines: Lines) -> Self {
        let [count, length] = lines.shape();
        let (groups, depth) = (count.div_ceil(N), length.div_ceil(2));
        let mut packed =
            Self { slices: vec![[0; N]; groups * depth], scales: vec![[0.0; N]; groups] };
        for (group, squares) in lines.squared_norms().chunks(N).enumerate() {
            let mut inverse_scales = [0.0; N];
            for (line, &square) in squares.iter().enumerate() {
                packed.scales[group][line] = square.sqrt() / TARGET_NORM;
                inverse_scales[line] =
                    if square > MIN_SQUARED_NORM { TARGET_NORM / square.sqrt() } else { 0.0 };
            }
            lines.pack(
                group * N,
                &mut packed.slices[group * depth..][..depth],
                #[inline(always)]
                |line, low, high| {
                    let rounded =
                        |value: f32| value.mul_add(inverse_scales[line], ROUNDER).to_bits();
                    rounded(low) & 0xffff | rounded(high) << 16
                },
            );
        }
        packed
    }
}
