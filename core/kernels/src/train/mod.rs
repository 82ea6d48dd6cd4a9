//! The kernels with their gradients, and the optimiser's update.

mod adamw;
mod autodiff;
#[cfg(target_arch = "x86_64")]
mod bf16;
mod cpu;
mod cpu_attention;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu_adamw;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu_shaders;

pub use adamw::{AdamKernels, AdamStep};

/// Whether this CPU multiplies in bfloat16. Without that, `project_bf16` works in f32.
pub fn has_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return bf16::is_available();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

impl crate::ops::Kernels for crate::backend::PlainCpu {}
