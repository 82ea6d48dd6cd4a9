//! Matrix products with int8 weights and dynamically quantised inputs. Each input row is quantised
//! to its own range, so its result does not depend on the other rows.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod matmul;
#[cfg(not(target_arch = "wasm32"))]
mod rten;
#[cfg(target_arch = "x86_64")]
mod vnni;
#[cfg(target_arch = "wasm32")]
mod wasm;

use std::fmt;
use std::ops::Range;

use rayon::prelude::*;

use crate::quantised::QuantisedMatrix;
use crate::vector::{self, vectorised};
use matmul::{Activation, IntegerMatmul, KERNEL_ROWS};

/// The approximate size of a tile, which stays in the cache from quantisation to dequantisation.
const TILE_VALUES: usize = 1 << 16;

/// The integer matrix products that this build has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Int8Kernel {
    /// AVX-512 VNNI.
    #[cfg(target_arch = "x86_64")]
    Vnni,
    /// AVX2, with activations of seven bits.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// `rten-gemm`, or wasm SIMD in a browser. It takes any shape on any CPU.
    Portable,
}

impl Int8Kernel {
    /// Every kernel, the fastest first.
    pub const ALL: &[Self] = &[
        #[cfg(target_arch = "x86_64")]
        Self::Vnni,
        #[cfg(target_arch = "x86_64")]
        Self::Avx2,
        Self::Portable,
    ];

    fn pack(
        self,
        matrix: &QuantisedMatrix,
        columns: Range<usize>,
    ) -> Option<Box<dyn IntegerMatmul>> {
        Some(match self {
            #[cfg(target_arch = "x86_64")]
            Self::Vnni => Box::new(vnni::Panels::new(matrix, columns)?),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => Box::new(avx2::Panels::new(matrix, columns)?),
            #[cfg(not(target_arch = "wasm32"))]
            Self::Portable => Box::new(rten::Panels::new(matrix, columns)),
            #[cfg(target_arch = "wasm32")]
            Self::Portable => wasm::fastest_product(matrix, columns),
        })
    }
}

/// Weights `[outputs, inputs]`, laid out for this CPU's kernel.
pub struct PackedInt8 {
    panels: Box<dyn IntegerMatmul>,
    inputs: usize,
    /// The quantisation scale of each output's weights.
    scales: Vec<f32>,
    /// The sum of each output's dequantised weights, which multiplies the activations' offset.
    sums: Vec<f32>,
}

/// A quantised activation `q` of a row stands for `offset + scale × q`.
struct Dequantisation {
    offset: f32,
    scale: f32,
}

impl PackedInt8 {
    /// Packs some columns of `matrix` for the fastest kernel that takes them.
    pub fn new(matrix: &QuantisedMatrix, columns: Range<usize>) -> Self {
        let pack = |&kernel| Self::for_kernel(kernel, matrix, columns.clone());
        Int8Kernel::ALL.iter().find_map(pack).expect("the portable kernel takes any shape")
    }

    /// Returns `None` if this CPU or this shape does not allow `kernel`.
    pub fn for_kernel(
        kernel: Int8Kernel,
        matrix: &QuantisedMatrix,
        columns: Range<usize>,
    ) -> Option<Self> {
        let panels = kernel.pack(matrix, columns.clone())?;
        let sum = |(row, scale): (usize, &f32)| {
            let weights = matrix.row(row)[columns.clone()].iter();
            weights.map(|&weight| i32::from(weight)).sum::<i32>() as f32 * scale
        };
        Some(Self {
            sums: matrix.scales.iter().enumerate().map(sum).collect(),
            scales: matrix.scales.clone(),
            inputs: columns.len(),
            panels,
        })
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    /// `x Wᵀ + b`, for row-major `x`, and then GELU if `with_gelu`.
    pub fn project(&self, x: &[f32], bias: Option<&[f32]>, with_gelu: bool) -> Vec<f32> {
        let max_activation = self.panels.max_activation();
        self.multiply(
            x.len() / self.inputs,
            (bias, with_gelu),
            #[inline(always)]
            |row, activations| {
                let x = &x[row * self.inputs..][..self.inputs];
                let (low, high) = vector::min_max(x);
                let inverse_scale = max_activation / (high - low).max(f32::EPSILON);
                for (activation, value) in activations.iter_mut().zip(x) {
                    *activation = vector::round((value - low) * inverse_scale) as Activation;
                }
                Dequantisation { offset: low, scale: inverse_scale.recip() }
            },
        )
    }

    /// The grouped bilinear layer: projects the outer products of matching `block`s of `a` and `b`.
    /// All values are in -1..1, so the products are quantised directly and never stored as floats.
    pub fn bilinear(&self, [a, b]: [&[f32]; 2], block: usize, bias: Option<&[f32]>) -> Vec<f32> {
        // Zero must be exactly representable, because many products are near it.
        let (width, zero_point) =
            (self.inputs / block, (self.panels.max_activation() / 2.0).floor());
        self.multiply(
            a.len() / width,
            (bias, false),
            #[inline(always)]
            |row, activations| {
                let [a, b] = [a, b].map(|values| &values[row * width..][..width]);
                let blocks = a.chunks(block).zip(b.chunks(block));
                for (activations, (a, b)) in activations.chunks_mut(block * block).zip(blocks) {
                    for (activations, a) in activations.chunks_mut(block).zip(a) {
                        for (activation, b) in activations.iter_mut().zip(b) {
                            *activation =
                                vector::round(a * zero_point * b + zero_point) as Activation;
                        }
                    }
                }
                Dequantisation { offset: -1.0, scale: zero_point.recip() }
            },
        )
    }

    /// Quantises, multiplies and dequantises tiles of rows in parallel. `quantise` writes the
    /// activations of one input row.
    #[inline(always)]
    fn multiply(
        &self,
        rows: usize,
        (bias, with_gelu): (Option<&[f32]>, bool),
        quantise: impl Fn(usize, &mut [Activation]) -> Dequantisation + Sync,
    ) -> Vec<f32> {
        let (inputs, outputs, threads) =
            (self.inputs, self.outputs(), rayon::current_num_threads());
        let rows_in_cache = (TILE_VALUES / inputs.max(outputs)).max(8 * KERNEL_ROWS);
        let tiles = rows.div_ceil(rows_in_cache).next_multiple_of(threads).max(1);
        let tile = rows.div_ceil(tiles).next_multiple_of(KERNEL_ROWS).max(1);
        let bias = bias.map_or_else(|| vec![0.0; outputs], <[f32]>::to_vec);
        let mut result = vec![0.0_f32; rows * outputs];
        result.par_chunks_mut(tile * outputs).enumerate().for_each(|(index, result)| {
            let count = result.len() / outputs;
            let (mut activations, mut dequantisations) =
                (vec![0; count * inputs], Vec::with_capacity(count));
            vectorised(
                #[inline(always)]
                || {
                    for (row, activations) in activations.chunks_mut(inputs).enumerate() {
                        dequantisations.push(quantise(index * tile + row, activations));
                    }
                },
            );
            self.panels.multiply(&activations, bytemuck::cast_slice_mut(result));
            vectorised(
                #[inline(always)]
                || {
                    for (row, &Dequantisation { offset, scale }) in
                        result.chunks_mut(outputs).zip(&dequantisations)
                    {
                        let (scales, sums, bias) = (
                            &self.scales[..row.len()],
                            &self.sums[..row.len()],
                            &bias[..row.len()],
                        );
                        for at in 0..row.len() {
                            // The kernel left its i32 totals in this f32 buffer.
                            let total = row[at].to_bits().cast_signed() as f32;
                            row[at] = total * (scale * scales[at]) + (offset * sums[at] + bias[at]);
                        }
                        if with_gelu {
                            vector::gelu(row);
                        }
                    }
                },
            );
        });
        result
    }
}

impl fmt::Debug for PackedInt8 {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "PackedInt8[{}, {}]", self.outputs(), self.inputs)
    }
}
