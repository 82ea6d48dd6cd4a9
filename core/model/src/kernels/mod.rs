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
    /// Whether sequences are padded and run together, as suits a GPU, or run one at a time.
    const TAKES_BATCHES: bool = true;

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

    /// `softmax(Q Kᵀ / √(d / heads) + mask) V` for each head, side by side, within each sequence.
    /// `Q` is `[sequences × n, d]`, and `K` and `V` are `[sequences × m, d]`. `mask` is a constant
    /// `[sequences, heads, n, m]`, and with none there is one sequence. Only a back end that takes
    /// batches gets several, or a mask whose middle dimensions are 1.
    fn attend(
        [query, key, value]: [Tensor<Self, 2>; 3],
        mask: Option<Tensor<Self, 4>>,
        heads: usize,
    ) -> Tensor<Self, 2> {
        let shape = query.dims();
        let weights = attention_weights([query, key], mask, heads);
        let value = by_head(value, weights.dims()[0], heads);
        weights.matmul(value).swap_dims(1, 2).reshape(shape)
    }

    /// The outer product of each row of `a` with the same row of `b`: `[rows, k]` to `[rows, k²]`.
    fn outer(a: Tensor<Self, 2>, b: Tensor<Self, 2>) -> Tensor<Self, 2> {
        let [rows, width] = a.dims();
        (a.reshape([rows, width, 1]) * b.reshape([rows, 1, width])).reshape([rows, width * width])
    }
}

/// The softmax within [`Kernels::attend`]: `[sequences, heads, n, m]`.
pub(crate) fn attention_weights<B: Backend>(
    [query, key]: [Tensor<B, 2>; 2],
    mask: Option<Tensor<B, 4>>,
    heads: usize,
) -> Tensor<B, 4> {
    let sequences = mask.as_ref().map_or(1, |mask| mask.dims()[0]);
    let scale = ((query.dims()[1] / heads) as f32).sqrt().recip();
    let [query, key] = [query * scale, key].map(|x| by_head(x, sequences, heads));
    let scores = query.matmul(key.transpose());
    activation::softmax(mask.into_iter().fold(scores, Tensor::add), 3)
}

/// `[sequences × n, d]` to `[sequences, heads, n, d / heads]`.
fn by_head<B: Backend>(x: Tensor<B, 2>, sequences: usize, heads: usize) -> Tensor<B, 4> {
    let [rows, width] = x.dims();
    x.reshape([sequences, rows / sequences, heads, width / heads]).swap_dims(1, 2)
}

fn to_cpu<B: Backend, const D: usize>(x: Tensor<B, D>) -> Tensor<Cpu, D> {
    Tensor::from_data(x.into_data(), &Default::default())
}
