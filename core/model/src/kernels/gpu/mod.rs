//! The kernels on wgpu and CUDA. CubeCL compiles each shader once, and it fits any shape.
//!
//! Burn's own take nine dispatches for a norm, and compile a matrix product anew for many shapes.
//! Sizes go in as scalars, since a tensor's shape would cost CUDA a copy at every launch.

// The shaders check their own bounds. Checks by CubeCL would also keep their loops from unrolling.
#![allow(unsafe_code)]
// A shader takes its buffers one by one, and has no iterators.
#![allow(clippy::too_many_arguments, clippy::needless_range_loop)]
// `f32::erf` is CubeCL's.
#![allow(unstable_name_collisions)]

#[cfg(feature = "autodiff")]
mod gradients;
mod product;
mod shaders;
#[cfg(feature = "autodiff")]
mod training;
#[cfg(feature = "autodiff")]
mod updates;

use burn::prelude::*;
use burn::tensor::{DType, TensorPrimitive};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{BoolElement, CubeBackend, CubeRuntime};
use cubecl::prelude::ArrayArg;
use cubecl::{CubeCount, CubeDim};

use super::{Kernels, Sums};
use product::Matrices;
use shaders::GROUP;

type Cube<R, U> = CubeBackend<R, f32, i32, U>;
type Matrix<R, U> = Tensor<Cube<R, U>, 2>;
type Row<R, U> = Tensor<Cube<R, U>, 1>;

/// WebGPU allows under 65,536 workgroups along one axis.
const GROUPS_ACROSS: usize = 1 << 15;

impl<R: CubeRuntime, U: BoolElement> Kernels for Cube<R, U> {
    /// Any passage's, since no outer product is stored.
    const PAIRS_AT_ONCE: usize = 4096;

    fn combine(x: Matrix<R, U>, sums: &Sums) -> Matrix<R, U> {
        let (rows, [_, width], x) = (sums.count(), x.dims(), raw(x));
        let starts = sums.starts.iter().map(|&start| start as u32);
        let terms = sums.terms.iter().flat_map(|&(row, weight)| [row as u32, weight.to_bits()]);
        let numbers: Vec<_> = starts.chain(terms).collect();
        let buffer = x.client.create_from_slice(bytemuck::cast_slice(&numbers));
        let output = empty([rows, width], &x);
        // SAFETY: the model's sums name only rows that `x` has.
        unsafe {
            shaders::combine::launch_unchecked(
                &output.client,
                groups(rows),
                line(),
                in_order(x),
                ArrayArg::from_raw_parts(buffer, numbers.len()),
                in_order(output.clone()),
                rows,
                width,
            );
        }
        wrapped(output)
    }

    fn multiply(sides: [Matrix<R, U>; 2], sequences: usize, transposed: bool) -> Matrix<R, U> {
        let [a, b] = sides.map(|side| Matrices::cut(raw(side), [sequences, 1]));
        wrapped(product::side_by_side(a, if transposed { b.transposed() } else { b }))
    }

    fn project(x: Matrix<R, U>, weight: Matrix<R, U>, bias: Option<Row<R, U>>) -> Matrix<R, U> {
        wrapped(product::project([x, weight].map(raw), bias.map(raw), false))
    }

    fn project_activated(
        x: Matrix<R, U>,
        weight: Matrix<R, U>,
        bias: Option<Row<R, U>>,
    ) -> Matrix<R, U> {
        wrapped(product::project([x, weight].map(raw), bias.map(raw), true))
    }

    fn project_outer(
        [a, b]: [Matrix<R, U>; 2],
        block: usize,
        weight: Matrix<R, U>,
        bias: Row<R, U>,
    ) -> Matrix<R, U> {
        let ([rows, width], [classes, _]) = (a.dims(), weight.dims());
        let output = empty([rows, classes], &raw(a.clone()));
        let [a, b, weight] = [a, b, weight].map(raw).map(in_order);
        // SAFETY: the weight has `width × block` columns, and the bias a value for each of its rows.
        unsafe {
            shaders::bilinear::launch_unchecked(
                &output.client,
                CubeCount::Static(rows.div_ceil(GROUP) as u32, classes as u32, 1),
                line(),
                a,
                b,
                weight,
                in_order(raw(bias)),
                in_order(output.clone()),
                rows,
                width,
                block,
            );
        }
        wrapped(output)
    }

    fn share_out(x: Matrix<R, U>) -> Matrix<R, U> {
        wrapped(softmax(raw(x), 1.0, None))
    }

    fn normalise(
        x: Matrix<R, U>,
        residual: Option<Matrix<R, U>>,
        scaling: [Row<R, U>; 2],
        epsilon: f64,
    ) -> Matrix<R, U> {
        let ([rows, width], x) = (x.dims(), raw(x));
        let (output, [weight, bias]) = (empty([rows, width], &x), scaling.map(raw).map(in_order));
        let (residual, residual_share) = or_none_of(residual.map(raw), &x);
        // SAFETY: the residual has the shape of `x`, and the weight and bias its width.
        unsafe {
            shaders::normalise::launch_unchecked(
                &output.client,
                groups(rows),
                line(),
                in_order(x),
                residual,
                weight,
                bias,
                in_order(output.clone()),
                rows,
                width,
                residual_share,
                epsilon as f32,
            );
        }
        wrapped(output)
    }

    fn attend(
        inputs: [Matrix<R, U>; 3],
        mask: Option<Tensor<Self, 4>>,
        heads: usize,
    ) -> Matrix<R, U> {
        wrapped(Attention::new(inputs.map(raw), mask.map(raw), heads).mixed())
    }
}

struct Attention<R: CubeRuntime> {
    /// The queries, keys and values, by sequence and head.
    inputs: [Matrices<R>; 3],
    weights: Matrices<R>,
}

impl<R: CubeRuntime> Attention<R> {
    fn new(inputs: [CubeTensor<R>; 3], mask: Option<CubeTensor<R>>, heads: usize) -> Self {
        let parts = [mask.as_ref().map_or(1, |mask| mask.meta.shape()[0]), heads];
        let inputs = inputs.map(|x| Matrices::cut(x, parts));
        let [query, key, _] = inputs.clone();
        let narrow = query.shape[3];
        let scores = product::stacked(query, key.transposed(), heads * narrow);
        let weights = softmax(scores, (narrow as f32).sqrt().recip(), mask);
        Self { inputs, weights: Matrices::stacked(weights, parts) }
    }

    fn mixed(&self) -> CubeTensor<R> {
        product::side_by_side(self.weights.clone(), self.inputs[2].clone())
    }
}

fn softmax<R: CubeRuntime>(
    x: CubeTensor<R>,
    scale: f32,
    mask: Option<CubeTensor<R>>,
) -> CubeTensor<R> {
    let [rows, width] = dims(&x);
    let output = empty([rows, width], &x);
    let rows_alike = mask.as_ref().map_or(1, |it| rows * width / it.meta.shape().num_elements());
    let (mask, mask_share) = or_none_of(mask, &x);
    // SAFETY: the mask has a row of the same width for every `rows_alike` rows.
    unsafe {
        shaders::softmax::launch_unchecked(
            &output.client,
            groups(rows),
            line(),
            in_order(x),
            mask,
            in_order(output.clone()),
            rows,
            width,
            rows_alike,
            scale,
            mask_share,
        );
    }
    output
}

/// A term and its share. With no term, none of `x` is added, so that one shader serves both cases.
fn or_none_of<R: CubeRuntime>(
    term: Option<CubeTensor<R>>,
    x: &CubeTensor<R>,
) -> (ArrayArg<R>, f32) {
    term.map_or_else(|| (in_order(x.clone()), 0.0), |term| (in_order(term), 1.0))
}

fn raw<R: CubeRuntime, U: BoolElement, const D: usize>(x: Tensor<Cube<R, U>, D>) -> CubeTensor<R> {
    x.into_primitive().tensor()
}

fn wrapped<R: CubeRuntime, U: BoolElement, const D: usize>(
    x: CubeTensor<R>,
) -> Tensor<Cube<R, U>, D> {
    Tensor::from_primitive(TensorPrimitive::Float(x))
}

fn dims<R: CubeRuntime>(x: &CubeTensor<R>) -> [usize; 2] {
    x.meta.shape().dims()
}

/// Row-major, on the device of `like`.
fn empty<R: CubeRuntime>(shape: impl Into<Shape>, like: &CubeTensor<R>) -> CubeTensor<R> {
    let (client, device) = (like.client.clone(), like.device.clone());
    empty_device_contiguous_dtype(client, device, shape.into(), DType::F32)
}

/// Row-major, and copied only if it is not.
fn in_order<R: CubeRuntime>(x: CubeTensor<R>) -> ArrayArg<R> {
    into_contiguous(x).into_array_arg()
}

/// At least `count`, numbered by `CUBE_POS`.
fn groups(count: usize) -> CubeCount {
    let down = count.div_ceil(GROUPS_ACROSS);
    CubeCount::Static(count.div_ceil(down) as u32, down as u32, 1)
}

fn line() -> CubeDim {
    CubeDim::new_1d(GROUP as u32)
}
