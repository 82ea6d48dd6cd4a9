//! Attention for inference on the CPU. It reads each head through a strided view, without a copy.

use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::{Matrix, NdTensorView};

use crate::vector::{self, vectorised};

/// The queries in a tile, whose attention weights stay in the cache. `rten-gemm` also runs up to 64
/// rows on one thread, which leaves the other threads for the other heads.
const TILE_ROWS: usize = 48;

thread_local!(pub static GEMM: GemmExecutor = GemmExecutor::new());

/// [`Kernels::attend`](crate::Kernels::attend) for one sequence, on row-major `[rows, width]`.
pub fn attend(
    [query, key, value]: [&[f32]; 3],
    mask: Option<&[f32]>,
    heads: usize,
    width: usize,
) -> Vec<f32> {
    let (rows, columns, head_width) = (query.len() / width, key.len() / width, width / heads);
    let mut by_head = vec![0.0; query.len()];
    by_head.par_chunks_mut(rows * head_width).enumerate().for_each(|(head, context)| {
        let [query, key, value] = [query, key, value].map(|x| &x[head * head_width..]);
        let mask = mask.map(|mask| &mask[head * rows * columns..]);
        GEMM.with(|gemm| {
            let keys = gemm.prepack_b(view(key, [head_width, columns], [1, width]));
            let values = gemm.prepack_b(view(value, [columns, head_width], [width, 1]));
            let mut weights = vec![0.0; TILE_ROWS.min(rows) * columns];
            for (first, context) in
                (0..).step_by(TILE_ROWS).zip(context.chunks_mut(TILE_ROWS * head_width))
            {
                let count = context.len() / head_width;
                let weights = &mut weights[..count * columns];
                let queries = GemmInputA::Unpacked(view(
                    &query[first * width..],
                    [count, head_width],
                    [width, 1],
                ));
                let scaled =
                    GemmOptions { alpha: (head_width as f32).sqrt().recip(), ..Default::default() };
                gemm.gemm(weights, queries, GemmInputB::Packed(&keys), scaled)
                    .expect("the shapes match");
                masked_softmax(weights, mask.map(|mask| &mask[first * columns..]), columns);
                let weights = GemmInputA::Unpacked(view(weights, [count, columns], [columns, 1]));
                gemm.gemm(context, weights, GemmInputB::Packed(&values), Default::default())
                    .expect("the shapes match");
            }
        });
    });
    let mut output = Vec::with_capacity(query.len());
    for row in 0..rows {
        for head in 0..heads {
            output.extend_from_slice(&by_head[(head * rows + row) * head_width..][..head_width]);
        }
    }
    output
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
