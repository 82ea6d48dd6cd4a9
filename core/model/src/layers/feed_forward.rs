use burn::prelude::*;

use super::{Dropout, Norm, Projection};
use crate::Kernels;

/// Two projections with a GELU between them, then the residual connection and norm.
#[derive(Module, Debug)]
pub(crate) struct FeedForward<B: Backend> {
    up: Projection<B>,
    down: Projection<B>,
    norm: Norm<B>,
}

impl<B: Kernels> FeedForward<B> {
    pub fn new(width: usize, inner_width: usize, epsilon: f64, device: &B::Device) -> Self {
        Self {
            up: Projection::new(width, inner_width, device),
            down: Projection::new(inner_width, width, device),
            norm: Norm::new(width, epsilon, device),
        }
    }

    pub(crate) fn projections(&mut self) -> Vec<&mut Projection<B>> {
        vec![&mut self.up, &mut self.down]
    }

    pub fn forward(&self, x: Tensor<B, 2>, dropout: &mut Dropout) -> Tensor<B, 2> {
        let inner = self.up.forward_activated(x.clone());
        self.norm.forward_sum(dropout.forward(self.down.forward(inner)), x)
    }
}
