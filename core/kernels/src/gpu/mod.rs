//! The kernels on wgpu and CUDA. CubeCL compiles each shader once, and it fits any shape.
//!
//! Burn's own take nine dispatches for a norm, and compile a matrix product anew for many shapes.
//! Sizes go in as scalars, since a tensor's shape would cost CUDA a copy at every launch.

// The shaders check their own bounds. Checks by CubeCL would also keep their loops from unrolling.
#![allow(unsafe_code)]
// A shader takes its buffers one by one, and has no iterators.
#![allow(clippy::too_many_arguments, clippy::needless_range_loop)]
// `f32::erf` is CubeCL's.
#![allow(unstable_name_collisions)]

pub mod launch;
pub mod ops;
pub mod product;
pub mod shaders;
