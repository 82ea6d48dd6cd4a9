use burn::module::Param;
use burn::nn::Initializer;
use burn::prelude::*;

use super::SMALL_NORMAL;
use crate::Kernels;

/// `x Wᵀ + b`. Every large matrix product with a weight goes through here.
#[derive(Module, Debug)]
pub(crate) struct Projection<B: Backend> {
    /// `[outputs, inputs]`, so that a stored row's scale belongs to one output.
    weight: Param<Tensor<B, 2>>,
    bias: Option<Param<Tensor<B, 1>>>,
}

impl<B: Kernels> Projection<B> {
    pub fn new(inputs: usize, outputs: usize, device: &B::Device) -> Self {
        let bias = Some(Initializer::Zeros.init([outputs], device));
        Self { bias, ..Self::without_bias(inputs, outputs, device) }
    }

    pub fn without_bias(inputs: usize, outputs: usize, device: &B::Device) -> Self {
        Self { weight: SMALL_NORMAL.init([outputs, inputs], device), bias: None }
    }

    /// `[rows, inputs]` to `[rows, outputs]`.
    pub fn forward(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        B::project(x, self.weight.val(), self.bias.as_ref().map(Param::val))
    }
}
