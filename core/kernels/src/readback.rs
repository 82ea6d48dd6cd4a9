//! Copies values from the device to the host.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::Poll;

use burn::prelude::*;
use burn::tensor::Transaction;

use crate::ops::Kernels;

/// A device failed, or gave numbers that cannot be right.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DeviceError(pub String);

type Result<T> = std::result::Result<T, DeviceError>;

/// Fails if an operation that this thread gave `device` since the last check may have failed.
/// Its output then holds whatever was in that memory before.
pub fn check_device<B: Kernels>(device: &B::Device) -> Result<()> {
    B::take_error(device).map_or(Ok(()), |cause| Err(DeviceError(cause)))
}

/// Reads a tensor's values in row-major order, and fails if any is not finite. It is `async`
/// because a browser cannot block on its GPU.
pub async fn to_host<B: Kernels, const D: usize>(tensor: Tensor<B, D>) -> Result<Vec<f32>> {
    Ok(all_to_host(vec![tensor]).await?.remove(0))
}

/// [`to_host`] for several tensors, with a single wait for the device.
pub async fn all_to_host<B: Kernels, const D: usize>(
    tensors: Vec<Tensor<B, D>>,
) -> Result<Vec<Vec<f32>>> {
    let Some(device) = tensors.first().map(Tensor::device) else { return Ok(Vec::new()) };
    let transaction = tensors.into_iter().fold(Transaction::default(), Transaction::register);
    let mut read = pin!(transaction.execute_async());
    let read = poll_fn(|context| {
        B::wake_on_loss(&device, context.waker());
        check_device::<B>(&device)?;
        // CubeCL panics if a buffer cannot be mapped.
        match catch_unwind(AssertUnwindSafe(|| read.as_mut().poll(context))) {
            Ok(poll) => poll.map_err(|error| DeviceError(error.to_string())),
            Err(_) => Poll::Ready(Err(DeviceError("its results could not be read".to_owned()))),
        }
    });
    let all = read.await;
    // The copy itself may have failed, and a browser reports earlier failures only by now.
    check_device::<B>(&device)?;
    let checked = |data: TensorData| {
        let values: Vec<f32> = data.into_vec().map_err(|error| DeviceError(error.to_string()))?;
        // Unlike `all`, a fold has no early exit, so it is vectorised.
        match values.iter().fold(true, |all, value| all & value.is_finite()) {
            true => Ok(values),
            false => Err(DeviceError("it returned numbers that are not finite".to_owned())),
        }
    };
    all?.into_iter().map(checked).collect()
}
