//! The gradients of the CPU's kernels.

use burn::backend::Autodiff;
use burn::prelude::*;

use super::autodiff::{self, differentiable};
use super::cpu_attention::Attention;
#[cfg(target_arch = "x86_64")]
use super::mixed::MixedKernel;
use crate::backend::Cpu;
use crate::cpu::values::Factor::{self, Plain, Transposed};
use crate::cpu::values::{Matrix, Values, edit, matrix};
use crate::ops::{Kernels, plain_layer_norm};
use crate::sparse::SparseRows;
use crate::vector::{self, dot, sum};

type Tracked<const D: usize> = Tensor<Autodiff<Cpu>, D>;

impl Kernels for Autodiff<Cpu> {
    const PREFERS_BATCHES: bool = false;
    const SHARES_HOST_MEMORY: bool = true;
    const SCALES_WITH_THREADS: bool = true;

    fn sparse_matmul(x: Tracked<2>, sums: &SparseRows) -> Tracked<2> {
        autodiff::sparse_matmul(x, sums)
    }

    fn project(x: Tracked<2>, weight: Tracked<2>, bias: Option<Tracked<1>>) -> Tracked<2> {
        project_with([x, weight], bias, |factors| {
            let [a, b] = factors.map(|it| match it {
                Plain(matrix) => matrix.clone(),
                Transposed(matrix) => matrix.clone().transpose(),
            });
            a.matmul(b)
        })
    }

    #[cfg(target_arch = "x86_64")]
    fn project_mixed(x: Tracked<2>, weight: Tracked<2>, bias: Option<Tracked<1>>) -> Tracked<2> {
        match MixedKernel::ALL.into_iter().find(|kernel| kernel.is_available()) {
            Some(kernel) => kernel.project(x, weight, bias),
            None => Self::project(x, weight, bias),
        }
    }

    fn exact_gelu(x: Tracked<2>) -> Tracked<2> {
        differentiable([x], |[x]| {
            let inputs = Values::of(x.clone());
            (Cpu::exact_gelu(x), move |gradient| {
                [edit(
                    gradient,
                    #[inline(always)]
                    |gradients| {
                        for (gradient, &x) in gradients.iter_mut().zip(&*inputs) {
                            let (cdf, pdf) = vector::normal_cdf_and_pdf(x);
                            *gradient *= cdf + x * pdf;
                        }
                    },
                )]
            })
        })
    }

    fn tanh(x: Tracked<2>) -> Tracked<2> {
        differentiable([x], |[x]| {
            let output = Cpu::tanh(x);
            let derivative = -(output.clone() * output.clone()) + 1.0;
            (output, move |gradient: Matrix| [gradient * derivative.clone()])
        })
    }

    fn add_layer_norm(
        x: Tracked<2>,
        residual: Option<Tracked<2>>,
        [weight, bias]: [Tracked<1>; 2],
        epsilon: f64,
    ) -> Tracked<2> {
        let x = residual.into_iter().fold(x, Tensor::add);
        differentiable([x, weight.unsqueeze(), bias.unsqueeze()], |[x, weight, bias]| {
            // Burn's layer norm stays on this thread. A parallel one could, while it waits, steal
            // another document's training step and run it on top of this one.
            let [flat_weight, flat_bias] = [weight.clone(), bias].map(|it| it.flatten::<1>(0, 1));
            let output = plain_layer_norm(x.clone(), [flat_weight, flat_bias], epsilon);
            let (x, weight) = (Values::of(x), Values::of(weight));
            (output, move |gradient| layer_norm_backward(&x, &weight, epsilon as f32, gradient))
        })
    }

    fn attend(inputs: [Tracked<2>; 3], mask: Option<Tracked<4>>, heads: usize) -> Tracked<2> {
        let mask = mask.map(Tensor::inner);
        differentiable(inputs, |inputs| {
            let (output, attention) = Attention::forward(inputs, mask, heads);
            (output, move |gradient| attention.backward(gradient))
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

#[cfg(target_arch = "x86_64")]
impl MixedKernel {
    /// As [`Kernels::project`], with this kernel for the product and for its gradients.
    pub fn project(
        self,
        x: Tracked<2>,
        weight: Tracked<2>,
        bias: Option<Tracked<1>>,
    ) -> Tracked<2> {
        project_with([x, weight], bias, move |factors| self.multiply(factors))
    }
}

/// A linear layer whose forward and backward products use `multiply`. Burn's own backward pass
/// would give the weight's gradient transposed, and then copy it.
fn project_with(
    [x, weight]: [Tracked<2>; 2],
    bias: Option<Tracked<1>>,
    multiply: impl Fn([Factor; 2]) -> Matrix + Send + Sync + 'static,
) -> Tracked<2> {
    let [outputs, _] = weight.dims();
    let bias = bias.map_or_else(|| Tensor::zeros([1, outputs], &x.device()), Tensor::unsqueeze);
    differentiable([x, weight, bias], |[x, weight, bias]| {
        let bias = Values::of(bias);
        let output = edit(
            multiply([Plain(&x), Transposed(&weight)]),
            #[inline(always)]
            |rows| {
                for row in rows.chunks_mut(outputs) {
                    vector::add(row, &bias);
                }
            },
        );
        (output, move |gradient: Matrix| {
            let d_x = multiply([Plain(&gradient), Plain(&weight)]);
            let d_weight = multiply([Transposed(&gradient), Plain(&x)]);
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
fn layer_norm_backward(x: &[f32], weight: &[f32], epsilon: f32, gradient: Matrix) -> [Matrix; 3] {
    let width = weight.len();
    let [mut x_hat, mut d_weight, mut d_bias] = [(); 3].map(|()| vec![0.0; width]);
    let d_x = edit(
        gradient,
        #[inline(always)]
        |gradients| {
            for (g, x) in gradients.chunks_mut(width).zip(x.chunks(width)) {
                let mean = sum(x) / width as f32;
                for (x_hat, x) in x_hat.iter_mut().zip(x) {
                    *x_hat = x - mean;
                }
                let scale = (dot(&x_hat, &x_hat) / width as f32 + epsilon).sqrt().recip();
                // The compiler vectorises these short loops, but not one that does all their work.
                for ((d_weight, x_hat), g) in d_weight.iter_mut().zip(&mut x_hat).zip(&*g) {
                    *x_hat *= scale;
                    *d_weight += g * *x_hat;
                }
                vector::add(&mut d_bias, g);
                for (g, weight) in g.iter_mut().zip(weight) {
                    *g *= weight;
                }
                let (mean_g, mean_g_x_hat) = (sum(g) / width as f32, dot(g, &x_hat) / width as f32);
                for (g, x_hat) in g.iter_mut().zip(&x_hat) {
                    *g = (*g - mean_g - x_hat * mean_g_x_hat) * scale;
                }
            }
        },
    );
    [d_x, matrix(d_weight, width), matrix(d_bias, width)]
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
