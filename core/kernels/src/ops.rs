//! The operations that the model is written in, each defined in plain Burn.

use std::task::Waker;

use burn::prelude::*;
use burn::tensor::{Distribution, TensorPrimitive, activation};

use crate::resident::Int8Shaders;
use crate::sparse::SparseRows;
use crate::upload::floats;

/// The additive mask that gives a score no weight in a softmax. It is finite because WGSL leaves
/// arithmetic on infinities undefined.
pub const MASKED: f32 = -1e9;

/// A back end that the model runs on. Every method has a default, so an empty `impl` is correct.
pub trait Kernels: Backend {
    /// Whether sequences are padded and run together, as suits a GPU, or run one at a time.
    const PREFERS_BATCHES: bool = true;

    /// Whether tensors live in the host's memory, so that reading and writing them is free.
    const SHARES_HOST_MEMORY: bool = false;

    /// Whether calling it from several threads is faster. On a GPU, each thread would only get a
    /// stream and a memory pool of its own.
    const SCALES_WITH_THREADS: bool = false;

    /// Whether products with int8 weights are faster than those in f32.
    const PREFERS_INT8: bool = false;

    /// How many pairs are classified together. It bounds the memory of their outer products.
    const PAIRS_AT_ONCE: usize = 256;

    /// The shaders of a back end that keeps int8 weights on its device. Use them through
    /// [`ResidentInt8`](crate::ResidentInt8).
    const INT8_SHADERS: Option<&'static dyn Int8Shaders<Self>> = None;

    /// The size in bytes of the largest tensor that the device can work on.
    fn largest_buffer(_device: &Self::Device) -> usize {
        usize::MAX
    }

    /// Has `waker` woken if the device is lost, since a read-back may then never end.
    fn wake_on_loss(_device: &Self::Device, _waker: &Waker) {}

    /// Removes and describes any failure that the device has queued for this thread.
    fn take_error(_device: &Self::Device) -> Option<String> {
        None
    }

    /// The sparse product `sums x`. Call [`SparseRows::apply`] instead, which checks the indices.
    fn sparse_matmul(x: Tensor<Self, 2>, sums: &SparseRows) -> Tensor<Self, 2> {
        sums.plain(x)
    }

    /// `a b`, or `a bᵀ` if `transposed`, for each of `sequences` equal blocks of their rows.
    fn batched_matmul(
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

    /// [`Self::project`] in mixed precision: both passes may round their operands to 16 bits.
    fn project_mixed(
        x: Tensor<Self, 2>,
        weight: Tensor<Self, 2>,
        bias: Option<Tensor<Self, 1>>,
    ) -> Tensor<Self, 2> {
        Self::project(x, weight, bias)
    }

    /// [`Self::project`], and then GELU.
    fn project_gelu(
        x: Tensor<Self, 2>,
        weight: Tensor<Self, 2>,
        bias: Option<Tensor<Self, 1>>,
    ) -> Tensor<Self, 2> {
        Self::exact_gelu(Self::project(x, weight, bias))
    }

    /// The grouped bilinear layer. It cuts the rows of `a` and `b` into groups of `block` values,
    /// and projects the outer products of matching groups. `weight` is `[outputs, width × block]`.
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

    /// Runs `kernel` on the host, whatever the back end. It maps the row-major values of `inputs` to
    /// a matrix with as many rows as the first of them.
    fn on_host<const N: usize>(
        inputs: [Tensor<Self, 2>; N],
        kernel: impl FnOnce([&[f32]; N]) -> Vec<f32>,
    ) -> Tensor<Self, 2> {
        let ([rows, _], device) = (inputs[0].dims(), inputs[0].device());
        let output = kernel(inputs.map(values).each_ref().map(Vec::as_slice));
        let shape = [rows, output.len() / rows.max(1)];
        floats(output, shape, &device)
    }

    /// The element-wise `tanh`.
    fn tanh(x: Tensor<Self, 2>) -> Tensor<Self, 2> {
        x.tanh()
    }

    /// Zeroes each value with probability `rate`, and scales up the others to keep their mean. The
    /// device draws the mask, from `seed`.
    fn dropout(x: Tensor<Self, 2>, rate: f32, seed: u64) -> Tensor<Self, 2> {
        Self::seed(&x.device(), seed);
        let keep = Distribution::Bernoulli(f64::from(1.0 - rate));
        Tensor::random(x.dims(), keep, &x.device()) / (1.0 - rate) * x
    }

    /// The softmax of each row.
    fn softmax_rows(x: Tensor<Self, 2>) -> Tensor<Self, 2> {
        activation::softmax(x, 1)
    }

    /// GELU with `erf`, as in BERT, rather than the `tanh` approximation.
    fn exact_gelu(x: Tensor<Self, 2>) -> Tensor<Self, 2> {
        activation::gelu(x)
    }

    /// Layer normalisation of each row of `x + residual`.
    fn add_layer_norm(
        x: Tensor<Self, 2>,
        residual: Option<Tensor<Self, 2>>,
        [weight, bias]: [Tensor<Self, 1>; 2],
        epsilon: f64,
    ) -> Tensor<Self, 2> {
        plain_layer_norm(residual.into_iter().fold(x, Tensor::add), [weight, bias], epsilon)
    }

    /// Multi-head attention within each sequence: `softmax(Q Kᵀ / √(d / heads) + mask) V`, with the
    /// heads concatenated. `Q` is `[sequences × n, d]`, and `K` and `V` are `[sequences × m, d]`.
    /// `mask` is `[sequences, heads, n, m]` or `[sequences, 1, 1, m]`, and gets no gradient.
    /// Without a mask there is one sequence. The CPU's inference kernel takes only one sequence,
    /// and does not broadcast the mask.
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

pub(crate) fn plain_layer_norm<B: Backend>(
    x: Tensor<B, 2>,
    affine: [Tensor<B, 1>; 2],
    epsilon: f64,
) -> Tensor<B, 2> {
    let [weight, bias] = affine.map(|tensor| tensor.into_primitive().tensor());
    let x = B::layer_norm(x.into_primitive().tensor(), weight, Some(bias), epsilon);
    Tensor::from_primitive(TensorPrimitive::Float(x))
}

fn values<B: Backend, const D: usize>(x: Tensor<B, D>) -> Vec<f32> {
    x.into_data().into_vec().expect("every back end's floats are f32")
}

impl SparseRows {
    /// The product of this matrix with `x`.
    ///
    /// # Panics
    ///
    /// If a term refers to a row that `x` lacks. The shaders do not check their indices.
    pub fn apply<B: Kernels>(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        let [rows, _] = x.dims();
        assert!(self.terms.iter().all(|&(row, _)| row < rows), "a term is past row {rows}");
        B::sparse_matmul(x, self)
    }
}
