//! The kernels on wgpu and CUDA. CubeCL compiles each shader once, for all shapes.
//!
//! Burn's own kernels take nine dispatches for a layer norm, and recompile the matrix product for
//! many shapes. Sizes are passed as scalars, since a tensor's shape costs CUDA a copy at every
//! launch.

// Each launch checks its shapes, and each shader its bounds. CubeCL's checks would keep the loops
// from unrolling.
#![allow(unsafe_code)]
// A shader takes each buffer as an argument, and cannot use iterators.
#![allow(clippy::too_many_arguments, clippy::needless_range_loop)]
// CubeCL's `f32::erf` has the name of an unstable method in `std`.
#![allow(unstable_name_collisions)]

#[cfg(feature = "wgpu")]
pub mod adapter;
pub mod attention;
mod faults;
mod int8;
mod int8_shaders;
pub mod launch;
pub mod ops;
pub mod product;
pub mod shaders;
