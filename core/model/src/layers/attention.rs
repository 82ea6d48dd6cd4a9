use burn::prelude::*;

use super::{Dropout, Norm, Projection};
use crate::Kernels;

/// Multi-head attention, then its residual connection and norm.
#[derive(Module, Debug)]
pub(crate) struct Attention<B: Backend> {
    query: Projection<B>,
    key: Projection<B>,
    value: Projection<B>,
    output: Projection<B>,
    norm: Norm<B>,
    heads: usize,
}

impl<B: Kernels> Attention<B> {
    pub fn new(width: usize, heads: usize, epsilon: f64, device: &B::Device) -> Self {
        let square = || Projection::new(width, width, device);
        let norm = Norm::new(width, epsilon, device);
        Self { query: square(), key: square(), value: square(), output: square(), norm, heads }
    }

    pub(crate) fn projections(&mut self) -> Vec<&mut Projection<B>> {
        vec![&mut self.query, &mut self.key, &mut self.value, &mut self.output]
    }

    /// The rows of `x` `[n, d]` attend to those of `memory` `[m, d]`. `mask` `[heads, n, m]` is
    /// added to the scores.
    pub fn forward(
        &self,
        x: Tensor<B, 2>,
        memory: Tensor<B, 2>,
        mask: Option<Tensor<B, 3>>,
        dropout: &mut Dropout,
    ) -> Tensor<B, 2> {
        let (query, key) = (self.query.forward(x.clone()), self.key.forward(memory.clone()));
        let mixed = B::attend([query, key, self.value.forward(memory)], mask, self.heads);
        self.norm.forward(dropout.forward(self.output.forward(mixed)) + x)
    }
}
