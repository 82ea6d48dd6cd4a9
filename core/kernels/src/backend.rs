//! The Burn back ends that the model runs on.

pub type Cpu = burn::backend::Flex;

/// The plain Burn kernels and their gradients, in padded batches as on a GPU. It is slower than
/// `Autodiff<Cpu>`, and is what the other back ends are checked against.
#[cfg(feature = "autodiff")]
pub type PlainCpu = burn::backend::Autodiff<
    Cpu,
    burn::backend::autodiff::checkpoint::strategy::BalancedCheckpointing,
>;

#[cfg(feature = "wgpu")]
pub use gpu::{Adapter, Gpu};

#[cfg(feature = "wgpu")]
mod gpu {
    use burn::backend::wgpu::graphics::{AutoGraphicsApi, GraphicsApi};
    use burn::backend::wgpu::{WgpuDevice, init_setup_async};

    /// Metal on macOS, Vulkan on other desktops, and WebGPU in a browser.
    pub type Gpu = burn::backend::Wgpu;

    /// The GPU that wgpu prefers.
    pub struct Adapter(wgpu::AdapterInfo);

    impl Adapter {
        /// Requests an adapter with Burn's options. Burn itself panics if there is none.
        pub async fn find() -> Option<Self> {
            let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
                backends: AutoGraphicsApi::backend().into(),
                ..wgpu::InstanceDescriptor::new_without_display_handle()
            });
            let options = wgpu::RequestAdapterOptions {
                power_preference: wgpu::PowerPreference::HighPerformance,
                ..Default::default()
            };
            Some(Self(instance.request_adapter(&options).await.ok()?.get_info()))
        }

        /// Whether the GPU is emulated, which is correct but far slower than the CPU back end.
        pub fn is_software(&self) -> bool {
            self.0.device_type == wgpu::DeviceType::Cpu
        }

        /// Initialises Burn's device. Call this at most once in a process or web worker.
        pub async fn open(&self) -> WgpuDevice {
            let device = WgpuDevice::default();
            init_setup_async::<AutoGraphicsApi>(&device, Default::default()).await;
            device
        }
    }

    impl std::fmt::Display for Adapter {
        fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(out, "{} on {}", self.0.name, self.0.backend)
        }
    }
}
