//! The optimiser's work on each parameter, which a GPU does in one pass.

use burn::prelude::*;

/// One step of AdamW, with its bias corrections and its clipping folded in.
#[derive(Clone, Copy)]
pub struct AdamStep {
    /// `mean ← [0] · mean + [1] · gradient`.
    pub mean: [f32; 2],
    /// `square ← [0] · square + [1] · gradient²`.
    pub square: [f32; 2],
    /// `value ← [0] · value − [1] · mean / (√square + epsilon)`.
    pub value: [f32; 2],
    pub epsilon: f32,
}

/// A back end that the optimiser runs on. An empty `impl` is a correct one.
pub trait Updates: Backend {
    /// Parts of the sum of the squares of all values.
    fn square_sums(tensors: Vec<Tensor<Self, 1>>) -> Tensor<Self, 1> {
        use rayon::prelude::*;
        Tensor::cat(tensors.into_par_iter().map(|it| it.clone().dot(it)).collect(), 0)
    }

    /// Changes a parameter's value, and the running means of its gradient and of that squared.
    fn adam(
        [value, mean, square]: &mut [Tensor<Self, 1>; 3],
        gradient: Tensor<Self, 1>,
        step: AdamStep,
    ) {
        mean.inplace(|mean| mean * step.mean[0] + gradient.clone() * step.mean[1]);
        let squared = gradient.clone() * gradient * step.square[1];
        square.inplace(|square| square * step.square[0] + squared);
        let change = mean.clone() * step.value[1] / (square.clone().sqrt() + step.epsilon);
        value.inplace(|value| value * step.value[0] - change);
    }
}

impl Updates for crate::backend::Cpu {}
