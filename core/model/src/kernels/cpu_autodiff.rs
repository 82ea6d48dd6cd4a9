//! The gradients of the CPU's kernels.

use burn::backend::Autodiff;
use burn::prelude::*;

use super::autodiff::{self, differentiable};
use super::cpu::{Matrix, Values, edit, matrix};
use super::vector::{self, dot, sum};
use super::{Kernels, Sums};
use crate::backend::Cpu;
use Factor::{AsItIs, Transposed};

type Tracked<const D: usize> = Tensor<Autodiff<Cpu>, D>;

/// One side of a matrix product.
#[derive(Clone, Copy)]
pub(super) enum Factor<'a> {
    AsItIs(&'a Matrix),
    Transposed(&'a Matrix),
}

impl Kernels for Autodiff<Cpu> {
    const TAKES_BATCHES: bool = false;

    fn combine(x: Tracked<2>, sums: &Sums) -> Tracked<2> {
        autodiff::combine(x, sums)
    }

    fn project(x: Tracked<2>, weight: Tracked<2>, bias: Option<Tracked<1>>) -> Tracked<2> {
        project_with([x, weight], bias, |factors| {
            let [a, b] = factors.map(|it| match it {
                AsItIs(matrix) => matrix.clone(),
                Transposed(matrix) => matrix.clone().transpose(),
            });
            a.matmul(b)
        })
    }

    #[cfg(target_arch = "x86_64")]
    fn project_bf16(x: Tracked<2>, weight: Tracked<2>, bias: Option<Tracked<1>>) -> Tracked<2> {
        match super::bf16::is_available() {
            true => project_with([x, weight], bias, super::bf16::multiply),
            false => Self::project(x, weight, bias),
        }
    }

    fn activate(x: Tracked<2>) -> Tracked<2> {
        differentiable([x], |[x]| {
            let inputs = Values::of(x.clone());
            (Cpu::activate(x), move |gradient| {
                [edit(
                    gradient,
                    #[inline(always)]
                    |gradients| {
                        for (gradient, &x) in gradients.iter_mut().zip(&*inputs) {
                            let (below, density) = vector::normal(x);
                            *gradient *= below + x * density;
                        }
                    },
                )]
            })
        })
    }

    fn squash(x: Tracked<2>) -> Tracked<2> {
        differentiable([x], |[x]| {
            let output = Cpu::squash(x);
            let slope = -(output.clone() * output.clone()) + 1.0;
            (output, move |gradient: Matrix| [gradient * slope.clone()])
        })
    }

    fn normalise(
        x: Tracked<2>,
        residual: Option<Tracked<2>>,
        [weight, bias]: [Tracked<1>; 2],
        epsilon: f64,
    ) -> Tracked<2> {
        let x = residual.into_iter().fold(x, Tensor::add);
        differentiable([x, weight.unsqueeze(), bias.unsqueeze()], |[x, weight, bias]| {
            // Burn's own stays on this thread. One that waited for others could start another
            // document's step on top of this one.
            let [flat_weight, flat_bias] = [weight.clone(), bias].map(|it| it.flatten::<1>(0, 1));
            let output = super::plain_norm(x.clone(), [flat_weight, flat_bias], epsilon);
            let (x, weight) = (Values::of(x), Values::of(weight));
            (output, move |gradient| normalise_backward(&x, &weight, epsilon as f32, gradient))
        })
    }

    fn attend(inputs: [Tracked<2>; 3], mask: Option<Tracked<4>>, heads: usize) -> Tracked<2> {
        let mask = mask.map(Tensor::inner);
        differentiable(inputs, |inputs| {
            let (outputs, weights): (_, Vec<_>) =
                (0..heads).map(|head| attend_one(&inputs, mask.as_ref(), head, heads)).unzip();
            (Tensor::cat(outputs, 1), move |gradient| attend_backward(&inputs, &weights, &gradient))
        })
    }

    fn outer(a: Tracked<2>, b: Tracked<2>) -> Tracked<2> {
        differentiable([a, b], |[a, b]| {
            let (output, [_, width]) = (Cpu::outer(a.clone(), b.clone()), a.dims());
            let (a, b) = (Values::of(a), Values::of(b));
            (output, move |gradient| outer_backward(&a, &b, width, &Values::of(gradient)))
        })
    }
}

/// Burn would give the weight's gradient transposed, and then copy it.
fn project_with(
    [x, weight]: [Tracked<2>; 2],
    bias: Option<Tracked<1>>,
    multiply: fn([Factor; 2]) -> Matrix,
) -> Tracked<2> {
    let [outputs, _] = weight.dims();
    let bias = bias.map_or_else(|| Tensor::zeros([1, outputs], &x.device()), Tensor::unsqueeze);
    differentiable([x, weight, bias], |[x, weight, bias]| {
        let bias = Values::of(bias);
        let output = edit(
            multiply([AsItIs(&x), Transposed(&weight)]),
            #[inline(always)]
            |rows| {
                for row in rows.chunks_mut(outputs) {
                    vector::add(row, &bias);
                }
            },
        );
        (output, move |gradient: Matrix| {
            let d_x = multiply([AsItIs(&gradient), AsItIs(&weight)]);
            let d_weight = multiply([Transposed(&gradient), AsItIs(&x)]);
            [d_x, d_weight, sum_of_rows(&Values::of(gradient), outputs)]
        })
    })
}

fn sum_of_rows(rows: &[f32], width: usize) -> Matrix {
    edit(
        matrix(vec![0.0; width], width),
        #[inline(always)]
        |sums| {
            for row in rows.chunks(width) {
                vector::add(sums, row);
            }
        },
    )
}

/// With `x̂` the standardised row and `g` the gradient times the weight,
/// `dx = (g − mean(g) − x̂ mean(g x̂)) / σ`.
fn normalise_backward(x: &[f32], weight: &[f32], epsilon: f32, gradient: Matrix) -> [Matrix; 3] {
    let width = weight.len();
    let [mut standard, mut d_weight, mut d_bias] = [(); 3].map(|()| vec![0.0; width]);
    let d_x = edit(
        gradient,
        #[inline(always)]
        |gradients| {
            for (g, x) in gradients.chunks_mut(width).zip(x.chunks(width)) {
                let mean = sum(x) / width as f32;
                for (standard, x) in standard.iter_mut().zip(x) {
                    *standard = x - mean;
                }
                let scale = (dot(&standard, &standard) / width as f32 + epsilon).sqrt().recip();
                for index in 0..width {
                    standard[index] *= scale;
                    d_weight[index] += g[index] * standard[index];
                    d_bias[index] += g[index];
                    g[index] *= weight[index];
                }
                let (level, slope) = (sum(g) / width as f32, dot(g, &standard) / width as f32);
                for (g, standard) in g.iter_mut().zip(&standard) {
                    *g = (*g - level - standard * slope) * scale;
                }
            }
        },
    );
    [d_x, matrix(d_weight, width), matrix(d_bias, width)]
}

/// One head's output and its weights `[n, m]`. Taken a head at a time, they stay in the cache.
fn attend_one(
    inputs: &[Matrix; 3],
    mask: Option<&Tensor<Cpu, 4>>,
    head: usize,
    heads: usize,
) -> (Matrix, Matrix) {
    let [query, key, value] = inputs.each_ref().map(|x| columns_of_head(x, head, heads));
    let ([rows, width], [columns, _]) = (query.dims(), key.dims());
    let scale = (width as f32).sqrt().recip();
    let mask = mask.map(|mask| Values::of(mask.clone()));
    let weights = edit(
        query.matmul(key.transpose()),
        #[inline(always)]
        |scores| {
            for (row, scores) in scores.chunks_mut(columns).enumerate() {
                for score in scores.iter_mut() {
                    *score *= scale;
                }
                if let Some(mask) = &mask {
                    vector::add(scores, &mask[(head * rows + row) * columns..]);
                }
                vector::softmax(scores);
            }
        },
    );
    (weights.clone().matmul(value), weights)
}

fn columns_of_head(x: &Matrix, head: usize, heads: usize) -> Matrix {
    let width = x.dims()[1] / heads;
    x.clone().narrow(1, head * width, width)
}

/// Through a softmax with output `p`, a gradient `g` becomes `p (g − g · p)`.
fn attend_backward(inputs: &[Matrix; 3], weights: &[Matrix], gradient: &Matrix) -> [Matrix; 3] {
    let [mut d_query, mut d_key, mut d_value] = [const { Vec::new() }; 3];
    for (head, head_weights) in weights.iter().enumerate() {
        let of_head = |x| columns_of_head(x, head, weights.len());
        let ([query, key, value], gradient) = (inputs.each_ref().map(of_head), of_head(gradient));
        let [columns, width] = key.dims();
        let (shares, scale) = (Values::of(head_weights.clone()), (width as f32).sqrt().recip());
        let d_scores = edit(
            gradient.clone().matmul(value.transpose()),
            #[inline(always)]
            |gradients| {
                for (g, p) in gradients.chunks_mut(columns).zip(shares.chunks(columns)) {
                    let expected = dot(g, p);
                    for (g, p) in g.iter_mut().zip(p) {
                        *g = p * (*g - expected) * scale;
                    }
                }
            },
        );
        d_query.push(d_scores.clone().matmul(key));
        d_key.push(d_scores.transpose().matmul(query));
        d_value.push(head_weights.clone().transpose().matmul(gradient));
    }
    [d_query, d_key, d_value].map(|heads| Tensor::cat(heads, 1))
}

fn outer_backward(a: &[f32], b: &[f32], width: usize, gradients: &[f32]) -> [Matrix; 2] {
    let [mut d_a, mut d_b] = [(); 2].map(|()| vec![0.0; a.len()]);
    vector::vectorised(
        #[inline(always)]
        || {
            for (index, g) in gradients.chunks(width).enumerate() {
                let row = index / width * width;
                d_a[index] = dot(g, &b[row..row + width]);
                for (d_b, g) in d_b[row..].iter_mut().zip(g) {
                    *d_b += a[index] * g;
                }
            }
        },
    );
    [matrix(d_a, width), matrix(d_b, width)]
}
