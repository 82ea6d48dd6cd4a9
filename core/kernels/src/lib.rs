//! The tensor operations that take nearly all of the model's time, on every back end.
//!
//! [`Kernels`] defines each operation in plain Burn, which is the reference. The CPU replaces them
//! with fused loops, because Burn makes a scalar call for every `exp` and `erf`, and a pass over
//! memory for every operation. GPUs replace them with shaders. All unsafe tensor code is in this
//! crate.

pub mod backend;
mod cpu;
#[cfg(feature = "cuda")]
mod cuda_toolkit;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu;
mod int8;
#[cfg(feature = "wgpu")]
mod memory;
mod ops;
mod quantised;
mod readback;
mod resident;
mod sparse;
#[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
mod tile;
#[cfg(feature = "autodiff")]
mod train;
mod upload;
mod vector;

#[cfg(feature = "cuda")]
pub use cuda_toolkit::has_cuda_headers;
pub use int8::{Int8Kernel, Int8Linear, PackedInt8};
#[cfg(feature = "wgpu")]
pub use memory::gpu_bytes_in_use;
pub use ops::{Kernels, MASKED};
pub use quantised::QuantisedMatrix;
pub use readback::{DeviceError, all_to_host, check_device, to_host};
pub use resident::{Epilogue, Int8Layer, ResidentInt8};
pub use sparse::SparseRows;
#[cfg(all(feature = "autodiff", target_arch = "x86_64"))]
pub use train::MixedKernel;
#[cfg(feature = "autodiff")]
pub use train::{AdamKernels, AdamStep};
pub use upload::floats;
