//! Finds a GPU through wgpu, and opens it for Burn.

use std::fmt;
use std::sync::Arc;

use burn::backend::wgpu::graphics::{AutoGraphicsApi, GraphicsApi};
use burn::backend::wgpu::{
    MemoryConfiguration, RuntimeOptions, WgpuDevice, WgpuSetup, init_device,
};
use cubecl::device::Device;
use cubecl_runtime::memory_management::{MemoryPoolOptions, PoolType};

use super::faults;
use crate::readback::DeviceError;

/// Every adapter's buffer offsets are aligned to this many bytes, or to a divisor of it.
const ALIGNMENT: u64 = 256;
/// The size of the largest buffer in the first pool. Each further pool doubles it.
const SMALLEST_POOL: u64 = 1 << 12;
/// This is more memory than any GPU has.
const IMPOSSIBLE_SIZE: u64 = 1 << 48;
/// An idle buffer is freed after about this many allocations.
const IDLE_ALLOCATIONS: u64 = 5000;

/// The GPU that wgpu prefers.
#[derive(Clone)]
pub struct Adapter {
    instance: wgpu::Instance,
    adapter: wgpu::Adapter,
    /// The size in bytes of the largest buffer that a shader may use.
    largest_buffer: u64,
}

impl Adapter {
    /// Asks the drivers for their most powerful adapter.
    pub async fn find() -> Option<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: AutoGraphicsApi::backend().into(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await.ok()?;
        let limits = adapter.limits();
        let largest_buffer = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        Some(Self { instance, adapter, largest_buffer })
    }

    /// Whether the GPU is emulated, which is correct but far slower than the CPU back end.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Lowers the size of the largest buffer. Batches shrink to suit it, and work that still needs
    /// a larger buffer fails as it would on a GPU with that limit.
    pub fn with_largest_buffer(self, bytes: u64) -> Self {
        Self { largest_buffer: bytes.clamp(SMALLEST_POOL, self.largest_buffer), ..self }
    }

    /// Opens a new device, whose failures are errors at the next read-back.
    pub async fn open(&self) -> Result<WgpuDevice, DeviceError> {
        let setup = self.request_device().await?;
        let watched = setup.device.clone();
        let pool_options = pools(watched.limits().max_storage_buffer_binding_size);
        let memory_config = MemoryConfiguration::Custom { pool_options };
        let device = init_device(setup, RuntimeOptions { memory_config, ..Default::default() });

        let id = device.to_id();
        watched.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            let cause = match error {
                wgpu::Error::OutOfMemory { .. } => "it ran out of memory".to_owned(),
                error => format!("it refused some work: {}", faults::detail(&error.to_string())),
            };
            faults::record(id, cause);
        }));
        watched.set_device_lost_callback(move |_, message| {
            faults::record_loss(id, format!("it was lost: {}", faults::detail(&message)));
        });
        Ok(device)
    }

    async fn request_device(&self) -> Result<WgpuSetup, DeviceError> {
        let Self { instance, adapter, largest_buffer } = self.clone();
        // In a browser, CubeCL panics without this feature, even though nothing is timed.
        let has_timestamps = adapter.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        if cfg!(target_family = "wasm") && !has_timestamps {
            return Err(DeviceError("it lacks WebGPU's timestamp-query feature".to_owned()));
        }
        let largest_buffer = largest_buffer / ALIGNMENT * ALIGNMENT;
        let unused =
            wgpu::Features::MAPPABLE_PRIMARY_BUFFERS | wgpu::Features::all_experimental_mask();
        let descriptor = wgpu::DeviceDescriptor {
            // CubeCL takes the types that its shaders may use from the adapter, not the device.
            required_features: adapter.features() - unused,
            required_limits: wgpu::Limits {
                max_storage_buffer_binding_size: largest_buffer,
                max_buffer_size: largest_buffer,
                ..adapter.limits()
            },
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(|error| {
            DeviceError(format!("it could not be opened: {}", faults::detail(&error.to_string())))
        })?;
        Ok(WgpuSetup { instance, adapter, device, queue, backend: AutoGraphicsApi::backend() })
    }
}

/// Pools in which each tensor has a buffer of its own. CubeCL's default slices pages of up to a
/// gigabyte, for each thread, and never frees them.
///
/// The last pool takes what is too large for the device, so that wgpu refuses it with an error.
/// With no pool for it, CubeCL would panic and then skip the launch in silence.
fn pools(largest_buffer: u64) -> Vec<MemoryPoolOptions> {
    let doubling = std::iter::successors(Some(SMALLEST_POOL), |size| Some(2 * size));
    let sizes = doubling.take_while(|&size| size < largest_buffer);
    let pool = |max_alloc_size| MemoryPoolOptions {
        pool_type: PoolType::ExclusivePages { max_alloc_size },
        dealloc_period: Some(IDLE_ALLOCATIONS),
    };
    sizes.chain([largest_buffer, IMPOSSIBLE_SIZE.max(largest_buffer)]).map(pool).collect()
}

impl fmt::Display for Adapter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.adapter.get_info();
        write!(out, "{} on {}", info.name, info.backend)
    }
}
