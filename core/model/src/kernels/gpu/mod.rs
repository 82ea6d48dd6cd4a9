//! The kernels for inference on wgpu, each a single dispatch of a shader that fits any length.
//!
//! Burn's own take nine dispatches for a norm, and compile a matrix product anew for many shapes.

// The code that `#[cube]` generates has unsafe blocks.
#![allow(unsafe_code)]

mod shaders;

use burn::backend::wgpu::{CubeTensor, WgpuRuntime};
use burn::prelude::*;
use burn::tensor::{DType, TensorPrimitive};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use cubecl::prelude::{ComputeClient, TensorArg};
use cubecl::{CubeCount, CubeDim};

use super::Kernels;
use crate::backend::Gpu;
use shaders::{GROUP, TILE, TILE_THREADS};

type Matrix = Tensor<Gpu, 2>;
type Vector = Tensor<Gpu, 1>;
type Argument = TensorArg<WgpuRuntime>;

impl Kernels for Gpu {
    /// Any passage's, since no outer product is stored.
    const PAIRS_AT_ONCE: usize = 4096;

    fn multiply(a: Matrix, b: Matrix) -> Matrix {
        product(a, b, None, false)
    }

    fn project(x: Matrix, weight: Matrix, bias: Option<Vector>) -> Matrix {
        product(x, weight.transpose(), bias, false)
    }

    fn project_activated(x: Matrix, weight: Matrix, bias: Option<Vector>) -> Matrix {
        product(x, weight.transpose(), bias, true)
    }

    fn project_outer([a, b]: [Matrix; 2], block: usize, weight: Matrix, bias: Vector) -> Matrix {
        let ([rows, _], [outputs, _]) = (a.dims(), weight.dims());
        computed([rows, outputs], &a.clone(), |client, output| {
            let count = groups([rows.div_ceil(GROUP), outputs, 1]);
            let [a, b, weight] = [a, b, weight].map(in_order);
            shaders::bilinear::launch(
                client,
                count,
                line(),
                a,
                b,
                weight,
                in_order(bias),
                output,
                block,
            );
        })
    }

    fn share_out(x: Matrix) -> Matrix {
        computed(x.dims(), &x.clone(), |client, output| {
            let count = groups([x.dims()[0], 1, 1]);
            shaders::softmax::launch(client, count, line(), in_order(x), output);
        })
    }

    fn normalise(
        x: Matrix,
        residual: Option<Matrix>,
        [weight, bias]: [Vector; 2],
        epsilon: f64,
    ) -> Matrix {
        computed(x.dims(), &x.clone(), |client, output| {
            let (count, adds) = (groups([x.dims()[0], 1, 1]), residual.is_some());
            let residual = residual.map_or_else(|| unread(&x), in_order);
            let [weight, bias] = [weight, bias].map(in_order);
            shaders::normalise::launch(
                client,
                count,
                line(),
                in_order(x),
                residual,
                weight,
                bias,
                output,
                epsilon as f32,
                adds,
            );
        })
    }

    fn attend(inputs: [Matrix; 3], mask: Option<Tensor<Self, 4>>, heads: usize) -> Matrix {
        let (like, [rows, width]) = (inputs[0].clone(), inputs[0].dims());
        let mask =
            mask.unwrap_or_else(|| Tensor::zeros([1, 1, 1, inputs[1].dims()[0]], &like.device()));
        let sequences = mask.dims()[0];
        computed([rows, width], &like, |client, output| {
            let count = groups([(rows / sequences).div_ceil(GROUP), heads, sequences]);
            let [query, key, value] = inputs.map(in_order);
            shaders::attend::launch(
                client,
                count,
                line(),
                query,
                key,
                value,
                strided(mask),
                output,
                width / heads,
            );
        })
    }
}

fn product(a: Matrix, b: Matrix, bias: Option<Vector>, activate: bool) -> Matrix {
    let ([rows, _], [_, columns]) = (a.dims(), b.dims());
    computed([rows, columns], &a.clone(), |client, output| {
        let count = groups([columns.div_ceil(TILE), rows.div_ceil(TILE), 1]);
        let threads = CubeDim::new_2d(TILE_THREADS as u32, TILE_THREADS as u32);
        let has_bias = bias.is_some();
        let bias = bias.map_or_else(|| unread(&a), in_order);
        shaders::product::launch(
            client,
            count,
            threads,
            strided(a),
            strided(b),
            bias,
            output,
            has_bias,
            activate,
        );
    })
}

/// A new matrix on the device of `like`, which `launch` fills.
fn computed(
    shape: [usize; 2],
    like: &Matrix,
    launch: impl FnOnce(&ComputeClient<WgpuRuntime>, Argument),
) -> Matrix {
    let output = empty(shape, like);
    launch(&output.client, output.clone().into_tensor_arg());
    Tensor::from_primitive(TensorPrimitive::Float(output))
}

/// Stands in for an argument that the shader was told to ignore.
fn unread(like: &Matrix) -> Argument {
    empty([1, 1], like).into_tensor_arg()
}

fn empty(shape: [usize; 2], like: &Matrix) -> CubeTensor<WgpuRuntime> {
    let CubeTensor { client, device, .. } = like.clone().into_primitive().tensor();
    empty_device_contiguous_dtype(client, device, shape.into(), DType::F32)
}

fn strided<const D: usize>(x: Tensor<Gpu, D>) -> Argument {
    x.into_primitive().tensor().into_tensor_arg()
}

/// Row-major, and copied only if it is not.
fn in_order<const D: usize>(x: Tensor<Gpu, D>) -> Argument {
    into_contiguous(x.into_primitive().tensor()).into_tensor_arg()
}

fn groups(counts: [usize; 3]) -> CubeCount {
    let [x, y, z] = counts.map(|count| count as u32);
    CubeCount::Static(x, y, z)
}

fn line() -> CubeDim {
    CubeDim::new_1d(GROUP as u32)
}
