//! Products for training on AVX-512 BF16, which does twice as many a cycle as f32. Both sides are
//! rounded to bfloat16's eight binary digits, and the sums are f32.

use std::arch::x86_64::*;

use crate::cpu::values::Factor::{self, Plain, Transposed};
use crate::cpu::values::{Matrix, Values, matrix};
use crate::tile;

/// Six rows by four vectors of 16 columns take 24 of the 32 registers.
const ROWS: usize = 6;
const COLUMNS: usize = 64;

/// A row-major matrix, read as lines along which a product sums.
#[derive(Clone, Copy)]
enum Lines<'a> {
    Rows(&'a [f32], usize),
    Columns(&'a [f32], usize),
}

/// Two neighbours on each of `N` lines.
type Slice<const N: usize> = [u32; N];

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx512bf16")
}

pub fn multiply(factors: [Factor; 2]) -> Matrix {
    assert!(is_available(), "this CPU has no bfloat16");
    let [(a, a_width), (b, b_width)] =
        factors.map(|(Plain(it) | Transposed(it))| (Values::of(it.clone()), it.dims()[1]));
    let a = match factors[0] {
        Plain(_) => Lines::Rows(&a, a_width),
        Transposed(_) => Lines::Columns(&a, a_width),
    };
    let b = match factors[1] {
        Plain(_) => Lines::Columns(&b, b_width),
        Transposed(_) => Lines::Rows(&b, b_width),
    };
    // SAFETY: the CPU has the instructions.
    #[allow(unsafe_code)]
    matrix(unsafe { dot_products(a, b) }, b.shape()[0])
}

/// Of each line of `a` with each line of `b`, row-major.
#[target_feature(enable = "avx512f,avx512bf16")]
fn dot_products(a: Lines, b: Lines) -> Vec<f32> {
    let ([rows, length], [columns, _]) = (a.shape(), b.shape());
    let depth = length.div_ceil(2);
    let mut bands = vec![[0; ROWS]; rows.div_ceil(ROWS) * depth];
    for (index, band) in bands.chunks_mut(depth).enumerate() {
        a.pack(index * ROWS, band);
    }
    let mut panel = vec![[_mm512_setzero_si512(); COLUMNS / 16]; depth];
    let mut product = vec![0.0; rows * columns];
    for first in (0..columns).step_by(COLUMNS) {
        b.pack::<COLUMNS>(first, bytemuck::cast_slice_mut(&mut panel));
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

impl Lines<'_> {
    /// How many lines, and how long each is.
    fn shape(self) -> [usize; 2] {
        match self {
            Self::Rows(values, width) => [values.len() / width, width],
            Self::Columns(values, width) => [width, values.len() / width],
        }
    }

    /// `N` lines from `first` on. Where there are fewer, the rest of `slices` stays as it is.
    #[inline(always)]
    fn pack<const N: usize>(self, first: usize, slices: &mut [Slice<N>]) {
        match self {
            Self::Rows(values, width) => {
                let mut line = vec![0; slices.len()];
                for (index, row) in values[first * width..].chunks(width).take(N).enumerate() {
                    let (pairs, odd) = row.as_chunks();
                    for (slot, &[low, high]) in line.iter_mut().zip(pairs) {
                        *slot = pair(low, high);
                    }
                    if let [last] = *odd {
                        line[width / 2] = pair(last, 0.0);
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
                        for at in 0..N {
                            slice[at] = pair(low[at], high[at]);
                        }
                    } else {
                        for (slot, (&low, &high)) in slice.iter_mut().zip(low.iter().zip(high)) {
                            *slot = pair(low, high);
                        }
                    }
                }
            }
        }
    }
}

/// A bfloat16 is the upper half of an f32.
#[inline(always)]
fn pair(low: f32, high: f32) -> u32 {
    let rounded = |value: f32| value.to_bits().wrapping_add(0x8000);
    rounded(low) >> 16 | rounded(high) & 0xffff_0000
}
