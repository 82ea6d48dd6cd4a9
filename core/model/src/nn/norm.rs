use burn::module::Param;
use burn::prelude::*;
use ncdre_kernels::{Epilogue, Kernels};

use super::init::Init;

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
            weight: Init::Ones.init([width], device),
            bias: Init::Zeros.init([width], device),
            epsilon,
        }
    }

    pub fn forward(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        B::add_layer_norm(x, None, [self.weight.val(), self.bias.val()], self.epsilon)
    }

    /// [`Self::forward_sum`], as the last step of the product that gives `x`.
    pub fn as_epilogue(&self, residual: Tensor<B, 2>) -> Epilogue<B> {
        let affine = [self.weight.val(), self.bias.val()];
        Epilogue::AddLayerNorm { residual, affine, epsilon: self.epsilon }
    }

    /// Normalises `x + residual`.
    pub fn forward_sum(&self, x: Tensor<B, 2>, residual: Tensor<B, 2>) -> Tensor<B, 2> {
        B::add_layer_norm(x, Some(residual), [self.weight.val(), self.bias.val()], self.epsilon)
    }
}
