//! Eq. 3: `h_e = log Σ exp(X'_j)` over an entity's mention nodes.

use burn::prelude::*;

use crate::{Kernels, Sums};

/// Pools the rows of `nodes` that each list in `members` names: `[entities, d]`. No list is empty.
pub(super) fn log_sum_exp<B: Kernels>(nodes: Tensor<B, 2>, members: &[Vec<usize>]) -> Tensor<B, 2> {
    // Relative to an entity's first mention, its sum is at least 1 and nothing overflows.
    let from_first =
        members.iter().flat_map(|rows| rows.iter().map(|&row| [(row, 1.0), (rows[0], -1.0)]));
    let terms = Sums::new(from_first).of(nodes.clone()).exp();
    let mut next = (0..).map(|term| (term, 1.0));
    let sums = members.iter().map(|rows| Vec::from_iter(next.by_ref().take(rows.len())));
    Sums::new(sums).of(terms).log() + Sums::copies(members.iter().map(|rows| rows[0])).of(nodes)
}
