//! The back ends that training runs on.

use anyhow::Result;
use burn::backend::Autodiff;
use ncdre_kernels::backend::Cpu;
use ncdre_train::Trainable;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum BackendChoice {
    Cpu,
    Cuda,
    Wgpu,
}

/// Work that can run on any back end.
pub trait Job {
    type Output;

    fn run<B: Trainable>(self, device: &B::Device) -> Result<Self::Output>;
}

impl BackendChoice {
    /// The name of the back end's device, or an error that says why there is none.
    pub fn find(self) -> Result<String> {
        match self {
            Self::Cpu => Ok(format!("{} threads", rayon::current_num_threads())),
            Self::Cuda => cuda::find(),
            Self::Wgpu => wgpu::find(),
        }
    }

    pub fn run<J: Job>(self, job: J) -> Result<J::Output> {
        match self {
            Self::Cpu => job.run::<Autodiff<Cpu>>(&Default::default()),
            Self::Cuda => cuda::run(job),
            Self::Wgpu => wgpu::run(job),
        }
    }
}

#[cfg(feature = "cuda")]
mod cuda {
    use anyhow::{Context, ensure};

    use super::{Autodiff, Job, Result};

    pub fn find() -> Result<String> {
        // Burn panics if the driver or NVRTC is missing, so both are looked for first.
        #[allow(unsafe_code)]
        let (has_driver, has_compiler) = unsafe {
            (cudarc::driver::sys::is_culib_present(), cudarc::nvrtc::sys::is_culib_present())
        };
        ensure!(has_driver, "CUDA needs an NVIDIA driver, and none is installed");
        ensure!(has_compiler, "CUDA needs the toolkit's NVRTC library, and it was not found");
        let context = cudarc::driver::CudaContext::new(0);
        Ok(context.context("CUDA needs a GPU, and the NVIDIA driver finds none")?.name()?)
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

    use super::{Autodiff, Job, Result};

    fn adapter() -> Result<Adapter> {
        block_on(Adapter::find()).context("wgpu needs a GPU, and finds none")
    }

    pub fn find() -> Result<String> {
        let adapter = adapter()?;
        Ok(format!("{adapter}{}", if adapter.is_software() { ", in software" } else { "" }))
    }

    pub fn run<J: Job>(job: J) -> Result<J::Output> {
        job.run::<Autodiff<Gpu>>(&block_on(adapter()?.open()))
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
    use super::{Job, Result};

    const REASON: &str = "this build lacks that back end: build it with its default features";

    pub fn find() -> Result<String> {
        anyhow::bail!(REASON)
    }

    pub fn run<J: Job>(_: J) -> Result<J::Output> {
        anyhow::bail!(REASON)
    }
}
