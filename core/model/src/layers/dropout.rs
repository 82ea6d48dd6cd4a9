use burn::prelude::*;

use super::floats;

/// Dropout with a generator of its own. Burn's draws from one that all threads share, which would
/// make a run depend on their timing.
pub struct Dropout {
    rate: f32,
    random: fastrand::Rng,
}

impl Dropout {
    pub fn new(rate: f32, seed: u64) -> Self {
        Self { rate, random: fastrand::Rng::with_seed(seed) }
    }

    pub fn off() -> Self {
        Self::new(0.0, 0)
    }

    pub(crate) fn forward<B: Backend>(&mut self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        if self.rate == 0.0 {
            return x;
        }
        let [rows, width] = x.dims();
        let kept = 1.0 / (1.0 - self.rate);
        let mask =
            (0..rows * width).map(|_| if self.random.f32() < self.rate { 0.0 } else { kept });
        let mask = floats(mask.collect(), [rows, width], &x.device());
        x * mask
    }
}
