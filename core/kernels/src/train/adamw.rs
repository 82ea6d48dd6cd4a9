//! The AdamW update of one parameter, fused into few passes over memory.

use burn::prelude::*;

use crate::backend::Cpu;
use crate::cpu::values::{Values, edit};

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

/// A back end that the optimiser runs on.
pub trait AdamKernels: Backend {
    /// Partial sums that add up to the squared L2 norm of all `tensors`.
    fn square_sums(tensors: Vec<Tensor<Self, 1>>) -> Tensor<Self, 1> {
        use rayon::prelude::*;
        Tensor::cat(tensors.into_par_iter().map(|it| it.clone().dot(it)).collect(), 0)
    }

    /// Updates `state`, which is a parameter's value and its first and second moments.
    fn adam(state: &mut [Tensor<Self, 1>; 3], gradient: Tensor<Self, 1>, step: AdamStep);
}

impl AdamKernels for Cpu {
    fn adam(state: &mut [Tensor<Self, 1>; 3], gradient: Tensor<Self, 1>, step: AdamStep) {
        let ([value, mean, square], gradient) = (state, Values::of(gradient));
        let by_gradient = [&*gradient; 2];
        update(mean, by_gradient, move |mean, [it, _]| mean * step.mean[0] + it * step.mean[1]);
        update(square, by_gradient, move |square, [it, _]| {
            square * step.square[0] + it * it * step.square[1]
        });
        let [mean, square] = [mean, square].map(|it| Values::of(it.clone()));
        update(value, [&mean, &square], move |value, [mean, square]| {
            value * step.value[0] - mean * step.value[1] / (square.sqrt() + step.epsilon)
        });
    }
}

/// Replaces each `x[i]` with `new(x[i], [a[i], b[i]])`.
#[inline(always)]
fn update(x: &mut Tensor<Cpu, 1>, [a, b]: [&[f32]; 2], new: impl Fn(f32, [f32; 2]) -> f32 + Copy) {
    x.inplace(|x| {
        edit(
            x,
            #[inline(always)]
            |values| {
                // Local copies cannot alias `values`, which lets the compiler vectorise the loop.
                let (new, a, b) = (new, a, b);
                for (value, (&a, &b)) in values.iter_mut().zip(a.iter().zip(b)) {
                    *value = new(*value, [a, b]);
                }
            },
        )
    });
}
