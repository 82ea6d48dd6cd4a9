use burn::prelude::*;
use ncdre_kernels::{Kernels, floats};

/// Dropout with its own random generator on the CPU. Burn's generator is shared by all threads,
/// which would make a run depend on their timing.
pub struct Dropout {
    rate: f32,
    encoder_rate: f32,
    random: fastrand::Rng,
}

impl Dropout {
    /// Takes the dropout rates of the encoder and of the I-Decoder.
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
        let scale = 1.0 / (1.0 - self.rate);
        if !B::SHARES_HOST_MEMORY {
            // The device draws its own mask, since uploading one would take longer than the layer.
            return B::dropout(x, self.rate, self.random.u64(..));
        }
        // A branch on each random draw would often be mispredicted.
        let mask = (0..rows * width).map(|_| f32::from(self.random.f32() >= self.rate) * scale);
        let mask = floats(mask.collect(), [rows, width], &x.device());
        x * mask
    }
}
