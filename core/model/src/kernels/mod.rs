//! The operations that take nearly all of the model's time.
//!
//! Each is defined here in plain Burn. The CPU replaces them with fused loops, because Burn's make a
//! scalar call for every `exp` and `erf`, and a pass for every step. GPUs replace them with shaders.

mod attention;
#[cfg(feature = "autodiff")]
mod autodiff;
#[cfg(all(feature = "autodiff", target_arch = "x86_64"))]
mod bf16;
mod cpu;
#[cfg(feature = "autodiff")]
mod cpu_autodiff;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu;
mod int8;
mod sums;
#[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
mod tile;
#[cfg(feature = "autodiff")]
mod updates;
mod vector;

use burn::prelude::*;
use burn::tensor::{TensorPrimitive, activation};

use crate::backend::Cpu;
pub use int8::Packed;
pub use sums::Sums;
#[cfg(feature = "autodiff")]
pub use updates::{AdamStep, Updates};

/// A back end that the model runs on. An empty `impl` is a correct one.
pub trait Kernels: Backend {
    /// Whether sequences are padded and run together, as suits a GPU, or run one at a time.
    const TAKES_BATCHES: bool = true;

    /// How many pairs are classified together. It bounds the memory of their outer products.
    const PAIRS_AT_ONCE: usize = 256;

    /// The product of `sums` with `x`.
    fn combine(x: Tensor<Self, 2>, sums: &Sums) -> Tensor<Self, 2> {
        sums.plain(x)
    }

    /// `a b`, or `a bᵀ` if `transposed`, within each of the sequences that both consist of.
    fn multiply(
        sides: [Tensor<Self, 2>; 2],
        sequences: usize,
        transposed: bool,
    ) -> Tensor<Self, 2> {
        let [a, b] = sides.map(|side| {
            let [rows, width] = side.dims();
            side.reshape([sequences, rows / sequences, width])
        });
        a.matmul(if transposed { b.transpose() } else { b }).flatten(0, 1)
    }

    /// `x Wᵀ + b`, for `x` `[rows, inputs]` and `W` `[outputs, inputs]`.
    fn project(
        x: Tensor<Self, 2>,
        weight: Tensor<Self, 2>,
        bias: Option<Tensor<Self, 1>>,
    ) -> Tensor<Self, 2> {
        let product = x.matmul(weight.transpose());
        match bias {
            Some(bias) => product + bias.unsqueeze(),
            None => product,
        }
    }

    /// [`Self::project`], where it and its gradients may round their factors to bfloat16.
    fn project_bf16(
        x: Tensor<Self, 2>,
        weight: Tensor<Self, 2>,
        bias: Option<Tensor<Self, 1>>,
    ) -> Tensor<Self, 2> {
        Self::project(x, weight, bias)
    }

    /// [`Self::project`], and then GELU.
    fn project_activated(
        x: Tensor<Self, 2>,
        weight: Tensor<Self, 2>,
        bias: Option<Tensor<Self, 1>>,
    ) -> Tensor<Self, 2> {
        Self::activate(Self::project(x, weight, bias))
    }

    /// The projection of the outer products of each `block` of a row of `a` with that of `b`.
    fn project_outer(
        [a, b]: [Tensor<Self, 2>; 2],
        block: usize,
        weight: Tensor<Self, 2>,
        bias: Tensor<Self, 1>,
    ) -> Tensor<Self, 2> {
        let [rows, width] = a.dims();
        let blocks = [rows * width / block, block];
        let products = Self::outer(a.reshape(blocks), b.reshape(blocks));
        Self::project(products.reshape([rows, width * block]), weight, Some(bias))
    }

    /// [`Packed::project`], which is work for the CPU.
    fn project_int8(
        x: Tensor<Self, 2>,
        weight: &Packed,
        bias: Option<Tensor<Self, 1>>,
        activate: bool,
    ) -> Tensor<Self, 2> {
        let device = x.device();
        let product = Cpu::project_int8(to_cpu(x), weight, bias.map(to_cpu), activate);
        Tensor::from_data(product.into_data(), &device)
    }

    /// [`Packed::bilinear`], likewise.
    fn bilinear_int8(
        sides: [Tensor<Self, 2>; 2],
        block: usize,
        weight: &Packed,
        bias: Option<Tensor<Self, 1>>,
    ) -> Tensor<Self, 2> {
        let device = sides[0].device();
        let product = Cpu::bilinear_int8(sides.map(to_cpu), block, weight, bias.map(to_cpu));
        Tensor::from_data(product.into_data(), &device)
    }

    /// `tanh`.
    fn squash(x: Tensor<Self, 2>) -> Tensor<Self, 2> {
        x.tanh()
    }

    /// The softmax of each row.
    fn share_out(x: Tensor<Self, 2>) -> Tensor<Self, 2> {
        activation::softmax(x, 1)
    }

    /// GELU in its exact form.
    fn activate(x: Tensor<Self, 2>) -> Tensor<Self, 2> {
        activation::gelu(x)
    }

    /// Layer normalisation of each row of `x + residual`.
    fn normalise(
        x: Tensor<Self, 2>,
        residual: Option<Tensor<Self, 2>>,
        [weight, bias]: [Tensor<Self, 1>; 2],
        epsilon: f64,
    ) -> Tensor<Self, 2> {
        plain_norm(residual.into_iter().fold(x, Tensor::add), [weight, bias], epsilon)
    }

    /// `softmax(Q Kᵀ / √(d / heads) + mask) V` for each head, side by side, within each sequence.
    /// `Q` is `[sequences × n, d]`, and `K` and `V` are `[sequences × m, d]`. `mask` is a constant
    /// `[sequences, heads, n, m]`, and with none there is one sequence. Only a back end that takes
    /// batches gets several, or a mask whose middle dimensions are both 1.
    fn attend(
        [query, key, value]: [Tensor<Self, 2>; 3],
        mask: Option<Tensor<Self, 4>>,
        heads: usize,
    ) -> Tensor<Self, 2> {
        let ([rows, width], sequences) = (query.dims(), mask.as_ref().map_or(1, |it| it.dims()[0]));
        let query = query * ((width / heads) as f32).sqrt().recip();
        let [query, key, value] = [query, key, value].map(|x| {
            let length = x.dims()[0] / sequences;
            x.reshape([sequences, length, heads, width / heads]).swap_dims(1, 2)
        });
        let scores = mask.into_iter().fold(query.matmul(key.transpose()), Tensor::add);
        activation::softmax(scores, 3).matmul(value).swap_dims(1, 2).reshape([rows, width])
    }

    /// The outer product of each row of `a` with the same row of `b`: `[rows, k]` to `[rows, k²]`.
    fn outer(a: Tensor<Self, 2>, b: Tensor<Self, 2>) -> Tensor<Self, 2> {
        let [rows, width] = a.dims();
        (a.reshape([rows, width, 1]) * b.reshape([rows, 1, width])).reshape([rows, width * width])
    }
}

fn plain_norm<B: Backend>(
    x: Tensor<B, 2>,
    scaling: [Tensor<B, 1>; 2],
    epsilon: f64,
) -> Tensor<B, 2> {
    let [weight, bias] = scaling.map(|tensor| tensor.into_primitive().tensor());
    let x = B::layer_norm(x.into_primitive().tensor(), weight, Some(bias), epsilon);
    Tensor::from_primitive(TensorPrimitive::Float(x))
}

fn to_cpu<B: Backend, const D: usize>(x: Tensor<B, D>) -> Tensor<Cpu, D> {
    Tensor::from_data(x.into_data(), &Default::default())
}
