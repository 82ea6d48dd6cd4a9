//! The float types of pretrained weights.

use burn::tensor::{DType, bf16, f16};
use ncdre_model::weights::f32_values;

/// Reads little-endian F16 or BF16, and any other type as F32.
pub fn to_f32(bytes: &[u8], dtype: DType) -> Vec<f32> {
    let halves = bytes.as_chunks().0.iter().copied();
    match dtype {
        DType::F16 => halves.map(|half| f16::from_le_bytes(half).to_f32()).collect(),
        DType::BF16 => halves.map(|half| bf16::from_le_bytes(half).to_f32()).collect(),
        _ => f32_values(bytes),
    }
}
