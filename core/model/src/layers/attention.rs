use burn::prelude::*;
use burn::tensor::activation::softmax;

use super::{Dropout, Norm, Projection};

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

impl<B: Backend> Attention<B> {
    pub fn new(width: usize, heads: usize, epsilon: f64, device: &B::Device) -> Self {
        let square = || Projection::new(width, width, device);
        let norm = Norm::new(width, epsilon, device);
        Self { query: square(), key: square(), value: square(), output: square(), norm, heads }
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
        let [rows, width] = x.dims();
        let head_width = width / self.heads;
        // [rows, d] to [heads, rows, d / heads]
        let split = |x: Tensor<B, 2>| {
            let [rows, _] = x.dims();
            x.reshape([rows, self.heads, head_width]).swap_dims(0, 1)
        };
        let query = split(self.query.forward(x.clone()) * (head_width as f32).sqrt().recip());
        let key = split(self.key.forward(memory.clone()));
        let value = split(self.value.forward(memory));

        let mut scores = query.matmul(key.transpose()); // [heads, n, m]
        if let Some(mask) = mask {
            scores = scores + mask;
        }
        let mixed = softmax(scores, 2).matmul(value).swap_dims(0, 1).reshape([rows, width]);
        self.norm.forward(dropout.forward(self.output.forward(mixed)) + x)
    }
}
