use burn::prelude::*;
use burn::tensor::Distribution;
use ncdre_kernels::{Kernels, floats};

/// Dropout with a generator of its own. Burn's draws from one that all threads share, which would
/// make a run on the CPU depend on their timing.
pub struct Dropout {
    rate: f32,
    encoder_rate: f32,
    random: fastrand::Rng,
}

impl Dropout {
    /// With the rates for the encoder and for the I-Decoder.
    pub fn new([encoder_rate, rate]: [f32; 2], seed: u64) -> Self {
        Self { rate, encoder_rate, random: fastrand::Rng::with_seed(seed) }
    }

    pub(crate) fn for_encoder(&self) -> Self {
        Self::new([self.encoder_rate; 2], !self.random.get_seed())
    }

    pub fn off() -> Self {
        Self::new([0.0; 2], 0)
    }

    pub(crate) fn forward<B: Kernels>(&mut self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        if !B::ad_enabled(&x.device()) || self.rate == 0.0 {
            return x;
        }
        let [rows, width] = x.dims();
        let kept = 1.0 / (1.0 - self.rate);
        if !B::SHARES_HOST_MEMORY {
            // Masks from the host would take longer to arrive than the layer takes.
            let chance = Distribution::Bernoulli(f64::from(1.0 - self.rate));
            return Tensor::random([rows, width], chance, &x.device()) * kept * x;
        }
        let mask =
            (0..rows * width).map(|_| if self.random.f32() < self.rate { 0.0 } else { kept });
        let mask = floats(mask.collect(), [rows, width], &x.device());
        x * mask
    }
}
