//! How much of a GPU's memory is in use.

use burn::backend::wgpu::{WgpuDevice, WgpuRuntime};
use cubecl::Runtime;

/// The bytes of the live tensors that this thread has made on `device`.
pub fn gpu_bytes_in_use(device: &WgpuDevice) -> Option<u64> {
    <WgpuRuntime as Runtime>::client(device).memory_usage().ok().map(|usage| usage.bytes_in_use)
}
