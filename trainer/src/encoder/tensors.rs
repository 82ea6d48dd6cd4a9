//! The tensors of a `model.safetensors` or a `pytorch_model.bin`, in f32.

use std::path::Path;

use anyhow::Result;
use burn::tensor::{DType, TensorData};
use ncdre_model::weights::Weights;
use safetensors::{Dtype, SafeTensors};

use super::floats::to_f32;
use super::pytorch;
use crate::files;

/// Reads the float tensors. Any others, such as position ids, are left out.
pub fn read(path: &Path) -> Result<Weights> {
    let bytes = files::read(path)?;
    if path.extension().is_some_and(|extension| extension == "bin") {
        return pytorch::read(&bytes);
    }
    let tensors = SafeTensors::deserialize(&bytes)?;
    let floats = tensors.iter().filter_map(|(name, view)| {
        let dtype = match view.dtype() {
            Dtype::F32 => DType::F32,
            Dtype::F16 => DType::F16,
            Dtype::BF16 => DType::BF16,
            _ => return None,
        };
        Some((name.to_owned(), TensorData::new(to_f32(view.data(), dtype), view.shape().to_vec())))
    });
    Ok(floats.collect())
}
