//! AdamW with the gradient clipped by its global norm.
//!
//! Burn's own clips each tensor apart, and keys its state by random ids that a checkpoint loses.

use std::collections::BTreeMap;

use burn::prelude::*;
use ncdre_kernels::{AdamKernels, AdamStep, Kernels};
use rayon::prelude::*;

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.999;
const EPSILON: f64 = 1e-8;
const WEIGHT_DECAY: f64 = 0.01;
const MAX_GRADIENT_NORM: f64 = 1.0;
const WARM_UP_SHARE: f64 = 0.06;

/// Flat tensors by parameter name.
pub type Tensors<B> = BTreeMap<String, Tensor<B, 1>>;

/// A parameter that is being trained.
pub struct Trained<B: Backend> {
    /// Its value, and the running means of its gradient and of that squared. All are flat.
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

/// Takes step number `step`, from 0, of `steps`, along the mean of `count` summed gradients.
pub fn step<B: Kernels + AdamKernels>(
    parameters: &mut BTreeMap<String, Trained<B>>,
    gradients: &Tensors<B>,
    (count, norm): (usize, f64),
    (step, steps): (usize, usize),
) {
    let scale = (1.0 / count as f64).min(MAX_GRADIENT_NORM / norm);
    let [unbias_1, unbias_2] = [BETA_1, BETA_2].map(|beta| 1.0 - beta.powi(step as i32 + 1));
    let update = |(name, parameter): (&String, &mut Trained<B>)| {
        let Some(gradient) = gradients.get(name) else { return };
        let rate = parameter.peak_rate * schedule(step, steps);
        let [mean, square, value] = [
            [BETA_1, scale * (1.0 - BETA_1)],
            [BETA_2, scale * scale * (1.0 - BETA_2)],
            [1.0 - rate * WEIGHT_DECAY, rate * unbias_2.sqrt() / unbias_1],
        ]
        .map(|factors| factors.map(|factor| factor as f32));
        let epsilon = (EPSILON * unbias_2.sqrt()) as f32;
        B::adam(&mut parameter.state, gradient.clone(), AdamStep { mean, square, value, epsilon });
    };
    for_each::<B, _>(parameters.iter_mut(), update);
}

/// On all cores, or on the thread that feeds a GPU.
fn for_each<B: Kernels, T: Send>(items: impl Iterator<Item = T>, work: impl Fn(T) + Send + Sync) {
    if B::SCALES_WITH_THREADS {
        Vec::from_iter(items).into_par_iter().with_max_len(1).for_each(work);
    } else {
        items.for_each(work);
    }
}

/// The share of the peak rate: a linear warm-up, then a linear decay to 0.
fn schedule(step: usize, steps: usize) -> f64 {
    let (step, steps) = (step as f64, steps as f64);
    let warm_up = WARM_UP_SHARE * steps;
    ((step + 1.0) / warm_up).min((steps - step) / (steps - warm_up)).min(1.0)
}
