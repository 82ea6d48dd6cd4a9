//! Eq. 3: `h_e = log Σ exp(X'_j)` over an entity's mention nodes.

use burn::prelude::*;
use ncdre_kernels::{Kernels, SparseRows};

/// Pools the rows of `nodes` that each list in `members` names: `[entities, d]`. No list is empty.
pub(super) fn log_sum_exp<B: Kernels>(nodes: Tensor<B, 2>, members: &[Vec<usize>]) -> Tensor<B, 2> {
    // The shift is by the first mention rather than the maximum. The sum is still at least 1, and
    // layer-normalised nodes differ too little for `exp` to overflow.
    let shifted =
        members.iter().flat_map(|rows| rows.iter().map(|&row| [(row, 1.0), (rows[0], -1.0)]));
    let terms = SparseRows::new(shifted).apply(nodes.clone()).exp();
    let mut next = (0..).map(|term| (term, 1.0));
    let sums = members.iter().map(|rows| Vec::from_iter(next.by_ref().take(rows.len())));
    SparseRows::new(sums).apply(terms).log()
        + SparseRows::gather(members.iter().map(|rows| rows[0])).apply(nodes)
}
