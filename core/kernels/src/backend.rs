//! The Burn back ends that the model runs on.

pub type Cpu = burn::backend::Flex;

/// The plain Burn kernels and their gradients, in padded batches as on a GPU. It is slower than
/// `Autodiff<Cpu>`, and is what the other back ends are checked against.
#[cfg(feature = "autodiff")]
pub type PlainCpu = burn::backend::Autodiff<
    Cpu,
    burn::backend::autodiff::checkpoint::strategy::BalancedCheckpointing,
>;

/// Metal on macOS, Vulkan on other desktops, and WebGPU in a browser.
#[cfg(feature = "wgpu")]
pub type Gpu = burn::backend::Wgpu;

#[cfg(feature = "wgpu")]
pub use crate::gpu::adapter::Adapter;
