//! Parameter initialisation.
//!
//! Burn's `Initializer` would link unused GPU code, a matrix product and a random generator, into
//! the wasm build.

use burn::module::{Param, ParamId};
use burn::prelude::*;
use burn::tensor::Distribution;
use ncdre_kernels::backend::Cpu;

#[derive(Clone, Copy)]
pub(crate) enum Init {
    Zeros,
    Ones,
    /// BERT's `N(0, 0.02²)`. It is drawn on the CPU, so a seed gives the same weights anywhere.
    SmallNormal,
}

impl Init {
    /// Makes a lazy parameter, so that loading a model never draws values only to replace them.
    pub fn init<B: Backend, const D: usize>(
        self,
        shape: [usize; D],
        device: &B::Device,
    ) -> Param<Tensor<B, D>> {
        let make = move |device: &B::Device, requires_grad| {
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
            Tensor::from_data(data, device).set_require_grad(requires_grad)
        };
        Param::uninitialized(ParamId::new(), make, device.clone(), true, shape.into())
    }
}
