//! How new parameters start.
//!
//! Burn's `Initializer` would link a GPU's matrix product and generator into the page, unused.

use burn::module::{Param, ParamId};
use burn::prelude::*;
use burn::tensor::Distribution;
use ncdre_kernels::backend::Cpu;

#[derive(Clone, Copy)]
pub(crate) enum Init {
    Zeros,
    Ones,
    /// As in BERT. Drawn on the CPU, so that a seed gives every back end the same.
    SmallNormal,
}

impl Init {
    /// The values are made only when first used, which those of a loaded model never are.
    pub fn init<B: Backend, const D: usize>(
        self,
        shape: [usize; D],
        device: &B::Device,
    ) -> Param<Tensor<B, D>> {
        let make = move |device: &B::Device, is_trained| {
            let data = match self {
                Self::Zeros => TensorData::zeros::<f32, _>(shape),
                Self::Ones => TensorData::ones::<f32, _>(shape),
                Self::SmallNormal => Tensor::<Cpu, D>::random(
                    shape,
                    Distribution::Normal(0.0, 0.02),
                    &Default::default(),
                )
                .into_data(),
            };
            Tensor::from_data(data, device).set_require_grad(is_trained)
        };
        Param::uninitialized(ParamId::new(), make, device.clone(), true, shape.into())
    }
}
