use burn::module::Param;
use burn::nn::Initializer;
use burn::prelude::*;

use crate::Kernels;

/// Layer normalisation over each row.
#[derive(Module, Debug)]
pub(crate) struct Norm<B: Backend> {
    weight: Param<Tensor<B, 1>>,
    bias: Param<Tensor<B, 1>>,
    epsilon: f64,
}

impl<B: Kernels> Norm<B> {
    pub fn new(width: usize, epsilon: f64, device: &B::Device) -> Self {
        Self {
            weight: Initializer::Ones.init([width], device),
            bias: Initializer::Zeros.init([width], device),
            epsilon,
        }
    }

    pub fn forward(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        B::normalise(x, self.weight.val(), self.bias.val(), self.epsilon)
    }
}
