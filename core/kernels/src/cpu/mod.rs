//! The kernels for inference on the CPU.

pub mod attention;
pub mod buffers;
mod ops;
pub mod values;
