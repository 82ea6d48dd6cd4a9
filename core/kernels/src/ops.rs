//! The operations that the model is written in, each defined in plain Burn.

use burn::prelude::*;
use burn::tensor::{TensorPrimitive, activation};

use crate::int8::PackedInt8;
use crate::sparse::SparseRows;
use crate::transfer::floats;

/// Added to a score, this gives it no weight in a softmax. It is finite because WGSL leaves
/// arithmetic on infinities undefined.
pub const MASKED: f32 = -1e9;

/// A back end that the model runs on. An empty `impl` is a correct one.
pub trait Kernels: Backend {
    /// Whether sequences are padded and run together, as suits a GPU, or run one at a time.
    const PREFERS_BATCHES: bool = true;

    /// Whether tensors live in the host's memory, so that reading and writing them is free.
    const SHARES_HOST_MEMORY: bool = false;

    /// Whether several threads gain by giving it work. A GPU would give each a stream and memory.
    const SCALES_WITH_THREADS: bool = false;

    /// Whether products with int8 weights are faster than those in f32.
    const PREFERS_INT8: bool = false;

    /// How many pairs are classified together. It bounds the memory of their outer products.
    const PAIRS_AT_ONCE: usize = 256;

    /// The product of `sums` with `x`.
    fn sparse_matmul(x: Tensor<Self, 2>, sums: &SparseRows) -> Tensor<Self, 2> {
        sums.plain(x)
    }

    /// `a b`, or `a bᵀ` if `transposed`, within each of the sequences that both consist of.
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

    /// [`Self::project`], where it and its gradients may round their factors to 16 bits.
    fn project_narrow(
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

    /// [`PackedInt8::project`], which is work for the CPU.
    fn project_int8(
        x: Tensor<Self, 2>,
        weight: &PackedInt8,
        bias: Option<Tensor<Self, 1>>,
        with_gelu: bool,
    ) -> Tensor<Self, 2> {
        let (shape, device) = ([x.dims()[0], weight.outputs()], x.device());
        let product = weight.project(&values(x), bias.map(values).as_deref(), with_gelu);
        floats(product, shape, &device)
    }

    /// [`PackedInt8::bilinear`], likewise.
    fn bilinear_int8(
        sides: [Tensor<Self, 2>; 2],
        block: usize,
        weight: &PackedInt8,
        bias: Option<Tensor<Self, 1>>,
    ) -> Tensor<Self, 2> {
        let (shape, device) = ([sides[0].dims()[0], weight.outputs()], sides[0].device());
        let [a, b] = sides.map(values);
        floats(weight.bilinear([&a, &b], block, bias.map(values).as_deref()), shape, &device)
    }

    /// `tanh`.
    fn tanh(x: Tensor<Self, 2>) -> Tensor<Self, 2> {
        x.tanh()
    }

    /// The softmax of each row.
    fn softmax_rows(x: Tensor<Self, 2>) -> Tensor<Self, 2> {
        activation::softmax(x, 1)
    }

    /// GELU in its exact form.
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

    /// `softmax(Q Kᵀ / √(d / heads) + mask) V` for each head, side by side, within each sequence.
    /// `Q` is `[sequences × n, d]`, and `K` and `V` are `[sequences × m, d]`. `mask` is a constant
    /// `[sequences, heads, n, m]`, and with none there is one sequence. Its middle dimensions may
    /// both be 1. The CPU's inference kernel takes only one sequence, with a whole mask or none.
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
    scaling: [Tensor<B, 1>; 2],
    epsilon: f64,
) -> Tensor<B, 2> {
    let [weight, bias] = scaling.map(|tensor| tensor.into_primitive().tensor());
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
    /// If a term names a row that `x` lacks. The shaders do not check their indices.
    pub fn apply<B: Kernels>(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        let [rows, _] = x.dims();
        assert!(self.terms.iter().all(|&(row, _)| row < rows), "a term is past row {rows}");
        B::sparse_matmul(x, self)
    }
}
