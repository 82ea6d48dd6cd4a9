//! The operations that take nearly all of the model's time.
//!
//! Each is defined here in plain Burn, which is what GPUs run. The CPU replaces them with fused
//! loops, because Burn's make a scalar call for every `exp` and `erf`, and a pass for every step.

mod attention;
mod cpu;
#[cfg(feature = "autodiff")]
mod cpu_autodiff;
mod int8;
mod vector;

use burn::prelude::*;
use burn::tensor::{TensorPrimitive, activation};

use crate::backend::Cpu;
pub use int8::Packed;

/// A back end that the model runs on. An empty `impl` is a correct one.
pub trait Kernels: Backend {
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

    /// Layer normalisation of each row.
    fn normalise(
        x: Tensor<Self, 2>,
        weight: Tensor<Self, 1>,
        bias: Tensor<Self, 1>,
        epsilon: f64,
    ) -> Tensor<Self, 2> {
        let [weight, bias] = [weight, bias].map(|tensor| tensor.into_primitive().tensor());
        let x = Self::layer_norm(x.into_primitive().tensor(), weight, Some(bias), epsilon);
        Tensor::from_primitive(TensorPrimitive::Float(x))
    }

    /// `softmax(Q Kᵀ / √(d / heads) + mask) V` for each head, side by side. `Q` is `[n, d]`, `K`
    /// and `V` are `[m, d]`, and `mask` is a constant `[heads, n, m]`.
    fn attend(
        [query, key, value]: [Tensor<Self, 2>; 3],
        mask: Option<Tensor<Self, 3>>,
        heads: usize,
    ) -> Tensor<Self, 2> {
        let [rows, width] = query.dims();
        let query = query * ((width / heads) as f32).sqrt().recip();
        let [query, key, value] = [query, key, value].map(|x| {
            let [rows, _] = x.dims();
            x.reshape([rows, heads, width / heads]).swap_dims(0, 1) // [heads, rows, d / heads]
        });
        let mut scores = query.matmul(key.transpose()); // [heads, n, m]
        if let Some(mask) = mask {
            scores = scores + mask;
        }
        activation::softmax(scores, 2).matmul(value).swap_dims(0, 1).reshape([rows, width])
    }

    /// The outer product of each row of `a` with the same row of `b`: `[rows, k]` to `[rows, k²]`.
    fn outer(a: Tensor<Self, 2>, b: Tensor<Self, 2>) -> Tensor<Self, 2> {
        let [rows, width] = a.dims();
        (a.reshape([rows, width, 1]) * b.reshape([rows, 1, width])).reshape([rows, width * width])
    }
}

fn to_cpu<B: Backend, const D: usize>(x: Tensor<B, D>) -> Tensor<Cpu, D> {
    Tensor::from_data(x.into_data(), &Default::default())
}
