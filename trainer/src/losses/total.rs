use burn::prelude::*;

/// The sum of all values. Each row is summed first, which gives a GPU many sums to work on.
pub fn total<B: Backend>(values: Tensor<B, 2>) -> Tensor<B, 1> {
    values.sum_dim(1).sum()
}
