//! AdamW with the gradient clipped by its global norm.
//!
//! Burn's own clips each tensor apart, and keys its state by random ids that a checkpoint loses.

use std::collections::BTreeMap;

use burn::prelude::*;
use rayon::prelude::*;

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.999;
const EPSILON: f64 = 1e-8;
const WEIGHT_DECAY: f64 = 0.01;
const MAX_GRADIENT_NORM: f64 = 1.0;
const WARM_UP_SHARE: f64 = 0.06;

/// Flat tensors by parameter name.
pub type Tensors<B> = BTreeMap<String, Tensor<B, 1>>;

/// A parameter that is being trained. All three tensors are flat.
pub struct Trained<B: Backend> {
    pub value: Tensor<B, 1>,
    /// The running means of the gradient and of its square.
    pub moments: [Tensor<B, 1>; 2],
    pub peak_rate: f64,
}

pub fn norm<B: Backend>(gradients: &Tensors<B>) -> f64 {
    let squares = gradients.par_iter().map(|(_, gradient)| gradient.clone().dot(gradient.clone()));
    Tensor::cat(squares.collect(), 0).sum().into_scalar().elem::<f64>().sqrt()
}

/// Takes step number `step`, from 0, of `steps`, along the mean of `count` summed gradients.
pub fn step<B: Backend>(
    parameters: &mut BTreeMap<String, Trained<B>>,
    gradients: &Tensors<B>,
    (count, norm): (usize, f64),
    (step, steps): (usize, usize),
) {
    let scale = (1.0 / count as f64).min(MAX_GRADIENT_NORM / norm);
    let [unbias_1, unbias_2] = [BETA_1, BETA_2].map(|beta| 1.0 - beta.powi(step as i32 + 1));
    parameters.par_iter_mut().for_each(|(name, parameter)| {
        let Some(gradient) = gradients.get(name) else { return };
        let rate = parameter.peak_rate * schedule(step, steps);
        let Trained { value, moments: [mean, square], .. } = parameter;
        mean.inplace(|mean| mean * BETA_1 + gradient.clone() * (scale * (1.0 - BETA_1)));
        let squared = gradient.clone() * gradient.clone() * (scale * scale * (1.0 - BETA_2));
        square.inplace(|square| square * BETA_2 + squared);
        let spread = square.clone().sqrt() + EPSILON * unbias_2.sqrt();
        let change = mean.clone() * (rate * unbias_2.sqrt() / unbias_1) / spread;
        value.inplace(|value| value * (1.0 - rate * WEIGHT_DECAY) - change);
    });
}

/// The share of the peak rate: a linear warm-up, then a linear decay to 0.
fn schedule(step: usize, steps: usize) -> f64 {
    let (step, steps) = (step as f64, steps as f64);
    let warm_up = WARM_UP_SHARE * steps;
    ((step + 1.0) / warm_up).min((steps - step) / (steps - warm_up)).min(1.0)
}
