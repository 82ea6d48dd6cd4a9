//! The kernels with their gradients, on wgpu and CUDA.

// `gpu/mod.rs` explains why the launches are unchecked.
#![allow(unsafe_code)]

use burn::backend::Autodiff;
use burn::prelude::*;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{BoolElement, CubeRuntime};

use super::autodiff::{self, differentiable};
use super::{gpu_linear, gpu_shaders};
use crate::gpu::launch::{
    Cube, Matrix, checked_arg, contiguous_arg, dims, empty, from_primitive, groups, optional_term,
    primitive, workgroup_shape,
};
use crate::gpu::ops::softmax;
use crate::gpu::product::{self, Matrices, matmul_concat_heads};
use crate::gpu::shaders::GROUP;
use crate::ops::Kernels;
use crate::sparse::SparseRows;

type Tracked<R, U, const D: usize = 2> = autodiff::Tracked<Cube<R, U>, D>;

/// The number of partial sums in the first pass of `sum_rows`.
const PARTIAL_SUMS: usize = 64;

impl<R: CubeRuntime, U: BoolElement> Kernels for Autodiff<Cube<R, U>> {
    fn sparse_matmul(x: Tracked<R, U>, sums: &SparseRows) -> Tracked<R, U> {
        autodiff::sparse_matmul(x, sums)
    }

    fn batched_matmul(
        sides: [Tracked<R, U>; 2],
        sequences: usize,
        transposed: bool,
    ) -> Tracked<R, U> {
        differentiable(sides, |sides| {
            (Cube::batched_matmul(sides.clone(), sequences, transposed), move |gradient| {
                let split = |x| Matrices::split(primitive(x), [sequences, 1]);
                let ([a, b], g) = (sides.clone().map(split), split(gradient));
                let products = match transposed {
                    true => [(g.clone(), b), (g.transposed(), a)],
                    false => [(g.clone(), b.transposed()), (a.transposed(), g)],
                };
                products.map(|(left, right)| from_primitive(matmul_concat_heads(left, right)))
            })
        })
    }

    fn project(
        x: Tracked<R, U>,
        weight: Tracked<R, U>,
        bias: Option<Tracked<R, U, 1>>,
    ) -> Tracked<R, U> {
        let Some(bias) = bias else {
            return differentiable([x, weight], |operands| {
                let operands = operands.map(primitive);
                (from_primitive(gpu_linear::forward(&operands, None)), move |g| {
                    gpu_linear::backward(&operands, &primitive(g)).map(from_primitive)
                })
            });
        };
        differentiable([x, weight, bias.unsqueeze()], |inputs| {
            let [x, weight, bias] = inputs.map(primitive);
            let operands = [x, weight];
            (from_primitive(gpu_linear::forward(&operands, Some(bias))), move |gradient| {
                let g = primitive(gradient);
                let [d_x, d_weight] = gpu_linear::backward(&operands, &g);
                [d_x, d_weight, sum_rows(g)].map(from_primitive)
            })
        })
    }

    /// The backward pass draws the same mask again, so none is stored.
    fn dropout(x: Tracked<R, U>, rate: f32, seed: u64) -> Tracked<R, U> {
        let masked = move |x| from_primitive(dropout(primitive(x), rate, seed));
        differentiable([x], |[x]| (masked(x), move |gradient| [masked(gradient)]))
    }

    fn exact_gelu(x: Tracked<R, U>) -> Tracked<R, U> {
        differentiable([x], |[x]| {
            let x = primitive(x);
            (from_primitive(gelu(&x, None)), move |g| {
                [from_primitive(gelu(&x, Some(primitive(g))))]
            })
        })
    }

    fn softmax_rows(x: Tracked<R, U>) -> Tracked<R, U> {
        differentiable([x], |[x]| {
            let probabilities = Cube::softmax_rows(x);
            (probabilities.clone(), move |g| {
                [from_primitive(softmax_backward(
                    primitive(probabilities.clone()),
                    primitive(g),
                    1.0,
                ))]
            })
        })
    }

    fn add_layer_norm(
        x: Tracked<R, U>,
        residual: Option<Tracked<R, U>>,
        [weight, bias]: [Tracked<R, U, 1>; 2],
        epsilon: f64,
    ) -> Tracked<R, U> {
        let x = residual.into_iter().fold(x, Tensor::add);
        differentiable([x, weight.unsqueeze(), bias.unsqueeze()], |[x, weight, bias]| {
            let affine = [weight.clone(), bias].map(|it| it.flatten::<1>(0, 1));
            (Cube::add_layer_norm(x.clone(), None, affine, epsilon), move |gradient| {
                layer_norm_backward([x.clone(), weight.clone(), gradient], epsilon as f32)
            })
        })
    }

    fn attend(
        inputs: [Tracked<R, U>; 3],
        mask: Option<Tracked<R, U, 4>>,
        heads: usize,
    ) -> Tracked<R, U> {
        differentiable(inputs, |inputs| {
            let attention =
                Attention::new(inputs.map(primitive), mask.map(|it| primitive(it.inner())), heads);
            (from_primitive(attention.context()), move |gradient| {
                let ([query, key, value], weights) = (attention.inputs.clone(), &attention.weights);
                let [sequences, _, _, head_width] = query.shape;
                let g = Matrices::split(primitive(gradient), [sequences, heads]);
                let d_weights =
                    product::matmul_stacked(g.clone(), value.transposed(), heads * head_width);
                let scale = (head_width as f32).sqrt().recip();
                let d_scores = softmax_backward(weights.tensor.clone(), d_weights, scale);
                let d_scores = Matrices::stacked(d_scores, [sequences, heads]);
                [
                    matmul_concat_heads(d_scores.clone(), key),
                    matmul_concat_heads(d_scores.transposed(), query),
                    matmul_concat_heads(weights.clone().transposed(), g),
                ]
                .map(from_primitive)
            })
        })
    }

    fn outer(a: Tracked<R, U>, b: Tracked<R, U>) -> Tracked<R, U> {
        differentiable([a, b], |sides| {
            let ([rows, width], sides) = (sides[0].dims(), sides.map(primitive));
            let output = empty([rows, width * width], &sides[0]);
            let [a, b] = sides.clone().map(|side| checked_arg(side, rows * width));
            let client = &output.client;
            // SAFETY: both operands are `[rows, width]`, and the output is `[rows, width²]`.
            unsafe {
                gpu_shaders::outer::launch_unchecked(
                    client,
                    groups(rows),
                    workgroup_shape(),
                    a,
                    b,
                    contiguous_arg(output.clone()),
                    rows,
                    width,
                );
            }
            (from_primitive(output), move |g| {
                outer_backward(sides.clone(), primitive(g)).map(from_primitive)
            })
        })
    }
}

/// The forward pass of attention, with the tensors that the backward pass needs.
struct Attention<R: CubeRuntime> {
    /// The queries, keys and values, by sequence and head.
    inputs: [Matrices<R>; 3],
    /// The attention probabilities, `[sequences, heads, queries, keys]`.
    weights: Matrices<R>,
}

impl<R: CubeRuntime> Attention<R> {
    fn new(inputs: [CubeTensor<R>; 3], mask: Option<CubeTensor<R>>, heads: usize) -> Self {
        let parts = [mask.as_ref().map_or(1, |mask| mask.meta.shape()[0]), heads];
        let inputs = inputs.map(|x| Matrices::split(x, parts));
        let [query, key, _] = inputs.clone();
        let head_width = query.shape[3];
        let scores = product::matmul_stacked(query, key.transposed(), heads * head_width);
        let weights = softmax(scores, (head_width as f32).sqrt().recip(), mask);
        Self { inputs, weights: Matrices::stacked(weights, parts) }
    }

    fn context(&self) -> CubeTensor<R> {
        product::matmul_concat_heads(self.weights.clone(), self.inputs[2].clone())
    }
}

fn dropout<R: CubeRuntime>(x: CubeTensor<R>, rate: f32, seed: u64) -> CubeTensor<R> {
    let [rows, width] = dims(&x);
    let output = empty([rows, width], &x);
    // SAFETY: the output has the shape of `x`.
    unsafe {
        gpu_shaders::dropout::launch_unchecked(
            &output.client,
            groups((rows * width).div_ceil(GROUP)),
            workgroup_shape(),
            contiguous_arg(x),
            contiguous_arg(output.clone()),
            rows * width,
            seed as u32,
            (seed >> 32) as u32,
            rate,
        );
    }
    output
}

/// Sums `[rows, width]` to `[1, width]`.
fn sum_rows<R: CubeRuntime>(x: CubeTensor<R>) -> CubeTensor<R> {
    let [_, width] = dims(&x);
    sum_chunks(sum_chunks(x, [PARTIAL_SUMS, width]), [1, width])
}

/// Cuts the values of `x` into consecutive chunks of `shape`, and sums the chunks.
pub fn sum_chunks<R: CubeRuntime>(x: CubeTensor<R>, shape: [usize; 2]) -> CubeTensor<R> {
    let (values, outputs) = (x.meta.shape().num_elements(), shape[0] * shape[1]);
    let output = empty(shape, &x);
    // SAFETY: `values` and `outputs` are the lengths of the two buffers.
    unsafe {
        gpu_shaders::sum_chunks::launch_unchecked(
            &output.client,
            groups(outputs.div_ceil(GROUP)),
            workgroup_shape(),
            contiguous_arg(x),
            contiguous_arg(output.clone()),
            values,
            outputs,
        );
    }
    output
}

fn gelu<R: CubeRuntime>(x: &CubeTensor<R>, gradient: Option<CubeTensor<R>>) -> CubeTensor<R> {
    let ([rows, width], backward) = (dims(x), gradient.is_some());
    let output = empty([rows, width], x);
    // SAFETY: a gradient has the shape of its value.
    unsafe {
        gpu_shaders::gelu::launch_unchecked(
            &x.client,
            groups(rows),
            workgroup_shape(),
            contiguous_arg(x.clone()),
            optional_term(gradient, rows * width, x).0,
            contiguous_arg(output.clone()),
            rows,
            width,
            backward,
        );
    }
    output
}

fn softmax_backward<R: CubeRuntime>(
    probabilities: CubeTensor<R>,
    gradient: CubeTensor<R>,
    scale: f32,
) -> CubeTensor<R> {
    let [rows, width] = dims(&probabilities);
    let output = empty([rows, width], &probabilities);
    let [probabilities, gradient, d_x] =
        [probabilities, gradient, output.clone()].map(|it| checked_arg(it, rows * width));
    // SAFETY: a gradient has the shape of its value.
    unsafe {
        gpu_shaders::softmax_backward::launch_unchecked(
            &output.client,
            groups(rows),
            workgroup_shape(),
            probabilities,
            gradient,
            d_x,
            rows,
            width,
            scale,
        );
    }
    output
}

fn layer_norm_backward<R: CubeRuntime, U: BoolElement>(
    inputs: [Matrix<R, U>; 3],
    epsilon: f32,
) -> [Matrix<R, U>; 3] {
    let [x, weight, gradient] = inputs.map(primitive);
    let [rows, width] = dims(&x);
    let [d_x, d_weight] = [(); 2].map(|()| empty([rows, width], &x));
    // SAFETY: a gradient has the shape of its value, and the weight its width.
    unsafe {
        gpu_shaders::layer_norm_backward::launch_unchecked(
            &d_x.client,
            groups(rows),
            workgroup_shape(),
            contiguous_arg(x),
            checked_arg(weight, width),
            checked_arg(gradient.clone(), rows * width),
            contiguous_arg(d_x.clone()),
            contiguous_arg(d_weight.clone()),
            rows,
            width,
            epsilon,
        );
    }
    [d_x, sum_rows(d_weight), sum_rows(gradient)].map(from_primitive)
}

fn outer_backward<R: CubeRuntime>(
    [a, b]: [CubeTensor<R>; 2],
    gradient: CubeTensor<R>,
) -> [CubeTensor<R>; 2] {
    let [rows, width] = dims(&a);
    let outputs = [(); 2].map(|()| empty([rows, width], &a));
    let [[a, b], [d_a, d_b]] =
        [[a, b], outputs.clone()].map(|pair| pair.map(|it| checked_arg(it, rows * width)));
    let gradient = checked_arg(gradient, rows * width * width);
    // SAFETY: the gradient is `[rows, width²]`.
    unsafe {
        gpu_shaders::outer_backward::launch_unchecked(
            &outputs[0].client,
            groups(rows),
            workgroup_shape(),
            a,
            b,
            gradient,
            d_a,
            d_b,
            rows,
            width,
        );
    }
    outputs
}
