//! Attention for inference on the CPU. It reads each head through a strided view, without a copy.

use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::{Matrix, NdTensorView};

use super::buffers;
use crate::vector::{self, vectorised};

/// The queries in a tile, whose attention weights stay in the cache. `rten-gemm` also runs up to 64
/// rows on one thread, which leaves the other threads for the other heads.
const TILE_ROWS: usize = 48;

thread_local!(static GEMM: GemmExecutor = GemmExecutor::new());

/// One head's columns of the queries, keys and values. Each slice starts at the first of them.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub query: &'a [f32],
    pub key: &'a [f32],
    pub value: &'a [f32],
    pub width: usize,
    /// The distance between rows, which is the width of all heads together.
    pub stride: usize,
}

/// [`Kernels::attend`](crate::Kernels::attend) for one sequence, on row-major `[rows, width]`.
pub fn attend(inputs: [&[f32]; 3], mask: Option<&[f32]>, heads: usize, width: usize) -> Vec<f32> {
    by_head(inputs, heads, width, |index, head, context| {
        head.attend(mask.map(|mask| &mask[index * mask.len() / heads..]), context);
    })
}

/// Runs `attend` on each head in parallel, and concatenates the contexts that it writes.
pub fn by_head(
    inputs: [&[f32]; 3],
    heads: usize,
    stride: usize,
    attend: impl Fn(usize, Head, &mut [f32]) + Sync,
) -> Vec<f32> {
    let (rows, width) = (inputs[0].len() / stride, stride / heads);
    let mut contexts = buffers::take(rows * stride);
    contexts.par_chunks_mut(rows * width).enumerate().for_each(|(index, context)| {
        let [query, key, value] = inputs.map(|x| &x[index * width..]);
        attend(index, Head { query, key, value, width, stride }, context);
    });
    let mut output = Vec::with_capacity(contexts.len());
    for row in 0..rows {
        for head in 0..heads {
            output.extend_from_slice(&contexts[(head * rows + row) * width..][..width]);
        }
    }
    buffers::give_back(contexts);
    output
}

impl Head<'_> {
    /// Writes the context `[queries, width]`, in f32. `mask` is `[queries, keys]`.
    pub fn attend(self, mask: Option<&[f32]>, context: &mut [f32]) {
        let Self { query, key, value, width, stride } = self;
        let (rows, columns) = (context.len() / width, key.len().div_ceil(stride));
        GEMM.with(|gemm| {
            let keys = gemm.prepack_b(view(key, [width, columns], [1, stride]));
            let values = gemm.prepack_b(view(value, [columns, width], [stride, 1]));
            let mut weights = vec![0.0; TILE_ROWS.min(rows) * columns];
            for (first, context) in
                (0..).step_by(TILE_ROWS).zip(context.chunks_mut(TILE_ROWS * width))
            {
                let count = context.len() / width;
                let weights = &mut weights[..count * columns];
                let queries = view(&query[first * stride..], [count, width], [stride, 1]);
                let scaled =
                    GemmOptions { alpha: (width as f32).sqrt().recip(), ..Default::default() };
                gemm.gemm(
                    weights,
                    GemmInputA::Unpacked(queries),
                    GemmInputB::Packed(&keys),
                    scaled,
                )
                .expect("the shapes match");
                masked_softmax(weights, mask.map(|mask| &mask[first * columns..]), columns);
                let weights = GemmInputA::Unpacked(view(weights, [count, columns], [columns, 1]));
                gemm.gemm(context, weights, GemmInputB::Packed(&values), Default::default())
                    .expect("the shapes match");
            }
        });
    }
}

fn masked_softmax(scores: &mut [f32], mask: Option<&[f32]>, columns: usize) {
    vectorised(
        #[inline(always)]
        || {
            vector::add(scores, mask.unwrap_or_default());
            for scores in scores.chunks_mut(columns) {
                vector::softmax(scores);
            }
        },
    );
}

/// A strided matrix view of `values`.
pub fn view(values: &[f32], shape: [usize; 2], strides: [usize; 2]) -> Matrix<'_> {
    NdTensorView::from_slice_with_strides(shape, values, strides)
        .expect("the head is within the matrix")
}
