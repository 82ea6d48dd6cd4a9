//! Attention on the CPU for inference, which reads each head's columns where they lie.

use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::{Matrix, NdTensorView};

use crate::vector::{self, vectorised};

/// The weights of this many rows at a time stay in the cache. Up to 64, `rten-gemm` also leaves
/// the threads to the heads.
const TILE_ROWS: usize = 48;

thread_local!(pub static GEMM: GemmExecutor = GemmExecutor::new());

/// As [`Kernels::attend`](crate::Kernels::attend), on row-major values `width` wide.
pub fn attend(
    [query, key, value]: [&[f32]; 3],
    mask: Option<&[f32]>,
    heads: usize,
    width: usize,
) -> Vec<f32> {
    let (rows, columns, narrow) = (query.len() / width, key.len() / width, width / heads);
    let mut by_head = vec![0.0; query.len()];
    by_head.par_chunks_mut(rows * narrow).enumerate().for_each(|(head, mixed)| {
        let [query, key, value] = [query, key, value].map(|x| &x[head * narrow..]);
        let mask = mask.map(|mask| &mask[head * rows * columns..]);
        GEMM.with(|gemm| {
            let keys = gemm.prepack_b(view(key, [narrow, columns], [1, width]));
            let values = gemm.prepack_b(view(value, [columns, narrow], [width, 1]));
            let mut weights = vec![0.0; TILE_ROWS.min(rows) * columns];
            for (first, mixed) in (0..).step_by(TILE_ROWS).zip(mixed.chunks_mut(TILE_ROWS * narrow))
            {
                let count = mixed.len() / narrow;
                let weights = &mut weights[..count * columns];
                let queries = GemmInputA::Unpacked(view(
                    &query[first * width..],
                    [count, narrow],
                    [width, 1],
                ));
                let scaled =
                    GemmOptions { alpha: (narrow as f32).sqrt().recip(), ..Default::default() };
                gemm.gemm(weights, queries, GemmInputB::Packed(&keys), scaled)
                    .expect("the shapes match");
                weigh(weights, mask.map(|mask| &mask[first * columns..]), columns);
                let weights = GemmInputA::Unpacked(view(weights, [count, columns], [columns, 1]));
                gemm.gemm(mixed, weights, GemmInputB::Packed(&values), Default::default())
                    .expect("the shapes match");
            }
        });
    });
    let mut output = Vec::with_capacity(query.len());
    for row in 0..rows {
        for head in 0..heads {
            output.extend_from_slice(&by_head[(head * rows + row) * narrow..][..narrow]);
        }
    }
    output
}

fn weigh(scores: &mut [f32], mask: Option<&[f32]>, columns: usize) {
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

/// A matrix whose rows and columns lie `strides` apart in `values`.
pub fn view(values: &[f32], shape: [usize; 2], strides: [usize; 2]) -> Matrix<'_> {
    NdTensorView::from_slice_with_strides(shape, values, strides)
        .expect("the head is within the matrix")
}
