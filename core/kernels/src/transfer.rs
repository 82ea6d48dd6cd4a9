//! Copies values between the host and the device.

use burn::prelude::*;
use burn::tensor::Transaction;

/// A device failed, or gave numbers that cannot be right.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DeviceError(pub String);

type Result<T> = std::result::Result<T, DeviceError>;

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

/// Reads a tensor's values in row-major order, and fails if any is not finite. It is `async`
/// because a browser cannot block on its GPU.
pub async fn to_host<B: Backend, const D: usize>(tensor: Tensor<B, D>) -> Result<Vec<f32>> {
    Ok(all_to_host(vec![tensor]).await?.remove(0))
}

/// [`to_host`] for several tensors, with a single wait for the device.
pub async fn all_to_host<B: Backend, const D: usize>(
    tensors: Vec<Tensor<B, D>>,
) -> Result<Vec<Vec<f32>>> {
    let transaction = tensors.into_iter().fold(Transaction::default(), Transaction::register);
    let all = transaction.execute_async().await.map_err(|error| DeviceError(error.to_string()))?;
    let checked = |data: TensorData| {
        let values: Vec<f32> = data.into_vec().map_err(|error| DeviceError(error.to_string()))?;
        // Unlike `all`, a fold has no early exit, so it is vectorised.
        match values.iter().fold(true, |all, value| all & value.is_finite()) {
            true => Ok(values),
            false => Err(DeviceError("it returned numbers that are not finite".to_owned())),
        }
    };
    all.into_iter().map(checked).collect()
}
