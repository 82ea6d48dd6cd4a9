//! The kernels on the CPU.

use burn::prelude::*;
use rayon::prelude::*;

use super::attention;
use super::values::{Matrix, Values, edit, matrix};
use crate::backend::Cpu;
use crate::ops::Kernels;
use crate::sparse::SparseRows;
use crate::vector::{self, vectorised};

/// The number of rows in one parallel task of layer normalisation.
const NORM_ROWS: usize = 32;

impl Kernels for Cpu {
    const PREFERS_BATCHES: bool = false;
    const SHARES_HOST_MEMORY: bool = true;
    const SCALES_WITH_THREADS: bool = true;
    const PREFERS_INT8: bool = true;

    fn sparse_matmul(x: Matrix, sums: &SparseRows) -> Matrix {
        let ([_, width], x) = (x.dims(), Values::of(x));
        edit(
            matrix(vec![0.0; sums.count() * width], width),
            #[inline(always)]
            |output| {
                for (sum, terms) in output.chunks_mut(width).zip(sums.iter_rows()) {
                    for &(row, weight) in terms {
                        for (sum, value) in sum.iter_mut().zip(&x[row * width..][..width]) {
                            *sum += weight * value;
                        }
                    }
                }
            },
        )
    }

    fn on_host<const N: usize>(
        inputs: [Matrix; N],
        kernel: impl FnOnce([&[f32]; N]) -> Vec<f32>,
    ) -> Matrix {
        let [rows, _] = inputs[0].dims();
        let output = kernel(inputs.map(Values::of).each_ref().map(|x| &**x));
        let width = output.len() / rows.max(1);
        matrix(output, width.max(1))
    }

    fn tanh(x: Matrix) -> Matrix {
        edit(
            x,
            #[inline(always)]
            |values| {
                for value in values {
                    *value = vector::tanh(*value);
                }
            },
        )
    }

    fn softmax_rows(x: Matrix) -> Matrix {
        let [_, width] = x.dims();
        edit(
            x,
            #[inline(always)]
            |values| {
                for row in values.chunks_mut(width) {
                    vector::softmax(row);
                }
            },
        )
    }

    fn exact_gelu(x: Matrix) -> Matrix {
        edit(x, vector::gelu)
    }

    fn add_layer_norm(
        x: Matrix,
        residual: Option<Matrix>,
        affine: [Tensor<Self, 1>; 2],
        epsilon: f64,
    ) -> Matrix {
        let ([_, width], [weight, bias]) = (x.dims(), affine.map(Values::of));
        let residual = residual.map(Values::of);
        let residual = residual.as_deref().unwrap_or_default();
        let normalise_chunk = |(index, rows): (usize, &mut [f32])| {
            let residual = residual.get(index * NORM_ROWS * width..).unwrap_or_default();
            vectorised(
                #[inline(always)]
                || {
                    vector::add(rows, residual);
                    for row in rows.chunks_mut(width) {
                        vector::layer_norm(row, [&weight, &bias], epsilon as f32);
                    }
                },
            );
        };
        edit(x, |values| {
            values.par_chunks_mut(NORM_ROWS * width).enumerate().for_each(normalise_chunk)
        })
    }

    fn attend(inputs: [Matrix; 3], mask: Option<Tensor<Self, 4>>, heads: usize) -> Matrix {
        let ([_, width], mask) = (inputs[0].dims(), mask.map(Values::of));
        let inputs = inputs.map(Values::of);
        matrix(
            attention::attend(inputs.each_ref().map(|x| &**x), mask.as_deref(), heads, width),
            width,
        )
    }

    fn outer(a: Matrix, b: Matrix) -> Matrix {
        let [rows, width] = a.dims();
        let (a, b) = (Values::of(a), Values::of(b));
        edit(
            matrix(vec![0.0; rows * width * width], width * width),
            #[inline(always)]
            |products| {
                for (index, (products, a)) in products.chunks_mut(width).zip(&*a).enumerate() {
                    for (product, b) in products.iter_mut().zip(&b[index / width * width..]) {
                        *product = a * b;
                    }
                }
            },
        )
    }
}
