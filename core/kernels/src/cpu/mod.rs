//! The kernels for inference on the CPU.

pub mod attention;
mod ops;
pub mod values;
