//! The tensor operations that take nearly all of the model's time, on every back end.
//!
//! [`Kernels`] defines each operation in plain Burn, which is the reference. The CPU replaces them
//! with fused loops, because Burn makes a scalar call for every `exp` and `erf`, and a pass over
//! memory for every operation. GPUs replace them with shaders. All unsafe tensor code is in this
//! crate.

pub mod backend;
mod cpu;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu;
mod int8;
mod ops;
mod quantised;
mod readback;
mod sparse;
#[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
mod tile;
#[cfg(feature = "autodiff")]
mod train;
mod upload;
mod vector;

pub use int8::{Int8Kernel, PackedInt8};
pub use ops::{Kernels, MASKED};
pub use quantised::QuantisedMatrix;
pub use readback::{DeviceError, all_to_host, check_device, to_host};
pub use sparse::SparseRows;
#[cfg(all(feature = "autodiff", target_arch = "x86_64"))]
pub use train::MixedKernel;
#[cfg(feature = "autodiff")]
pub use train::{AdamKernels, AdamStep};
pub use upload::floats;
