//! Copies values from the host to the device.

use burn::prelude::*;

/// Makes a tensor on `device` from row-major values.
pub fn floats<B: Backend, const D: usize>(
    values: Vec<f32>,
    shape: [usize; D],
    device: &B::Device,
) -> Tensor<B, D> {
    // The upload is flat because CUDA pads a matrix's rows, which would cost the shaders a copy.
    let flat = [values.len()];
    Tensor::<B, 1>::from_data(TensorData::new(values, flat), device).reshape(shape)
}
