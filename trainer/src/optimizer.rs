//! AdamW with the gradient clipped by its global norm.
//!
//! Burn's AdamW clips each tensor separately, and keys its state by random ids that a checkpoint
//! would lose.

use std::collections::BTreeMap;

use burn::prelude::*;
use ncdre_kernels::{AdamKernels, AdamStep, Kernels};
use rayon::prelude::*;

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.999;
const EPSILON: f64 = 1e-8;
const WEIGHT_DECAY: f64 = 0.01;
const MAX_GRADIENT_NORM: f64 = 1.0;
const WARM_UP_FRACTION: f64 = 0.06;

/// Flat tensors by parameter name.
pub type Tensors<B> = BTreeMap<String, Tensor<B, 1>>;

/// A parameter that is being trained.
pub struct Parameter<B: Backend> {
    /// The parameter's value and Adam's first and second moments, all flattened.
    pub state: [Tensor<B, 1>; 3],
    pub peak_rate: f64,
}

pub fn add<B: Kernels>(sums: &mut Tensors<B>, mut gradients: Tensors<B>) {
    let shared = sums.iter_mut().filter_map(|(name, sum)| Some((sum, gradients.remove(name)?)));
    for_each::<B, _>(shared, |(sum, gradient)| sum.inplace(|sum| sum + gradient));
    sums.extend(gradients);
}

pub fn norm<B: AdamKernels>(gradients: &Tensors<B>) -> f64 {
    let parts = B::square_sums(gradients.values().cloned().collect()).into_data();
    parts.iter::<f64>().sum::<f64>().sqrt()
}

/// Takes step `step` of `steps`, counted from 0. `gradients` is a sum over `count` batches, and
/// `norm` is that sum's global norm.
pub fn step<B: Kernels + AdamKernels>(
    parameters: &mut BTreeMap<String, Parameter<B>>,
    gradients: &Tensors<B>,
    (count, norm): (usize, f64),
    (step, steps): (usize, usize),
) {
    let scale = (1.0 / count as f64).min(MAX_GRADIENT_NORM / norm);
    let [bias_correction_1, bias_correction_2] =
        [BETA_1, BETA_2].map(|beta| 1.0 - beta.powi(step as i32 + 1));
    let update = |(name, parameter): (&String, &mut Parameter<B>)| {
        let Some(gradient) = gradients.get(name) else { return };
        let rate = parameter.peak_rate * schedule(step, steps);
        let [mean, square, value] = [
            [BETA_1, scale * (1.0 - BETA_1)],
            [BETA_2, scale * scale * (1.0 - BETA_2)],
            [1.0 - rate * WEIGHT_DECAY, rate * bias_correction_2.sqrt() / bias_correction_1],
        ]
        .map(|factors| factors.map(|factor| factor as f32));
        let epsilon = (EPSILON * bias_correction_2.sqrt()) as f32;
        B::adam(&mut parameter.state, gradient.clone(), AdamStep { mean, square, value, epsilon });
    };
    for_each::<B, _>(parameters.iter_mut(), update);
}

/// Runs `work` on all cores for a CPU back end, and on this thread alone for a GPU.
fn for_each<B: Kernels, T: Send>(items: impl Iterator<Item = T>, work: impl Fn(T) + Send + Sync) {
    if B::SCALES_WITH_THREADS {
        Vec::from_iter(items).into_par_iter().with_max_len(1).for_each(work);
    } else {
        items.for_each(work);
    }
}

/// The fraction of the peak learning rate: a linear warm-up, then a linear decay to 0.
fn schedule(step: usize, steps: usize) -> f64 {
    let (step, steps) = (step as f64, steps as f64);
    let warm_up = WARM_UP_FRACTION * steps;
    ((step + 1.0) / warm_up).min((steps - step) / (steps - warm_up)).min(1.0)
}
