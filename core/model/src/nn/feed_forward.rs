use burn::prelude::*;
use ncdre_kernels::{Int8Linear, Kernels};

use super::dropout::Dropout;
use super::norm::Norm;
use super::projection::{Projection, visit_projections};

/// Two projections with a GELU between them, then the residual connection and norm.
#[derive(Module, Debug)]
pub(crate) struct FeedForward<B: Backend> {
    up: Projection<B>,
    down: Projection<B>,
    norm: Norm<B>,
}

visit_projections!(FeedForward: up, down);

impl<B: Kernels> FeedForward<B> {
    pub fn new(width: usize, inner_width: usize, epsilon: f64, device: &B::Device) -> Self {
        Self {
            up: Projection::new(width, inner_width, device),
            down: Projection::new(inner_width, width, device),
            norm: Norm::new(width, epsilon, device),
        }
    }

    pub fn forward(&self, x: Tensor<B, 2>, dropout: &mut Dropout) -> Tensor<B, 2> {
        if let (Some(up), Some(down)) = (self.up.packed(), self.down.packed()) {
            let output = B::on_host([x.clone()], |[x]| Int8Linear::feed_forward([&up, &down], x));
            return self.norm.forward_sum(output, x);
        }
        let inner = self.up.forward_gelu(x.clone());
        self.down.forward_norm(inner, x, &self.norm, dropout)
    }
}
