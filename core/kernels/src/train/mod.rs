//! The kernels with their gradients, and the optimiser's update.

mod adamw;
mod autodiff;
mod cpu;
mod cpu_attention;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu_adamw;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu_linear;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu_shaders;
#[cfg(target_arch = "x86_64")]
mod mixed;
mod strided;

pub use adamw::{AdamKernels, AdamStep};
#[cfg(target_arch = "x86_64")]
pub use mixed::MixedKernel;

impl crate::ops::Kernels for crate::backend::PlainCpu {}
