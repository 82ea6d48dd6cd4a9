//! The kernels with their gradients, on wgpu and CUDA.

use burn::backend::Autodiff;
use burn::prelude::*;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{BoolElement, CubeRuntime};

use super::product::{self, Matrices, side_by_side};
use super::shaders::GROUP;
use super::{
    Attention, Cube, Matrix, dims, empty, gradients, groups, in_order, line, or_none_of, raw,
    wrapped,
};
use crate::kernels::autodiff::{self, differentiable};
use crate::kernels::{Kernels, Sums};

type Tracked<R, U, const D: usize = 2> = autodiff::Tracked<Cube<R, U>, D>;

/// A weight's gradient is small and sums over all rows, so it is taken in parts of this many.
const ROWS_IN_A_PART: usize = 512;
/// Likewise, a sum of rows goes through this many partial sums.
const PARTIAL_SUMS: usize = 64;

impl<R: CubeRuntime, U: BoolElement> Kernels for Autodiff<Cube<R, U>> {
    fn combine(x: Tracked<R, U>, sums: &Sums) -> Tracked<R, U> {
        autodiff::combine(x, sums)
    }

    fn multiply(sides: [Tracked<R, U>; 2], sequences: usize, transposed: bool) -> Tracked<R, U> {
        differentiable(sides, |sides| {
            (Cube::multiply(sides.clone(), sequences, transposed), move |gradient| {
                let cut = |x| Matrices::cut(raw(x), [sequences, 1]);
                let ([a, b], g) = (sides.clone().map(cut), cut(gradient));
                let products = match transposed {
                    true => [(g.clone(), b), (g.transposed(), a)],
                    false => [(g.clone(), b.transposed()), (a.transposed(), g)],
                };
                products.map(|(left, right)| wrapped(side_by_side(left, right)))
            })
        })
    }

    fn project(
        x: Tracked<R, U>,
        weight: Tracked<R, U>,
        bias: Option<Tracked<R, U, 1>>,
    ) -> Tracked<R, U> {
        let Some(bias) = bias else { return Self::multiply([x, weight], 1, true) };
        differentiable([x, weight, bias.unsqueeze()], |inputs| {
            let [x, weight, bias] = inputs.map(raw);
            let output = product::project([x.clone(), weight.clone()], Some(bias), false);
            (wrapped(output), move |gradient| {
                let g = raw(gradient);
                let d_x = side_by_side(Matrices::one(g.clone()), Matrices::one(weight.clone()));
                [d_x, weight_gradient([g.clone(), x.clone()]), sum_rows(g)].map(wrapped)
            })
        })
    }

    fn activate(x: Tracked<R, U>) -> Tracked<R, U> {
        differentiable([x], |[x]| {
            let x = raw(x);
            (wrapped(activate(&x, None)), move |g| [wrapped(activate(&x, Some(raw(g))))])
        })
    }

    fn share_out(x: Tracked<R, U>) -> Tracked<R, U> {
        differentiable([x], |[x]| {
            let shares = Cube::share_out(x);
            (shares.clone(), move |g| [wrapped(through_softmax(raw(shares.clone()), raw(g), 1.0))])
        })
    }

    fn normalise(
        x: Tracked<R, U>,
        residual: Option<Tracked<R, U>>,
        [weight, bias]: [Tracked<R, U, 1>; 2],
        epsilon: f64,
    ) -> Tracked<R, U> {
        let x = residual.into_iter().fold(x, Tensor::add);
        differentiable([x, weight.unsqueeze(), bias.unsqueeze()], |[x, weight, bias]| {
            let scaling = [weight.clone(), bias].map(|it| it.flatten::<1>(0, 1));
            (Cube::normalise(x.clone(), None, scaling, epsilon), move |gradient| {
                normalise_backward([x.clone(), weight.clone(), gradient], epsilon as f32)
            })
        })
    }

    fn attend(
        inputs: [Tracked<R, U>; 3],
        mask: Option<Tracked<R, U, 4>>,
        heads: usize,
    ) -> Tracked<R, U> {
        differentiable(inputs, |inputs| {
            let attention = Attention::new(inputs.map(raw), mask.map(|it| raw(it.inner())), heads);
            (wrapped(attention.mixed()), move |gradient| {
                let ([query, key, value], weights) = (attention.inputs.clone(), &attention.weights);
                let [sequences, _, _, narrow] = query.shape;
                let g = Matrices::cut(raw(gradient), [sequences, heads]);
                let d_weights = product::stacked(g.clone(), value.transposed(), heads * narrow);
                let scale = (narrow as f32).sqrt().recip();
                let d_scores = through_softmax(weights.tensor.clone(), d_weights, scale);
                let d_scores = Matrices::stacked(d_scores, [sequences, heads]);
                [
                    side_by_side(d_scores.clone(), key),
                    side_by_side(d_scores.transposed(), query),
                    side_by_side(weights.clone().transposed(), g),
                ]
                .map(wrapped)
            })
        })
    }

    fn outer(a: Tracked<R, U>, b: Tracked<R, U>) -> Tracked<R, U> {
        differentiable([a, b], |sides| {
            let ([rows, width], sides) = (sides[0].dims(), sides.map(raw));
            let output = empty([rows, width * width], &sides[0]);
            let [a, b, products] = [&sides[0], &sides[1], &output].map(|it| in_order(it.clone()));
            let client = &output.client;
            // SAFETY: both sides have the same shape.
            unsafe {
                gradients::outer::launch_unchecked(
                    client,
                    groups(rows),
                    line(),
                    a,
                    b,
                    products,
                    rows,
                    width,
                );
            }
            (wrapped(output), move |g| outer_backward(sides.clone(), raw(g)).map(wrapped))
        })
    }
}

/// `gᵀ x`.
fn weight_gradient<R: CubeRuntime>(sides: [CubeTensor<R>; 2]) -> CubeTensor<R> {
    let ([rows, outputs], [_, inputs]) = (dims(&sides[0]), dims(&sides[1]));
    let [g, x] = sides.map(|side| {
        let mut parts = Matrices::one(side);
        (parts.shape[1], parts.shape[2]) = (rows.div_ceil(ROWS_IN_A_PART), ROWS_IN_A_PART);
        parts.strides[1] = ROWS_IN_A_PART * parts.strides[2];
        parts
    });
    fold(product::stacked(g.transposed(), x, rows), [outputs, inputs])
}

/// `[1, width]`.
fn sum_rows<R: CubeRuntime>(x: CubeTensor<R>) -> CubeTensor<R> {
    let [_, width] = dims(&x);
    fold(fold(x, [PARTIAL_SUMS, width]), [1, width])
}

/// Cuts the values of `x` into pieces of that `shape`, and sums them.
fn fold<R: CubeRuntime>(x: CubeTensor<R>, shape: [usize; 2]) -> CubeTensor<R> {
    let (values, outputs) = (x.meta.shape().num_elements(), shape[0] * shape[1]);
    let output = empty(shape, &x);
    // SAFETY: the shader is told the sizes of both.
    unsafe {
        gradients::fold::launch_unchecked(
            &output.client,
            groups(outputs.div_ceil(GROUP)),
            line(),
            in_order(x),
            in_order(output.clone()),
            values,
            outputs,
        );
    }
    output
}

fn activate<R: CubeRuntime>(x: &CubeTensor<R>, gradient: Option<CubeTensor<R>>) -> CubeTensor<R> {
    let ([rows, width], backward) = (dims(x), gradient.is_some());
    let output = empty([rows, width], x);
    // SAFETY: a gradient has the shape of its value.
    unsafe {
        gradients::activate::launch_unchecked(
            &x.client,
            groups(rows),
            line(),
            in_order(x.clone()),
            or_none_of(gradient, x).0,
            in_order(output.clone()),
            rows,
            width,
            backward,
        );
    }
    output
}

fn through_softmax<R: CubeRuntime>(
    shares: CubeTensor<R>,
    gradient: CubeTensor<R>,
    scale: f32,
) -> CubeTensor<R> {
    let [rows, width] = dims(&shares);
    let output = empty([rows, width], &shares);
    let [shares, gradient, d_x] = [shares, gradient, output.clone()].map(in_order);
    // SAFETY: a gradient has the shape of its value.
    unsafe {
        gradients::softmax::launch_unchecked(
            &output.client,
            groups(rows),
            line(),
            shares,
            gradient,
            d_x,
            rows,
            width,
            scale,
        );
    }
    output
}

fn normalise_backward<R: CubeRuntime, U: BoolElement>(
    inputs: [Matrix<R, U>; 3],
    epsilon: f32,
) -> [Matrix<R, U>; 3] {
    let [x, weight, gradient] = inputs.map(raw);
    let [rows, width] = dims(&x);
    let [d_x, d_weight] = [(); 2].map(|()| empty([rows, width], &x));
    // SAFETY: a gradient has the shape of its value, and the weight its width.
    unsafe {
        gradients::normalise::launch_unchecked(
            &d_x.client,
            groups(rows),
            line(),
            in_order(x),
            in_order(weight),
            in_order(gradient.clone()),
            in_order(d_x.clone()),
            in_order(d_weight.clone()),
            rows,
            width,
            epsilon,
        );
    }
    [d_x, sum_rows(d_weight), sum_rows(gradient)].map(wrapped)
}

fn outer_backward<R: CubeRuntime>(
    [a, b]: [CubeTensor<R>; 2],
    gradient: CubeTensor<R>,
) -> [CubeTensor<R>; 2] {
    let [rows, width] = dims(&a);
    let outputs = [(); 2].map(|()| empty([rows, width], &a));
    let ([a, b, gradient], [d_a, d_b]) =
        ([a, b, gradient].map(in_order), outputs.clone().map(in_order));
    // SAFETY: the gradient is `[rows, width²]`.
    unsafe {
        gradients::outer_backward::launch_unchecked(
            &outputs[0].client,
            groups(rows),
            line(),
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
