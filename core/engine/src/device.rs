//! The choice between the CPU and a GPU.

use std::fmt;

#[cfg(feature = "wgpu")]
use ncdre_kernels::backend::Adapter;

/// Where a model should run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// The CPU at first. A large job moves to a real GPU that has passed the device check and has
    /// timed faster, by the [rule](crate::auto). A small job opens no driver.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// A GPU through wgpu, even one that is emulated in software. Having none is an error.
    /// If it fails at work, the CPU takes over.
    Gpu,
}

/// Where a model runs. It prints as "the CPU (no GPU was found)", for example.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceInfo {
    /// The model runs on the CPU.
    Cpu {
        /// Why a GPU was passed over or given up. It is `None` if none has been tried.
        reason: Option<String>,
    },
    /// The model runs on a GPU.
    Gpu {
        /// The GPU's name, and the graphics API that drives it.
        adapter: String,
    },
}

/// The GPU that wgpu prefers on this machine, if there is one. It has not been opened.
pub struct GpuSearch {
    #[cfg(feature = "wgpu")]
    adapter: Option<Adapter>,
}

#[cfg(feature = "wgpu")]
impl GpuSearch {
    /// Asks the drivers for an adapter.
    pub(crate) async fn run() -> Self {
        Self { adapter: Adapter::find().await }
    }

    /// The GPU's name, or "none".
    pub fn name(&self) -> String {
        self.adapter.as_ref().map_or("none".to_owned(), Adapter::to_string)
    }

    /// The adapter, or the reason why it is not acceptable for `device`.
    pub(crate) fn usable(&self, device: Device) -> Result<&Adapter, &'static str> {
        match &self.adapter {
            None => Err("no GPU was found"),
            Some(adapter) if adapter.is_software() && device == Device::Auto => {
                Err("the only GPU is a software one")
            }
            Some(adapter) => Ok(adapter),
        }
    }
}

#[cfg(not(feature = "wgpu"))]
impl GpuSearch {
    pub(crate) async fn run() -> Self {
        Self {}
    }

    /// The GPU's name, which a build without the `wgpu` feature cannot tell.
    pub fn name(&self) -> String {
        "not looked for".to_owned()
    }

    pub(crate) fn usable(&self, _: Device) -> Result<std::convert::Infallible, &'static str> {
        Err("this build has no GPU back end")
    }
}

impl GpuSearch {
    /// Looks for a GPU, and waits for the answer.
    pub fn blocking() -> Self {
        pollster::block_on(Self::run())
    }

    /// Why [`Device::Auto`] would stay on the CPU, or `None` if a large job would try this GPU.
    pub fn objection(&self) -> Option<&'static str> {
        self.usable(Device::Auto).err()
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu { reason: None } => write!(out, "the CPU"),
            Self::Cpu { reason: Some(reason) } => write!(out, "the CPU ({reason})"),
            Self::Gpu { adapter } => write!(out, "wgpu ({adapter})"),
        }
    }
}
