//! Values to and from the device.

use burn::prelude::*;

use crate::{Error, Kernels, Result};

pub fn floats<B: Backend, const D: usize>(
    values: Vec<f32>,
    shape: [usize; D],
    device: &B::Device,
) -> Tensor<B, D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn indices<B: Backend>(
    values: impl IntoIterator<Item = usize>,
    device: &B::Device,
) -> Tensor<B, 1, Int> {
    let values: Vec<i32> = values.into_iter().map(|index| index as i32).collect();
    let shape = [values.len()];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// Row-major values. Asynchronous, because a browser cannot wait for its GPU.
pub async fn to_host<B: Backend, const D: usize>(tensor: Tensor<B, D>) -> Result<Vec<f32>> {
    let data = tensor.into_data_async().await.map_err(|error| Error::Device(error.to_string()))?;
    let values: Vec<f32> = data.into_vec().map_err(|error| Error::Device(error.to_string()))?;
    if values.iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err(Error::Device("it returned numbers that are not finite".to_owned()))
    }
}

/// [`to_host`] for each. A GPU gives them all in one read-back, which it has to be waited for.
pub(crate) async fn all_to_host<B: Kernels>(tensors: Vec<Tensor<B, 2>>) -> Result<Vec<Vec<f32>>> {
    if !B::TAKES_BATCHES || tensors.len() < 2 {
        let mut values = Vec::new();
        for tensor in tensors {
            values.push(to_host(tensor).await?);
        }
        return Ok(values);
    }
    let sizes: Vec<_> = tensors.iter().map(|tensor| tensor.shape().num_elements()).collect();
    let flat = tensors.into_iter().map(|tensor| tensor.flatten::<1>(0, 1));
    let mut values = to_host(Tensor::cat(flat.collect(), 0)).await?.into_iter();
    Ok(sizes.into_iter().map(|size| values.by_ref().take(size).collect()).collect())
}
