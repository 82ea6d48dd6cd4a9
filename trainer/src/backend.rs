//! The back ends that training runs on.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};
use burn::backend::Autodiff;
use ncdre_kernels::backend::Cpu;
use ncdre_train::Trainable;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum BackendChoice {
    Cpu,
    Cuda,
    Wgpu,
}

/// A back end's device.
pub struct Found {
    pub name: String,
    /// Whether it is a GPU that is emulated, which checks results and not speed.
    pub is_software: bool,
}

/// Work that can run on any back end.
pub trait Job {
    type Output;

    fn run<B: Trainable>(self, device: &B::Device) -> Result<Self::Output>;
}

impl BackendChoice {
    /// The back end's device, or an error that says why there is none.
    pub fn find(self) -> Result<Found> {
        match self {
            Self::Cpu => {
                let name = format!("{} threads", rayon::current_num_threads());
                Ok(Found { name, is_software: false })
            }
            Self::Cuda => cuda::find(),
            Self::Wgpu => wgpu::find(),
        }
    }

    pub fn run<J: Job>(self, job: J) -> Result<J::Output> {
        let on_gpu = match self {
            Self::Cpu => return job.run::<Autodiff<Cpu>>(&Default::default()),
            Self::Cuda => cuda::run,
            Self::Wgpu => wgpu::run,
        };
        // Burn panics when a driver refuses it, or a device is lost.
        catch_unwind(AssertUnwindSafe(|| on_gpu(job)))
            .unwrap_or_else(|_| Err(anyhow!("the device failed: it crashed")))
    }
}

#[cfg(feature = "cuda")]
mod cuda {
    use anyhow::{Context, ensure};

    use super::{Autodiff, Found, Job, Result};

    pub fn find() -> Result<Found> {
        // Burn panics if the driver or NVRTC is missing, so both are looked for first.
        #[allow(unsafe_code)]
        let (has_driver, has_compiler) = unsafe {
            (cudarc::driver::sys::is_culib_present(), cudarc::nvrtc::sys::is_culib_present())
        };
        ensure!(has_driver, "CUDA needs an NVIDIA driver, and none is installed");
        ensure!(has_compiler, "CUDA needs the toolkit's NVRTC library, and it was not found");
        ensure!(
            ncdre_kernels::has_cuda_headers(),
            "CUDA needs the toolkit's include/cuda_runtime.h: set CUDA_PATH to the folder that has it"
        );
        let context = cudarc::driver::CudaContext::new(0);
        let name = context.context("CUDA needs a GPU, and the NVIDIA driver finds none")?.name()?;
        Ok(Found { name, is_software: false })
    }

    pub fn run<J: Job>(job: J) -> Result<J::Output> {
        find()?;
        job.run::<Autodiff<burn::backend::Cuda>>(&Default::default())
    }
}

#[cfg(feature = "wgpu")]
mod wgpu {
    use anyhow::Context;
    use ncdre_kernels::backend::{Adapter, Gpu};
    use pollster::block_on;

    use super::{Autodiff, Found, Job, Result};

    fn adapter() -> Result<Adapter> {
        block_on(Adapter::find()).context("wgpu needs a GPU, and finds none")
    }

    pub fn find() -> Result<Found> {
        let adapter = adapter()?;
        Ok(Found { name: adapter.to_string(), is_software: adapter.is_software() })
    }

    pub fn run<J: Job>(job: J) -> Result<J::Output> {
        job.run::<Autodiff<Gpu>>(&block_on(adapter()?.open()).context("wgpu cannot use the GPU")?)
    }
}

#[cfg(not(feature = "cuda"))]
mod cuda {
    pub use super::absent::{find, run};
}

#[cfg(not(feature = "wgpu"))]
mod wgpu {
    pub use super::absent::{find, run};
}

#[cfg(not(all(feature = "cuda", feature = "wgpu")))]
mod absent {
    use super::{Found, Job, Result};

    const REASON: &str = "this build lacks that back end: build it with its default features";

    pub fn find() -> Result<Found> {
        anyhow::bail!(REASON)
    }

    pub fn run<J: Job>(_: J) -> Result<J::Output> {
        anyhow::bail!(REASON)
    }
}
