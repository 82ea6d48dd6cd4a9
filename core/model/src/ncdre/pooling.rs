//! Eq. 3: `h_e = log Σ exp(X'_j)` over an entity's mention nodes.

use burn::prelude::*;

use crate::layers::{BLOCKED, floats, indices};

/// Pools the rows of `nodes` that each list in `members` names: `[entities, d]`.
pub(super) fn log_sum_exp<B: Backend>(nodes: Tensor<B, 2>, members: &[Vec<usize>]) -> Tensor<B, 2> {
    let ([_, width], device) = (nodes.dims(), nodes.device());
    let (entities, most) = (members.len(), members.iter().map(Vec::len).max().unwrap_or(0));
    let (rows, padding): (Vec<_>, Vec<_>) = (members.iter())
        .flat_map(|rows| {
            (0..most).map(|slot| rows.get(slot).map_or((0, BLOCKED), |&row| (row, 0.0)))
        })
        .unzip();
    let mentions = nodes.select(0, indices(rows, &device)).reshape([entities, most, width])
        + floats(padding, [entities, most, 1], &device);
    let peak = mentions.clone().detach().max_dim(1);
    ((mentions - peak.clone()).exp().sum_dim(1).log() + peak).reshape([entities, width])
}
